"""From scores, which compare the candidates of one query, to probabilities, which compare across queries."""

from typing import NamedTuple

import numpy as np

from lacuna.kb.relation import Floats, Mask
from lacuna.predict.evidence import CONFIDENCES, Evidence, Signals, highest_of
from lacuna.predict.signals import Features
from lacuna.predict.signals.popularity import QUERY_COLUMNS
from lacuna.predict.trees import Trees, fit_trees

_START = np.array([0.0, 1.0, 1.0, 0.0])
"""Before any data: the chance that the query has a hidden answer, times the candidate's share of the odds."""
_MIN_SLOPE = 0.05


class Calibration(NamedTuple):
    """A logistic regression that trees correct. Within a query, both rise with the score."""

    need: Trees
    """From `QUERY_COLUMNS` to the log odds that a query has some hidden answer."""
    slopes: Floats
    """Of the score, its log share, the need and a constant."""
    corrections: Trees

    def probabilities(self, rows: Features) -> Floats:
        """For the rows of `summarise`."""
        return chance(_linear(rows) @ self.slopes + self.corrections.predict(rows))


def summarise(signals: Signals, need: Trees, evidence: Evidence, scores: Floats) -> Features:
    """Each row's score and its log share of the shortlist's odds, then columns that a query's rows share."""
    starts, queries, _, listed, features = evidence
    odds = np.exp(scores) * listed
    total = np.log(np.bincount(queries, odds, len(starts) - 1) + 1e-9)
    top = np.log(highest_of(odds, starts) + 1e-9)
    about, filled = np.zeros((len(total), len(QUERY_COLUMNS)), np.float32), np.diff(starts) > 0
    about[filled] = features[starts[:-1][filled], -len(QUERY_COLUMNS) :]
    rules = highest_of(features[:, signals.columns([*CONFIDENCES, "linear"])] * listed[:, None], starts)
    shared = np.column_stack([-np.logaddexp(0, -need.predict(about)), top - total, total, rules, about])
    return np.column_stack([scores, np.minimum(scores - total[queries], 0), shared[queries]]).astype(
        np.float32
    )


def fit_calibration(need: Trees, rows: Features, labels: Mask, weights: Floats) -> Calibration:
    """`weights` make the rows stand for those of all queries, with a hidden answer or without."""
    from scipy.optimize import minimize

    if not labels.any() or labels.all():
        return Calibration(need, _START, Trees.none())
    inputs, weights = _linear(rows), weights / weights[labels].mean()

    def loss(slopes: Floats) -> tuple[float, Floats]:
        odds, away = inputs @ slopes, slopes - _START
        value = weights @ (np.logaddexp(0, odds) - labels * odds) + away @ away
        return value, (weights * (chance(odds) - labels)) @ inputs + 2 * away

    bounds = [(0, None), (_MIN_SLOPE, None), (0, None), (None, None)]
    slopes = minimize(loss, _START, jac=True, method="L-BFGS-B", bounds=bounds).x
    corrections = fit_trees(
        rows,
        labels,
        weights=weights,
        offsets=inputs @ slopes,
        rising=(0, 1, 2),
        rounds=60,
        leaves=12,
        rate=0.06,
        min_sum_hessian_in_leaf=8.0,
        lambda_l2=10.0,
        feature_fraction=0.6,
    )
    return Calibration(need, slopes, corrections)


def chance(log_odds: Floats) -> Floats:
    chances: Floats = 1 / (1 + np.exp(-log_odds.clip(-50, 30)))
    return chances


def _linear(rows: Features) -> Floats:
    return np.column_stack([rows[:, :3], np.ones(len(rows))])
