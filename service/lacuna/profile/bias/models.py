"""The requests and replies of `GET /v1/bias`."""

from typing import Literal

from pydantic import Field

from lacuna.model import Labels, Model, Term
from lacuna.paging import Page, PageRequest

Trend = Literal["rises", "falls", "none"]
Source = Literal["classes", "subjects", "objects", "all"]


class BiasRequest(PageRequest):
    predicate: Term | None = None
    """Only this predicate. By default, the knowledge predicates with 10 or more subjects, most first."""
    limit: int = Field(20, ge=1, le=200)
    """The most predicates on the page."""


class Population(Model):
    """The entities that could have a predicate."""

    source: Source
    """The members of some classes; failing that, the subjects or the objects of some predicates; or all."""
    terms: list[str]
    """Those classes or predicates."""


class Presence(Model):
    """How many of some entities have the predicate."""

    entities: int
    having: int
    share: float
    low: float
    """With `high`, the 95% interval of the share."""
    high: float


class PopularityBand(Presence):
    least: int
    """With `most`, the popularities in this band."""
    most: int


class PopularityEffect(Model):
    bands: list[PopularityBand]
    trend: Trend
    """How presence goes with popularity; `none` if the correlation is below 0.1 or could be chance."""
    correlation: float | None
    """Spearman's, between popularity and presence; null if either is constant."""
    barely_varies: bool
    """Nine tenths of the entities are within one fact of each other."""
    reflects: str | None
    """A predicate that alone orders the entities as popularity does, or without which the trend goes."""


class GroupEffect(Model):
    predicate: str | None
    """What the group's entities have; null for the members of a class."""
    object: str | None
    """The class, or the predicate's value; null for any value."""
    inside: Presence
    outside: Presence


class PredicateBias(Model):
    predicate: str
    among: Population
    presence: Presence
    """Among the entities that could have it, like all else here."""
    popularity: PopularityEffect
    groups: list[GroupEffect]
    """Up to 6 groups that differ from the rest beyond chance, the clearest first."""
    findings: list[str]
    """All this in sentences."""


class BiasReply(Page):
    revision: int
    total: int
    """How many predicates there are on all pages."""
    predicates: list[PredicateBias]
    labels: Labels
