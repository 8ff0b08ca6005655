"""Counts the closed bodies of one or two atoms, which most mined rules have, faster than the search does.

The search starts from every subject, and most lead nowhere. This starts from the *middle*, the terms that
both atoms share, and reads each step's facts in the order in which they lie in memory. In a *direct* body
every atom joins the head's two ends, and the subject serves as the middle.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from lacuna.compiled import compiled, inlined
from lacuna.kb.relation import Counts, Ids, Mask
from lacuna.rules.matcher.gather import Counted, Recorded, sort_terms, split_by_head
from lacuna.rules.matcher.index import Index, first_at_least
from lacuna.rules.matcher.plan import Shape

_SUBJECT, _OBJECT, _MIDDLE = range(3)
"""The numbers of a path's variables in its shape."""

Lists = tuple[Counts, Ids, Counts, Ids]
"""The facts by step. Step `d` has the slots from `[0][d]` to `[0][d + 1]`. Slot `s` leads from the term
`[1][s]` to the terms `[3][[2][s]:[2][s + 1]]`. numba takes a plain tuple more quickly than a named one."""


Kind = tuple[bool, bool, bool, bool]
"""Whether the body is direct, and whether these must differ: subject and object, subject and middle, object
and middle."""


class Path(NamedTuple):
    """Its two steps out of the middle, each as an atom's number and 1 if it is taken backwards."""

    to_subject: tuple[int, int]
    to_object: tuple[int, int]
    kind: Kind


@lru_cache(4096)
def path_of(shape: Shape) -> Path | None:
    """None for a shape that needs the search."""
    plain = not (shape.constants or shape.negated or any(x == y for x, y in shape.inequalities))
    if not plain or shape.head != (_SUBJECT, _OBJECT) or len(shape.body) > 2:
        return None
    differ = {(min(pair), max(pair)) for pair in shape.inequalities}
    ends = [sorted(atom) for atom in shape.body]
    direct = all(each == [_SUBJECT, _OBJECT] for each in ends)
    if not direct and sorted(ends) != [[_SUBJECT, _MIDDLE], [_OBJECT, _MIDDLE]]:
        return None
    steps = [(n, atom.index(_SUBJECT if direct else _MIDDLE)) for n, atom in enumerate(shape.body)]
    steps.sort(key=lambda step: ends[step[0]])
    kind = direct, (_SUBJECT, _OBJECT) in differ, (_SUBJECT, _MIDDLE) in differ, (_OBJECT, _MIDDLE) in differ
    return Path(steps[0], steps[-1], kind)


def lists_of(index: Index) -> Lists:
    num_edges = index.step_starts[0]
    starts, targets = np.zeros(len(index.slot_starts), np.int64), np.empty(num_edges, np.int32)
    _copy_slots(np.argsort(index.slot_steps, kind="stable"), index.slot_starts, index.terms, starts, targets)
    return index.step_starts - num_edges, index.terms[num_edges:], starts, targets


@compiled
def _copy_slots(order: Counts, old_starts: Counts, terms: Ids, starts: Counts, targets: Ids) -> None:
    size = 0
    for number in range(len(order)):
        for position in range(old_starts[order[number]], old_starts[order[number] + 1]):
            targets[size] = terms[position]
            size += 1
        starts[number + 1] = size


