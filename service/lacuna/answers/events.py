"""What the ledger holds. Events are only ever added; the state of an answer follows from them."""

from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from lacuna.kb.terms import Triple
from lacuna.model import Model

Verdict = Literal["yes", "no", "skip"]


class NewAnswer(Model):
    question: str
    """Names the question within its session."""
    subject: str
    predicate: str
    object: str | None
    """None for a question whether the subject has any value at all."""
    verdict: Verdict
    probability: float | None = None
    """The model's chance of a "yes" when it asked."""
    chance: float | None = None
    """In an audit, the question's chance of being drawn."""


class _Event(Model):
    session: str
    """The audit, interview or review."""
    who: str
    time: str
    """In ISO 8601."""


class Answer(_Event, NewAnswer):
    event: Literal["answer"] = "answer"
    number: int
    """Its place in the ledger."""


class Undo(_Event):
    event: Literal["undo"] = "undo"
    answers: list[int]


class Commit(_Event):
    event: Literal["commit"] = "commit"
    facts: dict[int, list[Triple]]
    """What each answer put into the KB, or found there."""


class Revert(_Event):
    """Takes back all the commits of its session."""

    event: Literal["revert"] = "revert"


class Close(_Event):
    """Its session is deleted, and takes no more answers."""

    event: Literal["close"] = "close"


Event = Answer | Undo | Commit | Revert | Close
EVENT: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="event")])
