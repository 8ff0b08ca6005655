"""Telling true triples from false ones, by a small model that is fitted on the validation triples."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack

from lacuna.confidence.modelling.logistic import fit_logistic
from lacuna.kb.relation import Counts, Floats, Ids, Mask, Relation, among, pair_keys
from lacuna.predict.evaluation.models import Classification
from lacuna.predict.evaluation.splits import Facts, Splits, size
from lacuna.progress import Progress, silent

Judge = Callable[[int, Relation], Floats]
"""Given a predicate, a row of scores for each pair. Higher ones speak for it."""

_MAX_GROUPS = 500
_SHARED_SD, _THRESHOLD_SD, _SLOPE_SD, _VALUE_SD = 5.0, 2.0, 0.7, 1.0


class _Rows(NamedTuple):
    predicates: Counts
    values: Counts
    """A key for the predicate together with the object."""
    scores: Floats
    true: Mask


def classify(splits: Splits, judge: Judge, progress: Progress = silent) -> Classification:
    """A triple with a term that the KB lacks is taken for false."""
    progress("Classifying triples", 0, None)
    valid = _judged(splits, splits.valid, splits.valid_negatives, judge)
    test = _judged(splits, splits.test, splits.test_negatives, judge)
    accepted = _fit(valid)(test) > 0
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
        scores = np.c_[judge(predicate, pairs), np.log1p(counts).T]
        return _Rows(predicates, pair_keys(predicates, pairs.objects), scores, np.full(len(pairs), label))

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
    """Logistic regression. Each predicate has its own threshold and slopes, and each common object its own
    offset. All are drawn towards the shared ones.
    """
    centre, spread = valid.scores.mean(axis=0), np.maximum(valid.scores.std(axis=0), 1e-9)
    predicates, values = _commonest(valid.predicates), _commonest(valid.values)

    def design(rows: _Rows) -> tuple[csr_array, Floats]:
        scores, own = (rows.scores - centre) / spread, _indicators(rows.predicates, predicates)
        blocks = [
            (csr_array(np.c_[np.ones(len(scores)), scores]), _SHARED_SD),
            (own, _THRESHOLD_SD),
            (_indicators(rows.values, values), _VALUE_SD),
            *((own.multiply(column[:, None]), _SLOPE_SD) for column in scores.T),
        ]
        priors = np.concatenate([np.full(block.shape[1], sd) for block, sd in blocks])
        return hstack([block for block, _ in blocks], format="csr"), priors

    features, priors = design(valid)
    coefficients = fit_logistic(features, valid.true, priors).coefficients
    return lambda rows: design(rows)[0] @ coefficients


def _commonest(keys: Counts) -> Counts:
    values, counts = np.unique(keys, return_counts=True)
    return np.sort(values[np.argsort(-counts, kind="stable")[:_MAX_GROUPS]])


def _indicators(keys: Counts, groups: Counts) -> csr_array:
    rows = np.flatnonzero(among(keys, groups))
    return csr_array(
        (np.ones(len(rows)), (rows, np.searchsorted(groups, keys[rows]))), (len(keys), len(groups))
    )
