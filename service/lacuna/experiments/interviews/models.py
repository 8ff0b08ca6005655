"""What the interview experiment takes and gives."""

from typing import Literal, get_args

from pydantic import Field

from lacuna.model import Model

Split = Literal["test", "validation"]
Start = Literal["new", "half"]
Strategy = Literal[
    "frequent", "naive_bayes_as_written", "naive_bayes", "naive_bayes_tails", "default", "choices", "oracle"
]


class InterviewExperimentRequest(Model):
    questions: int = Field(default=20, ge=1, le=200)
    """The length of each interview."""
    entities: int | None = Field(default=None, ge=1)
    """Interview only an even sample of the held-out entities."""
    split: Split = "test"
    """Which tenth of the entities to hold out. Tune on `validation`, whose KB lacks both tenths."""
    starts: list[Start] = Field(default=list(get_args(Start)), min_length=1)
    """`new` starts from nothing, and `half` from half of each entity's facts."""
    models: list[Strategy] = Field(default=list(get_args(Strategy)), min_length=1)
    seed: int = Field(default=0, ge=0)
    """It decides which half is known."""


class Bin(Model):
    """The questions, or the options of choices, whose stated chance lies in one tenth."""

    count: int
    probability: float
    """The mean stated chance."""
    yes: float
    """The share that were true."""


class Curve(Model):
    """One model's interviews. Each list has the mean over the entities after 1, 2, 3... questions."""

    model: Strategy
    start: Start
    facts: list[float]
    """True facts found. A "yes" to a bare relation is none, nor is a fact that was known at the start."""
    standard_error: float
    """Of the last of `facts`."""
    options: list[float]
    """What the expert had to read: a choice counts its options, and any other question 1."""
    ratio: float | None = None
    """The last of `facts` over that of `naive_bayes`, if that was run and found any."""
    questions_to_match: int | None = None
    """The fewest questions that find what `naive_bayes` finds in all. None if that is never reached."""
    calibration_error: float | None = None
    """The mean gap between stated chance and share of "yes", over the questions asked, in ten bins.

    None for a model that states no chances.
    """
    option_calibration_error: float | None = None
    """The same over the options of choices."""
    bins: list[Bin] = []
    """Those of `calibration_error` that are not empty."""
    cpu_ms: float
    """For one question."""


class InterviewExperimentReply(Model):
    revision: int
    split: Split
    seed: int
    questions: int
    entities: int
    """How many were interviewed."""
    hidden_facts: float
    """How many facts they have on average, of predicates that state knowledge."""
    facts: int
    """The facts that were left for the models to learn from."""
    fit_seconds: float
    """The time to fit the default model; 0 if it was not needed."""
    curves: list[Curve]
    files: list[str] = []
