"""What is sent to read and to correct the profile, and what comes back."""

from typing import Literal, Self

from pydantic import Field, model_validator

from lacuna.model import Labels, Model, Term
from lacuna.paging import Page, PageRequest

Role = Literal["knowledge", "label", "identifier", "metadata", "schema"]
Source = Literal["user", "declaration", "vocabulary", "data"]
TwinKind = Literal["inverse", "equal", "symmetric"]
TwinStatus = Literal["used", "suggested", "rejected"]

MAX_CORRECTIONS = 1000


class PredicatesRequest(PageRequest):
    predicate: Term | None = None
    """Only this predicate."""
    role: Role | None = None
    """Only the predicates with this role."""
    text: str | None = Field(None, max_length=500)
    """Only those with this term, or whose label or local name contains these words, in any case."""
    twins: TwinStatus | None = None
    """Only those that have a twin with this status."""


class Correction(Model):
    """What to change about one predicate. A reset comes before the rest."""

    predicate: Term
    reset: bool = False
    """Forget the corrections of its role and its twins."""
    role: Role | None = None
    symmetric: bool | None = None
    inverse: list[Term] = Field(default=[], max_length=MAX_CORRECTIONS)
    """Predicates that state its facts the other way round."""
    equal: list[Term] = Field(default=[], max_length=MAX_CORRECTIONS)
    """Predicates that state the same facts."""
    not_twins: list[Term] = Field(default=[], max_length=MAX_CORRECTIONS)
    """Predicates that are neither."""

    @property
    def sets_anything(self) -> bool:
        return bool(self.role or self.symmetric is not None or self.inverse or self.equal or self.not_twins)

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if not (self.reset or self.sets_anything):
            raise ValueError("Give a role, symmetric, inverse, equal, not_twins or reset")
        return self


class CorrectionsRequest(Model):
    corrections: list[Correction] = Field(min_length=1, max_length=MAX_CORRECTIONS)
    """Stored in order, all or none."""


class TwinInfo(Model):
    predicate: str
    """The other predicate, or the same one if it is symmetric."""
    kind: TwinKind
    status: TwinStatus
    """A suggested twin changes nothing until a correction confirms it."""
    source: Source
    because: str
    shared: int
    """The facts that both record."""
    missing: int
    """The twin's facts that this predicate lacks."""
    twin_missing: int
    """This predicate's facts that the twin lacks."""


class ValueCount(Model):
    value: str
    facts: int


class PredicateInfo(Model):
    predicate: str
    role: Role
    source: Source
    because: str
    facts: int
    subjects: int
    objects: int
    """Distinct values."""
    mean_values: float
    """Values for each subject."""
    max_values: int
    single_valued: float
    """The share of subjects with exactly one value."""
    unique: float
    """The share of facts whose value no other subject has."""
    values: Literal["shared", "mixed", "unique"]
    """`unique` from a share of 0.9, and `shared` up to one of 0.5."""
    entities: int
    """The facts whose value is not a literal."""
    datatypes: dict[str, int]
    """The other facts by datatype, most first."""
    languages: dict[str, int]
    commonest: list[ValueCount]
    """Up to five values, most facts first."""
    twins: list[TwinInfo]


class PredicatesReply(Page):
    revision: int
    facts: int
    """In the whole KB."""
    roles: dict[Role, int]
    """How many predicates of the whole KB have each role."""
    total: int
    """The predicates on all pages."""
    predicates: list[PredicateInfo]
    """By role, and then most facts first."""
    prefixes: dict[str, str]
    """The KB's prefixes."""
    labels: Labels
    warnings: list[str]
