"""What terms have in common. A *trait* is a step with a value, such as "born in Paris", that terms share."""

from typing import NamedTuple

import numpy as np

from lacuna.compiled import compiled
from lacuna.kb.relation import Counts, Ids, Mask
from lacuna.rules.matcher.index import Index

_MAX_PER_TERM = 160
_MIN_BROAD = 5


class Traits(NamedTuple):
    """They are numbered with classes first, and then from the most common to the rarest."""

    starts: Counts
    """Term `t` has the traits `numbers[starts[t]:starts[t + 1]]`, ascending. A hub has only the first."""
    numbers: Ids
    slots: Counts
    """The slot of the index that lists the terms with each trait."""
    steps: Ids
    """The step that leads from those terms to the value."""
    sizes: Counts
    num_classes: int
    num_broad: int
    """The classes, and the traits with enough terms to say what such terms are like."""


def find_traits(index: Index, is_class_step: Mask) -> Traits:
    sizes, is_class = np.diff(index.slot_starts), is_class_step[index.slot_steps ^ 1]
    shared = np.flatnonzero((sizes > 1) & ~is_class)
    slots = np.r_[np.flatnonzero(is_class), shared[np.argsort(-sizes[shared], kind="stable")]]
    num_classes = len(slots) - len(shared)
    num_broad = num_classes + int(np.count_nonzero(sizes[shared] >= _MIN_BROAD))
    degrees = np.diff(index.slot_starts[index.term_slots])
    starts, numbers = _invert(index, slots, np.minimum(degrees, _MAX_PER_TERM))
    return Traits(starts, numbers, slots, index.slot_steps[slots] ^ 1, sizes[slots], num_classes, num_broad)


@compiled
def _invert(index: Index, slots: Counts, room: Counts) -> tuple[Counts, Ids]:
    starts, filled = np.zeros(len(room) + 1, np.int64), np.zeros(len(room), np.int64)
    for slot in slots:
        for term in index.terms[index.slot_starts[slot] : index.slot_starts[slot + 1]]:
            starts[term + 1] += starts[term + 1] < room[term]
    for term in range(len(room)):
        starts[term + 1] += starts[term]
    numbers = np.empty(starts[-1], np.int32)
    for trait, slot in enumerate(slots):
        for term in index.terms[index.slot_starts[slot] : index.slot_starts[slot + 1]]:
            if filled[term] < room[term]:
                numbers[starts[term] + filled[term]] = trait
                filled[term] += 1
    return starts, numbers
