"""Compiled counting for paths of three steps: supports from the head, then the bodies of survivors."""

from typing import NamedTuple

import numpy as np

from lacuna.compiled import compiled, inlined
from lacuna.kb.relation import Counts, Ids, Mask, Relation
from lacuna.rules.matcher.index import Index, holds, neighbours

STEP_BITS = 21
"""A path is one integer, with its first step in the highest bits."""
_STEP_MASK = 2**STEP_BITS - 1
_SCATTER = 0x2545F4914F6CDD1D
_PROBE_COST = 8


class _Tails(NamedTuple):
    """Linked lists, by term. A *tail* is two steps by which a term reaches the end of some pairs."""

    ends: Counts
    """The end that a term's list is for."""
    newest: Counts
    """A term's first entry in the next two lists, or -1."""
    steps: list[int]
    older: list[int]


def linking_paths(index: Index, allowed: Mask, pairs: Relation, stop: Counts) -> tuple[Counts, Counts]:
    """The paths that link any of the pairs, ascending, and how many pairs each links.

    `allowed[n, d]` says whether `d` may be a path's nth step. The work for the end with more neighbours is
    shared among its pairs, so that a hub is read once and not once for each of them.
    """
    subjects, objects = (
        index.slot_starts[index.term_slots[ends + 1]] - index.slot_starts[index.term_slots[ends]]
        for ends in (pairs.subjects, pairs.objects)
    )
    turned = subjects > objects
    backwards = np.ascontiguousarray(allowed[::-1, np.arange(allowed.shape[1]) ^ 1])
    order = np.flatnonzero(~turned)[np.argsort(pairs.objects[~turned], kind="stable")]
    there, counts = _tally(index, allowed, pairs.subjects[order], pairs.objects[order], stop)
    back, more = _tally(index, backwards, pairs.objects[turned], pairs.subjects[turned], stop)
    paths, numbers = np.unique(np.concatenate([there, reversed_paths(back)]), return_inverse=True)
    return paths, np.bincount(numbers, np.concatenate([counts, more])).astype(np.int64)


def steps_of(paths: Counts) -> tuple[Counts, Counts, Counts]:
    return paths >> 2 * STEP_BITS, paths >> STEP_BITS & _STEP_MASK, paths & _STEP_MASK


def reversed_paths(paths: Counts) -> Counts:
    first, second, third = steps_of(paths)
    turned: Counts = (third ^ 1) << 2 * STEP_BITS | (second ^ 1) << STEP_BITS | first ^ 1
    return turned


def _tally(index: Index, allowed: Mask, starts: Ids, ends: Ids, stop: Counts) -> tuple[Counts, Counts]:
    size = 2**13
    while not _fill(index, allowed, starts, ends, table := np.full((size, 3), -1, np.int64), stop):
        size *= 4
    used = table[table[:, 0] >= 0]
    return used[:, 0], used[:, 1]


@compiled
def _fill(index: Index, allowed: Mask, starts: Ids, ends: Ids, table: Counts, stop: Counts) -> bool:
    """Fill a hash table of path, count and last pair counted, or return False if it is too small.

    Pairs with one end come together, as a group. Each term next to their starts gets a list of its tails.
    """
    num_terms, room = len(index.signatures), len(table) // 2
    near = np.empty(num_terms, np.int32)
    tails = _Tails(np.full(num_terms, -1), np.empty(num_terms, np.int64), [0], [0])
    first = last = 0
    while first < len(ends) and not stop[0]:
        while last < len(ends) and ends[last] == ends[first]:
            last += 1
        num_near = _mark_near(index, allowed, starts[first:last], ends[first], tails.ends, tails.newest, near)
        _list_tails(index, allowed, ends[first], near[:num_near], tails)
        room = _count_paths(index, allowed, starts, first, last, tails, table, room)
        if room < 0:
            return False
        first = last
    return True


@inlined
def _mark_near(
    index: Index, allowed: Mask, starts: Ids, end: int, ends: Counts, newest: Counts, near: Ids
) -> int:
    """Put the terms next to the starts in `near`, each with no tails to `end` yet. Returns how many."""
    num_near = 0
    for start in starts:
        for slot in range(index.term_slots[start], index.term_slots[start + 1]):
            if allowed[0, index.slot_steps[slot]]:
                for edge in range(index.slot_starts[slot], index.slot_starts[slot + 1]):
                    term = index.terms[edge]
                    if ends[term] != end:
                        ends[term], newest[term], near[num_near] = end, -1, term
                        num_near += 1
    return num_near


@compiled
def _list_tails(index: Index, allowed: Mask, end: int, near: Ids, tails: _Tails) -> None:
    """Walk two steps back from the end, and note the tail at each of the `near` terms that is reached."""
    ends, newest, steps, older = tails
    steps.clear()
    older.clear()
    for slot in range(index.term_slots[end], index.term_slots[end + 1]):
        third = index.slot_steps[slot] ^ 1
        if not allowed[2, third]:
            continue
        for edge in range(index.slot_starts[slot], index.slot_starts[slot + 1]):
            middle = index.terms[edge]
            for inner in range(index.term_slots[middle], index.term_slots[middle + 1]):
                second = index.slot_steps[inner] ^ 1
                if not allowed[1, second]:
                    continue
                tail = second << STEP_BITS | third
                low, high = index.slot_starts[inner], index.slot_starts[inner + 1]
                probing = high - low > _PROBE_COST * len(near)  # A hub's list is searched, not read.
                for position in range(len(near) if probing else high - low):
                    term = near[position] if probing else index.terms[low + position]
                    if not (holds(index, low, high, term) if probing else ends[term] == end):
                        continue
                    known = newest[term]
                    while known >= 0 and steps[known] != tail and steps[known] & _STEP_MASK == third:
                        known = older[known]
                    if known < 0 or steps[known] != tail:
                        older.append(newest[term])
                        newest[term] = len(steps)
                        steps.append(tail)


