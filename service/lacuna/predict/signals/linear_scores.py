"""The compiled scoring of the linear model. Each query takes bounded time, but for marking its known answers."""

from typing import NamedTuple

import numpy as np

from lacuna.compiled import compiled, inlined
from lacuna.kb.relation import Counts, Ids, Mask
from lacuna.predict.signals import Features, Shortlists
from lacuna.predict.signals.linear_rows import Regressions, Rows, keep_best
from lacuna.predict.signals.linear_table import Floats, Table
from lacuna.rules.matcher.index import Index, first_at_least, holds, neighbours

NAMES = (
    "linear",
    "linear_forward",
    "linear_backward",
    "peers_forward",
    "peers_backward",
    "common_forward",
    "common_backward",
    "likeness",
)
MAX_HOLDERS = 24
MAX_TARGETS = 256
"""Longer lists of holders and of targets are sampled at even strides."""


class Model(NamedTuple):
    vocabulary: Counts
    inverse: Floats
    peers: Rows
    residuals: Rows
    precisions: Floats


@compiled
def describe(
    index: Index,
    model: Model,
    step: int,
    terms: Ids,
    asked: Regressions,
    shortlists: Shortlists,
    features: Features,
) -> None:
    """Fill in the columns of `NAMES`. Row `q` of `asked` belongs to `terms[q]`."""
    peers, residuals, num_terms = asked.peers, asked.residuals, len(index.signatures)
    size, inverse = len(model.vocabulary), model.inverse
    weights, known = np.zeros(num_terms, np.float32), np.zeros(num_terms, np.bool_)
    for query in range(len(terms)):
        ahead, back, pooled = np.zeros(size, np.float32), np.zeros(size, np.float32), np.zeros(size, np.float32)
        span = range(residuals.starts[query], residuals.starts[query + 1])
        for entry in span:
            _add(ahead, inverse[residuals.columns[entry]], residuals.values[entry])
        start, stop = neighbours(index, terms[query], step)
        own = _position(model.vocabulary, step ^ 1, terms[query])
        if own >= 0:
            _add(back, inverse[own], -1 / inverse[own, own])
            back[own] = 0
        else:
            stride = (stop - start - 1) // MAX_HOLDERS + 1
            for position in range(start, stop, max(stride, 1)):
                _scatter(pooled, model.residuals, index.terms[position], stride * _precision(model, index.terms[position]))
            for trait in range(size):
                if pooled[trait]:
                    _add(back, inverse[trait], pooled[trait])
        for answer in index.terms[start:stop]:
            known[answer] = True
        _scatter(weights, peers, query, 1.0)

        for row in range(shortlists.starts[query], shortlists.starts[query + 1]):
            candidate = shortlists.candidates[row]
            first, last = neighbours(index, candidate, step ^ 1)
            near_ahead = near_back = far_ahead = 0.0
            if last - first <= MAX_TARGETS:
                for holder in index.terms[first:last]:
                    near_ahead += weights[holder]
            else:
                for entry in range(peers.starts[query], peers.starts[query + 1]):
                    near_ahead += peers.values[entry] * holds(index, first, last, peers.columns[entry])
            trait = _position(model.vocabulary, step, candidate)
            if trait >= 0:
                far_ahead = -ahead[trait] / inverse[trait, trait]
                for entry in span:
                    far_ahead += residuals.values[entry] * (residuals.columns[entry] == trait)
            else:
                stride = (last - first - 1) // MAX_HOLDERS + 1
                for position in range(first, last, max(stride, 1)):
                    holder = index.terms[position]
                    far_ahead += _dot(model.residuals, holder, ahead) * stride * _precision(model, holder)
            first, last = _span(model.peers, candidate)
            for entry in range(first, last):
                near_back += model.peers.values[entry] * known[model.peers.columns[entry]]
            far_back = _dot(model.residuals, candidate, back)
            out = features[row]
            out[1], out[2] = near_ahead + far_ahead, near_back + far_back
            out[0] = out[1] + out[2]
            out[3], out[4], out[5], out[6] = near_ahead, near_back, far_ahead, far_back
            out[7] = weights[candidate] + _dot(model.residuals, candidate, ahead) * _precision(model, candidate)

        for answer in index.terms[start:stop]:
            known[answer] = False
        _scatter(weights, peers, query, -1.0)


