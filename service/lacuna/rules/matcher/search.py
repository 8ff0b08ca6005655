"""The compiled search for a rule's bindings."""

from typing import NamedTuple

import numpy as np

from lacuna.compiled import inlined
from lacuna.kb.relation import Counts, Ids
from lacuna.rules.matcher.index import Index, holds, neighbours
from lacuna.rules.matcher.plan import DIFFERS, HAS_ANY, HAS_NONE, LINKED, UNLINKED, Plan

CHUNK_ROWS = 8192
_VALUE, _NEXT, _STOP, _SOURCE, _EPOCH = range(5)
LEVEL, CLOCK, WORK_LEFT = range(3)


class Scratch(NamedTuple):
    """The working memory of one thread. A search can stop at any point and go on from it."""

    state: Counts
    """The level at which to go on, or -1 at the end; a clock that never goes back; the work still allowed."""
    levels: Counts
    """For each level: its value, its range of candidates, the test that gave them, and when it was bound."""
    spans: Counts
    """For each test of a link, the neighbours of its earlier end."""
    met: Counts
    """For each level and term, when it was last met there. The last two rows are for outputs and counting."""
    rows: Ids
    counts: Counts
    """For counting the pairs of each subject and each object. All 0 between calls."""
    counted: Ids

    @classmethod
    def fitting(cls, plan: Plan, num_terms: int) -> "Scratch":
        num_levels = len(plan.context)
        return cls.of_size(num_levels, len(plan.tests), num_levels if plan.every_proof else 2, num_terms)

    @classmethod
    def of_size(cls, num_levels: int, num_tests: int, width: int, num_terms: int) -> "Scratch":
        """The system only backs the parts of it that are used."""
        return cls(
            np.zeros(3, np.int64),
            np.zeros((num_levels, 5), np.int64),
            np.zeros((num_tests, 2), np.int64),
            np.zeros((num_levels + 2, num_terms), np.int64),
            np.empty((CHUNK_ROWS, width), np.int32),
            np.zeros((2, num_terms), np.int64),
            np.empty((2, num_terms), np.int32),
        )

    @property
    def gave_up(self) -> bool:
        """Whether the last call ran out of work, and so gave only a part."""
        return bool(self.state[WORK_LEFT] < 0)


@inlined
def begin(index: Index, plan: Plan, predicates: Counts, fixed: Counts, scratch: Scratch) -> None:
    for level in range(plan.num_fixed):
        scratch.levels[level, _VALUE] = fixed[level]
    scratch.state[LEVEL] = 0
    _open(index, plan, predicates, scratch, scratch.state[LEVEL])


@inlined
def advance(index: Index, plan: Plan, predicates: Counts, scratch: Scratch, max_rows: int) -> int:
    """Go on with a depth-first search until it has filled `max_rows` of `scratch.rows`, or ends."""
    levels, met, rows = scratch.levels, scratch.met, scratch.rows
    level, clock, work_left = scratch.state[LEVEL], scratch.state[CLOCK], scratch.state[WORK_LEFT]
    last, num_rows, given = len(levels) - 1, 0, len(met) - 2
    only_source = plan.test_starts[last + 1] - plan.test_starts[last] == 1
    plain_end = (
        only_source and plan.output == last >= max(plan.num_fixed, plan.anchor + 1) and not plan.every_proof
    )
    while level >= 0 and num_rows < max_rows and work_left >= 0:
        position = levels[level, _NEXT]
        if position == levels[level, _STOP]:
            level -= 1
            continue
        anchor, since = levels[plan.anchor, _VALUE], levels[plan.anchor, _EPOCH]
        if plain_end and level == last:  # Most of the time goes here, so this case has a loop of its own.
            levels[level, _NEXT] = stop = min(levels[level, _STOP], position + max_rows - num_rows)
            for term in index.terms[position:stop]:
                rows[num_rows, 0], rows[num_rows, 1] = anchor, term
                num_rows += met[given, term] != since
                met[given, term] = since
            work_left -= stop - position
            continue

        levels[level, _NEXT] += 1
        work_left -= 8  # About what this costs beside a turn of the loop above.
        if level >= plan.num_fixed:
            levels[level, _VALUE] = index.terms[position]
        if not _is_new_and_fits(index, plan, predicates, scratch, level):
            continue
        levels[level, _EPOCH] = clock = clock + 1
        if level < last:
            level += 1
            _open(index, plan, predicates, scratch, level)
        else:
            level = _emit(plan, scratch, num_rows)
            num_rows += 1
    scratch.state[LEVEL] = level if work_left >= 0 else -1
    scratch.state[CLOCK], scratch.state[WORK_LEFT] = clock, work_left
    return num_rows


