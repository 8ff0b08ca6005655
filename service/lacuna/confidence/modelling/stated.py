"""Confidence from stated propensities, with less variance than IPW."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from lacuna.confidence.headline import score_interval
from lacuna.confidence.modelling.pool import Pool
from lacuna.confidence.modelling.truth import chances_of_truth
from lacuna.confidence.models import Confidence
from lacuna.confidence.propensities import Propensities
from lacuna.kb.relation import Floats, Mask, among

_MODEL_BIAS = 0.05
"""How far the model may miss a rule's confidence however much is recorded."""


class _Calibration(NamedTuple):
    """Set so that intervals cover about 95% of the time on development data. See docs/models.md."""

    doubt: float
    """How far the model may miss a rule's confidence when nothing is recorded."""
    lean: float
    """The part of a score interval's upward lean that the model's estimate has not made already."""


_BY_FACT = _Calibration(doubt=0.14, lean=0.7)
_BY_SUBJECT = _Calibration(doubt=0.2, lean=1)


class _Noise(NamedTuple):
    """With m true predictions unrecorded, IPW's count has the variance recorded + m per_missing."""

    recorded: Floats
    per_missing: Floats


def estimate_with_propensities(pool: Pool, propensities: Propensities) -> list[Confidence | None]:
    """Each rule's confidence with a 95% interval, or None if the rule is recursive or predicts nothing.

    A model that is fitted over all the rules gives each unrecorded pair a chance of being true. Their sum is
    moved towards IPW as far as IPW is precise, so a wrong model costs little where there is much data.
    The interval is a score interval around that, and never leaves what is known to be possible.
    """
    usable = ~pool.predictions.recursive & (pool.sizes > 0)
    if not usable.any():
        return [None] * len(usable)
    pool = pool.of_rules(usable)
    shares = (pool.total(pool.recorded) + _count_missing(pool, propensities)) / pool.sizes
    found = (
        Confidence(value=v, low=low, high=high, basis="propensity") for v, low, high in shares.T.tolist()
    )
    return [next(found) if is_usable else None for is_usable in usable]


def _count_missing(pool: Pool, propensities: Propensities) -> Floats:
    """The estimate, the low end and the high end of each rule's number of true, unrecorded predictions.

    Pairs that are known to be true only set a floor. People confirm what is true, so adding them to an
    estimate for the other pairs would count them twice.
    """
    subjects, recorded = pool.pairs.subjects, pool.recorded
    odds, typical_odds = _odds_against_record(pool, propensities)
    possible = ~pool.false
    if propensities.by_subject:
        possible &= recorded | pool.true | ~among(subjects, pool.head.distinct_subjects)
    least, most = pool.total(pool.true), pool.total(pool.true | possible & ~recorded & (odds > 0))
    if (least == most).all():
        return np.array([least, least, least])

    chances = chances_of_truth(pool, 1 / (1 + typical_odds), possible, propensities.by_subject) * ~recorded
    modelled, weighted = pool.total(chances), np.minimum(pool.total(recorded * odds), most)
    if propensities.by_subject:
        noise = _noise_by_subject(pool, odds, chances)
    else:
        noise = _Noise(pool.total(recorded * odds), _ratio(pool.total(chances * odds), modelled))
    variance = (noise.recorded + modelled * noise.per_missing) / pool.sizes**2.0

    value = modelled + (weighted - modelled) / (1 + variance / _MODEL_BIAS**2)
    value = np.clip(value, least, most)
    doubt, lean = _BY_SUBJECT if propensities.by_subject else _BY_FACT
    # The share of IPW's variance that is left when the model serves as a normal prior.
    kept = 1 / (1 + variance / doubt**2)
    fixed = noise.recorded + (1 - lean) * value * noise.per_missing
    low, high = score_interval(value, kept * fixed, kept * lean * noise.per_missing)
    counts = np.array([value, np.minimum(low.round(), value), np.maximum(high.round(), value)])
    return counts.clip(least, most)


def _odds_against_record(pool: Pool, propensities: Propensities) -> tuple[Floats, Floats]:
    """(1 - e) / e for each pair: the highest that it may be, and a typical value.

    They differ only if facts have propensities of their own, which are unknown for unrecorded pairs.
    """
    highest = 1 / propensities.lowest(pool.pairs.subjects) - 1
    odds, rows = highest.copy(), np.flatnonzero(pool.recorded)
    odds[rows] = 1 / propensities.facts[np.searchsorted(propensities.head.keys, pool.pairs.keys[rows])] - 1
    return odds, highest * ((odds[rows].sum() + 1) / (highest[rows].sum() + 1))


def _noise_by_subject(pool: Pool, odds: Floats, chances: Floats) -> _Noise:
    """A subject with t true pairs adds t^2 (1 - e) / e to the variance."""
    starts = np.append(np.flatnonzero(np.diff(pool.pairs.subjects, prepend=-1)), len(pool))
    subject_odds = odds[starts[:-1]]

    def by_subject(values: Floats | Mask) -> csr_array:
        """The sums for each subject and rule."""
        return csr_array((values.astype(np.float64), np.arange(len(pool)), starts)) @ pool.members

    hits, expected = by_subject(pool.recorded), by_subject(chances)
    counts, support = by_subject(np.ones(len(pool))), pool.total(pool.recorded)
    # The chance that a prediction is true, given that another for its subject is. 1 without evidence.
    together = ((hits * hits).sum(axis=0) - support + 1) / ((hits * counts).sum(axis=0) - support + 1)
    alone, in_company = subject_odds @ expected, subject_odds @ (expected * counts)
    per_missing = _ratio(alone + together * (in_company - alone), pool.total(chances))
    return _Noise(subject_odds @ (hits * hits), per_missing)


def _ratio(parts: Floats, wholes: Floats) -> Floats:
    return parts / np.where(wholes > 0, wholes, 1)
