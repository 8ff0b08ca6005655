from apiflask import APIBlueprint

blueprint = APIBlueprint("predicates", __name__)
