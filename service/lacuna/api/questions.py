"""What to ask an expert next."""

from apiflask import APIBlueprint

from lacuna.api.context import current_kb
from lacuna.interview.models import QuestionsReply, QuestionsRequest

blueprint = APIBlueprint("questions", __name__)


@blueprint.post("/questions")
@blueprint.input(QuestionsRequest, arg_name="body")
@blueprint.output(QuestionsReply)
def next_questions(body: QuestionsRequest) -> QuestionsReply:
    """Get the best questions about an entity. Nothing is stored."""
    return current_kb().questions(**dict(body), refit="background")
