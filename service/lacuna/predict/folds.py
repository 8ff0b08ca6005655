"""Facts to learn from: some that are hidden from a graph, as the missing ones are hidden from the KB."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from lacuna.kb.relation import Relation, distinct
from lacuna.predict.graph import Graph

NUM_FOLDS = 10


class Fold(NamedTuple):
    graph: Graph
    hidden: dict[int, Relation]
    """By leader. The graph has none of them, and a symmetric fact is here both ways."""

    def answers(self) -> Iterator[tuple[int, Relation]]:
        """Each step with the hidden pairs that it could be asked for: those of two terms in the graph."""
        degrees = self.graph.degrees
        for predicate, facts in self.hidden.items():
            kept = (degrees[facts.subjects] > 0) & (degrees[facts.objects] > 0)
            subjects, objects = facts.subjects[kept], facts.objects[kept]
            yield 2 * predicate, Relation(subjects, objects)
            if not self.graph.is_symmetric(predicate):
                yield 2 * predicate + 1, Relation.of(objects, subjects)

    @property
    def share(self) -> float:
        """Of all facts, the share that is hidden."""
        hidden = sum(map(len, self.hidden.values()))
        return hidden / max(hidden + sum(map(len, self.graph.relations)), 1)


def hide_fold(graph: Graph, number: int) -> Fold:
    """One of `NUM_FOLDS` random parts of the facts, which is always the same for a graph."""
    hidden = {}
    for predicate, facts in enumerate(graph.relations):
        if not len(facts):
            continue
        rng = np.random.default_rng(predicate)
        if graph.is_symmetric(predicate):
            ends = np.sort([facts.subjects, facts.objects], axis=0).astype(np.int64)
            places = np.unique(ends[0] << 32 | ends[1], return_inverse=True)[1]
        else:
            places = np.arange(len(facts))
        kept = rng.integers(NUM_FOLDS, size=len(facts))[places] == number
        hidden[predicate] = Relation(facts.subjects[kept], facts.objects[kept])
    return Fold(graph.hiding(hidden), hidden)


def given_fold(graph: Graph, facts: Mapping[int, Relation]) -> Fold:
    """Facts from outside the graph, by any predicate id. Left out is what it has, or could not predict."""
    parts: dict[int, list[np.ndarray]] = {
        predicate.id: [np.empty(0, np.int64)] for predicate in graph.profile.leading
    }
    for predicate, pairs in facts.items():
        if predicate >= len(graph.relations) or (step := graph.step(predicate)) >> 1 not in parts:
            continue
        inside = np.maximum(pairs.subjects, pairs.objects) < graph.num_terms
        ends = pairs.subjects[inside], pairs.objects[inside]
        for backwards in (0, 1) if graph.is_symmetric(step >> 1) else (step & 1,):
            subjects, objects = ends[::-1] if backwards else ends
            new = ~graph.relations[step >> 1].contains(subjects, objects)
            parts[step >> 1].append(Relation.of(subjects[new], objects[new]).keys)
    return Fold(graph, {p: Relation.from_keys(distinct(np.concatenate(parts[p]))) for p in sorted(parts)})
