"""What a constraint says, and the requests and replies about constraints."""

import json
import re
from hashlib import blake2b
from typing import Literal, Self

from pydantic import Field, model_validator

from lacuna.kb.catalog import local_name
from lacuna.model import Labels, Model, Term
from lacuna.paging import Page, PageRequest

Kind = Literal["domain", "range", "irreflexive", "at_most", "disjoint", "excludes", "needs"]
Status = Literal["proposed", "confirmed", "rejected"]
Source = Literal["data", "declared", "user"]

MAX_CLASSES = 100
MAX_VALUES = 1_000_000

_FIELDS: dict[Kind, tuple[set[str], set[str]]] = {  # Those that a kind needs, and those that it may have.
    "domain": ({"classes"}, set()),
    "range": ({"classes"}, set()),
    "irreflexive": (set(), set()),
    "at_most": ({"n"}, {"classes", "inverse"}),
    "disjoint": ({"other"}, {"inverse"}),
    "excludes": ({"other"}, set()),
    "needs": ({"other"}, set()),
}


class Definition(Model):
    kind: Kind
    predicate: Term
    classes: list[Term] = Field([], max_length=MAX_CLASSES)
    """Any one of them will do. For `at_most`, only values of these classes count. A range takes datatypes."""
    n: int | None = Field(None, ge=1, le=MAX_VALUES)
    """For `at_most`: how many values a subject may have."""
    other: Term | None = None
    """The second predicate of `disjoint`, `excludes` and `needs`."""
    inverse: bool = False
    """`at_most` counts the subjects of each value; `disjoint` reads `other` from object to subject."""

    @model_validator(mode="after")
    def _fit_the_kind(self) -> Self:
        needed, optional = _FIELDS[self.kind]
        given = {name for name in ("classes", "n", "other", "inverse") if getattr(self, name)}
        if missing := needed - given:
            raise ValueError(f"A constraint of the kind {self.kind} needs {min(missing)}")
        if extra := given - needed - optional:
            raise ValueError(f"A constraint of the kind {self.kind} takes no {min(extra)}")
        return self

    @property
    def terms(self) -> list[str]:
        return [self.predicate, *filter(None, [self.other]), *self.classes]

    def identify(self) -> str:
        """An id that depends on nothing but what the constraint says, and needs no quoting in a shell or URL.

        >>> Definition(kind="at_most", predicate="http://example.org/born", n=1).identify()[:-7]
        'born-at-most-1'
        """
        classes = sorted(self.classes)
        said = json.dumps([self.kind, self.predicate, classes, self.n, self.other, self.inverse])
        words = [self.predicate, self.kind, str(self.n or ""), "inverse" * self.inverse, self.other or ""]
        slug = "-".join(local_name(word)[:30] for word in [*words, *classes[:2]])
        digest = blake2b(said.encode(), digest_size=3).hexdigest()
        return "-".join([*re.findall(r"[A-Za-z0-9]+", slug), digest])


class Evidence(Model):
    support: int
    """The facts that could break the constraint and do not."""
    exceptions: int
    """The facts that break it."""
    examples: list[tuple[str, str, str]]
    """The first few exceptions."""


class Constraint(Model):
    id: str
    status: Status
    source: Source
    text: str
    """What it says, in plain words."""
    definition: Definition
    evidence: Evidence


class ConstraintsRequest(PageRequest):
    status: Status | None = None
    """By default, all but the rejected."""
    kind: Kind | None = None
    predicate: Term | None = None
    """Only those that mention this predicate or a twin of it."""


class ConstraintsReply(Model):
    revision: int
    constraints: list[Constraint]
    labels: Labels


class ConstraintPage(ConstraintsReply, Page):
    total: int


class ChoicesRequest(Model):
    """Applied as one change, or not at all."""

    confirm: list[str] = Field([], max_length=10_000)
    """Ids of constraints."""
    reject: list[str] = Field([], max_length=10_000)
    reset: list[str] = Field([], max_length=10_000)
    """Forget the choice: a proposal is open again, and an added constraint is gone."""
    add: list[Definition] = Field([], max_length=10_000)
    """Constraints of your own, which count as confirmed."""


class ViolationsFilter(Model):
    constraint: str | None = None
    """The id of one constraint, which need not be confirmed. By default, all that are confirmed."""


class ViolationsRequest(ViolationsFilter, PageRequest):
    pass


class ViolationsExport(ViolationsFilter):
    format: Literal["csv", "tsv"] | None = None
    """By default, the ending of the file's name, or CSV if it has no name."""


class Violation(Model):
    subject: str
    predicate: str
    object: str
    constraint: str
    """The id of the constraint that the fact breaks."""


class ViolationPage(Page):
    revision: int
    total: int
    violations: list[Violation]
    texts: dict[str, str]
    """What each constraint on this page says."""
    labels: Labels


class ViolationsWritten(Model):
    revision: int
    violations: int
