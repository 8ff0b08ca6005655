"""What the estimators give on average when the truth is known: section 4 of Schouterden et al. (2022).

Here a `Coverage` is a rule's against the true facts, so its `recorded` pairs are R+ and the predictions of
its known terms are R_s+. `true` is the selection mechanism over those facts, and `guess` is what an
estimator is told in its place.
"""

from math import prod
from typing import NamedTuple

import numpy as np

from lacuna.confidence.estimators import pca_side
from lacuna.confidence.models import Estimates, SideName
from lacuna.confidence.propensities import Propensities
from lacuna.kb.relation import Floats, Mask, Relation
from lacuna.rules.coverage import Coverage

_ROUNDING = 1e-9


class PcaBias(NamedTuple):
    """Three factors whose product is E[PCA] / conf, to first order. 1 is no bias."""

    partial: float
    """bias_PCA, at most 1: subjects with some of their values recorded, but not all."""
    valueless: float
    """bias_y(s)=0 = |R| / |R_s+|, at least 1: predictions for subjects that truly have no value."""
    uneven: float
    """bias_e(s): above 1 if the rule is more often right for the subjects that are more often recorded."""

    @property
    def product(self) -> float:
        return prod(self)


def expected_estimates(
    coverage: Coverage, true: Propensities, guess: Propensities | None = None
) -> Estimates:
    """Each estimator's mean over all KBs that the mechanism can give. One that is never defined is None.

    CWA's and IPW's are exact. The others are ratios of two random sums, and get the ratio of the sums'
    means, which is close unless few facts are recorded.
    """
    guess = guess or true
    sides: tuple[SideName, ...] = ("subject", "object")
    plain, weighted = (
        {side: _expected_pca(coverage, true, side, g) for side in sides} for g in (None, guess)
    )
    usual = pca_side(coverage.head)
    estimates = Estimates(
        cwa=None,
        pca=plain[usual],
        pca_subject=plain["subject"],
        pca_object=plain["object"],
        ipw_pca=weighted[usual],
        ipw_pca_subject=weighted["subject"],
        ipw_pca_object=weighted["object"],
    )
    if predictions := coverage.predictions:
        chances = true.of_facts(coverage.recorded)
        estimates.cwa = float(chances.sum() / predictions)
        estimates.ipw = float((chances / guess.of_facts(coverage.recorded)).sum() / predictions)
        if len(coverage.head):
            # ICW's mean runs over the recorded facts, so each true one counts by its chance.
            estimates.icw = estimates.cwa / float(np.average(guess.facts, weights=true.facts))
    return estimates


def pca_bias(
    coverage: Coverage, true: Propensities, side: SideName = "subject", guess: Propensities | None = None
) -> PcaBias | None:
    """The factors of PCA's bias, or with a `guess` those of IPW-PCA's. None if no prediction is true."""
    if not coverage.support:
        return None
    sums = _sums(coverage, true, side, guess)
    return PcaBias(
        partial=sums.recorded / sums.judged_true,
        valueless=coverage.predictions / sums.with_value,
        uneven=(sums.judged_true / coverage.support) / (sums.judged / sums.with_value),
    )


def guess_helps(true: Propensities, guess: Propensities, facts: Relation | None = None) -> Mask:
    """For each true fact, whether weighting by the guess errs no more than one constant for all would.

    This is the test of section 4.2. Only the guess's proportions count, since it is first scaled so that
    e / guess has a mean of 1. To set IPW against ICW, leave out `facts`. To set IPW-PCA against PCA, give a
    rule's true predictions.
    """
    facts = true.head if facts is None else facts
    if not len(facts):
        return np.zeros(0, bool)
    chances, guessed = true.of_facts(facts), guess.of_facts(facts)
    calibrated = guessed * (chances / guessed).mean()
    low, high = helpful_range(chances, float(chances.mean()))
    helps: Mask = (low * (1 - _ROUNDING) <= calibrated) & (calibrated <= high * (1 + _ROUNDING))
    return helps


def helpful_range(chances: Floats, constant: float) -> tuple[Floats, Floats]:
    """The lowest and highest calibrated guess that does as well as a constant c, for each propensity e.

    It runs from c through e to e / (2 - e / c), and has no upper end once e is twice c.
    """
    with np.errstate(divide="ignore"):
        overshoot = chances / np.maximum(2 - chances / constant, 0)
    return np.minimum(constant, overshoot), np.maximum(constant, overshoot)


class _Sums(NamedTuple):
    """With a guess, each term of the first three is divided by the guessed e(s)."""

    recorded: float
    """e(s, o) over R+."""
    judged_true: float
    """e(s) over R+."""
    judged: float
    """e(s) over R_s+."""
    with_value: int
    """|R_s+|."""


def _expected_pca(
    coverage: Coverage, true: Propensities, side: SideName, guess: Propensities | None
) -> float | None:
    sums = _sums(coverage, true, side, guess)
    return sums.recorded / sums.judged if sums.with_value else None


def _sums(coverage: Coverage, true: Propensities, side: SideName, guess: Propensities | None) -> _Sums:
    right = coverage.recorded
    terms, ends = (
        (coverage.subjects, right.subjects) if side == "subject" else (coverage.objects, right.objects)
    )
    ids, counts = terms.ids[terms.known], terms.counts[terms.known]
    of_ends, of_ids = (guess.of_known(side, each) if guess else 1.0 for each in (ends, ids))
    return _Sums(
        float((true.of_facts(right) / of_ends).sum()),
        float((true.of_known(side, ends) / of_ends).sum()),
        float((counts * true.of_known(side, ids) / of_ids).sum()),
        int(counts.sum()),
    )
