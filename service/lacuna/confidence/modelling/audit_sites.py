"""From answers to Gaussian evidence, by expectation propagation.

An unrecorded pair has a score g, and is true with the chance `chance_of(g)`. A curvature at the mode would
not do: an audit often gets only "yes" or only "no", and then the posterior is one-sided.
"""

import math

import numpy as np
from numpy.typing import NDArray

from lacuna.compiled import compiled
from lacuna.kb.relation import Floats

_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(20)
_SWEEPS = 2
_BLOCK = 250
"""The work is cubic, and this many answers already pin down each other's sites."""


def chance_of(scores: NDArray[np.floating]) -> NDArray[np.floating]:
    """exp(g) while that is small, levelling off at 1. The float type is kept."""
    chances: NDArray[np.floating] = 1 / np.sqrt(np.sqrt(1 + np.exp(-4 * np.maximum(scores, -20))))
    return chances


def fit_sites(means: Floats, covariance: Floats, likelihoods: Floats) -> tuple[Floats, Floats]:
    """A precision t and a shift n for each asked pair, so that exp(n g - t g^2 / 2) stands for its answers.

    `means` and `covariance` are the prior of the pairs' scores. `likelihoods` has P(the answers | true),
    scaled so that P(the answers | false) is 1 minus that. Each precision is positive.
    """
    precisions, shifts = np.zeros(len(means)), np.zeros(len(means))
    num_blocks = -(-len(means) // _BLOCK)
    for block in (slice(first, None, num_blocks) for first in range(num_blocks)):
        found = np.zeros((2, len(means[block])))
        _propagate(means[block].copy(), covariance[block, block].copy(), likelihoods[block].copy(), found)
        precisions[block], shifts[block] = found
    return precisions, shifts


@compiled
def _propagate(means: Floats, covariance: Floats, likelihoods: Floats, sites: Floats) -> None:
    size, precisions, shifts = len(means), sites[0], sites[1]
    column = np.empty(size)
    for step in range(_SWEEPS * size):
        i = step % size
        variance = 1 / (1 / covariance[i, i] - precisions[i])
        mean = variance * (means[i] / covariance[i, i] - shifts[i])
        total = first = second = 0.0
        for k in range(len(_NODES)):
            away = _NODES[k] * math.sqrt(variance)
            true = 1 / math.sqrt(math.sqrt(1 + math.exp(-4 * max(mean + away, -20.0))))
            weight = _WEIGHTS[k] * (true * likelihoods[i] + (1 - true) * (1 - likelihoods[i]) + 1e-12)
            total += weight
            first += weight * away
            second += weight * away * away
        first /= total
        # An answer that may be a mistake can widen the posterior. Such a site only moves the mean.
        precision = max(1 / max(second / total - first * first, variance / 50) - 1 / variance, 1e-4)
        shift = (mean + first) * (precision + 1 / variance) - mean / variance
        change = precision - precisions[i]
        scale = 1 / (1 + change * covariance[i, i])
        pull = (shift - shifts[i] - change * means[i]) * scale
        precisions[i], shifts[i] = precision, shift
        for j in range(size):
            column[j] = covariance[i, j]
        for j in range(size):
            means[j] += pull * column[j]
            factor = change * scale * column[j]
            for k in range(size):
                covariance[j, k] -= factor * column[k]
