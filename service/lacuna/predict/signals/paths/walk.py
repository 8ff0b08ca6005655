"""The search along long rules from one term: the most promising paths first, until a budget is spent."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lacuna.compiled import compiled_in_place, inlined
from lacuna.kb.relation import Counts, Ids
from lacuna.predict.signals.paths.loops import degree, next_shared, spread
from lacuna.rules.matcher.index import Index

TERM, PARENT, NODE, LENGTH, FIRST = range(5)
"""The columns of a path: its end, the path that it extends, its body, its length and its first step."""
CHANCE, STRENGTH = range(2)
"""The columns of a path's weights.

The chance is that of a random walk along the body. The strength is the fourth root of that, divided by the
square root of the degree of each term on the way.
"""
MAX_ENDS = 500
"""The neighbours that are followed for one step."""
NUM_LEVELS = 64


class Trie(NamedTuple):
    """Chains of steps that share their beginnings. A node stands for the chain from a root to it."""

    child_starts: Counts
    """Node `n` has the children from `child_starts[n]` up to `child_starts[n + 1]`."""
    steps: Ids
    """The last step of each node, ascending among siblings."""
    promises: NDArray[np.float32]
    """From 0 to 1: how much the best rule at or below a node is worth."""


class Space(NamedTuple):
    """Room for one walk at a time. Its size is the budget."""

    paths: Ids
    weights: NDArray[np.float32]
    moves: Ids
    """The path, node and slot of each step that is planned, and the next move of its level. 0 ends a list."""
    latest: Ids
    """A linked list of moves for each level of promise, which is cheaper than a heap."""

    @classmethod
    def of(cls, budget: int) -> "Space":
        paths, weights = np.empty((budget + 1, 5), np.int32), np.empty((budget + 1, 2), np.float32)
        return cls(paths, weights, np.empty((2 * budget, 4), np.int32), np.empty(NUM_LEVELS, np.int32))


@compiled_in_place
def walk(index: Index, trie: Trie, root: int, source: int, space: Space) -> int:
    """Write paths and their weights, the empty one first and each after its parent. Returns their number."""
    paths, weights, moves, latest = space
    paths[0, TERM], paths[0, PARENT], paths[0, NODE], paths[0, LENGTH] = source, -1, root, 0
    weights[0, CHANCE] = weights[0, STRENGTH] = 1
    for level in range(NUM_LEVELS):
        latest[level] = 0
    size, num_planned, num_moves, level = 1, 0, 1, 0
    while size < len(paths) and source < len(index.signatures):
        for path in range(num_planned, size):
            child, stop = trie.child_starts[paths[path, NODE]], trie.child_starts[paths[path, NODE] + 1]
            if child == stop:
                continue
            slot, last_slot = index.term_slots[paths[path, TERM]], index.term_slots[paths[path, TERM] + 1]
            while child < stop and num_moves < len(moves):
                slot, child = next_shared(index, slot, last_slot, trie.steps, child, stop)
                if child < stop:
                    fan = np.float32(index.slot_starts[slot + 1] - index.slot_starts[slot])
                    promise = max(weights[path, CHANCE] * trie.promises[child] / fan, np.float32(1e-20))
                    due = min(NUM_LEVELS - 1, max(level, int(-2 * math.log2(promise))))
                    moves[num_moves, 0], moves[num_moves, 1], moves[num_moves, 2] = path, child, slot
                    moves[num_moves, 3], latest[due] = latest[due], num_moves
                    num_moves, slot, child = num_moves + 1, slot + 1, child + 1
        while level < NUM_LEVELS and not latest[level]:
            level += 1
        if level == NUM_LEVELS:
            break
        move, num_planned = latest[level], size
        latest[level] = moves[move, 3]
        size = _extend(index, paths, weights, size, moves[move, 0], moves[move, 1], moves[move, 2])
    return size


@inlined
def _extend(
    index: Index, paths: Ids, weights: NDArray[np.float32], size: int, path: int, node: int, slot: int
) -> int:
    """Append the paths that go on from one through a slot. Returns the new size."""
    start, stop = index.slot_starts[slot], index.slot_starts[slot + 1]
    first_new, fan = size, stop - start
    for edge in spread(start, stop, min(MAX_ENDS, len(paths) - size), paths[0, TERM]):
        earlier = path
        while earlier >= 0 and paths[earlier, TERM] != index.terms[edge]:
            earlier = paths[earlier, PARENT]
        if earlier >= 0:
            fan -= 1
            continue
        paths[size, TERM], paths[size, PARENT], paths[size, NODE] = index.terms[edge], path, node
        paths[size, LENGTH] = paths[path, LENGTH] + 1
        paths[size, FIRST] = paths[path, FIRST] if path else index.slot_steps[slot]
        size += 1
    chance = weights[path, CHANCE] / fan
    strength = weights[path, STRENGTH] / math.sqrt(
        math.sqrt(fan) * (degree(index, paths[path, TERM]) if path else 1)
    )
    for new in range(first_new, size):
        weights[new, CHANCE], weights[new, STRENGTH] = chance, strength
    return size
