"""Ridge-logistic regression, for an outcome that shows the truth only in part."""

from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.sparse import csr_array
from scipy.special import expit

from lacuna.kb.relation import Floats, Mask

Design: TypeAlias = Floats | csr_array
"""Rows by features."""

_MAX_STEPS = 30
_TOLERANCE = 0.01
"""A gain in log posterior that is too small to matter."""
_TINY = 1e-12


class Fit(NamedTuple):
    coefficients: Floats
    """The mode of the posterior."""
    precision: Floats
    """The Fisher information near the mode, with the prior's."""

    @property
    def covariance(self) -> Floats:
        """That of the Laplace approximation."""
        return _solve(self.precision, np.eye(len(self.precision)))


def fit_logistic(
    design: Design,
    outcomes: Mask | Floats,
    prior_sd: Floats,
    *,
    offset: Floats | float = 0.0,
    floor: Floats | float = 0.0,
    scale: Floats | float = 1.0,
    weights: Floats | float = 1.0,
    start: Floats | None = None,
) -> Fit:
    """Fits w in P(outcome) = floor + scale expit(offset + design w), by Fisher scoring.

    The prior of each coefficient is normal around 0. For a record, `scale` is the propensity. For an answer
    that is wrong with chance r, `floor` is r and `scale` is 1 - 2r. A row may stand for `weights` rows, and
    its outcome is then their share of successes. Without rows, the fit is the prior.
    """
    ridge = prior_sd**-2.0
    successes = weights * np.asarray(outcomes, np.float64)
    failures = weights - successes

    def evaluate(coefficients: Floats) -> tuple[float, Floats, Floats]:
        truth = expit(offset + design @ coefficients)
        chance = np.clip(floor + scale * truth, _TINY, 1 - _TINY)
        loss = ridge @ coefficients**2 / 2 - successes @ np.log(chance) - failures @ np.log(1 - chance)
        return float(loss), truth, chance

    coefficients = np.zeros(len(ridge)) if start is None else start
    loss, truth, chance = evaluate(coefficients)
    for _ in range(_MAX_STEPS):
        slope = scale * truth * (1 - truth)
        gain = slope / (chance * (1 - chance))
        precision = _gram(design, weights * gain * slope) + np.diag(ridge)
        gradient = design.T @ (gain * (successes - weights * chance)) - ridge * coefficients
        step, before = _solve(precision, gradient), loss
        while (found := evaluate(coefficients + step))[0] > before and gradient @ step > _TINY:
            step /= 2
        coefficients, (loss, truth, chance) = coefficients + step, found
        if before - loss < _TOLERANCE:
            break
    return Fit(coefficients, precision)


def _gram(design: Design, weights: Floats) -> Floats:
    """design' diag(weights) design."""
    if isinstance(design, np.ndarray):
        scaled: Floats = design * np.sqrt(weights)[:, None]
        return scaled.T @ scaled
    product: Floats = (design.T @ (design * weights[:, None]).tocsr()).toarray()
    return product


def _solve(matrix: Floats, right: Floats) -> Floats:
    solution: Floats = cho_solve(cho_factor(matrix, check_finite=False), right, check_finite=False)
    return solution
