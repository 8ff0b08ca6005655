from apiflask import APIBlueprint

blueprint = APIBlueprint("propensities", __name__)
