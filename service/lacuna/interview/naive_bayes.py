"""The question models of Siebers and Hamann, "Interactive Knowledge Graph Completion with Naive Bayes".

Every relation and every fact is a class C. Its score is P(C), times P(x | C) for each confirmed x, times
P(x | not C) for each denied x. The scores treat the classes as if they excluded one another, so the
"probability" of these two models is a share of the open classes' total, and not the chance of a "yes".
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from lacuna.interview.evidence import Evidence
from lacuna.interview.features import Features
from lacuna.kb.relation import Counts, Floats


class Scores(NamedTuple):
    """What a question model says of each feature. Only the open features' values have a meaning."""

    probability: Floats
    worth: Floats
    """The higher, the sooner it is asked."""


def naive_bayes(evidence: Evidence) -> Scores:
    """The note's model with add-one smoothing. The facts of a denied relation are not evidence."""
    return _score(evidence, evidence.no, lambda count, total: np.log((count + 1) / (total + 2)))


def naive_bayes_as_written(evidence: Evidence) -> Scores:
    """The note's model to the letter.

    Nothing is smoothed, and a factor with a count of 0 is dropped. Denying a relation denies each of its
    facts, and each is a factor.
    """
    table = evidence.table
    denied = np.isin(table.predicates, evidence.no) & (table.counts > 0)
    denied[evidence.no] = True
    return _score(evidence, np.flatnonzero(denied), _log_share_or_dropped)


def _score(evidence: Evidence, denied: Features, log_share: Callable[[Counts, Counts], Floats]) -> Scores:
    table = evidence.table
    total = table.num_entities
    scores = np.log(np.maximum(table.counts, 1) / total)
    scores += table.sum_factors(evidence.yes, lambda _, candidate, both: log_share(both, candidate))
    scores += table.sum_factors(denied, lambda x, candidate, both: log_share(x - both, total - candidate))
    scores[~evidence.open] = -np.inf
    return Scores(softmax(scores), scores)


def _log_share_or_dropped(count: Counts, total: Counts) -> Floats:
    return np.log(np.where(count > 0, count / np.maximum(total, 1), 1))
