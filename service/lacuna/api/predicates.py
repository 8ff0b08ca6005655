"""The profile of the predicates."""

from apiflask import APIBlueprint

from lacuna.api.context import current_kb
from lacuna.profile.predicate_models import CorrectionsRequest, PredicatesReply, PredicatesRequest

blueprint = APIBlueprint("predicates", __name__)


@blueprint.get("/predicates")
@blueprint.input(PredicatesRequest, location="query", arg_name="query")
@blueprint.output(PredicatesReply)
def list_predicates(query: PredicatesRequest) -> PredicatesReply:
    """List each predicate's role, counts and twins."""
    return current_kb().predicates.list(**dict(query))


@blueprint.patch("/predicates")
@blueprint.input(CorrectionsRequest, arg_name="body")
@blueprint.output(PredicatesReply)
def correct_predicates(body: CorrectionsRequest) -> PredicatesReply:
    """Correct roles and twins, or reset them. Corrections outlive new imports."""
    return current_kb().predicates.correct_all(body.corrections)
