"""The request and reply of `GET /v1/queue`."""

from pydantic import ConfigDict, Field

from lacuna.model import Labels, Model, Term
from lacuna.paging import Page, PageRequest
from lacuna.profile.gaps.models import Opening


class QueueRequest(PageRequest):
    model_config = ConfigDict(validate_by_name=True)

    class_: Term | None = Field(None, alias="class")
    """Only the members of this class and its subclasses."""
    interviewed: bool = False
    """Also list the entities that have been interviewed."""


class Lack(Model):
    predicate: str
    expected: float
    """Its part of the entity's `expected`."""
    has: int
    """How many are recorded."""
    share: float
    """Of the entity's peers, the share that has any."""


class Queued(Model):
    entity: str
    expected: float
    """A score to rank by, and no forecast: the facts that it would lack if the KB recorded nine in ten."""
    lacks: list[Lack]
    """The 5 predicates that count most."""
    interview: Opening


class QueuePage(Page):
    revision: int
    total: int
    """How many entities are expected to lack anything."""
    entities: list[Queued]
    """The most promising first."""
    labels: Labels
