"""From the chance that a fact would be among the hidden ones to the chance that it is true. Pure.

Let a pair be true with the chance t, a true one be recorded with the chance e, and a recorded one be hidden
with the chance h. The ranker's p is for pairs that it cannot see, so p / (1 - p) = t e h / (1 - t e), and

    P(true | unrecorded) = t (1 - e) / (1 - t e) = p / (1 - p) / h * (1 - e) / e.

The KB shows p. The last factor is stated, or an audit measures it.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lacuna.confidence.modelling.audit_sites import chance_of, fit_sites
from lacuna.confidence.propensities import Propensities
from lacuna.kb.relation import Counts, Floats, Ids, Relation, among, pair_keys

_TINY = 1e-9
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(12)
_PAIR_SD = 0.3
"""Of what no feature says about one pair."""


class Pairs(NamedTuple):
    """Unrecorded pairs of one predicate, in any order, with what the ranker says of each."""

    subjects: Ids
    objects: Ids
    probabilities: Floats


def recording_odds(probabilities: Floats, hidden_share: float) -> Floats:
    """The log of t e / (1 - t e): the odds that such a pair is recorded, were nothing hidden."""
    chances = np.clip(np.asarray(probabilities, np.float64), _TINY, 1 - _TINY)
    odds: Floats = np.log(chances / (1 - chances) / hidden_share)
    return odds


@dataclass(frozen=True, eq=False)
class Stated:
    """The correction by stated propensities. The product levels off at 1, which noise in p could pass."""

    hidden_share: float
    propensities: Propensities

    def __call__(self, pairs: Pairs) -> Floats:
        chances = self.propensities.lowest(pairs.subjects)
        if self.propensities.by_subject:
            chances = np.where(among(pairs.subjects, self.propensities.head.distinct_subjects), 1, chances)
        odds = recording_odds(pairs.probabilities, self.hidden_share)
        scores = odds + np.log(np.maximum(1 - chances, _TINY) / chances)
        return np.where(chances < 1, chance_of(scores), 0)


@dataclass(frozen=True, eq=False)
class Context:
    """What bears on a predicate's missing facts besides the ranker's probability."""

    hidden_share: float
    facts: Relation
    """The predicate's, without those that the audit brought in."""
    popularity: Counts
    """By term id, apart from the predicate's own facts."""
    pool: Relation
    """The pairs from which the audit drew."""
    pool_odds: Floats
    """For each of them, the audit's own estimate of `recording_odds`, which goes by the rules."""

    def features(self, pairs: Pairs) -> tuple[Floats, Floats]:
        """The odds of each pair, and its row of features."""
        odds = recording_odds(pairs.probabilities, self.hidden_share)
        keys, second = pair_keys(pairs.subjects, pairs.objects), odds.copy()
        pooled = among(keys, self.pool.keys)
        second[pooled] = self.pool_odds[np.searchsorted(self.pool.keys, keys[pooled])]
        fame = np.log1p(self.popularity.take([pairs.subjects, pairs.objects], mode="clip"))
        valued = among(pairs.subjects, self.facts.distinct_subjects)
        return odds, np.column_stack([odds, np.clip(second - odds, -3, 3), *fame, valued])


_PRIOR_MEANS = np.array([0, 0, 0.2, 0, 0, 0])
_PRIOR_SDS = np.array([1.4, 0.25, 0.25, 0.6, 0.15, 1.0])
"""Of the intercept and of each feature's weight."""


@dataclass(frozen=True, eq=False)
class Audited:
    """The correction that an audit's answers show: log((1 - e) / e) as a linear function of some features.

    They also mend the ranker's own errors of scale. It serves pairs that no audited rule predicts, by
    assuming that they are recorded as the others are.
    """

    context: Context
    centre: Floats
    weights: Floats
    covariance: Floats

    @classmethod
    def fit(cls, context: Context, drawn: Pairs, likelihoods: Floats) -> "Audited":
        """`likelihoods` has P(a draw's answers | true), scaled so that P(them | false) is 1 minus that."""
        odds, features = context.features(drawn)
        centre = features.mean(axis=0)
        design, prior = _design(features, centre), np.diag(_PRIOR_SDS**2)
        means = odds + design @ _PRIOR_MEANS
        covariance = design @ prior @ design.T + _PAIR_SD**2 * np.eye(len(odds))
        precisions, shifts = fit_sites(means, covariance, likelihoods)
        trust = 1 / (1 / precisions + _PAIR_SD**2)
        posterior = np.linalg.inv(np.diag(_PRIOR_SDS**-2.0) + design.T @ (trust[:, None] * design))
        weights = _PRIOR_MEANS + posterior @ design.T @ (trust * (shifts / precisions - means))
        return cls(context, centre, weights, posterior)

    def __call__(self, pairs: Pairs) -> Floats:
        """Averaged over what the answers leave uncertain."""
        odds, features = self.context.features(pairs)
        design = _design(features, self.centre)
        spread = np.sqrt(((design @ self.covariance) * design).sum(axis=1) + _PAIR_SD**2)
        scores = (odds + design @ self.weights)[:, None] + spread[:, None] * _NODES
        chances: Floats = chance_of(scores) @ (_WEIGHTS / _WEIGHTS.sum())
        return chances


def _design(features: Floats, centre: Floats) -> Floats:
    return np.column_stack([np.ones(len(features)), features - centre])
