"""From the chance that a fact would be among the hidden ones to the chance that it is true. Pure.

Let a pair be true with the chance t, a true one be recorded with the chance e, and a recorded one be hidden
with the chance h. The ranker's p is for pairs that it cannot see, so p / (1 - p) = t e h / (1 - t e), and

    P(true | unrecorded) = t (1 - e) / (1 - t e) = p / (1 - p) / h * (1 - e) / e.

The KB shows p. The last factor is stated, or an audit measures it.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from lacuna.confidence.modelling.audit_sites import chance_of, fit_sites
from lacuna.confidence.propensities import Propensities
from lacuna.kb.relation import Counts, Floats, Ids, Relation, among, pair_keys

_TINY = 1e-9
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(12)
_STATED_SD, _AUDITED_SD = 0.85, 0.6
"""Of the error in one pair's log odds. It lowers the highest probabilities, which owe most to luck."""
_STATED_SHIFT = -0.3
"""About what keeps that error from raising the low ones."""
_CEILINGS = (1, 0.92, 0.84, 0.75)
"""How often even the best predictions are true. A rule with exceptions makes that less than always."""
_PRIOR_MEANS = np.array([0, 0, 0.3, 0, 0, 0, 0])
_PRIOR_SDS = np.array([1.4, 0.15, 0.25, 0.3, 0.5, 0.1, 0.6])
"""Of the intercept and of each feature's weight."""
_RARE_PERCENT = 2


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
        return np.where(chances < 1, _mean_chance(scores + _STATED_SHIFT, np.array([_STATED_SD])), 0)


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

    def fame(self, terms: Ids) -> Floats:
        fame: Floats = np.log1p(self.popularity.take(terms, mode="clip"))
        return fame

    def features(self, pairs: Pairs, fames: Floats) -> tuple[Floats, Floats]:
        """The odds of each pair, and its row of features. `fames` is the draws' lowest, usual and highest.

        Rules favour the famous, so draws do too. A trend is not carried on past them.
        """
        odds = recording_odds(pairs.probabilities, self.hidden_share)
        keys, second = pair_keys(pairs.subjects, pairs.objects), odds.copy()
        pooled = among(keys, self.pool.keys)
        second[pooled] = self.pool_odds[np.searchsorted(self.pool.keys, keys[pooled])]
        fame = self.fame(pairs.subjects).clip(fames[0], fames[2]) - fames[1]
        valued = among(pairs.subjects, self.facts.distinct_subjects)
        columns = odds, (second - odds).clip(-3, 3), fame, np.exp(fame).clip(max=4), self.fame(pairs.objects)
        return odds, np.column_stack([*columns, valued])


class _Curve(NamedTuple):
    """A ceiling, and the normal posterior of the weights under it."""

    ceiling: float
    weights: Floats
    covariance: Floats

    def chances(self, odds: Floats, design: Floats) -> Floats:
        variances = ((design @ self.covariance) * design).sum(axis=1) + _AUDITED_SD**2
        return self.ceiling * _mean_chance(odds + design @ self.weights, np.sqrt(variances))


@dataclass(frozen=True, eq=False)
class Audited:
    """The correction that an audit's answers show: log((1 - e) / e) as a linear function of some features.

    They also mend the ranker's own errors of scale. It serves pairs that no audited rule predicts, by
    assuming that they are recorded as the others are.
    """

    context: Context
    fames: Floats
    centre: Floats
    curves: list[_Curve]
    shares: Floats
    """How well each curve explains the answers. They add up to 1."""

    @classmethod
    def fit(cls, context: Context, drawn: Pairs, likelihoods: Floats) -> "Audited":
        """`likelihoods` has P(a draw's answers | true), scaled so that P(them | false) is 1 minus that."""
        fames = np.percentile(context.fame(drawn.subjects), [_RARE_PERCENT, 50, 100 - _RARE_PERCENT])
        odds, features = context.features(drawn, fames)
        centre = features.mean(axis=0)
        design = _design(features, centre)
        curves = [_fit_curve(ceiling, odds, design, likelihoods) for ceiling in _CEILINGS]
        merits = [
            np.log(_explained(curve.chances(odds, design), likelihoods) + _TINY).sum()
            - (((curve.weights - _PRIOR_MEANS) / _PRIOR_SDS) ** 2).sum() / 2
            for curve in curves
        ]
        return cls(context, fames, centre, curves, softmax(merits))

    def __call__(self, pairs: Pairs) -> Floats:
        """Averaged over what the answers leave uncertain."""
        odds, features = self.context.features(pairs, self.fames)
        design = _design(features, self.centre)
        chances: Floats = self.shares @ np.array([curve.chances(odds, design) for curve in self.curves])
        return chances


def _fit_curve(ceiling: float, odds: Floats, design: Floats, likelihoods: Floats) -> _Curve:
    means, at_ceiling = odds + design @ _PRIOR_MEANS, _explained(ceiling, likelihoods)
    covariance = (design * _PRIOR_SDS**2) @ design.T + _AUDITED_SD**2 * np.eye(len(odds))
    precisions, shifts = fit_sites(means, covariance, at_ceiling / (at_ceiling + 1 - likelihoods))
    trust = 1 / (1 / precisions + _AUDITED_SD**2)
    posterior = np.linalg.inv(np.diag(_PRIOR_SDS**-2.0) + design.T @ (trust[:, None] * design))
    weights = _PRIOR_MEANS + posterior @ design.T @ (trust * (shifts / precisions - means))
    return _Curve(ceiling, weights, posterior)


def _explained(chances: Floats | float, likelihoods: Floats) -> Floats:
    """How likely each draw's answers are, if it is true with this chance."""
    return chances * likelihoods + (1 - chances) * (1 - likelihoods)


def _mean_chance(scores: Floats, sds: Floats) -> Floats:
    chances: Floats = chance_of(scores[:, None] + sds[:, None] * _NODES) @ (_WEIGHTS / _WEIGHTS.sum())
    return chances


def _design(features: Floats, centre: Floats) -> Floats:
    return np.column_stack([np.ones(len(features)), features - centre])
