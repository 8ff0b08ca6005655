"""Fires many rules from many terms in one compiled loop.

Each rule is filed under a *trigger*: a step that the term must have, and if the rule names one, the constant
to which it must lead. So a term only meets the rules that have a chance.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from lacuna.compiled import compiled, inlined
from lacuna.kb.relation import Counts, Ids
from lacuna.rules.matcher.gather import collect_rows, sort_terms, with_room
from lacuna.rules.matcher.index import Index, first_at_least, neighbours
from lacuna.rules.matcher.plan import Plan, Shape, plan_for
from lacuna.rules.matcher.search import CLOCK, WORK_LEFT, Scratch

_ALWAYS, _ITSELF = -2, -1
"""In place of a trigger's step: no condition, and the condition that the term is the constant."""
_ANY = -1
_FIRINGS_AT_ONCE = 1 << 20
_WORK_PER_PAIR = 1_000_000


class Entry(NamedTuple):
    """A rule in ids, to be fired from one end of its head. The index must have its positive predicates."""

    rule: int
    shape: Shape
    predicates: Sequence[int]
    constants: Sequence[int]
    from_object: bool


class Rulebook(NamedTuple):
    entries: Counts
    """Rows of the rule, its plan, its answer's column, and where its predicates and its constants begin."""
    values: Counts
    plans: Counts
    """Rows of a plan's five numbers, and the bounds of its levels and its tests. After a plan for one given
    end comes that for both."""
    test_starts: Counts
    tests: Counts
    contexts: Counts
    steps: Counts
    """Rows of a trigger's step, and the bounds of its part of `constants` and `triggered`."""
    constants: Ids
    triggered: Ids


class Firings(NamedTuple):
    """Term `first + n` has the firings from `starts[n]` to `starts[n + 1]`, in the order of the entries."""

    first: int
    starts: Counts
    answers: Ids
    rules: Ids


def build_rulebook(entries: Sequence[Entry]) -> Rulebook:
    """If a rule has several entries and they are neighbours, it still fires only once for an answer."""
    plans: list[Plan] = []
    numbers: dict[tuple[Shape, bool], int] = {}
    rows, triggers = [], []
    values: list[int] = []
    for entry in entries:
        shape, from_object = entry.shape, entry.from_object
        if (number := numbers.setdefault((shape, from_object), len(plans))) == len(plans):
            ends = shape.head[::-1] if from_object else shape.head
            plans += [plan_for(shape, ends[:1])[0], plan_for(shape, ends)[0]]
        column, middle = plans[number].backwards == from_object, len(values) + len(entry.predicates)
        rows.append((entry.rule, number, column, len(values), middle, len(entry.constants)))
        values += [*entry.predicates, *entry.constants]
        triggers.append(_trigger(entry))

    steps, constants = np.array(triggers, np.int64).reshape(-1, 2).T
    order = np.lexsort((constants, steps))
    kinds, firsts, sizes = np.unique(steps[order], return_index=True, return_counts=True)
    return Rulebook(
        np.array(rows, np.int64).reshape(-1, 6),
        np.array(values, np.int64),
        *_packed(plans),
        np.column_stack([kinds, firsts, firsts + sizes]),
        constants[order].astype(np.int32),
        order.astype(np.int32),
    )


def fire(
    index: Index, book: Rulebook, terms: Ids, max_work: int, lists: tuple[Counts, Ids] | None = None
) -> Iterator[Firings]:
    """What the rules predict from each term, a few terms at a time. Each search stops after `max_work`.

    `lists` has bounds and ascending candidates for each term. Then an answer is a position among those
    candidates, and where a search is stopped, each of them is tried on its own.
    """
    if not len(book.entries):
        return
    num_levels, num_tests = (book.plans[:, [6, 8]] - book.plans[:, [5, 7]]).max(axis=0).tolist()
    num_terms = max(len(index.signatures), int(book.values.max()) + 1)
    scratch = Scratch.of_size(num_levels, num_tests, 2, num_terms)
    bounds, candidates = lists or (np.empty(0, np.int64), np.empty(0, np.int32))
    terms, first = np.ascontiguousarray(terms, np.int32), 0
    while first < len(terms):
        starts, found = _fire(index, book, terms[first:], bounds[first:], candidates, scratch, max_work)
        yield Firings(first, starts, found[::2].copy(), found[1::2].copy())
        first += len(starts) - 1


def _trigger(entry: Entry) -> tuple[int, int]:
    shape = entry.shape
    given, named = shape.head[entry.from_object], dict(zip(shape.constants, entry.constants, strict=True))
    if given in named:
        return _ITSELF, named[given]
    found = [
        (2 * predicate + way, named.get(atom[1 - way], _ANY))
        for atom, predicate in zip(shape.body, entry.predicates, strict=False)
        for way in (0, 1)
        if atom[way] == given
    ]
    return max(found, key=lambda trigger: trigger[1], default=(_ALWAYS, _ANY))


