"""The facts that are worth a closer look: those of similar entities, and those that rules lead to."""

from typing import NamedTuple

import numpy as np

from lacuna.compiled import compiled, inlined
from lacuna.interview.features import Features
from lacuna.interview.modelling.chains import Fired
from lacuna.interview.modelling.paths import Paths
from lacuna.interview.modelling.population import Population, Rows, Singles
from lacuna.interview.modelling.situation import MAX_LINKS, OBJECT, Situation, places_in_runs, varied
from lacuna.interview.modelling.weighing import Weights
from lacuna.kb.relation import Counts, Floats, Ids, Mask, among
from lacuna.predict.signals.paths.loops import place_of, spread
from lacuna.rules.matcher.index import Index, first_at_least, neighbours

DRAWN, PEER_BEST, PEER_SUM, RULE_BEST, RULE_SUM, PCA_BEST, PCA_SUM, SAME_TAIL, STORED, _TALLY = range(10)
"""The columns of `Proposals.support`.

`DRAWN` is the share among entities drawn by their weights. A peer shares one confirmed fact.
"""
_RULE, _LINK, _PEERS = range(3)
_PROMISE = np.array([1, 0.25, 0.03, 0.5, 0.03, 0.05, 0.03, 0, 0, 0], np.float32)

LEADING = 48
"""The facts that are shortlisted whatever their predicate."""
_LIKELY_PREDICATES, _TAILS, _FOCUS_TAILS, _CONSIDERED = 6, 8, 16, 400
_DRAWS, _MAX_PEERS, _MAX_PEER_FACTS, _MAX_ROW, _MAX_ENDS = 160, 32, 16, 128, 32
_SLOTS, _ROOM = 1 << 15, 24_000


class Proposals(NamedTuple):
    keys: Counts
    support: Singles
    rules: Ids
    """The best rule's number among the paths, or past them among the stored rules. -1 if there is none."""
    links: Ids
    """The place, among those given, of the link from which it starts."""


class _Found(NamedTuple):
    """A hash table from a key to its row. Row 0 takes what there is no room for."""

    slots: Counts
    rows: Ids
    keys: Counts
    """Its first entry is the number of rows."""
    support: Singles
    marks: Ids


def propose(
    population: Population,
    situation: Situation,
    weights: Weights,
    paths: Paths,
    links: Counts,
    fired: Fired,
    size: int,
    focus: Features,
) -> Proposals:
    """A shortlist of unsettled facts, with `size` of them if there are so many."""
    table, shared = situation.table, situation.features(varied(situation.facts, MAX_LINKS))
    shared = shared[np.argsort(table.all_counts[shared], kind="stable")[:_MAX_PEER_FACTS]]
    found = _Found(
        np.zeros(_SLOTS, np.int64),
        np.empty(_SLOTS, np.int32),
        np.empty(_ROOM, np.int64),
        np.empty((_ROOM, len(_PROMISE)), np.float32),
        np.empty((_ROOM, 3), np.int32),
    )
    found.keys[0], found.support[0], found.marks[0] = 1, 0, 0
    _add_keys(found, population.commonest(focus, _FOCUS_TAILS + int(situation.num_values[focus].sum())))
    _add_rules(found, population.index, population.speakers, paths, links, fired, situation.subject)
    left_out = -1 if table.left_out is None else table.left_out
    _add_alike(found, population.rows, population.sample, weights.members, weights.totals, shared, left_out)

    rows = _shortlist(found, situation, size, focus)
    if len(rows) < size:
        _add_keys(found, _unsettled(population, situation, size))
        rows = _shortlist(found, situation, size, focus)
    marks = found.marks[rows]
    return Proposals(found.keys[rows], found.support[rows, :_TALLY], marks[:, _RULE], marks[:, _LINK])


def _is_open(situation: Situation, keys: Counts) -> Mask:
    taken = among(keys, situation.settled) | (keys & OBJECT == situation.subject)
    is_open: Mask = ~taken & ~situation.closed[keys >> 32]
    return is_open


def _unsettled(population: Population, situation: Situation, size: int) -> Counts:
    """The commonest open facts, for when those of the similar entities run out."""
    predicates = np.flatnonzero(~situation.closed & (population.steps >= 0))
    keys = population.commonest(
        predicates, size + np.bincount(situation.settled >> 32, minlength=1).max() + 1
    )
    keys = keys[_is_open(situation, keys)]
    counts = situation.table.count(situation.table.find(keys >> 32, keys & OBJECT))
    return keys[np.argsort(-counts, kind="stable")[: min(size, np.count_nonzero(counts))]]


