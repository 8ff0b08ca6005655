"""Lacuna as a Wikibase's property suggester. The route has no /v1, as SchemaTree's has none."""

from apiflask import APIBlueprint
from flask import current_app, request

from lacuna.api.context import current_kb
from lacuna.interview.recommending.models import RecommenderReply, RecommenderRequest

blueprint = APIBlueprint("recommender", __name__)


@blueprint.post("/recommender")
@blueprint.output(RecommenderReply)
def recommend() -> RecommenderReply:
    """Suggest properties for an item, in SchemaTree's protocol. It never waits for a model to be fitted.

    The body is `{"properties": ["P31"], "types": ["Q5"]}`, with keys in any case, and under any Content-Type.
    """
    # MediaWiki sends its JSON as if it were a form.
    body = RecommenderRequest.parse(current_app.json.loads(request.get_data()))
    return current_kb().recommend(body.properties, body.types, wait=False)
