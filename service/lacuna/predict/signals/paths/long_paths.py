"""Applying the long rules. All that is known about a candidate comes from one bounded walk."""

import numpy as np

from lacuna.compiled import compiled_in_place
from lacuna.kb.relation import Counts, Ids
from lacuna.predict.signals import Features
from lacuna.predict.signals.paths.long_rules import CONFIDENCE, SHARE, SLOPE
from lacuna.predict.signals.paths.loops import take_best
from lacuna.predict.signals.paths.walk import CHANCE, FIRST, LENGTH, NODE, STRENGTH, TERM, Space, Trie, walk
from lacuna.rules.matcher.index import Index, first_at_least, holds, neighbours

NAMES = (
    *("long_nearness", "long_paths", "long_chance", "long_sum", "long_best", "long_second"),
    *("long_walk", "long_walk_best", "long_share", "long_share_of_all", "long_share_of_best"),
    *("long_from_answers", "long_to_answers"),
    *(f"long_{length}_best" for length in (2, 3, 4, 5)),
    *(f"long_{length}_share" for length in (2, 3, 4, 5)),
)
"""Paths of one step count in none of them, and those of six count with those of five."""
NUM_COLUMNS = len(NAMES)
NUM_PROPOSED = 50


def propose_long(
    index: Index, trie: Trie, scores: Features, root: int, head: int, terms: Counts, budget: int
) -> Ids:
    proposed = np.full((len(terms), NUM_PROPOSED), -1, np.int32)
    shares, reached = np.zeros(len(index.signatures), np.float32), np.empty(budget, np.int32)
    _propose(index, trie, scores, root, head, terms, Space.of(budget), shares, reached, proposed)
    return proposed


@compiled_in_place
def _propose(
    index: Index,
    trie: Trie,
    scores: Features,
    root: int,
    head: int,
    terms: Counts,
    space: Space,
    shares: Features,
    reached: Ids,
    proposed: Ids,
) -> None:
    paths, weights = space.paths, space.weights
    for query in range(len(terms)):
        source = terms[query]
        start, stop = neighbours(index, source, head)
        size = 0
        for path in range(1, walk(index, trie, root, source, space)):
            end, share = paths[path, TERM], scores[paths[path, NODE], SHARE] * weights[path, STRENGTH]
            if share and (shares[end] or not holds(index, start, stop, end)):
                reached[size] = end
                size += not shares[end]
                shares[end] += share
        take_best(shares, reached[:size], proposed[query])
        for end in reached[:size]:
            shares[end] = 0


def describe_long(
    index: Index,
    trie: Trie,
    scores: Features,
    root: int,
    head: int,
    terms: Counts,
    starts: Counts,
    candidates: Ids,
    budget: int,
) -> Features:
    """The columns of `NAMES`."""
    features = np.zeros((len(candidates), NUM_COLUMNS), np.float32)
    rows, shares = np.zeros(len(index.signatures), np.int32), np.zeros(len(index.signatures), np.float32)
    _describe(
        index, trie, scores, root, head, terms, starts, candidates, Space.of(budget), rows, shares, features
    )
    return features


@compiled_in_place
def _describe(
    index: Index,
    trie: Trie,
    scores: Features,
    root: int,
    head: int,
    terms: Counts,
    starts: Counts,
    candidates: Ids,
    space: Space,
    rows: Ids,
    shares: Features,
    features: Features,
) -> None:
    paths, weights = space.paths, space.weights
    for query in range(len(terms)):
        source, low = terms[query], starts[query]
        high = first_at_least(candidates, low, starts[query + 1], len(rows))
        for row in range(low, high):
            rows[candidates[row]] = row + 1
        size = walk(index, trie, root, source, space)
        for path in range(1, size):
            node, length = paths[path, NODE], paths[path, LENGTH]
            share = scores[node, SHARE] * weights[path, STRENGTH]
            shares[paths[path, TERM]] += share
            row = rows[paths[path, TERM]] - 1
            if length == 1 or row < 0:
                continue
            confidence, expected = scores[node, CONFIDENCE], scores[node, SLOPE] * weights[path, CHANCE]
            features[row, 0] = max(features[row, 0], 1 / length)
            features[row, 1] += 1
            features[row, 2] += weights[path, CHANCE]
            features[row, 3] += confidence
            if confidence != features[row, 4]:
                features[row, 5] = max(features[row, 5], min(features[row, 4], confidence))
                features[row, 4] = max(features[row, 4], confidence)
            features[row, 6] += expected
            features[row, 7] = max(features[row, 7], expected)
            features[row, 8] += share
            features[row, 11] += share * (paths[path, FIRST] == head)
            features[row, 12] += share * (trie.steps[node] == head)
            features[row, 11 + min(length, 5)] = max(features[row, 11 + min(length, 5)], confidence)
            features[row, 15 + min(length, 5)] += share

        start, stop = neighbours(index, source, head)
        total = best = 1e-9
        for path in range(1, size):
            end = paths[path, TERM]
            if shares[end] and not holds(index, start, stop, end):
                total, best = total + shares[end], max(best, shares[end])
            shares[end] = 0
        for row in range(low, high):
            features[row, 9], features[row, 10] = features[row, 8] / total, features[row, 8] / best
            rows[candidates[row]] = 0
