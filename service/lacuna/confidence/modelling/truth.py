"""The chance that an unrecorded prediction is true, learned from the recorded ones and their propensities.

A pair that is true with chance f and has the propensity e is recorded with chance e f. That is fitted with a
logistic f. If the pair is unrecorded, it is then true with chance f (1 - e) / (1 - e f).
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from lacuna.confidence.modelling.logistic import fit_logistic
from lacuna.confidence.modelling.pool import Pool
from lacuna.kb.relation import Counts, Floats, Ids, Mask

_RULE_SD = 0.9
_TYPICAL_SIZE = 200
_MAX_RULE_EFFECTS = 32
"""Only the largest rules get a weight of their own, which keeps the fit's cost flat."""
_FITTED_PAIRS = 2000
_FITTED_PAIRS_PER_RULE = 50
_RECORDED_BOOST = 3


class _Feature(NamedTuple):
    """A value for each pair, and the normal prior of its weight."""

    values: Floats
    mean: float
    sd: float


def chances_of_truth(pool: Pool, chances: Floats, possible: Mask, by_subject: bool) -> Floats:
    """For each pair, the chance of being true if unrecorded. `chances` are the pairs' propensities.

    Pairs outside `possible` are known to be false, and take no part.
    """
    features = [*_structure(pool), *_neighbours(pool, chances, by_subject)]
    values = np.array([feature.values for feature in features]).T
    logits = values @ np.array([feature.mean for feature in features])

    rows, weights = _sample(pool, possible)
    rules = np.argsort(-pool.sizes, kind="stable")[:_MAX_RULE_EFFECTS]
    design = np.hstack([values[rows], pool.members[rows][:, rules].toarray()])
    prior_sd = np.array([feature.sd for feature in features] + [_RULE_SD] * len(rules))
    fit = fit_logistic(
        design, pool.recorded[rows], prior_sd, offset=logits[rows], scale=chances[rows], weights=weights
    )

    effects = np.zeros(len(pool.sizes))
    effects[rules] = fit.coefficients[len(features) :]
    with np.errstate(divide="ignore"):  # A propensity of 1 gives -inf, and so a chance of 0.
        logits += values @ fit.coefficients[: len(features)] + pool.members @ effects + np.log1p(-chances)
    # MacKay's approximation turns the mode into the posterior mean. It matters where rules are small,
    # and their pairs are all in the sample.
    logits[rows] /= np.sqrt(1 + np.pi / 8 * ((design @ fit.covariance) * design).sum(axis=1))
    truth: Floats = expit(logits) * possible
    return truth


def _structure(pool: Pool) -> Iterator[_Feature]:
    """What the rules say: a pair is likelier if many predict it, if a narrow one does, and without rivals."""
    predictions = pool.predictions
    yield _Feature(np.ones(len(pool)), -1.2, 1.2)
    yield _Feature(predictions.fame[:, 0], 0, 0.4)
    yield _Feature(predictions.fame[:, 1], 0, 0.4)
    yield _Feature(_centred(np.log(np.diff(pool.members.indptr))), 1.4, 0.7)
    yield _Feature(np.log(predictions.narrowest / _TYPICAL_SIZE), -0.3, 0.2)
    for ids, mean in ((pool.pairs.subjects, -0.4), (pool.pairs.objects, 0)):
        yield _Feature(_centred(np.log(np.bincount(ids)[ids])), mean, 0.3)


def _neighbours(pool: Pool, chances: Floats, by_subject: bool) -> Iterator[_Feature]:
    """What the other facts of a pair's subject and object say.

    None of these reads the pair's own record, or any that is made together with it: the fit would learn
    that recorded pairs are true and the others false. Nor do they read what is ruled out, since the pair's
    own record may be the cause.
    """
    subjects, objects, recorded = pool.pairs.subjects, pool.pairs.objects, pool.recorded
    expected = chances * ((recorded.sum() + 1) / (chances.sum() + 2))

    def surprise(ids: Ids) -> Floats:
        """The log ratio of records to expected records, among the term's other predictions."""
        found, due = (np.bincount(ids, each)[ids] - each for each in (recorded, expected))
        ratio: Floats = (found + 1) / (due + 1)
        return np.log(ratio)

    yield _Feature(surprise(objects), 0.7, 0.5)
    yield _Feature(_centred(np.log1p(_occurrences(objects, pool.head.objects) - recorded)), 0.3, 0.4)
    if not by_subject:
        yield _Feature(surprise(subjects), 0.4, 0.5)
        # Decisive where a subject has one value. Having none says less the lower the propensity is.
        has_other = _occurrences(subjects, pool.head.subjects) > recorded
        yield _Feature(has_other - chances * (has_other.sum() / max(chances.sum(), 1)), 0, 1)


def _sample(pool: Pool, possible: Mask) -> tuple[Counts, Floats]:
    """The rows to fit, and how many each stands for. Each rule has about as many, or all of its own."""
    size = _FITTED_PAIRS + _FITTED_PAIRS_PER_RULE * min(len(pool.sizes), 2 * _MAX_RULE_EFFECTS)
    rows = np.flatnonzero(possible)
    if len(rows) <= size:
        return rows, np.ones(len(rows))
    worth = np.where(pool.recorded, _RECORDED_BOOST, 1)[rows] / pool.predictions.narrowest[rows]
    shares = np.zeros(len(rows))
    for _ in range(3):  # Rows that are certain to be taken pass their surplus on to the others.
        certain = shares == 1
        shares = np.minimum(worth * ((size - certain.sum()) / worth[~certain].sum()), 1)
    taken = np.random.default_rng(0).random(len(rows)) < shares
    return rows[taken], 1 / shares[taken]


def _occurrences(ids: Ids, within: Ids) -> Counts:
    return np.bincount(within, minlength=ids.max() + 1)[ids]


def _centred(values: Floats) -> Floats:
    return values - float(values.mean())