def _packed(plans: list[Plan]) -> tuple[Counts, Counts, Counts, Counts]:
    """Each context is padded to the length of `test_starts`, so that one pair of bounds serves both."""
    rows, level, test = [], 0, 0
    for plan in plans:
        rows.append((*plan[:5], level, level + len(plan.context), test, test + len(plan.tests)))
        level, test = level + len(plan.test_starts), test + len(plan.tests)
    none = np.empty(0, np.int64)
    return (
        np.array(rows, np.int64).reshape(-1, 9),
        np.concatenate([none, *(plan.test_starts for plan in plans)]),
        np.concatenate([none.reshape(0, 4), *(plan.tests for plan in plans)]),
        np.concatenate([none, *(np.append(plan.context, -1) for plan in plans)]),
    )


@compiled
def _fire(
    index: Index, book: Rulebook, terms: Ids, bounds: Counts, candidates: Ids, scratch: Scratch, max_work: int
) -> tuple[Counts, Ids]:
    """A run of (answer, rule) for as many of the terms as fit."""
    starts, chosen = np.zeros(len(terms) + 1, np.int64), np.empty(len(book.entries), np.int32)
    found, fixed = np.empty(256, np.int32), np.empty((1, len(scratch.levels) + 2), np.int64)
    latest, places = scratch.counts[0], scratch.counts[1]
    size = query = 0
    clock = scratch.state[CLOCK]
    while query < len(terms) and size < 2 * _FIRINGS_AT_ONCE:
        first, last = (bounds[query], bounds[query + 1]) if len(bounds) else (0, 0)
        for place in range(first, last):
            places[candidates[place]] = place + 1
        some, rule = chosen[: _choose(index, book, terms[query], chosen)], -1
        sort_terms(some)
        for entry in some:
            if book.entries[entry, 0] != rule:
                rule, clock = book.entries[entry, 0], scratch.state[CLOCK] + 1
                scratch.state[CLOCK] = clock
            number, column = book.entries[entry, 1], book.entries[entry, 2]
            middle, num_constants = book.entries[entry, 4], book.entries[entry, 5]
            predicates = book.values[book.entries[entry, 3] : middle]
            for level in range(num_constants):
                fixed[0, level] = book.values[middle + level]
            fixed[0, num_constants] = terms[query]
            free = book.plans[number, 0]
            place, work = first - 1, max_work + 100 * (last - first)
            while place < last:  # First the search from the term, and then perhaps one for each candidate.
                alone = place >= first
                if alone:
                    fixed[0, free], work = candidates[place], _WORK_PER_PAIR
                plan, memory = _unpacked(book, number + alone, scratch)
                rows = collect_rows(index, plan, predicates, fixed, memory, work, work)
                found = with_room(found, size + len(rows))
                for row in range(0, len(rows), 2):
                    answer = candidates[place] if alone else rows[row + column]
                    if latest[answer] != clock and (places[answer] or not len(bounds)):
                        latest[answer] = clock
                        found[size], found[size + 1] = places[answer] - 1 if len(bounds) else answer, rule
                        size += 2
                stopped = scratch.state[WORK_LEFT] < 0 and book.plans[number + 1, 0] > free
                place = place + 1 if alone or stopped else last
        for place in range(first, last):
            places[candidates[place]] = 0
        query += 1
        starts[query] = size >> 1
    return starts[: query + 1], found[:size]


@compiled
def _unpacked(book: Rulebook, number: int, scratch: Scratch) -> tuple[Plan, Scratch]:
    row = book.plans[number]
    plan = Plan(
        row[0],
        row[1],
        row[2],
        row[3] != 0,
        row[4] != 0,
        book.test_starts[row[5] : row[6] + 1],
        book.tests[row[7] : row[8]],
        book.contexts[row[5] : row[6]],
    )
    state, levels, spans, met, rows, counts, counted = scratch
    return plan, Scratch(state, levels[: row[6] - row[5]], spans, met, rows, counts, counted)


@inlined
def _choose(index: Index, book: Rulebook, term: int, chosen: Ids) -> int:
    """List the entries whose trigger the term has, and give their number."""
    size = 0
    for number in range(len(book.steps)):
        step, position, last = book.steps[number, 0], book.steps[number, 1], book.steps[number, 2]
        start, stop = neighbours(index, term, step) if step >= 0 else (0, 1)
        while position < last and start < stop:
            constant, value = book.constants[position], index.terms[start] if step >= 0 else term
            if constant == value or constant < 0:
                chosen[size] = book.triggered[position]
                size, position = size + 1, position + 1
            elif constant < value:
                position = first_at_least(book.constants, position, last, value)
            else:
                start = first_at_least(index.terms, start, stop, constant) if step >= 0 else stop
    return size
