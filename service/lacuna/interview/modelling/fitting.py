"""Fit the question model."""

from collections.abc import Sequence

from lacuna.interview.modelling.question_model import QuestionModel
from lacuna.predict.signals.stored import WeightedRule
from lacuna.profile.profile import Profile
from lacuna.progress import Progress, silent


def fit_question_model(
    profile: Profile, rules: Sequence[WeightedRule] = (), progress: Progress = silent
) -> QuestionModel:
    """The same model for the same facts and rules."""
    return QuestionModel()