def _shortlist(found: _Found, situation: Situation, size: int, focus: Features) -> Features:
    """The leading rows, and a choice's worth for each likely predicate and for each in focus."""
    keys, promise = found.keys[1 : found.keys[0]], found.support[1 : found.keys[0]] @ _PROMISE
    predicates, is_focus = keys >> 32, np.zeros(len(situation.closed), bool)
    is_focus[focus] = True
    promise[situation.closed[predicates]] = -1
    limit = max(_CONSIDERED, 2 * size) + len(situation.settled)
    least = np.partition(promise, -limit)[-limit] if limit < len(keys) else 0
    rows = np.flatnonzero((promise >= least) | is_focus[predicates])
    rows = rows[_is_open(situation, keys[rows])]
    rows = rows[np.argsort(-promise[rows], kind="stable")]

    predicates, ranks = predicates[rows], np.empty(len(rows), np.int64)
    order = np.argsort(predicates, kind="stable")
    ranks[order] = places_in_runs(predicates[order])
    mass = np.bincount(predicates, promise[rows] * (ranks < _TAILS), len(is_focus))
    tails = np.full(len(is_focus), 0)
    tails[np.argsort(-mass, kind="stable")[:_LIKELY_PREDICATES]] = _TAILS
    tails[is_focus] = _FOCUS_TAILS
    # One predicate with many fair tails must not push the others out.
    leading = np.argsort(-promise[rows] / (1 + ranks / _TAILS), kind="stable")[:size]
    kept = ranks < tails[predicates]
    kept[leading] = True
    shortlist: Features = rows[kept] + 1
    return shortlist


@inlined
def _row(found: _Found, key: int) -> int:
    slot = place_of(found.slots, key + 1)
    if found.slots[slot]:
        return int(found.rows[slot])
    row = found.keys[0]
    if row == _ROOM:
        return 0
    found.slots[slot], found.rows[slot], found.keys[row], found.keys[0] = key + 1, row, key, row + 1
    for column in range(_TALLY + 1):
        found.support[row, column] = 0
    found.marks[row, _RULE] = found.marks[row, _LINK] = found.marks[row, _PEERS] = -1
    return int(row)


@compiled
def _add_keys(found: _Found, keys: Counts) -> None:
    for key in keys:
        _row(found, key)


@compiled
def _add_alike(
    found: _Found, rows: Rows, sample: Ids, weights: Singles, totals: Floats, shared: Features, left_out: int
) -> None:
    """The facts of entities drawn by the first two mixtures, and of the peers by each shared fact."""
    support, reached, first, second = found.support, 0.5, _DRAWS / 2 / totals[0], _DRAWS / 2 / totals[1]
    for member in range(len(sample)):
        reached += weights[member, 0] * first + weights[member, 1] * second
        if reached >= 1:
            times, entity = int(reached), sample[member]
            reached -= times
            for place in spread(rows.starts[entity], rows.starts[entity + 1], _MAX_ROW, member):
                support[_row(found, rows.facts[place]), DRAWN] += times / _DRAWS
    for number in range(len(shared)):
        start, stop = rows.feature_starts[shared[number]], rows.feature_starts[shared[number] + 1]
        num_peers = min(stop - start, _MAX_PEERS)
        share = 1 / (num_peers + 2)
        for peer in range(num_peers):
            other = rows.holders[start + peer * (stop - start) // num_peers]
            if other == left_out:
                continue
            for place in spread(rows.starts[other], rows.starts[other + 1], _MAX_ROW, peer):
                row = _row(found, rows.facts[place])
                if found.marks[row, _PEERS] != number:
                    found.marks[row, _PEERS], support[row, _TALLY] = number, 0
                support[row, _TALLY] += share
                support[row, PEER_SUM] += share
                support[row, PEER_BEST] = max(support[row, PEER_BEST], support[row, _TALLY])


@compiled
def _add_rules(
    found: _Found, index: Index, speakers: Ids, paths: Paths, links: Counts, fired: Fired, subject: int
) -> None:
    support = found.support
    for firing in range(len(fired.keys)):
        row, weight = _row(found, fired.keys[firing]), fired.weights[firing]
        support[row, STORED] = max(support[row, STORED], weight)
        _credit(found, row, len(paths.heads) + fired.rules[firing], fired.links[firing], weight, weight)
    for link in range(len(links)):
        first, middle = links[link] >> 32, links[link] & OBJECT
        low = first_at_least(paths.firsts, 0, len(paths.firsts), first)
        for rule in range(low, first_at_least(paths.firsts, low, len(paths.firsts), first + 1)):
            head, second = np.int64(speakers[paths.heads[rule]]), paths.seconds[rule]
            start, stop = (0, 1) if second < 0 else neighbours(index, middle, second)
            if head < 0 or stop - start > _MAX_ENDS:
                continue
            confidence, pca = paths.confidences[rule, 0], paths.confidences[rule, 1]
            for place in range(start, stop):
                end = middle if second < 0 else index.terms[place]
                if end != subject and (second < 0 or end != middle):
                    row = _row(found, head << 32 | end)
                    _credit(found, row, rule, link, confidence, pca)
                    support[row, RULE_SUM] += confidence
                    support[row, PCA_SUM] += pca / (stop - start)
                    support[row, SAME_TAIL] = max(support[row, SAME_TAIL], pca * (second < 0))


@inlined
def _credit(found: _Found, row: int, rule: int, link: int, confidence: float, pca: float) -> None:
    found.support[row, PCA_BEST] = max(found.support[row, PCA_BEST], pca)
    if confidence > found.support[row, RULE_BEST]:
        found.support[row, RULE_BEST] = confidence
        found.marks[row, _RULE], found.marks[row, _LINK] = rule, link
