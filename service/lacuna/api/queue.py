"""The work queue."""

from apiflask import APIBlueprint

from lacuna.api.context import current_kb
from lacuna.interview.queue_models import QueuePage, QueueRequest

blueprint = APIBlueprint("queue", __name__)


@blueprint.get("/queue")
@blueprint.input(QueueRequest, location="query", arg_name="query")
@blueprint.output(QueuePage)
def list_queue(query: QueueRequest) -> QueuePage:
    """List the entities for which an interview is expected to find the most."""
    return current_kb().queue.list(**dict(query))
