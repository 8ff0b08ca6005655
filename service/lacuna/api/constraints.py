from apiflask import APIBlueprint

blueprint = APIBlueprint("constraints", __name__)
