"""Telling true triples from false ones, by a model that is fitted on the validation triples."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lacuna.confidence.modelling.logistic import fit_logistic
from lacuna.kb.relation import Counts, Floats, Ids, Mask, Relation, pair_keys
from lacuna.predict.evaluation.models import Classification
from lacuna.predict.evaluation.splits import Facts, Splits, size
from lacuna.predict.trees import Features, fit_trees
from lacuna.progress import Progress, silent

Judge = Callable[[int, Relation], Floats]
"""Given a predicate, a row of evidence for each pair. A row of infinities says that the pair is implied."""

_MAX_GROUPS = 500
_INTERCEPT_SD, _THRESHOLD_SD, _VALUE_SD = 5.0, 2.0, 1.0
_EVIDENCE_SD = 1.5
"""Of all columns together, so that many are held tighter than a few."""
_MAX_DEVIATIONS = 5


class _Rows(NamedTuple):
    predicates: Counts
    values: Counts
    """A key for the predicate together with the object."""
    evidence: Features
    implied: Mask
    true: Mask


def classify(splits: Splits, judge: Judge, progress: Progress = silent) -> Classification:
    """A triple with a term that the KB lacks is taken for false, and an implied one for true."""
    progress("Classifying triples", 0, None)
    valid = _judged(splits, splits.valid, splits.valid_negatives, judge)
    test = _judged(splits, splits.test, splits.test_negatives, judge)
    accepted = test.implied | (_fit(valid)(test) > 0)
    positives, negatives = size(splits.test), size(splits.test_negatives)
    right, wrong = int((accepted & test.true).sum()), int((accepted & ~test.true).sum())
    return Classification(
        positives=positives,
        negatives=negatives,
        accuracy=(right + negatives - wrong) / (positives + negatives),
        precision=right / max(right + wrong, 1),
        recall=right / positives,
        f1=2 * right / (right + wrong + positives),
    )


def _judged(splits: Splits, true: Facts, false: Facts, judge: Judge) -> _Rows:
    def rows(predicate: int, pairs: Relation, label: bool) -> _Rows:
        recorded, predicates = splits.snapshot.relations[predicate], np.full(len(pairs), predicate)
        counts = (
            _occurrences(pairs.subjects, recorded.subjects),
            _occurrences(pairs.objects, recorded.objects),
        )
        columns = np.column_stack([judge(predicate, pairs), *counts, predicates])
        evidence, implied = np.nan_to_num(columns, posinf=0).astype(np.float32), np.isinf(columns[:, 0])
        values = pair_keys(predicates, pairs.objects)
        return _Rows(predicates, values, evidence, implied, np.full(len(pairs), label))

    parts = [
        rows(predicate, pairs, label)
        for label, facts in ((True, true), (False, false))
        for predicate, pairs in splits.in_vocabulary(facts).items()
    ]
    return _Rows(*map(np.concatenate, zip(*parts, strict=True)))


def _occurrences(terms: Ids, ends: Ids) -> Counts:
    ends = np.sort(ends)
    return np.searchsorted(ends, terms, side="right") - np.searchsorted(ends, terms)


def _fit(valid: _Rows) -> Callable[[_Rows], Floats]:
    """Log odds, from boosted trees that start at half those of a logistic regression.

    The regression is too sure of the rows that it was fitted on: at full weight it leaves little to learn.
    """
    linear = _fit_linear(valid)
    trees = fit_trees(
        valid.evidence,
        valid.true,
        offsets=linear(valid) / 2,
        rounds=400,
        leaves=24,
        rate=0.03,
        extra_trees=True,
        feature_fraction=0.15,
        min_data_in_leaf=10,
    )
    return lambda rows: linear(rows) / 2 + trees.predict(rows.evidence)


def _fit_linear(valid: _Rows) -> Callable[[_Rows], Floats]:
    """Each predicate has its own threshold, and each common object its own offset."""
    logs = np.arcsinh(valid.evidence, dtype=float)
    centre, spread = logs.mean(axis=0), np.maximum(logs.std(axis=0), 1e-6)
    predicates, values = _commonest(valid.predicates), _commonest(valid.values)

    def design(rows: _Rows) -> tuple[Floats, Floats]:
        deviations = (np.arcsinh(rows.evidence, dtype=float) - centre) / spread
        blocks = [
            (np.ones((len(deviations), 1)), _INTERCEPT_SD),
            (deviations.clip(-_MAX_DEVIATIONS, _MAX_DEVIATIONS), _EVIDENCE_SD / np.sqrt(len(centre))),
            (rows.predicates[:, None] == predicates, _THRESHOLD_SD),
            (rows.values[:, None] == values, _VALUE_SD),
        ]
        priors = np.concatenate([np.full(block.shape[1], sd) for block, sd in blocks])
        return np.hstack([block for block, _ in blocks]), priors

    features, priors = design(valid)
    coefficients = fit_logistic(features, valid.true, priors).coefficients
    return lambda rows: design(rows)[0] @ coefficients


def _commonest(keys: Counts) -> Counts:
    values, counts = np.unique(keys, return_counts=True)
    return values[np.argsort(-counts, kind="stable")[:_MAX_GROUPS]]
