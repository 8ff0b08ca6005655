"""Facts laid out for compiled code: each term's neighbours, by predicate and direction.

A *step* is a predicate with a direction: `2 * p` leads from subject to object, and `2 * p + 1` back. A *slot*
is a term together with one step that leads out of it. Memory follows the number of facts, whatever the number
of predicates.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lacuna.compiled import compiled, inlined
from lacuna.kb.relation import Counts, Ids, Relation


class Index(NamedTuple):
    signatures: Counts
    """Bit `d % 64` is set for each step `d` of a term. Most searches would fail, and this spares them."""
    term_slots: Counts
    """Term `t` has the slots from `term_slots[t]` up to `term_slots[t + 1]`."""
    slot_steps: Ids
    """The step of each slot, ascending within a term."""
    slot_starts: Counts
    """Slot `s` leads to `terms[slot_starts[s]:slot_starts[s + 1]]`."""
    step_starts: Counts
    """Step `d` leads out of `terms[step_starts[d]:step_starts[d + 1]]`."""
    terms: Ids
    """All those lists, each ascending."""


def build_index(relations: Sequence[Relation], num_terms: int) -> Index:
    """The index of one relation for each predicate id."""
    none = np.empty(0, np.int32)
    subjects = np.concatenate([none, *(relation.subjects for relation in relations)])
    objects = np.concatenate([none, *(relation.objects for relation in relations)])
    bounds = np.cumsum([0, *map(len, relations)], dtype=np.int64)
    return Index(*_build(subjects, objects, bounds, num_terms))


@inlined
def neighbours(index: Index, term: int, step: int) -> tuple[int, int]:
    """Where in `index.terms` the step leads from a term. The term may be one that the index lacks."""
    if term >= len(index.signatures) or not index.signatures[term] >> (step & 63) & 1:
        return 0, 0
    stop = index.term_slots[term + 1]
    slot = first_at_least(index.slot_steps, index.term_slots[term], stop, step)
    if slot == stop or index.slot_steps[slot] != step:
        return 0, 0
    return index.slot_starts[slot], index.slot_starts[slot + 1]


@inlined
def holds(index: Index, start: int, stop: int, term: int) -> bool:
    """Whether the term is in one list of `index.terms`."""
    position = first_at_least(index.terms, start, stop, term)
    return position < stop and index.terms[position] == term


@inlined
def first_at_least(ascending: Ids | Counts, start: int, stop: int, value: int) -> int:
    """A binary search without branches, which a processor could not predict."""
    size = stop - start
    while size > 1:
        half = size >> 1
        start += half * (ascending[start + half - 1] < value)
        size -= half
    return start + (size == 1 and ascending[start] < value)


@compiled
def _build(
    subjects: Ids, objects: Ids, bounds: Counts, num_terms: int
) -> tuple[Counts, Counts, Ids, Counts, Counts, Ids]:
    """Counting sorts. Each relation comes sorted, so every list is filled in ascending order."""
    num_steps, num_edges = 2 * (len(bounds) - 1), 2 * len(subjects)
    ends = np.zeros(num_terms + 1, np.int64)
    for fact in range(len(subjects)):
        ends[subjects[fact] + 1] += 1
        ends[objects[fact] + 1] += 1
    for term in range(num_terms):
        ends[term + 1] += ends[term]

    steps, targets = np.empty(num_edges, np.int32), np.empty(num_edges, np.int32)
    last_step, step_starts = np.full(num_terms, -1, np.int32), np.zeros(num_steps + 1, np.int64)
    for step in range(num_steps):
        sources, others = (objects, subjects) if step & 1 else (subjects, objects)
        step_starts[step + 1] = step_starts[step]
        for fact in range(bounds[step >> 1], bounds[(step >> 1) + 1]):
            term = sources[fact]
            steps[ends[term]], targets[ends[term]] = step, others[fact]
            ends[term] += 1
            step_starts[step + 1] += last_step[term] != step
            last_step[term] = step

    num_slots = step_starts[-1]
    step_starts += num_edges
    term_slots, slot_steps = np.zeros(num_terms + 1, np.int64), np.empty(num_slots, np.int32)
    slot_starts, terms = (
        np.full(num_slots + 1, num_edges, np.int64),
        np.empty(num_edges + num_slots, np.int32),
    )
    signatures = np.zeros(num_terms, np.int64)
    filled, slot, first = step_starts.copy(), 0, 0
    for term in range(num_terms):
        for edge in range(first, ends[term]):
            terms[edge] = targets[edge]
            if edge == first or steps[edge] != steps[edge - 1]:
                slot_steps[slot], slot_starts[slot] = steps[edge], edge
                terms[filled[steps[edge]]] = term
                filled[steps[edge]] += 1
                signatures[term] |= 1 << (steps[edge] & 63)
                slot += 1
        term_slots[term + 1], first = slot, ends[term]
    return signatures, term_slots, slot_steps, slot_starts, step_starts, terms
