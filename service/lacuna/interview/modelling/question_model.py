"""The fitted question model."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lacuna.interview.evidence import Evidence
from lacuna.interview.modelling.beliefs import Beliefs
from lacuna.interview.odds import mended_naive_bayes
from lacuna.predict.signals.stored import WeightedRule
from lacuna.profile.profile import Profile


class QuestionModel:
    """It holds no facts, and applies to any later profile of its KB. Threads may share it."""

    @classmethod
    def unfitted(cls) -> "QuestionModel":
        """A model for any KB, which counts but has learned neither paths nor trees."""
        return cls()

    def beliefs(self, evidence: Evidence, size: int = 0, focus: Collection[int] = ()) -> Beliefs:
        """With at least `size` facts if so many are open, and enough tails for each predicate in `focus`."""
        table, chances = evidence.table, mended_naive_bayes(evidence).probability
        listed = np.flatnonzero(evidence.open & table.is_fact)
        listed = listed[np.argsort(-chances[listed], kind="stable")]
        listed = listed[
            (np.arange(len(listed)) < max(size, 200)) | np.isin(table.predicates[listed], list(focus))
        ]
        every = np.arange(len(evidence.profile.roles))
        more = chances[every]
        more[list(evidence.present - set(evidence.num_values))] = 1
        more *= evidence.has_room(every, np.full(len(every), -1))
        ids = table.predicates[listed].astype(np.int32), table.objects[listed].astype(np.int32)
        return Beliefs(*ids, chances[listed], chances[listed], more, more, lambda _: None)

    def prepare(self, profile: Profile) -> None:
        """Build what `beliefs` needs of a profile, which the first call would otherwise wait for."""

    def with_rules(self, rules: Sequence[WeightedRule]) -> "QuestionModel":
        return self

    def to_arrays(self) -> list[NDArray[Any]]:
        return [np.zeros(1)]

    @classmethod
    def from_arrays(cls, arrays: Sequence[NDArray[Any]]) -> "QuestionModel":
        return cls()
