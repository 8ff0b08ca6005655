"""How well known a subject is, and the propensity that follows from it."""

from functools import cached_property

import numpy as np

from lacuna.confidence.recursion import with_twins
from lacuna.kb.relation import Counts, Floats, Relation
from lacuna.kb.snapshot import Snapshot
from lacuna.profile.roles import is_knowledge


class Popularity:
    """Counts a term's facts, in and out, but for those with a literal and those that are not knowledge."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def apart_from(self, head: str) -> Counts:
        """The count for each term id, without the facts of the head predicate and its twins."""
        own = [self._snapshot.relation(term) for term in with_twins(head) if is_knowledge(term)]
        return self._totals - self._count(own)

    @cached_property
    def _totals(self) -> Counts:
        known = self._snapshot.catalog.by_term.values()
        return self._count([self._snapshot.relations[p.id] for p in known if is_knowledge(p.term)])

    def _count(self, relations: list[Relation]) -> Counts:
        ends = [np.empty(0, np.int32)]
        for facts in relations:
            links = ~self._snapshot.is_literal[facts.objects]
            ends += facts.subjects[links], facts.objects[links & (facts.subjects != facts.objects)]
        return np.bincount(np.concatenate(ends), minlength=len(self._snapshot.terms))


def popularity_chances(counts: Counts, k: float, floor: float) -> Floats:
    """max(2 / (1 + exp(-k n)) - 1, floor) for each count n."""
    with np.errstate(over="ignore"):  # A huge k gives inf, and so a chance of 1.
        chances: Floats = np.tanh(k / 2 * counts)
    return np.maximum(chances, floor)
