"""Counting and changing facts."""

from apiflask import APIBlueprint

from lacuna.api.context import current_kb
from lacuna.kb.facts import FactsReply, FactsRequest, Stats

blueprint = APIBlueprint("facts", __name__)


@blueprint.get("/kb")
@blueprint.output(Stats)
def count_facts() -> Stats:
    """Count the facts, entities and predicates."""
    return current_kb().stats()


@blueprint.post("/facts")
@blueprint.input(FactsRequest, arg_name="body")
@blueprint.output(FactsReply)
def change_facts(body: FactsRequest) -> FactsReply:
    """Add and remove facts, as one change."""
    return current_kb().change(**dict(body))
