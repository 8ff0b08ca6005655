"""The filtered rank of each test fact, in both directions."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lacuna.compiled import in_threads
from lacuna.kb.relation import Counts, Floats, Ids, Relation, among, pair_keys
from lacuna.predict.evaluation.splits import Splits, oriented, union
from lacuna.progress import Progress, silent

_QUERIES_AT_ONCE = 256


class Asked(NamedTuple):
    """The objects of a predicate for each of these subjects, or `backwards`. It is all that a method sees."""

    predicate: int
    backwards: bool
    terms: Ids
    """Distinct and ascending."""


class Answers(NamedTuple):
    """Candidates in any order, each at most once for a term."""

    terms: Ids
    candidates: Ids
    merits: Floats
    """Of two candidates for one term, the higher ranks first. Equal ones tie."""
    scores: Floats
    """What users are shown, from 0 to 1."""
    reasons: Counts
    """A number from which the method can tell why it proposed the candidate."""

    def take(self, rows: np.ndarray) -> "Answers":
        return Answers(*(column[rows] for column in self))

    def extended(self, more: "Answers") -> "Answers":
        return Answers._make(np.append(self[column], more[column]) for column in range(len(self)))


class Ranks(NamedTuple):
    """A row for each direction of each test fact."""

    predicates: Counts
    backwards: np.ndarray
    terms: Ids
    answers: Ids
    ranks: Floats
    """From 1. Infinite if the answer is not ranked."""


class Listed(NamedTuple):
    """The best answers to some queries, by term and then best first, with their filtered ranks."""

    asked: Asked
    answers: Answers
    ranks: Floats
    tested: np.ndarray
    """Whether each is a test fact."""


Method = Callable[[Asked], Answers]
"""Threads call it at the same time."""


def rank_test(
    splits: Splits,
    method: Method,
    progress: Progress = silent,
    *,
    top: int = 0,
    listen: Callable[[Listed], None] = lambda listed: None,
    threads: int | None = None,
) -> Ranks:
    """Each true answer's rank among the candidates that are not known to be true. Ties get their mean rank.

    `listen` hears of each query's test answers that are ranked, and of its first `top` other candidates.
    """
    batches = list(_batches(splits))
    found: dict[tuple[int, bool], list[tuple[Counts, Floats]]] = {}

    def work(batch: tuple[Asked, Relation, Relation]) -> Listed:
        return _filter(batch[0], method(batch[0]), batch[1], batch[2], top)

    done, total = 0, sum(len(asked.terms) for asked, _, _ in batches)
    progress("Ranking queries", done, total)
    for listed in in_threads(work, batches, threads):
        listen(listed)
        keys = pair_keys(listed.answers.terms, listed.answers.candidates)
        found.setdefault(listed.asked[:2], []).append((keys[listed.tested], listed.ranks[listed.tested]))
        done += len(listed.asked.terms)
        progress("Ranking queries", done, total)

    rows = []
    for predicate, facts in splits.test.items():
        for backwards in (False, True):
            pairs, ranks = oriented(facts, backwards), np.full(len(facts), np.inf)
            for keys, some in found.get((predicate, backwards), ()):
                ranks[np.searchsorted(pairs.keys, keys)] = some
            fixed = np.full(len(pairs), predicate), np.full(len(pairs), backwards)
            rows.append((*fixed, pairs.subjects, pairs.objects, ranks))
    return Ranks(*map(np.concatenate, zip(*rows, strict=True)))


def _batches(splits: Splits) -> Iterator[tuple[Asked, Relation, Relation]]:
    """Queries, with the test facts and all true facts of their predicate."""
    for predicate, facts in splits.in_vocabulary(splits.test).items():
        parts = splits.snapshot.relations[predicate], splits.known[predicate]
        true = union(*({predicate: part} for part in parts))[predicate]
        for backwards in (False, True):
            tested, known = oriented(facts, backwards), oriented(true, backwards)
            terms = tested.distinct_subjects
            for start in range(0, len(terms), _QUERIES_AT_ONCE):
                yield Asked(predicate, backwards, terms[start : start + _QUERIES_AT_ONCE]), tested, known


def _filter(asked: Asked, answers: Answers, tested: Relation, known: Relation, top: int) -> Listed:
    order = np.lexsort((answers.candidates, -answers.merits, answers.terms))
    terms, demerits = answers.terms[order], -answers.merits[order]
    keys = pair_keys(terms, answers.candidates[order])
    is_tested, is_rival = among(keys, tested.keys), ~among(keys, known.keys)
    shown, ranks = is_tested.copy(), np.zeros(len(keys))
    for start, stop in pairwise([*np.searchsorted(terms, asked.terms).tolist(), len(terms)]):
        rivals = start + np.flatnonzero(is_rival[start:stop])
        shown[rivals[:top]] = True
        rows, theirs = start + np.flatnonzero(shown[start:stop]), demerits[rivals]
        ahead = np.searchsorted(theirs, demerits[rows])
        tied = np.searchsorted(theirs, demerits[rows], side="right") - ahead - is_rival[rows]
        ranks[rows] = 1 + ahead + tied / 2
    return Listed(asked, answers.take(order[shown]), ranks[shown], is_tested[shown])
