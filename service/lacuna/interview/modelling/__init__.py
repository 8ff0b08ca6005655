"""The default question model, which learns from simulated interviews of the KB's own entities."""

from lacuna.interview.modelling.beliefs import Beliefs, Derivation
from lacuna.interview.modelling.fitting import fit_question_model
from lacuna.interview.modelling.question_model import QuestionModel

__all__ = ["Beliefs", "Derivation", "QuestionModel", "fit_question_model"]
