"""The KB as one store sees it: the stored facts, under the changes that it has not yet written."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain

from lacuna.errors import InputError
from lacuna.kb.catalog import Catalog
from lacuna.kb.encoding import DEFAULT_GRAPH, Batch, check_fact, encode
from lacuna.kb.quads import read_quads
from lacuna.kb.store import Store
from lacuna.kb.terms import Triple
from lacuna.kb.writer import write_facts
from lacuna.rdflib_store.index import Graphs, Index, Pattern

_FRESH_SECONDS = 0.005
"""Shorter than any change takes, yet it spares rdflib's many small reads a round trip each."""
_NOWHERE: Graphs = frozenset()


class Draft:
    """A graph of None stands for all graphs together."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._catalog: Catalog | None = None
        self._checked = 0.0
        self._index: Index | None = None
        self.is_pinned = False
        self.discard()

    def catalog(self) -> Catalog:
        if not self._catalog or (not self.is_pinned and time.perf_counter() > self._checked + _FRESH_SECONDS):
            self._catalog = self._store.catalog()
            self._checked = time.perf_counter()
        return self._catalog

    @contextmanager
    def pinned(self) -> Iterator[None]:
        """Read one revision throughout."""
        self._stored()
        before, self.is_pinned = self.is_pinned, True
        try:
            yield
        finally:
            self.is_pinned = before

    def match(self, pattern: Pattern, graph: str | None) -> Iterator[tuple[Triple, Graphs]]:
        """The facts that fit the pattern, each with all its graphs. The draft may be changed meanwhile."""
        index = self._stored()
        candidates = min((self._touching.get(term, ()) for term in pattern if term), key=len, default=None)
        changed = {
            triple: self._changes[triple]
            for triple in (self._changes if candidates is None else candidates)
            if all(wanted in (None, term) for wanted, term in zip(pattern, triple, strict=True))
        }
        unchanged = (found for found in index.match(pattern) if found[0] not in changed)
        for triple, graphs in chain(unchanged, changed.items()):
            if graphs and (graph is None or graph in graphs):
                yield triple, graphs

    def sizes(self) -> Counter[str | None]:
        """The number of facts in each graph that has any."""
        sizes = self._stored().sizes.copy()
        for triple, graphs in self._changes.items():
            stored = self._stored_graphs(triple)
            sizes.update([*graphs, None] if graphs else [])
            sizes.subtract([*stored, None] if stored else [])
        return +sizes

    def add(self, triple: Triple, graph: str | None) -> None:
        """With None, a fact that is in no graph goes to the default one."""
        check_fact(*triple)
        stored = self._stored_graphs(triple)
        now = self._changes.get(triple, stored)
        self._place(triple, now or stored or frozenset([DEFAULT_GRAPH]) if graph is None else now | {graph})

    def remove(self, pattern: Pattern, graph: str | None) -> None:
        found = [(t, _NOWHERE if graph is None else now - {graph}) for t, now in self.match(pattern, graph)]
        for triple, graphs in found:
            self._check_place(triple, graphs)
        for triple, graphs in found:
            self._place(triple, graphs)

    def write(self) -> None:
        """Make one change of all that is pending. After a failure, it is still pending."""
        if not self._changes:
            return
        quads = [(*triple, graph) for triple, graphs in self._changes.items() for graph in graphs]
        gone = [triple for triple, graphs in self._changes.items() if not graphs]
        with (
            encode([Batch(*zip(*quads, strict=True))] if quads else []) as add,
            encode([Batch.of(gone)]) as remove,
        ):
            write_facts(self._store, add, remove)
        self.discard()

    def discard(self) -> None:
        self._changes: dict[Triple, Graphs] = {}
        """All the graphs that each changed fact is to be in."""
        self._touching: defaultdict[str, list[Triple]] = defaultdict(list)

    def _place(self, triple: Triple, graphs: Graphs) -> None:
        self._check_place(triple, graphs)
        if triple not in self._changes:
            for term in triple:
                self._touching[term].append(triple)
        self._changes[triple] = graphs

    def _check_place(self, triple: Triple, graphs: Graphs) -> None:
        if graphs and not self._stored_graphs(triple) <= graphs:
            raise InputError(
                f"The fact {' '.join(triple)[:300]} would leave one graph and be in another. Remove it from "
                "all graphs, commit, and then add it where it belongs."
            )

    def _stored_graphs(self, triple: Triple) -> Graphs:
        return next((graphs for _, graphs in self._stored().match(triple)), _NOWHERE)

    def _stored(self) -> Index:
        if not self._index or not (self.is_pinned or self._index.catalog.same_facts(self.catalog())):
            self._index = Index(read_quads(self._store))
            self._catalog = self._index.catalog
        return self._index