@inlined
def _open(index: Index, plan: Plan, predicates: Counts, scratch: Scratch, level: int) -> None:
    """Choose a level's candidates: the shortest list that one of its atoms offers."""
    first, last, source = 0, 1, -1
    for test in range(plan.test_starts[level], plan.test_starts[level + 1]):
        kind, step, other = plan.tests[test, 0], _step(plan, predicates, test), plan.tests[test, 3]
        if kind == LINKED and other < level:
            start, stop = neighbours(index, scratch.levels[other, _VALUE], step)
            scratch.spans[test, 0], scratch.spans[test, 1] = start, stop
        elif kind == HAS_ANY:
            start, stop = index.step_starts[step], index.step_starts[step + 1]
        else:
            continue
        if level >= plan.num_fixed and (source < 0 or stop - start < last - first):
            first, last, source = start, stop, test
    scratch.levels[level, _NEXT], scratch.levels[level, _STOP] = first, last
    scratch.levels[level, _SOURCE] = source


@inlined
def _is_new_and_fits(index: Index, plan: Plan, predicates: Counts, scratch: Scratch, level: int) -> bool:
    levels, met, context = scratch.levels, scratch.met, plan.context[level]
    term = levels[level, _VALUE]
    if context >= 0 and met[level, term] == levels[context, _EPOCH]:
        return False
    if (
        level == plan.output
        and not plan.every_proof
        and met[-2, term] == levels[plan.anchor, _EPOCH]
        and level > plan.anchor
    ):
        return False
    for test in range(plan.test_starts[level], plan.test_starts[level + 1]):
        if test != levels[level, _SOURCE] and not _passes(index, plan, predicates, scratch, level, test):
            return False
    if context >= 0:
        met[level, term] = levels[context, _EPOCH]
    return True


@inlined
def _passes(index: Index, plan: Plan, predicates: Counts, scratch: Scratch, level: int, test: int) -> bool:
    kind, other = plan.tests[test, 0], plan.tests[test, 3]
    term, earlier = scratch.levels[level, _VALUE], scratch.levels[other, _VALUE]
    if kind == HAS_ANY:
        return True  # A later level finds out.
    if kind == DIFFERS:
        return bool(term != earlier)
    if kind == LINKED and other < level:
        return holds(index, scratch.spans[test, 0], scratch.spans[test, 1], term)
    start, stop = neighbours(index, term if kind == HAS_NONE else earlier, _step(plan, predicates, test))
    return start == stop if kind == HAS_NONE else bool(holds(index, start, stop, term) != (kind == UNLINKED))


@inlined
def _step(plan: Plan, predicates: Counts, test: int) -> int:
    step: int = 2 * predicates[plan.tests[test, 1]] + plan.tests[test, 2]
    return step


@inlined
def _emit(plan: Plan, scratch: Scratch, row: int) -> int:
    """Write the present binding, and give the level at which to go on."""
    levels = scratch.levels
    if plan.every_proof:
        for level in range(len(levels)):
            scratch.rows[row, level] = levels[level, _VALUE]
        return len(levels) - 1
    scratch.rows[row, 0], scratch.rows[row, 1] = levels[plan.anchor, _VALUE], levels[plan.output, _VALUE]
    scratch.met[-2, levels[plan.output, _VALUE]] = levels[plan.anchor, _EPOCH]
    return plan.output  # One proof of a pair is enough.
