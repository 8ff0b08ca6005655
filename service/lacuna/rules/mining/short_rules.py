"""Rules of two and three atoms without constants: one step, two side by side, or a path of two."""

from collections import Counter
from collections.abc import Generator, Iterator
from itertools import groupby

import numpy as np

from lacuna.kb.relation import Counts
from lacuna.rules.mining.bodies import (
    BODY,
    FIRST,
    HEAD_STEP,
    IS_PATH,
    MAX_BODY,
    NUM_COLUMNS,
    PCA,
    SECOND,
    BodyCounter,
)
from lacuna.rules.mining.edges import build_edges
from lacuna.rules.mining.found import NONE, WIDTH, A, B, C, Found, along, rows_of
from lacuna.rules.mining.options import Cause
from lacuna.rules.mining.search import Search
from lacuna.rules.mining.supports import SupportCounter, Supports

_SUPPORT = NUM_COLUMNS
_FACTS_PER_TASK = 20_000
_EDGES_PER_TASK = 2_000_000
_ROUNDS_ON_A_BUDGET = 8


def short_rules(search: Search) -> Iterator[Found]:
    """Supports come first, and bodies are counted only for the candidates that have enough."""
    edges = build_edges(search.index, search.sizes)
    supports, bodies = SupportCounter(edges, search.stop), BodyCounter(search.index, edges, search.stop)
    heads = np.flatnonzero(search.is_head)
    # Heads share the counting of bodies, but with one round a time budget could end before the first rule.
    for some in np.array_split(heads, _ROUNDS_ON_A_BUDGET if search.options.max_seconds else 1):
        candidates = yield from _find_candidates(search, supports, some)
        candidates = candidates[np.lexsort(candidates[:, [FIRST, SECOND, IS_PATH]].T)]
        work = np.cumsum(search.sizes[candidates[:, FIRST] >> 1]) // _EDGES_PER_TASK
        tasks = np.split(candidates, np.flatnonzero(np.diff(work)) + 1) if len(candidates) else []
        for counted in search.map("Counting predictions", bodies.count, tasks):
            fits = counted[:, BODY] <= counted[:, MAX_BODY]
            yield Found(_as_rows(counted[fits]), {"min_cwa": int((~fits).sum())})


def _find_candidates(
    search: Search, counter: SupportCounter, heads: Counts
) -> Generator[Found, None, Counts]:
    shares = -(-search.sizes // _FACTS_PER_TASK)
    tasks = [(head, part, int(shares[head])) for head in heads.tolist() for part in range(shares[head])]
    results = search.map("Counting support", lambda task: (task[0], counter.count(*task)), tasks)
    found, removed = [np.empty((0, NUM_COLUMNS + 1), np.int64)], Counter[Cause]()
    for head, parts in groupby(results, key=lambda result: result[0]):
        supports = Supports.total([part for _, part in parts])
        if search.options.max_atoms == 2:
            is_path, first, second = supports.bodies()
            supports = Supports(*(column[(first == second) & (is_path == 0)] for column in supports))
        rare, missed = search.too_rare(np.full(len(supports.keys), head), supports.counts)
        removed.update(missed)
        if not rare.all():
            found.append(_as_candidates(search, head, Supports(*(column[~rare] for column in supports))))
    yield Found(np.empty((0, WIDTH), np.int64), removed)
    return np.concatenate(found)


def _as_candidates(search: Search, head: int, supports: Supports) -> Counts:
    is_path, first, second = supports.bodies()
    if side := search.pca_sides[head]:
        first, second = second ^ 1, first ^ 1
    candidates = np.zeros((len(first), NUM_COLUMNS + 1), np.int64)
    candidates[:, IS_PATH], candidates[:, FIRST], candidates[:, SECOND] = is_path, first, second
    candidates[:, HEAD_STEP], candidates[:, _SUPPORT] = 2 * head + side, supports.counts
    candidates[:, MAX_BODY] = search.max_sizes(supports.counts)[0]
    return candidates


def _as_rows(counted: Counts) -> Counts:
    is_path, side = counted[:, IS_PATH] == 1, counted[:, HEAD_STEP] & 1
    start, end = np.where(side, B, A), np.where(side, A, B)
    first = along(counted[:, FIRST], start, np.where(is_path, C, end))
    second = along(counted[:, SECOND], np.where(is_path, C, start), end)
    head = counted[:, HEAD_STEP] >> 1, A, B
    rows = rows_of([head, first, second], counted[:, _SUPPORT], counted[:, BODY], counted[:, PCA], side)
    rows[~is_path & (counted[:, FIRST] == counted[:, SECOND]), 6:9] = NONE
    return rows
