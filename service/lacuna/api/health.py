"""Whether the service can do its work."""

from apiflask import APIBlueprint

from lacuna.api.context import current_kb
from lacuna.kb.facts import Health

blueprint = APIBlueprint("health", __name__)


@blueprint.get("/health")
@blueprint.output(Health)
def check_health() -> Health:
    """Check that the database answers. No token is needed."""
    return current_kb().health()
