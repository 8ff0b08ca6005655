"""The two ways to gather what the search finds: as rows, or as the counts of a coverage."""

import numpy as np
from numpy.typing import NDArray

from lacuna.compiled import compiled, inlined
from lacuna.kb.relation import Counts, Ids, Mask
from lacuna.rules.matcher.index import Index, neighbours
from lacuna.rules.matcher.plan import Plan
from lacuna.rules.matcher.search import CHUNK_ROWS, CLOCK, LEVEL, WORK_LEFT, Scratch, advance, begin

Counted = tuple[Ids, Counts, Mask]
"""Ascending terms, the pairs of each, and for each head a row that says which terms have a fact of it."""
Recorded = tuple[Ids, Ids, Counts, bool]
"""Subjects and objects; where each head's pairs begin among them; and whether each head's are in order."""


@compiled
def collect_rows(
    index: Index,
    plan: Plan,
    predicates: Counts,
    starts: Counts,
    scratch: Scratch,
    max_work: int,
    max_rows: int,
) -> Ids:
    """Up to `max_rows` of (anchor, output), or of all levels, from the rows of fixed values in `starts`."""
    width = scratch.rows.shape[1]
    found, size, left = np.empty(16 * width, np.int32), 0, max_rows
    scratch.state[WORK_LEFT] = max_work
    for start in range(len(starts)):
        begin(index, plan, predicates, starts[start], scratch)
        while left and scratch.state[LEVEL] >= 0:
            num_rows = advance(index, plan, predicates, scratch, min(left, CHUNK_ROWS))
            found = with_room(found, size + num_rows * width)
            for row in range(num_rows):
                for column in range(width):
                    found[size] = scratch.rows[row, column]
                    size += 1
            left -= num_rows
    return found[:size]


@compiled
def count_pairs(
    index: Index,
    plan: Plan,
    predicates: Counts,
    fixed: Counts,
    heads: Counts,
    scratch: Scratch,
    max_work: int,
) -> tuple[Counted, Counted, Recorded]:
    """One body's coverage for some head predicates, without ever holding all its pairs.

    Gives the subjects, the objects and the recorded pairs.
    """
    sizes = np.zeros(2, np.int64)
    recorded, size = np.empty(48, np.int32), 0
    scratch.state[WORK_LEFT] = max_work
    begin(index, plan, predicates, fixed, scratch)
    while scratch.state[LEVEL] >= 0:
        num_rows = advance(index, plan, predicates, scratch, CHUNK_ROWS)
        recorded = with_room(recorded, size + 3 * num_rows * len(heads))
        size = _tally(index, plan, heads, scratch, num_rows, sizes, recorded, size)
    subjects = _side(index, heads, scratch, sizes, np.int64(plan.backwards), np.int64(0))
    objects = _side(index, heads, scratch, sizes, 1 - np.int64(plan.backwards), np.int64(1))
    return subjects, objects, split_by_head(recorded[:size], len(heads))


@inlined
def _tally(
    index: Index,
    plan: Plan,
    heads: Counts,
    scratch: Scratch,
    num_rows: int,
    sizes: Counts,
    recorded: Ids,
    size: int,
) -> int:
    """Count the rows, and append those that are facts to `recorded`. Gives its new size."""
    rows, row = scratch.rows, 0
    while row < num_rows:
        anchor, first = rows[row, 0], row
        scratch.state[CLOCK] = now = scratch.state[CLOCK] + 1
        while row < num_rows and rows[row, 0] == anchor:
            scratch.met[-1, rows[row, 1]] = now
            _add(scratch, sizes, 1, rows[row, 1], 1)
            row += 1
        _add(scratch, sizes, 0, anchor, row - first)
        for head in range(len(heads)):
            start, stop = neighbours(index, anchor, 2 * heads[head] + plan.backwards)
            for term in index.terms[start:stop]:
                if scratch.met[-1, term] == now:
                    recorded[size] = head
                    recorded[size + 1 + plan.backwards], recorded[size + 2 - plan.backwards] = anchor, term
                    size += 3
    return size


@inlined
def _add(scratch: Scratch, sizes: Counts, end: int, term: int, pairs: int) -> None:
    if not scratch.counts[end, term]:
        scratch.counted[end, sizes[end]] = term
        sizes[end] += 1
    scratch.counts[end, term] += pairs


@compiled
def _side(
    index: Index, heads: Counts, scratch: Scratch, sizes: Counts, end: np.int64, way: np.int64
) -> Counted:
    """What was counted at one end, which is then cleared."""
    terms = scratch.counted[end, : sizes[end]].copy()
    sort_terms(terms)
    counts, known = np.empty(len(terms), np.int64), np.empty((len(heads), len(terms)), np.bool_)
    for number, term in enumerate(terms):
        counts[number], scratch.counts[end, term] = scratch.counts[end, term], 0
        for head in range(len(heads)):
            start, stop = neighbours(index, term, int(2 * heads[head] + way))
            known[head, number] = start < stop
    return terms, counts, known


@compiled
def sort_terms(terms: Ids) -> None:
    """A radix sort, which is quicker than numba's own both to run and to compile."""
    highest, ordered = 0, True
    for term in terms:
        ordered &= term >= highest
        highest = max(highest, term)
    spare, shift = np.empty_like(terms), 0
    while not ordered and highest >> shift:
        starts = np.zeros(257, np.int32)
        for term in terms:
            starts[(term >> shift & 255) + 1] += 1
        for digit in range(256):
            starts[digit + 1] += starts[digit]
        for term in terms:
            spare[starts[term >> shift & 255]] = term
            starts[term >> shift & 255] += 1
        for position, term in enumerate(spare):
            terms[position] = term
        shift += 8


@compiled
def split_by_head(recorded: Ids, num_heads: int) -> Recorded:
    """Split a run of (head, subject, object). It is in order unless a chunk ended amid an anchor's pairs."""
    bounds = np.zeros(num_heads + 2, np.int64)
    for head in recorded[::3]:
        bounds[head + 2] += 1
    for head in range(num_heads):
        bounds[head + 2] += bounds[head + 1]
    subjects, objects = np.empty(bounds[-1], np.int32), np.empty(bounds[-1], np.int32)
    latest, ordered = np.full(num_heads, -1, np.int64), True
    for position in range(0, len(recorded), 3):
        head, subject, object_ = recorded[position], recorded[position + 1], recorded[position + 2]
        subjects[bounds[head + 1]], objects[bounds[head + 1]] = subject, object_
        bounds[head + 1] += 1
        key = np.int64(subject) << 32 | object_
        ordered &= key > latest[head]
        latest[head] = key
    return subjects, objects, bounds[:-1], ordered


@compiled
def with_room(values: NDArray[np.int32], size: int) -> NDArray[np.int32]:
    if size <= len(values):
        return values
    larger = np.empty(2 * size, np.int32)
    for position in range(len(values)):
        larger[position] = values[position]
    return larger
