"""How often rules are right."""

from apiflask import APIBlueprint

from lacuna.api.context import current_kb
from lacuna.confidence.models import ConfidenceReply, ConfidenceRequest

blueprint = APIBlueprint("confidence", __name__)


@blueprint.post("/confidence")
@blueprint.input(ConfidenceRequest, arg_name="body")
@blueprint.output(ConfidenceReply)
def score_rules(body: ConfidenceRequest) -> ConfidenceReply:
    """Count rules and estimate their confidence."""
    return current_kb().confidence(**dict(body))
