"""The facts in two more orders than the index has. An *edge* is a fact read in one of its two directions."""

from typing import NamedTuple

import numpy as np

from lacuna.compiled import compiled
from lacuna.kb.relation import Counts, Ids
from lacuna.rules.matcher.index import Index
from lacuna.rules.mining.prefetching import prefetch


class Edges(NamedTuple):
    term_starts: Counts
    """Term `t` has the entries from `term_starts[t]` up to `term_starts[t + 1]` of the next two arrays."""
    others: Ids
    """The term's neighbours by any step, ascending. One that several steps lead to is repeated."""
    steps: Ids
    step_starts: Counts
    """Step `d` has the entries from `step_starts[d]` up to `step_starts[d + 1]` of the next two arrays."""
    sources: Ids
    """Ascending within a step."""
    targets: Ids


def build_edges(index: Index, sizes: Counts) -> Edges:
    """`sizes` are the numbers of facts, by predicate id."""
    term_starts = index.slot_starts[index.term_slots]
    step_starts = np.concatenate([np.zeros(1, np.int64), np.cumsum(np.repeat(sizes, 2))])
    others, steps, sources, targets = np.empty((4, step_starts[-1]), np.int32)
    edges = Edges(term_starts, others, steps, step_starts, sources, targets)
    _fill(index, edges, term_starts.copy(), step_starts.copy())
    return edges


@compiled
def _fill(index: Index, edges: Edges, term_ends: Counts, step_ends: Counts) -> None:
    others, steps, sources, targets = edges.others, edges.steps, edges.sources, edges.targets
    last = len(others) - 1
    for term in range(len(term_ends) - 1):
        for slot in range(index.term_slots[term], index.term_slots[term + 1]):
            step = index.slot_steps[slot]
            for position in range(index.slot_starts[slot], index.slot_starts[slot + 1]):
                prefetch(term_ends, index.terms[min(position + 32, last)])
                soon = term_ends[index.terms[min(position + 16, last)]]
                prefetch(others, soon)
                prefetch(steps, soon)
                other = index.terms[position]
                others[term_ends[other]], steps[term_ends[other]] = term, step ^ 1
                sources[step_ends[step]], targets[step_ends[step]] = term, other
                term_ends[other] += 1
                step_ends[step] += 1
