"""From ranks to MRR and Hits@k, overall and by group."""

import numpy as np

from lacuna.kb.encoding import group_rows
from lacuna.kb.relation import Counts, Floats
from lacuna.predict.evaluation.models import BandMetrics, Metrics, PredicateMetrics
from lacuna.predict.evaluation.ranks import Ranks

_BAND_STARTS = (0, 1, 3, 10, 30, 100, 300, 1000)


def metrics_of(ranks: Floats) -> Metrics:
    """A tie for the first two places has rank 1.5, and so is no hit at 1.

    >>> found = metrics_of(np.array([1, 2, 4, np.inf]))
    >>> found.mrr, found.hits_at_3, found.unranked
    (0.4375, 0.5, 1)
    """
    return Metrics(
        queries=len(ranks),
        mrr=float(np.mean(1 / ranks)),
        hits_at_1=float(np.mean(ranks <= 1)),
        hits_at_3=float(np.mean(ranks <= 3)),
        hits_at_10=float(np.mean(ranks <= 10)),
        unranked=int(np.isinf(ranks).sum()),
    )


def by_predicate(ranks: Ranks, predicates: list[str]) -> list[PredicateMetrics]:
    found = [PredicateMetrics(predicate=predicates[p], **dict(m)) for p, m in _by(ranks.predicates, ranks)]
    return sorted(found, key=lambda each: (-each.queries, each.predicate))


def by_band(ranks: Ranks, facts: Counts) -> list[BandMetrics]:
    """The bands that have queries. `facts` is the popularity that goes with each query."""
    ends = [*(start - 1 for start in _BAND_STARTS[1:]), None]
    return [
        BandMetrics(min_facts=_BAND_STARTS[band], max_facts=ends[band], **dict(metrics))
        for band, metrics in _by(np.searchsorted(_BAND_STARTS, facts, side="right") - 1, ranks)
    ]


def _by(groups: Counts, ranks: Ranks) -> list[tuple[int, Metrics]]:
    return [
        (int(groups[rows[0]]), metrics_of(ranks.ranks[rows]))
        for rows in group_rows(np.arange(len(groups)), groups)
    ]
