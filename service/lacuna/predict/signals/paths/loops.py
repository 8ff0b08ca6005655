"""What the compiled loops over paths share."""

import numpy as np
from numpy.typing import NDArray

from lacuna.compiled import inlined
from lacuna.kb.relation import Counts, Ids
from lacuna.rules.matcher.index import Index, first_at_least

MIN_SUPPORT = 2
PRIOR_MISSES = 5
"""Added to the paths of every rule, so that a few lucky ones do not make it look sure."""


@inlined
def spread(start: int, stop: int, limit: int, seed: int) -> range:
    """At most `limit` evenly spaced positions of a list; all of them if it is that short."""
    if stop - start <= limit:
        return range(start, stop, 1)
    stride = (stop - start + limit - 1) // limit
    return range(start + seed % stride, stop, stride)


@inlined
def place_of(keys: Counts, key: int) -> int:
    """Where a positive key is or belongs in a hash table. Its size is a power of two, and 0 marks a gap."""
    mask = len(keys) - 1
    place = ((key ^ key >> 31) & 0x7FFFFFFF) * 0x9E3779B1 >> 20 & mask
    while keys[place] != 0 and keys[place] != key:
        place = (place + 1) & mask
    return place


@inlined
def take_best(scores: NDArray[np.float32], reached: Ids, best: Ids) -> None:
    """Fill `best` with the reached terms of the highest positive scores, best first. Clears their scores."""
    size = 0
    for term in reached:
        if scores[term] > (scores[best[size - 1]] if size == len(best) else 0):
            size = min(size + 1, len(best))
            place = size - 1
            while place and scores[best[place - 1]] < scores[term]:
                best[place] = best[place - 1]
                place -= 1
            best[place] = term
    for place in range(size):
        scores[best[place]] = 0


@inlined
def degree(index: Index, term: int) -> int:
    return int(index.slot_starts[index.term_slots[term + 1]] - index.slot_starts[index.term_slots[term]])


@inlined
def next_shared(
    index: Index, slot: int, last_slot: int, steps: Ids, place: int, stop: int
) -> tuple[int, int]:
    """The next slot and place in the ascending `steps` with the same step. If none, the place is `stop`."""
    while place < stop and slot < last_slot:
        if steps[place] == index.slot_steps[slot]:
            return slot, place
        if steps[place] < index.slot_steps[slot]:
            place += 1
        else:
            slot = first_at_least(index.slot_steps, slot + 1, last_slot, steps[place])
    return slot, stop
