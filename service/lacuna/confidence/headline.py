"""The headline that one rule's coverage gives without a model: CWA as a bound, or clipped IPW."""

from math import ceil, floor, sqrt
from typing import Any, NamedTuple

import numpy as np

from lacuna.confidence.estimators import cwa
from lacuna.confidence.models import Confidence
from lacuna.confidence.propensities import Propensities
from lacuna.kb.relation import Counts, Floats
from lacuna.rules.coverage import Coverage

_Z = 1.959964
"""The normal quantile of a two-sided 95% interval."""


class Headline(NamedTuple):
    confidence: Confidence
    contradicted: bool = False
    """Whether more is recorded than the propensities explain, even if every prediction is true."""


def headline(coverage: Coverage, propensities: Propensities | None = None) -> Headline:
    """CWA as a lower bound; or with propensities, IPW and a 95% interval, clipped to what is possible.

    Give no propensities for a recursive rule: IPW is biased there.

    The interval is a score interval, like Wilson's: it holds each number T of true predictions from which
    the weighted count lies at most 1.96 standard deviations, with the deviation that T itself implies.
    Unlike an interval around the observed variance, it does not shrink to nothing when little is recorded.
    """
    predictions, support = coverage.predictions, coverage.support
    if propensities is None or not predictions:
        least = cwa(coverage)
        return Headline(Confidence(value=least, low=least or 0, high=1, basis="bounds"))

    noise = _noise(coverage, propensities)
    weighted = float((1 / propensities.of_facts(coverage.recorded)).sum()) - support
    missing = min(weighted, noise.most_missing)
    # Without a continuity correction, one lucky record of an obscure subject puts the low end too high.
    low, _ = score_interval(max(missing - noise.largest_step / 2, 0), noise.recorded, noise.per_missing)
    _, high = score_interval(missing, noise.recorded, noise.per_missing)
    confidence = Confidence(
        value=(support + missing) / predictions,
        low=(support + max(floor(low), 0)) / predictions,
        high=(support + min(ceil(high), noise.most_missing)) / predictions,
        basis="propensity",
    )
    excess = weighted - noise.largest_step / 2 - noise.most_missing
    # Three deviations, so that few of a file's perfect rules raise a false alarm.
    return Headline(confidence, excess > 3 * sqrt(noise.recorded + noise.per_missing * noise.most_missing))


def score_interval(
    missing: Floats | float, recorded_variance: Floats | float, variance_per_missing: Floats | float
) -> tuple[Any, Any]:
    """The roots m of (missing - m)^2 = z^2 (recorded_variance + m variance_per_missing), also for arrays."""
    shift = _Z**2 * variance_per_missing / 2
    half = np.sqrt(shift * (shift + 2 * missing) + _Z**2 * recorded_variance)
    return missing + shift - half, missing + shift + half


class _Noise(NamedTuple):
    """With m true predictions unrecorded, the weighted count has the variance recorded + m per_missing."""

    recorded: float
    per_missing: float
    most_missing: int
    """The unrecorded predictions that may be true."""
    largest_step: float
    """The most missing facts that one recorded unit stands for."""


def _noise(coverage: Coverage, propensities: Propensities) -> _Noise:
    """A unit of t true pairs that is recorded with chance e adds t^2 (1 - e) / e to the variance."""
    subjects = coverage.subjects
    chances = propensities.lowest(subjects.ids)
    hits = np.bincount(np.searchsorted(subjects.ids, coverage.recorded.subjects), minlength=len(chances))
    sizes: Counts | int
    unit_sizes: Floats | int
    if propensities.by_subject:
        # A subject with any recorded fact has all its facts recorded.
        unrecorded = subjects.counts * ~subjects.known
        sizes, steps = hits, hits * _odds(chances)
        unit_sizes = 1 + (subjects.counts - 1) * _togetherness(hits, subjects.counts)
    else:
        unrecorded = subjects.counts - hits
        sizes, steps = 1, _odds(propensities.of_facts(coverage.recorded))
        unit_sizes = 1

    # Missing facts are taken to lie where unrecorded predictions are likeliest to have been overlooked.
    shares = unrecorded * (1 - chances)
    per_missing = np.average(unit_sizes * _odds(chances), weights=shares) if shares.any() else 0
    return _Noise(
        recorded=float((sizes * steps).sum()),
        per_missing=float(per_missing),
        most_missing=int(unrecorded[chances < 1].sum()),
        largest_step=float(steps.max(initial=0)),
    )


def _togetherness(hits: Counts, counts: Counts) -> float:
    """The chance that a prediction is true, given that another for its subject is. 1 without evidence."""
    true = hits.astype(np.float64)
    return float((true @ (true - 1) + 1) / (true @ (counts - 1) + 1))


def _odds(chances: Floats) -> Floats:
    return (1 - chances) / chances
