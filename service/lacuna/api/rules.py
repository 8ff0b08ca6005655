from apiflask import APIBlueprint

blueprint = APIBlueprint("rules", __name__)
