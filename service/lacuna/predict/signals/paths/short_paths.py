"""Applying the rules of one and two steps. A hub in the middle of a path is searched, never read through."""

import numpy as np

from lacuna.compiled import compiled, inlined
from lacuna.kb.relation import Counts, Ids
from lacuna.predict.signals import Features
from lacuna.predict.signals.paths.loops import PRIOR_MISSES, degree, next_shared, spread, take_best
from lacuna.predict.signals.paths.short_rules import ShortRules
from lacuna.rules.matcher.index import Index, first_at_least, holds, neighbours

LINKED = ("linked_best", "linked_pca", "linked_facts")
"""The columns that tell whether some fact links the two terms already."""
NAMES = (
    *LINKED,
    *("two_best", "two_second", "two_sum", "two_weighted", "two_squares"),
    *("two_pca", "two_pca_weighted", "two_walk", "two_paths"),
)
NUM_COLUMNS = len(NAMES)
BY_SUM, BY_BEST = 24, 12
"""How many candidates are proposed by the sum of their paths, and how many more by the best one."""
MAX_FIRSTS = 200
"""The neighbours that are followed for one first step."""
MAX_PROPOSED = 100
"""The ends that one middle term proposes by one step."""


@compiled
def propose_short(index: Index, rules: ShortRules, head: int, terms: Counts) -> Ids:
    num_terms = len(index.signatures)
    proposed = np.full((len(terms), BY_SUM + BY_BEST), -1, np.int32)
    sums, bests = np.zeros(num_terms, np.float32), np.zeros(num_terms, np.float32)
    reached = np.empty(num_terms, np.int32)
    for query, source in enumerate(terms):
        size = 0
        for rule, middle, start, stop in _last_steps(index, rules, head, source):
            confidence = rules.counts[rule, 0] / (rules.counts[rule, 2] + PRIOR_MISSES)
            weighted = confidence / np.sqrt(degree(index, middle))
            for edge in spread(start, stop, MAX_PROPOSED, source):
                end = index.terms[edge]
                if end != middle:
                    if not bests[end]:
                        reached[size] = end
                        size += 1
                    sums[end] += weighted
                    bests[end] = max(bests[end], confidence)
        start, stop = neighbours(index, source, head)
        for end in reached[:size]:
            if end == source or holds(index, start, stop, end):
                sums[end] = bests[end] = 0
            bests[end] += 0.01 * sums[end]
        take_best(sums, reached[:size], proposed[query, :BY_SUM])
        for end in reached[:size]:
            bests[end] *= sums[end] > 0
        take_best(bests, reached[:size], proposed[query, BY_SUM:])
        for end in reached[:size]:
            sums[end] = bests[end] = 0
    return proposed


@compiled
def describe_short(
    index: Index, rules: ShortRules, head: int, terms: Counts, starts: Counts, candidates: Ids
) -> Features:
    """The columns of `NAMES`."""
    features = np.zeros((len(candidates), NUM_COLUMNS), np.float32)
    rows = np.zeros(len(index.signatures), np.int32)
    for query, source in enumerate(terms):
        low = starts[query]
        high = first_at_least(candidates, low, starts[query + 1], len(rows))
        if source >= len(rows):
            continue
        for row in range(low, high):
            rows[candidates[row]] = row + 1
        rows[source] = 0
        _count_links(index, head, source, candidates, low, high, rows, features)
        for rule, middle, start, stop in _last_steps(index, rules, head, source):
            confidence = np.float32(rules.counts[rule, 0] / (rules.counts[rule, 1] + PRIOR_MISSES))
            pca = rules.counts[rule, 0] / (rules.counts[rule, 2] + PRIOR_MISSES)
            weight = 1 / np.sqrt(degree(index, middle))
            search = stop - start > 12 * (high - low)
            for place in range(high - low if search else stop - start):
                end = candidates[low + place] if search else index.terms[start + place]
                if not rows[end] or end == middle or (search and not holds(index, start, stop, end)):
                    continue
                row = rows[end] - 1
                if middle == source:
                    features[row, 0] = max(features[row, 0], confidence)
                    features[row, 1] = max(features[row, 1], pca)
                    continue
                if confidence != features[row, 3]:
                    features[row, 4] = max(features[row, 4], min(features[row, 3], confidence))
                    features[row, 3] = max(features[row, 3], confidence)
                features[row, 5] += confidence
                features[row, 6] += confidence * weight
                features[row, 7] += confidence * confidence
                features[row, 8] = max(features[row, 8], pca)
                features[row, 9] += pca * weight
                features[row, 10] += pca / (stop - start)
                features[row, 11] += weight
        for row in range(low, high):
            rows[candidates[row]] = 0
    return features


@compiled
def fired_short(index: Index, rules: ShortRules, head: int, source: int, end: int) -> list[tuple[int, int]]:
    """The rules that lead to `end`, each with the term before it."""
    return [
        (rule, middle)
        for rule, middle, start, stop in _last_steps(index, rules, head, source)
        if middle != end and holds(index, start, stop, end)
    ]


@compiled
def _last_steps(index: Index, rules: ShortRules, head: int, source: int) -> list[tuple[int, int, int, int]]:
    """Each way to take a rule's last step: the rule, the term it leaves, and its range in `index.terms`."""
    found = [(0, 0, 0, 0)]
    found.pop()
    rule = first_at_least(rules.heads, 0, len(rules.heads), head)
    last = first_at_least(rules.heads, rule, len(rules.heads), head + 1)
    while rule < last:
        low, high = rule, first_at_least(rules.firsts, rule, last, rules.firsts[rule] + 1)
        start, stop = neighbours(index, source, rules.firsts[low])
        if start < stop and rules.seconds[low] < 0:
            found.append((low, source, start, stop))
        for edge in spread(start, stop, MAX_FIRSTS, source):
            middle, rule = index.terms[edge], low
            slot, last_slot = index.term_slots[middle], index.term_slots[middle + 1]
            while rule < high and middle != source:
                slot, rule = next_shared(index, slot, last_slot, rules.seconds, rule, high)
                if rule < high:
                    found.append((rule, middle, index.slot_starts[slot], index.slot_starts[slot + 1]))
                    rule += 1
        rule = high
    return found


@inlined
def _count_links(
    index: Index, head: int, source: int, candidates: Ids, low: int, high: int, rows: Ids, features: Features
) -> None:
    """Count the facts between the source and each candidate, be there a rule for them or not."""
    for slot in range(index.term_slots[source], index.term_slots[source + 1]):
        if index.slot_steps[slot] != head:
            start, stop = index.slot_starts[slot], index.slot_starts[slot + 1]
            search = stop - start > 12 * (high - low)
            for place in range(high - low if search else stop - start):
                end = candidates[low + place] if search else index.terms[start + place]
                if rows[end] and (not search or holds(index, start, stop, end)):
                    features[rows[end] - 1, 2] += 1
