"""The requests and replies of the review."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from lacuna.answers.events import Origin, Verdict
from lacuna.confidence.audits.models import Who, WhoRequest
from lacuna.kb.terms import Triple
from lacuna.model import Labels, Model, Term
from lacuna.paging import Page, PageRequest

State = Literal["staged", "accepted", "conflict", "committed", "overruled", "noted", "skipped"]
Format = Literal["ttl", "nt", "nq", "trig", "rdf", "owl", "jsonld", "tsv", "csv", "cypher", "qs"]
Session = Annotated[str, Field(min_length=1, max_length=200)]
"""An audit, an interview or a review, as `audit a1` or by its id alone."""

MAX_DECISIONS = 10_000


class AnswerFilter(Model):
    session: Session | None = None
    """Only the answers of this audit, interview or review, such as `a1`."""
    who: Who | None = None
    """Only the answers of this person."""
    entity: Term | None = None
    """Only answers with this subject or object."""
    predicate: Term | None = None
    """Only answers about this predicate or a twin."""


class AnswersRequest(AnswerFilter, PageRequest):
    state: State | Literal["open", "all"] = "open"
    """`open` is staged, accepted or in conflict."""


class Said(Model):
    """One answer in the ledger."""

    number: int
    session: str
    who: str
    time: str
    subject: str
    predicate: str
    object: str | None
    """Null for an answer about any value at all."""
    verdict: Verdict
    complete: bool = False
    """It says "no more values", and not "no value". Such a one is listed only among another's `conflicts`."""


class ListedAnswer(Said):
    state: State
    origin: Origin
    """A `filled` fact was put there by Lacuna, and `who` only gave the answer that led to it."""
    probability: float | None
    """The model's chance of a "yes" when it asked."""
    in_kb: bool
    """Whether the KB has the fact now."""
    decision: Said | None
    """The reviewer's answer that accepts or overrules this one."""
    conflicts: list[Said]
    """The first 20 answers that contradict it."""


class AnswerPage(Page):
    total: int
    """How many answers pass the filters."""
    counts: dict[State, int]
    """How many there are in each state, under the other filters."""
    answers: list[ListedAnswer]
    """Newest first."""
    labels: Labels


class ListedSession(Model):
    session: str
    people: list[str]
    time: str
    """Of its last answer."""
    counts: dict[State, int]
    revertible: bool
    """Whether it has commits that stand."""


class SessionPage(Page):
    sessions: list[ListedSession]
    """The last answered first."""


class DecisionRequest(WhoRequest):
    answers: list[int] = Field([], max_length=MAX_DECISIONS)
    """Answers by their numbers."""
    facts: list[Triple] = Field([], max_length=MAX_DECISIONS)
    """Predictions, or any other facts, as [subject, predicate, object]."""
    session: Session | None = None
    """All the staged facts of this session. Those in conflict are left alone."""

    @model_validator(mode="after")
    def _name_something(self) -> Self:
        if not (self.answers or self.facts or self.session):
            raise ValueError("Give answers, facts or a session")
        return self


class Decided(Model):
    decisions: list[Said]
    """The reviewer's answers that this request added. Their numbers serve to undo them."""
    unchanged: int
    """How many stood already."""
    overruled: int
    """How many answers were set aside."""
    labels: Labels


class WithdrawRequest(WhoRequest):
    decisions: list[int] = Field(min_length=1, max_length=MAX_DECISIONS)
    """Reviewers' answers by their numbers."""


class Withdrawn(Model):
    undone: list[int]
    """Those of them that still stood."""


class CommitRequest(WhoRequest):
    session: Session | None = None
    """Commit this session's staged facts. By default, those that reviewers have accepted."""
    all: bool = False
    """Commit the staged facts of every session, reviewed or not."""

    @model_validator(mode="after")
    def _one_or_all(self) -> Self:
        if self.session and self.all:
            raise ValueError("Give either a session or all")
        return self


class RevertRequest(WhoRequest):
    session: Session


class Changed(Model):
    sessions: list[str]
    """Those that were committed or reverted."""
    added: int = 0
    removed: int = 0
    revision: int
    staged: int
    """How many facts are staged afterwards, in all sessions."""
    conflicts: int
    """How many answers are in conflict, and so held back."""


class HistoryRequest(PageRequest):
    session: Session | None = None
    who: Who | None = None
    """Only the commits and reverts of this person."""


class ListedChange(Model):
    number: int
    kind: Literal["commit", "revert"]
    session: str
    who: str
    time: str
    count: int
    """How many answered facts it committed or took back, apart from their twins."""
    facts: list[Triple]
    """The first 20."""
    reverted_by: int | None
    """The number of the revert that took this commit back."""


class HistoryPage(Page):
    changes: list[ListedChange]
    """Newest first."""
    labels: Labels


class ExportRequest(AnswerFilter):
    format: Format | None = None
    """By default, what the file's name ends in. `qs` is QuickStatements."""
    state: Literal["all", "staged", "accepted", "committed"] = "all"
    """`staged` includes `accepted`. What is in conflict, overruled or denied is never exported."""
    full_iris: bool = False
    """In Cypher, write labels, types and keys as IRIs, and not as `prefix__name`."""


class LeftOut(Model):
    fact: Triple
    reason: str


class Exported(Model):
    format: Format
    facts: int
    """How many were written."""
    left_out: list[LeftOut]
    """The facts for which the format has no form."""
