"""What is sent to get the next questions, and what comes back."""

from typing import Literal

from pydantic import Field

from lacuna.model import Labels, Model, Term

Kind = Literal["fact", "relation"]
ModelName = Literal["default", "naive_bayes", "naive_bayes_as_written"]

MAX_ANSWERS = 1000
MAX_QUESTIONS = 1000


class Claim(Model):
    """Something that may hold for the entity."""

    predicate: Term
    object: Term | None = None
    """Without one, the claim is that the entity has some value for the predicate."""


class QuestionsRequest(Model):
    entity: Term | None = None
    """Who or what the questions are about. If it is in the KB, its facts are evidence."""
    yes: list[Claim] = Field(default=[], max_length=MAX_ANSWERS)
    """What is true of the entity."""
    no: list[Claim] = Field(default=[], max_length=MAX_ANSWERS)
    """What is false. A predicate alone rules out all its objects."""
    skipped: list[Claim] = Field(default=[], max_length=MAX_ANSWERS)
    """What is not to be asked again. It is no evidence either way."""
    kinds: list[Kind] = Field(default=["fact", "relation"], min_length=1)
    """The kinds of question that may be asked."""
    model: ModelName = "default"
    limit: int = Field(default=1, ge=1, le=MAX_QUESTIONS)
    """The most questions to return."""


class Reason(Model):
    """An answer, or a fact of the entity, that makes a "yes" more likely."""

    predicate: str
    object: str | None
    answer: Literal["yes", "no"]
    entities: int
    """The other entities in the KB of which the same can be said."""
    support: int
    """Those among them that have what the question asks for."""
    text: str


class Question(Model):
    kind: Kind
    predicate: str
    object: str | None = Field(default=None, exclude_if=lambda value: value is None)
    """Left out of a `relation` question."""
    probability: float
    """The chance of a "yes", going by what the KB records. The note's models give a share of their scores."""
    text: str
    because: list[Reason]
    """The strongest evidence first. Empty when the question rests on frequency alone."""


class QuestionsReply(Model):
    revision: int
    entity: str | None
    """The entity's term, in full."""
    known_facts: int
    """The entity's facts in the KB that served as evidence; 0 for a new entity."""
    questions: list[Question]
    """The best first. Empty when nothing is left to ask."""
    labels: Labels
    warnings: list[str]
