"""The requests and replies of `GET /v1/gaps`."""

import shlex
from typing import Any, Literal, Self

from pydantic import ConfigDict, Field

from lacuna.model import Labels, Model, Term
from lacuna.paging import Page, PageRequest

Kind = Literal["predicate", "language", "twin"]
TableFormat = Literal["csv", "tsv"]


class GapFilter(Model):
    model_config = ConfigDict(validate_by_name=True)

    class_: Term | None = Field(None, alias="class")
    """Only the gaps of the members of this class and its subclasses."""
    predicate: Term | None = None
    """Only gaps in this predicate."""
    entity: Term | None = None
    """Only the gaps of this entity."""
    kind: Kind | None = None
    """Only missing predicates, missing languages or missing halves of twins."""
    missing_language: str | None = Field(None, min_length=1)
    """Only gaps in this language, such as `ru`."""
    min_share: float = Field(0.9, ge=0.5, le=1)
    """The share of its peers that must have what an entity lacks. It does not apply to twins."""


class GapsRequest(GapFilter, PageRequest):
    pass


class GapExportRequest(GapFilter):
    format: TableFormat | None = None
    """By default, what the file's name ends in."""


class Reason(Model):
    text: str
    having: int
    """How many of the peers have what is missing. For a twin, how many pairs the predicate records."""
    peers: int
    """How many peers there are, the entity included. For a twin, how many pairs there are in all."""
    shared_class: str | None
    """The class that makes them peers."""
    shared_predicate: str | None
    """The predicate that makes them peers."""


class Opening(Model):
    """How to start an interview."""

    request: dict[str, Any]
    """The body for `POST /v1/interviews`, and the arguments of `kb.interviews.start`."""
    command: str

    @classmethod
    def of(cls, entity: str, predicate: str | None = None, object_: str | None = None) -> Self:
        """An interview about an entity, which begins with a predicate or a fact if one is given."""
        claim = {name: term for name, term in (("predicate", predicate), ("object", object_)) if term}
        options = [word for name, term in claim.items() for word in (f"--{name}", term)]
        # A bare word could be taken for one of the commands, and a leading dash for an option.
        is_unclear = entity.startswith("-") or (entity.isalpha() and entity.islower())
        words = ["ask", *options, "--", entity] if is_unclear else [entity, *options]
        return cls(
            request={"entity": entity} | ({"open_with": claim} if claim else {}),
            command=shlex.join(["lacuna", "interview", *words]),
        )


class Gap(Model):
    kind: Kind
    entity: str
    predicate: str
    language: str | None
    """The language in which the predicate has no value."""
    object: str | None
    """The value that a twin records and this predicate does not."""
    score: float
    """The lower end of the 95% interval of `having / peers`. Gaps are ranked by it."""
    reason: Reason
    interview: Opening
    """Opens the gap as a question."""


class GapGroup(Model):
    """The gaps that lack the same thing."""

    kind: Kind
    predicate: str
    language: str | None
    count: int
    reasons: int
    """How many different reasons these gaps have."""
    first: list[Gap]
    """The first 15."""


class GapsReply(Page):
    revision: int
    total: int
    """How many gaps pass the filters."""
    gaps: list[Gap]
    """One page of them, the surest first."""
    total_groups: int
    groups: list[GapGroup]
    """The first 20 groups of all these gaps. Only the first page has them."""
    labels: Labels


class GapExportReply(Model):
    revision: int
    gaps: int
    format: TableFormat
