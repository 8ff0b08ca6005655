"""Finding the bodies of long rules: the chains of steps that join the two ends of known facts."""

import numpy as np

from lacuna.compiled import compiled_in_place, inlined
from lacuna.kb.relation import Counts, Floats, Ids, Mask
from lacuna.predict.signals.paths.loops import place_of, spread
from lacuna.rules.matcher.index import Index, neighbours

MAX_LENGTH = 6
MAX_ENDS = 24
"""The neighbours that are followed for one step."""
MAX_JOINS = 4
"""The paths from the far end that are joined to one from the near end."""

PARENT, STEP, LENGTH, SUPPORT, _LAST_FACT = range(5)
"""The columns of a body. `_LAST_FACT` keeps a fact from supporting it twice."""
_TERM, _SHARE, _FAN, _NEXT = range(3, 7)
"""The further columns of half a path."""
_HALF = MAX_LENGTH // 2


def find_bodies(index: Index, usable: Mask, sources: Ids, ends: Ids, breadth: int) -> tuple[Counts, Floats]:
    """A tree of bodies, of which the first is empty, and the gain of each.

    A body's support is the number of facts whose ends it was seen to join, in two steps or more. Each of them
    adds to the gain the chance that a random walk along the body takes that path. From each end of a fact, at
    most `breadth` paths of each length are followed.
    """
    room = 200 + min(100 * len(sources), 1_000_000)
    keys, children = np.zeros((2, 2 << room.bit_length()), np.int64)
    bodies, gains = np.zeros((room, 5), np.int64), np.zeros(room)
    near, far = np.zeros((2, _HALF * breadth + 2, 7), np.int64)
    latest, steps = np.zeros(len(index.signatures), np.int32), np.zeros(MAX_LENGTH, np.int64)
    size = _find(index, usable, sources, ends, keys, children, near, far, latest, steps, bodies, gains)
    return bodies[:size], gains[:size]


@compiled_in_place
def _find(
    index: Index,
    usable: Mask,
    sources: Ids,
    ends: Ids,
    keys: Counts,
    children: Counts,
    near: Counts,
    far: Counts,
    latest: Ids,
    steps: Counts,
    bodies: Counts,
    gains: Floats,
) -> int:
    """`keys` and `children` are a hash table from a body and a step to the longer body."""
    num_bodies = 1
    for fact in range(len(sources)):
        num_near = _fan_out(index, usable, sources[fact], ends[fact], near)
        num_far = _fan_out(index, usable, ends[fact], sources[fact], far)
        for back in range(num_far - 1, 1, -1):
            far[back, _NEXT], latest[far[back, _TERM]] = latest[far[back, _TERM]], back
        joins = 0
        for forth in range(2, num_near):
            back, last_join = latest[near[forth, _TERM]], min(joins + MAX_JOINS, len(near) // _HALF)
            while back and joins < last_join and num_bodies + MAX_LENGTH <= len(bodies):
                chance = _join(index, usable, near, forth, far, back, steps)
                body, length = 0, near[forth, LENGTH] + far[back, LENGTH] if chance else 0
                for taken in range(length):
                    key = body * len(usable) + steps[taken] + 1
                    place = place_of(keys, key)
                    if not keys[place]:
                        keys[place], children[place] = key, num_bodies
                        bodies[num_bodies, PARENT], bodies[num_bodies, STEP] = body, steps[taken]
                        bodies[num_bodies, LENGTH] = taken + 1
                        num_bodies += 1
                    body = children[place]
                if body and bodies[body, _LAST_FACT] <= fact:
                    bodies[body, _LAST_FACT] = fact + 1
                    bodies[body, SUPPORT] += 1
                    gains[body] += chance
                back, joins = far[back, _NEXT], joins + 1
        for back in range(2, num_far):
            latest[far[back, _TERM]] = 0
    return num_bodies


@compiled_in_place
def _fan_out(index: Index, usable: Mask, root: int, avoided: int, paths: Counts) -> int:
    """List paths from `root`, shortest first, with the empty one in row 1. Returns the rows used.

    Each path divides its share of the rows among its steps, so a hub cannot crowd out the rest.
    """
    paths[1, _TERM], paths[1, _SHARE], paths[1, _FAN] = root, (len(paths) - 2) // _HALF, 1
    path, size = 1, 2
    while path < size and paths[path, LENGTH] < _HALF:
        term, share, seed = paths[path, _TERM], paths[path, _SHARE], root + avoided + path
        before = paths[paths[path, PARENT], _TERM] if path > 1 else term
        slots = spread(index.term_slots[term], index.term_slots[term + 1], share, seed)
        left = len(slots)
        for slot in slots:
            portion, left = share // left, left - 1
            if not usable[index.slot_steps[slot]]:
                continue
            start, stop = index.slot_starts[slot], index.slot_starts[slot + 1]
            edges = spread(start, stop, min(portion, MAX_ENDS), seed)
            for edge in edges:
                end = index.terms[edge]
                if end != avoided and end != root and end != term and end != before:
                    paths[size, PARENT], paths[size, STEP] = path, index.slot_steps[slot]
                    paths[size, LENGTH], paths[size, _TERM] = paths[path, LENGTH] + 1, end
                    paths[size, _SHARE] = portion // len(edges)
                    paths[size, _FAN] = paths[path, _FAN] * min(stop - start, 1 << 20)
                    share -= paths[size, _SHARE]
                    size += 1
        path += 1
    return size


@inlined
def _join(
    index: Index, usable: Mask, near: Counts, forth: int, far: Counts, back: int, steps: Counts
) -> float:
    """Write the steps of two halves that meet. Returns the path's chance, or 0 if it visits a term twice."""
    path, length, chance = forth, near[forth, LENGTH], 1 / near[forth, _FAN]
    while path > 1:
        steps[near[path, LENGTH] - 1] = near[path, STEP]
        path = near[path, PARENT]
    while back > 1:
        steps[length] = far[back, STEP] ^ usable[far[back, STEP] ^ 1]
        start, stop = neighbours(index, far[back, _TERM], steps[length])
        back, path = far[back, PARENT], forth
        while path > 1 and near[path, _TERM] != far[back, _TERM]:
            path = near[path, PARENT]
        if path > 1 or start == stop:
            return 0.0
        chance /= stop - start
        length += 1
    return float(chance)
