"""Lacuna as a Wikibase's property suggester. The route has no /v1, as SchemaTree's has none."""

from apiflask import APIBlueprint

from lacuna.api.context import current_kb
from lacuna.interview.recommending.models import RecommenderReply, RecommenderRequest

blueprint = APIBlueprint("recommender", __name__)


@blueprint.post("/recommender")
@blueprint.input(RecommenderRequest, arg_name="body")
@blueprint.output(RecommenderReply)
def recommend(body: RecommenderRequest) -> RecommenderReply:
    """Suggest properties for an item, in SchemaTree's protocol. It never waits for a model to be fitted.

    The body is `{"properties": ["P31"], "types": ["Q5"]}`, with keys in any case, and under any Content-Type.
    """
    return current_kb().recommend(body.properties, body.types, wait=False)
