"""Selection mechanisms: how a KB comes to record some of a predicate's true facts.

Each gives `Propensities` whose `head` is the true facts, and `select` draws a KB from them. With
`by_subject`, all of a subject's facts are recorded together or none, so that the PCA holds.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from lacuna.confidence.models import SideName
from lacuna.confidence.propensities import Propensities
from lacuna.errors import InputError
from lacuna.kb.relation import Counts, Floats, Ids, Mask, Relation, among
from lacuna.profile.popularity import popularity_chances

POPULARITY_FLOOR = 0.01


def select(mechanism: Propensities, rng: np.random.Generator) -> Propensities:
    """One KB: its `head` is the recorded facts, and its propensities are the true ones."""
    return restrict(mechanism, draw(mechanism, rng))[0]


def draw(mechanism: Propensities, rng: np.random.Generator) -> Mask:
    """Which of the true facts one KB records."""
    truth = mechanism.head
    luck: Floats = rng.random(len(truth.distinct_subjects if mechanism.by_subject else truth))
    if mechanism.by_subject:
        luck = luck[np.cumsum(np.diff(truth.subjects, prepend=-1) > 0) - 1]
    return luck < mechanism.facts


def restrict(mechanism: Propensities, kept: Mask, *guesses: Propensities) -> list[Propensities]:
    """The mechanism and any guesses at it, for only some of the true facts.

    Their e(s) and e(o) still run over all the true facts.
    """
    places = np.flatnonzero(kept)  # Several times quicker to index with than a random mask.
    recorded = Relation(mechanism.head.subjects[places], mechanism.head.objects[places])
    return [
        _Restricted(recorded, each.facts[places], each.lowest, each.by_subject, mechanism=each)
        for each in (mechanism, *guesses)
    ]


def complete(truth: Relation) -> Propensities:
    """CWA: every fact is recorded."""
    return constant(truth, 1)


def constant(truth: Relation, chance: float, *, by_subject: bool = False) -> Propensities:
    """SCAR: every fact has one propensity."""
    _check(chance)
    return Propensities.of_subjects(truth, lambda ids: np.full(len(ids), float(chance)), by_subject)


def per_predicate(
    truths: Mapping[str, Relation], chances: Mapping[str, float], *, by_subject: bool = False
) -> dict[str, Propensities]:
    """SCAR per predicate. One that `chances` does not name is complete."""
    return {p: constant(truth, chances.get(p, 1), by_subject=by_subject) for p, truth in truths.items()}


def per_rule(
    truth: Relation, rules: Iterable[tuple[Relation, float]], default: float = 1, *, by_subject: bool = False
) -> Propensities:
    """SCAR per rule, from each rule's predicted pairs and their propensity. Other facts have `default`.

    Raises `InputError` if rules with different propensities share a fact, or with `by_subject` a subject.
    """
    _check(default)
    chances, least = np.full(len(truth), np.nan), default
    for pairs, chance in rules:
        _check(chance)
        covered = among(truth.subjects, pairs.subjects) if by_subject else among(truth.keys, pairs.keys)
        if (abs(chances[covered] - chance) > 0).any():
            raise InputError(
                f"Rules with different propensities share a {'subject' if by_subject else 'fact'}. "
                "Give them one propensity, or leave one out."
            )
        chances[covered], least = chance, min(least, chance)
    chances = np.nan_to_num(chances, nan=default)

    def lowest(subjects: Ids) -> Floats:
        found = np.full(len(subjects), float(least))
        if by_subject:
            has_facts = among(subjects, truth.subjects)
            found[has_facts] = chances[np.searchsorted(truth.subjects, subjects[has_facts])]
        return found

    return Propensities(truth, chances, lowest, by_subject)


def by_group(
    truth: Relation, members: Ids, inside: float, outside: float, *, by_subject: bool = False
) -> Propensities:
    """SAR: one propensity for the subjects in `members`, which ascend, and another for the rest."""
    _check(inside, outside)
    return Propensities.of_subjects(
        truth, lambda ids: np.where(among(ids, members), float(inside), float(outside)), by_subject
    )


def by_popularity(
    truth: Relation, counts: Counts, k: float, floor: float = POPULARITY_FLOOR, *, by_subject: bool = False
) -> Propensities:
    """SAR: max(2 / (1 + exp(-k n)) - 1, floor), where `counts` has n for each term id."""
    _check(floor)
    if not k > 0:
        raise InputError(f"k must be above 0, not {k}.")
    return Propensities.of_subjects(
        truth, lambda ids: popularity_chances(counts.take(ids, mode="clip"), k, floor), by_subject
    )


@dataclass(frozen=True, eq=False)
class _Restricted(Propensities):
    mechanism: Propensities = field(kw_only=True)

    def of_known(self, side: SideName, ids: Ids) -> Floats:
        return self.mechanism.of_known(side, ids)


def _check(*chances: float) -> None:
    for chance in chances:
        if not 0 < chance <= 1:
            raise InputError(f"A propensity is above 0 and at most 1, not {chance}.")