@compiled
def count_paths(
    lists: Lists,
    to_subject: int,
    to_object: int,
    kind: Kind,
    heads: Counts,
    marks: Ids,
    max_work: int,
) -> tuple[Counted, Counted, Recorded] | None:
    """As `count_pairs`, or None if that is too much work. `marks` is three rows of 0, one for each term."""
    steps, sources, starts, targets = lists
    direct, ends_differ, _, object_differs = kind
    latest, met, counts = marks[0], marks[1], marks[2]
    links = np.empty((starts[steps[to_subject + 1]] - starts[steps[to_subject]] + 1, 3), np.int64)
    subjects = np.empty(len(links), np.int32)
    num_subjects, work = _link(lists, to_subject, to_object, kind, links, latest, subjects)
    subjects = subjects[:num_subjects]
    if work > max_work:
        for subject in subjects:
            latest[subject] = 0
        return None
    sort_terms(subjects)

    objects = np.empty(starts[steps[to_object + 1]] - starts[steps[to_object]] + 1, np.int32)
    cursors, room = np.empty(len(heads), np.int64), 3
    for head in range(len(heads)):
        cursors[head] = steps[2 * heads[head]]
        room += 3 * (starts[steps[2 * heads[head] + 1]] - starts[cursors[head]])
    recorded, pairs = np.empty(room, np.int32), np.empty(num_subjects, np.int64)
    num_subjects = num_objects = size = 0
    for subject in subjects:
        link, latest[subject], now, found = latest[subject], 0, subject + 1, 0
        barred = subject if ends_differ else -1
        while link:
            link, other, slot = links[link, 0], links[link, 1], links[link, 2]
            middle = sources[slot] if object_differs else -1
            start, stop = starts[other], starts[other + 1]
            for position in range(starts[slot], starts[slot + 1]):
                term = targets[position]
                if direct and other != slot:
                    start = _seek(targets, start, stop, term)
                    if start == stop or targets[start] != term:
                        continue
                if term != barred and term != middle:
                    is_new, met[term] = met[term] != now, now
                    objects[num_objects] = term
                    num_objects += counts[term] == 0
                    counts[term] += is_new
                    found += is_new
        subjects[num_subjects], pairs[num_subjects] = subject, found
        num_subjects += found > 0
        size = _record(lists, heads, cursors, met, int(subject), recorded, size)

    subjects, objects = subjects[:num_subjects].copy(), objects[:num_objects].copy()
    sort_terms(objects)
    object_pairs = np.empty(num_objects, np.int64)
    for number, term in enumerate(objects):
        object_pairs[number], counts[term], met[term] = counts[term], 0, 0
    return (
        (subjects, pairs[:num_subjects], _known(lists, heads, np.int64(0), subjects)),
        (objects, object_pairs, _known(lists, heads, np.int64(1), objects)),
        split_by_head(recorded[:size], len(heads)),
    )


@inlined
def _link(
    lists: Lists, to_subject: int, to_object: int, kind: Kind, links: Counts, latest: Ids, subjects: Ids
) -> tuple[int, int]:
    """List the subjects, and chain each one's middles as rows of the link before and the middle's two slots.

    Gives the number of subjects, and of the paths to follow.
    """
    direct, _, subject_differs, _ = kind
    steps, sources, starts, targets = lists
    left, left_stop = steps[to_subject], steps[to_subject + 1]
    right, right_stop = steps[to_object], steps[to_object + 1]
    num_links = num_subjects = num_paths = 0
    while left < left_stop and right < right_stop:
        middle = sources[left]
        if middle < sources[right]:
            left = _seek(sources, left, left_stop, sources[right])
        elif middle > sources[right]:
            right = _seek(sources, right, right_stop, middle)
        else:
            size = 1 if direct else starts[left + 1] - starts[left]
            num_paths += size * (starts[right + 1] - starts[right])
            for position in range(starts[left], starts[left] + size):
                subject = middle if direct else targets[position]
                if not (subject_differs and subject == middle):
                    subjects[num_subjects] = subject
                    num_subjects += latest[subject] == 0
                    num_links += 1
                    links[num_links, 0], links[num_links, 1], links[num_links, 2] = (
                        latest[subject],
                        left,
                        right,
                    )
                    latest[subject] = num_links
            left, right = left + 1, right + 1
    return num_subjects, num_paths


@inlined
def _record(
    lists: Lists, heads: Counts, cursors: Counts, met: Ids, subject: int, recorded: Ids, size: int
) -> int:
    """Append the subject's facts whose objects it has just met. Gives the new size of `recorded`."""
    steps, sources, starts, targets = lists
    for head in range(len(heads)):
        stop = steps[2 * heads[head] + 1]
        cursors[head] = slot = _seek(sources, cursors[head], stop, subject)
        if slot < stop and sources[slot] == subject:
            for position in range(starts[slot], starts[slot + 1]):
                recorded[size], recorded[size + 1], recorded[size + 2] = head, subject, targets[position]
                size += 3 * (met[targets[position]] == subject + 1)
    return size


@compiled
def _known(lists: Lists, heads: Counts, way: np.int64, terms: Ids) -> Mask:
    steps, sources, _, _ = lists
    known = np.empty((len(heads), len(terms)), np.bool_)
    for head in range(len(heads)):
        slot, stop = steps[2 * heads[head] + way], steps[2 * heads[head] + way + 1]
        for number, term in enumerate(terms):
            slot = _seek(sources, slot, stop, int(term))
            known[head, number] = slot < stop and sources[slot] == term
    return known


@inlined
def _seek(ascending: Ids, start: int, stop: int, value: int) -> int:
    """As `first_at_least`, for a value that is likely to be near the start."""
    near = min(start + 8, stop)
    if near < stop and ascending[near - 1] < value:
        return first_at_least(ascending, near, stop, value)
    found = start
    for position in range(start, near):
        found += ascending[position] < value
    return found