@compiled
def propose(
    index: Index,
    model: Model,
    step: int,
    terms: Ids,
    asked: Regressions,
    likely: Ids,
    found: Ids,
    scores: Floats,
) -> None:
    """Fill `found[q, 0]` with the best answers forwards, and `found[q, 1]` with the best others backwards."""
    peers, residuals, num_terms = asked.peers, asked.residuals, len(index.signatures)
    vocabulary, inverse = model.vocabulary, model.inverse
    low = first_at_least(vocabulary, 0, len(vocabulary), (step << 32) + 1)
    high = first_at_least(vocabulary, 0, len(vocabulary), (step + 1) << 32)
    sums, touched = np.zeros(num_terms, np.float32), np.empty(num_terms, np.int32)
    seen = np.zeros(num_terms, np.bool_)
    for query in range(len(terms)):
        start, stop = neighbours(index, terms[query], step)
        for way in range(2):
            count = 0
            if way == 0:
                ahead = np.zeros(high - low, np.float32)
                for entry in range(residuals.starts[query], residuals.starts[query + 1]):
                    trait = residuals.columns[entry]
                    _add(ahead, inverse[trait, low:high], residuals.values[entry])
                    if low <= trait < high:
                        ahead[trait - low] -= inverse[trait, trait] * residuals.values[entry]
                for trait in range(low, high):
                    score = -ahead[trait - low] / inverse[trait, trait]
                    count = _vote(sums, seen, touched, count, (vocabulary[trait] & 0xFFFFFFFF) - 1, score)
                for entry in range(peers.starts[query], peers.starts[query + 1]):
                    first, last = neighbours(index, peers.columns[entry], step)
                    for position in range(first, last, (last - first) // MAX_TARGETS + 1):
                        count = _vote(sums, seen, touched, count, index.terms[position], peers.values[entry])
            else:
                own = _position(vocabulary, step ^ 1, terms[query])
                for place in range(likely.shape[1] if own >= 0 else 0):
                    if likely[own, place] >= 0:
                        count = _vote(sums, seen, touched, count, likely[own, place], 1e6 / (place + 1))
                for position in range(start, stop, (stop - start) // MAX_HOLDERS + 1):
                    first, last = _span(model.peers, index.terms[position])
                    for entry in range(first, last):
                        peer, weight = model.peers.columns[entry], model.peers.values[entry]
                        count = _vote(sums, seen, touched, count, peer, weight)
                for candidate in found[query, 0]:
                    if candidate >= 0:
                        sums[candidate] = 0
            for candidate in touched[:count]:
                if sums[candidate] > scores[query, way, -1] and not holds(index, start, stop, candidate):
                    keep_best(found[query, way], scores[query, way], candidate, sums[candidate])
                sums[candidate], seen[candidate] = 0, False


@compiled
def rank_holders(table: Table, residuals: Rows, inverse: Floats, likely: Ids, scores: Floats) -> None:
    """Fill a row of `likely` for each common trait with the terms that score best among those that lack it."""
    size = len(inverse)
    sums, scales, floors = np.zeros(size, np.float32), np.zeros(size, np.float32), np.zeros(size, np.float32)
    for trait in range(size):
        scales[trait] = -1 / inverse[trait, trait]
    for term in range(len(table.ridges)):
        start, stop = _span(residuals, term)
        if start == stop:
            continue
        for entry in range(start, stop):
            _add(sums, inverse[residuals.columns[entry]], residuals.values[entry])
        for trait in table.common.items[table.common.starts[term] : table.common.starts[term + 1]]:
            sums[trait] = 0
        for trait in range(size):
            if sums[trait] * scales[trait] > floors[trait]:
                keep_best(likely[trait], scores[trait], term, sums[trait] * scales[trait])
                floors[trait] = scores[trait, -1]
            sums[trait] = 0


@inlined
def _position(vocabulary: Counts, step: int, target: int) -> int:
    """Where a trait is in the vocabulary, or -1."""
    key = (step << 32) + target + 1
    position = first_at_least(vocabulary, 0, len(vocabulary), key)
    return position if position < len(vocabulary) and vocabulary[position] == key else -1


@inlined
def _span(rows: Rows, row: int) -> tuple[int, int]:
    """A term that is newer than the model has an empty row."""
    return (rows.starts[row], rows.starts[row + 1]) if row + 1 < len(rows.starts) else (0, 0)


@inlined
def _precision(model: Model, term: int) -> float:
    return model.precisions[term] if term < len(model.precisions) else 0.0


@inlined
def _dot(rows: Rows, row: int, vector: Floats) -> float:
    start, stop = _span(rows, row)
    total = np.float32(0)
    for entry in range(np.uint64(start), np.uint64(stop)):
        total += rows.values[entry] * vector[np.uint32(rows.columns[entry])]
    return float(total)


@inlined
def _scatter(vector: Floats, rows: Rows, row: int, factor: float) -> None:
    start, stop = _span(rows, row)
    for entry in range(start, stop):
        vector[rows.columns[entry]] += factor * rows.values[entry]


@inlined
def _add(vector: Floats, other: Floats, factor: float) -> None:
    for position in range(len(vector)):
        vector[position] += np.float32(factor) * other[position]


@inlined
def _vote(sums: Floats, seen: Mask, touched: Ids, count: int, term: int, weight: float) -> int:
    if not seen[term]:
        seen[term], touched[count] = True, term
        count += 1
    sums[term] += weight
    return count
