"""Types and popularity: whether a candidate is the kind of term that a step leads to, and how often."""

from typing import NamedTuple

import numpy as np

from lacuna.kb.relation import Ids
from lacuna.predict import usage
from lacuna.predict.graph import Graph
from lacuna.predict.signals import Features, Queries, Shortlists

QUERY_COLUMNS = (
    "step",
    "step's facts",
    "step's values per term",
    "step's terms per value",
    "step's loops",
    *(f"query's {name}" for name in usage.COLUMNS),
)

_NUM_PROPOSED = 12


class Popularity(NamedTuple):
    """It keeps nothing, and reads the graph that it is applied to."""

    @property
    def names(self) -> tuple[str, ...]:
        return (*(f"candidate's {name}" for name in usage.COLUMNS), "share of facts", "same term")

    def propose(self, graph: Graph, queries: Queries) -> Ids:
        """The most common values, and the term itself if the step has loops."""
        step, terms = queries
        back = graph.usage.of(step ^ 1)
        common = np.tile(back.popular[: 3 * _NUM_PROPOSED], (len(terms), 1))
        rows = np.c_[terms, common] if back.num_loops else common
        new = ~graph.has(step, np.repeat(terms, rows.shape[1]), rows.ravel()).reshape(rows.shape)
        proposed: Ids = np.where(new & (new.cumsum(axis=1) <= _NUM_PROPOSED), rows, np.int32(-1))
        return proposed

    def describe(self, graph: Graph, queries: Queries, shortlists: Shortlists) -> Features:
        step, candidates = queries.step, shortlists.candidates
        distinct, places = np.unique(candidates, return_inverse=True)
        rows = graph.usage.describe(step ^ 1, distinct)[places]
        same = candidates == np.repeat(queries.terms, np.diff(shortlists.starts))
        share = rows[:, 0] / (graph.usage.of(step).num_facts + 1)
        return np.column_stack([rows, share, same])


def describe_queries(graph: Graph, queries: Queries) -> Features:
    """A row of `QUERY_COLUMNS` for each query: what is known before any candidate is."""
    step, terms = queries
    forth, back = graph.usage.of(step), graph.usage.of(step ^ 1)
    facts = forth.num_facts
    rows = np.empty((len(terms), len(QUERY_COLUMNS)), np.float32)
    rows[:, :2] = step, facts
    rows[:, 2:5] = facts / (forth.num_terms + 1), facts / (back.num_terms + 1), forth.num_loops / (facts + 1)
    rows[:, 5:] = graph.usage.describe(step, terms)
    return rows
