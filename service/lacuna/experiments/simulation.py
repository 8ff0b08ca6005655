"""Draws KBs from the truth, and runs the product's estimators on each."""

from collections.abc import Callable, Sequence
from typing import NamedTuple
from zlib import crc32

import numpy as np

from lacuna.confidence import estimators
from lacuna.confidence.propensities import Propensities
from lacuna.experiments.selection import draw, restrict
from lacuna.kb.relation import Counts, Floats, Ids, Mask, Relation
from lacuna.rules.coverage import Coverage, Side

ESTIMATORS: dict[str, Callable[[Coverage, Propensities], float | None]] = {
    "cwa": lambda coverage, _: estimators.cwa(coverage),
    "icw": estimators.icw,
    "ipw": estimators.ipw,
    "pca_subject": lambda coverage, _: estimators.pca(coverage, "subject"),
    "pca_object": lambda coverage, _: estimators.pca(coverage, "object"),
    "ipw_pca_subject": lambda coverage, chances: estimators.ipw_pca(coverage, chances, "subject"),
    "ipw_pca_object": lambda coverage, chances: estimators.ipw_pca(coverage, chances, "object"),
}
"""By the names of the fields of `Estimates`."""

Column = str | tuple[str, Propensities]
"""An estimator, which is told the true propensities unless it comes with a guess."""


class Simulation:
    """For some rules of one head predicate, given by their coverages against its true facts."""

    def __init__(self, coverages: Sequence[Coverage]) -> None:
        truth = coverages[0].head
        self._subjects = np.searchsorted(truth.distinct_subjects, truth.subjects)
        self._objects = np.searchsorted(truth.distinct_objects, truth.objects)
        self._rules = [
            _Rule(
                _Terms.of(each.subjects, truth.distinct_subjects),
                _Terms.of(each.objects, truth.distinct_objects),
                np.searchsorted(truth.keys, each.recorded.keys),
            )
            for each in coverages
        ]
        self._truth = truth

    def run(
        self, mechanism: Propensities, columns: Sequence[Column], draws: int, rng: np.random.Generator
    ) -> Floats:
        """The estimates by draw, rule and column. One that is undefined, as nothing was recorded, is 0."""
        named = [(column, mechanism) if isinstance(column, str) else column for column in columns]
        guesses = {chances for _, chances in named} - {mechanism}
        estimates = np.empty((draws, len(self._rules), len(named)))
        for number in range(draws):
            kept = draw(mechanism, rng)
            seen = dict(zip((mechanism, *guesses), restrict(mechanism, kept, *guesses), strict=True))
            calls = [(ESTIMATORS[name], seen[chances]) for name, chances in named]
            estimates[number] = [
                [estimator(coverage, chances) or 0 for estimator, chances in calls]
                for coverage in self._coverages(kept, seen[mechanism].head)
            ]
        return estimates

    def _coverages(self, kept: Mask, recorded: Relation) -> list[Coverage]:
        truth = self._truth
        subjects = np.bincount(self._subjects, kept, len(truth.distinct_subjects) + 1) > 0
        objects = np.bincount(self._objects, kept, len(truth.distinct_objects) + 1) > 0
        coverages = []
        for rule in self._rules:
            right = rule.facts.compress(kept[rule.facts])
            pairs = Relation(truth.subjects[right], truth.objects[right])
            coverages.append(
                Coverage(rule.subjects.side(subjects), rule.objects.side(objects), pairs, recorded)
            )
        return coverages


def generator(seed: int, *names: str) -> np.random.Generator:
    """A stream for one part of an experiment, so that its result does not depend on what else is run."""
    return np.random.default_rng([seed, *(crc32(name.encode()) for name in names)])


class _Terms(NamedTuple):
    """One side of a rule. Terms without a true fact are never known, so one last entry stands for all."""

    ids: Ids
    counts: Counts
    places: Counts
    """Among the truth's distinct terms, or just past them."""

    @classmethod
    def of(cls, side: Side, true_ids: Ids) -> "_Terms":
        ids = np.append(side.ids[side.known], np.int32(np.iinfo(np.int32).max))
        counts = np.append(side.counts[side.known], side.counts[~side.known].sum())
        return cls(ids, counts, np.searchsorted(true_ids, ids))

    def side(self, known: Mask) -> Side:
        return Side(self.ids, self.counts, known[self.places])


class _Rule(NamedTuple):
    subjects: _Terms
    objects: _Terms
    facts: Counts
    """The places of its true predictions among the true facts."""