@compiled
def _count_paths(
    index: Index, allowed: Mask, starts: Ids, first: int, last: int, tails: _Tails, table: Counts, room: int
) -> int:
    """Count each first step of a group's pairs with each tail after it. Returns the room left, or -1."""
    _, newest, steps, older = tails
    for pair in range(first, last):
        for slot in range(index.term_slots[starts[pair]], index.term_slots[starts[pair] + 1]):
            step = np.int64(index.slot_steps[slot])
            if not allowed[0, step]:
                continue
            for edge in range(index.slot_starts[slot], index.slot_starts[slot + 1]):
                known = newest[index.terms[edge]]
                while known >= 0:
                    room -= _count_once(table, step << 2 * STEP_BITS | steps[known], pair)
                    if room < 0:
                        return room
                    known = older[known]
    return room


@inlined
def _count_once(table: Counts, path: int, pair: int) -> bool:
    """Count the path for the pair, unless that is done. Returns whether the path is new."""
    row = (path ^ path >> 29) * _SCATTER >> 32 & len(table) - 1
    while table[row, 0] != path:
        if table[row, 0] < 0:
            table[row, 0], table[row, 1], table[row, 2] = path, 1, pair
            return True
        row = row + 1 & len(table) - 1
    table[row, 1] += table[row, 2] != pair
    table[row, 2] = pair
    return False


@compiled
def body_sizes(
    index: Index, paths: Counts, heads: Counts, max_body: Counts, max_pca: Counts, stop: Counts
) -> tuple[Counts, Counts]:
    """For each rule, the pairs that its path links, and those of them whose start has the step `heads`.

    Rules with one path come together and share its walk. A rule's counts end once either is past its limit.
    """
    num_terms = len(index.signatures)
    body, pca, live = np.zeros_like(paths), np.zeros_like(paths), np.empty_like(paths)
    seen, shortcuts = np.full((3, num_terms), -1), np.full((2, num_terms), -1)
    stored = np.empty_like(index.terms)
    last, visit = 0, 0
    while last < len(paths):
        path, num_live = paths[last], 0
        while last < len(paths) and paths[last] == path:
            live[num_live] = last
            num_live, last = num_live + 1, last + 1
        first = path >> 2 * STEP_BITS
        for position in range(index.step_starts[first], index.step_starts[first + 1]):
            if not num_live or stop[0]:
                break
            start = index.terms[position]
            size, visit = _reach(index, start, path, seen, visit, shortcuts, stored)
            for number in range(num_live - 1 if size else -1, -1, -1):
                rule = live[number]
                low, high = neighbours(index, start, heads[rule])
                body[rule] += size
                pca[rule] += size * (high > low)
                if body[rule] > max_body[rule] or pca[rule] > max_pca[rule]:
                    num_live -= 1
                    live[number] = live[num_live]
    return body, pca


@inlined
def _reach(
    index: Index, start: int, path: int, seen: Counts, visit: int, shortcuts: Counts, stored: Ids
) -> tuple[int, int]:
    """How many terms the path reaches from `start`, and the last number used as a mark in `seen`.

    Where the last two steps lead from a term through many others to a few, as from a country through its
    people to their languages, those few are stored. `shortcuts` holds for which steps, and how many they are.
    """
    second, third, tail = path >> STEP_BITS & _STEP_MASK, path & _STEP_MASK, path & 2 ** (2 * STEP_BITS) - 1
    size, mark = 0, visit + 1
    visit = mark
    first_edge, last_edge = neighbours(index, start, path >> 2 * STEP_BITS)
    for edge in range(first_edge, last_edge):
        term = index.terms[edge]
        low, high = neighbours(index, term, second)
        if high - low > 1 and shortcuts[0, term] != tail:
            visit += 1
            shortcuts[0, term], shortcuts[1, term] = (
                tail,
                _store(index, low, high, third, seen, visit, stored),
            )
        if high - low > 1 and shortcuts[1, term] >= 0:
            for position in range(low, low + shortcuts[1, term]):
                size += seen[0, stored[position]] != mark
                seen[0, stored[position]] = mark
            continue
        for inner in range(low, high):
            middle = index.terms[inner]
            if seen[1, middle] != mark:
                seen[1, middle] = mark
                first_end, last_end = neighbours(index, middle, third)
                for position in range(first_end, last_end):
                    size += seen[0, index.terms[position]] != mark
                    seen[0, index.terms[position]] = mark
    return size, visit


@inlined
def _store(index: Index, low: int, high: int, step: int, seen: Counts, mark: int, stored: Ids) -> int:
    """Store the terms that the step reaches from a list, in its place. Returns how many, or -1 if more."""
    filled = low
    for edge in range(low, high):
        first_end, last_end = neighbours(index, index.terms[edge], step)
        for position in range(first_end, last_end):
            end = index.terms[position]
            if seen[2, end] != mark:
                if filled == high:
                    return -1
                seen[2, end], stored[filled] = mark, end
                filled += 1
    return filled - low
