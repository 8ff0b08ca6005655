from apiflask import APIBlueprint

blueprint = APIBlueprint("audits", __name__)
