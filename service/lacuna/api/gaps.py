from apiflask import APIBlueprint

blueprint = APIBlueprint("gaps", __name__)
