from apiflask import APIBlueprint

blueprint = APIBlueprint("entities", __name__)
