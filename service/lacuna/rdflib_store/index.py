"""The facts of one revision in memory, found by any of their terms."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from lacuna.kb.encoding import encode
from lacuna.kb.quads import Quads
from lacuna.kb.terms import Triple

Pattern = tuple[str | None, str | None, str | None]
Graphs = frozenset[str]

_CHUNK = 4096


class Index:
    def __init__(self, quads: Quads) -> None:
        self.catalog = quads.catalog
        with encode(quads.batches) as facts:
            terms = list(facts.terms)
        self._terms, self._predicates = terms, facts.predicate_terms
        self._graph_sets = [frozenset(graphs) for graphs in facts.graph_sets]
        self._rows = np.stack([facts.subjects, facts.predicates, facts.objects, facts.graphs], axis=1)
        term_ids = {term: number for number, term in enumerate(terms)}
        self._ids = term_ids, {term: number for number, term in enumerate(self._predicates)}, term_ids
        self._orders = [np.argsort(self._rows[:, place], kind="stable") for place in range(3)]
        self._starts = [
            np.append(0, np.bincount(self._rows[:, place], minlength=len(ids)).cumsum())
            for place, ids in enumerate(self._ids)
        ]
        sizes = np.bincount(facts.graphs, minlength=len(self._graph_sets)).tolist()
        self.sizes: Counter[str | None] = Counter({None: len(facts)})
        """The number of facts in each graph, and under None in all."""
        for graphs, size in zip(self._graph_sets, sizes, strict=True):
            self.sizes.update(dict.fromkeys(graphs, size))

    def match(self, pattern: Pattern) -> Iterator[tuple[Triple, Graphs]]:
        """The facts that have the pattern's terms, each with its graphs."""
        wanted = [(at, self._ids[at].get(term, -1)) for at, term in enumerate(pattern) if term is not None]
        if any(number < 0 for _, number in wanted):
            return
        choices = [self._orders[at][self._starts[at][n] : self._starts[at][n + 1]] for at, n in wanted]
        rows = self._rows[min(choices, key=len)] if choices else self._rows
        for place, number in wanted if len(wanted) > 1 else ():
            rows = rows[rows[:, place] == number]
        for start in range(0, len(rows), _CHUNK):
            for s, p, o, g in rows[start : start + _CHUNK].tolist():
                yield (self._terms[s], self._predicates[p], self._terms[o]), self._graph_sets[g]
