"""Evidence from paths: rules whose body is a chain of steps from one end of the missing fact to the other.

A path never visits a term twice.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lacuna.kb.relation import Counts, Ids, Mask
from lacuna.predict.graph import Graph
from lacuna.predict.signals import Features, Queries, Shortlists
from lacuna.predict.signals.paths import long_paths, short_paths
from lacuna.predict.signals.paths.long_paths import describe_long, propose_long
from lacuna.predict.signals.paths.long_rules import learn_long_rules
from lacuna.predict.signals.paths.loops import MIN_SUPPORT, PRIOR_MISSES
from lacuna.predict.signals.paths.short_paths import LINKED, describe_short, fired_short, propose_short
from lacuna.predict.signals.paths.short_rules import ShortRules, learn_short_rules
from lacuna.predict.signals.paths.walk import NODE, PARENT, TERM, Space, Trie, walk
from lacuna.progress import Progress, silent
from lacuna_cypher.rule import Atom, Rule, Variable

__all__ = ["LINKED", "PathRule", "Paths", "fit_paths"]


def fit_paths(graph: Graph, progress: Progress = silent) -> "Paths":
    progress("Learning paths", 0, None)
    usable = _usable_steps(graph)
    return Paths._make(
        (usable, *learn_short_rules(graph, usable), *learn_long_rules(graph, usable, progress))
    )


class PathRule(NamedTuple):
    """A rule that fires for a pair. Its counts are of paths, not of pairs, and may come from a sample."""

    rule: Rule
    """Over leaders, with inequalities between all its variables."""
    support: int
    """How many of `paths` end at a recorded answer."""
    paths: int
    """The paths counted when fitting, from terms that have some answer for the step that was asked."""
    facts: tuple[tuple[int, int, int], ...]
    """A subject, predicate and object id for each atom of the body: facts of the graph that fire it."""

    @property
    def confidence(self) -> float:
        """`support / paths`, lowered where the paths are few."""
        return self.support / (self.paths + PRIOR_MISSES)


class _Firing(NamedTuple):
    steps: tuple[int, ...]
    terms: tuple[int, ...]
    support: int
    paths: int


class Paths(NamedTuple):
    """A `Signal`. After `usable` come the fields of `ShortRules`, and then those of `LongRules`."""

    usable: Mask
    """By step. The way back along a symmetric predicate is not, since it repeats the way there."""
    heads: Ids
    firsts: Ids
    seconds: Ids
    counts: Counts
    roots: Counts
    child_starts: Counts
    steps: Ids
    promises: Features
    scores: Features
    tallies: Counts
    budgets: Counts

    @property
    def names(self) -> tuple[str, ...]:
        return short_paths.NAMES + long_paths.NAMES

    def propose(self, graph: Graph, queries: Queries) -> Ids:
        head, root = self._head_and_root(queries.step)
        terms = queries.terms.astype(np.int64)
        short = propose_short(graph.index, self._short, head, terms)
        long = propose_long(graph.index, self._trie, self.scores, root, head, terms, self.budgets[0])
        return np.hstack([short, long])

    def describe(self, graph: Graph, queries: Queries, shortlists: Shortlists) -> Features:
        head, root = self._head_and_root(queries.step)
        terms = queries.terms.astype(np.int64)
        starts, candidates = shortlists
        short = describe_short(graph.index, self._short, head, terms, starts, candidates)
        long = describe_long(
            graph.index, self._trie, self.scores, root, head, terms, starts, candidates, self.budgets[1]
        )
        return np.hstack([short, long])

    def rules_for(self, graph: Graph, step: int, term: int, candidate: int, limit: int) -> list[PathRule]:
        """The most confident rules that lead from a term to a candidate in this graph, best first."""
        if term == candidate:
            return []
        pair = graph, step, int(term), int(candidate)
        firings = {
            firing.steps: firing for firing in (*self._long_firings(*pair), *self._short_firings(*pair))
        }
        best = sorted(firings.values(), key=lambda f: (-f.support / (f.paths + PRIOR_MISSES), f.steps))
        return [_path_rule(graph, step, firing) for firing in best[:limit]]

    @property
    def _short(self) -> ShortRules:
        return ShortRules(self.heads, self.firsts, self.seconds, self.counts)

    @property
    def _trie(self) -> Trie:
        return Trie(self.child_starts, self.steps, self.promises)

    def _head_and_root(self, step: int) -> tuple[int, int]:
        if step >= len(self.usable):
            return int(step), 0
        head = int(step) - int(not self.usable[step])
        return head, int(self.roots[head])

    def _short_firings(self, graph: Graph, step: int, term: int, candidate: int) -> Iterator[_Firing]:
        head, _ = self._head_and_root(step)
        for rule, middle in fired_short(graph.index, self._short, head, term, candidate):
            steps = (int(self.firsts[rule]), int(self.seconds[rule]))
            support, _, paths = self.counts[rule].tolist()
            if middle == term:
                yield _Firing(steps[:1], (term, candidate), support, paths)
            else:
                yield _Firing(steps, (term, middle, candidate), support, paths)

    def _long_firings(self, graph: Graph, step: int, term: int, candidate: int) -> Iterator[_Firing]:
        _, root = self._head_and_root(step)
        space = Space.of(self.budgets[1])
        paths = space.paths[: walk(graph.index, self._trie, root, term, space)]
        supported = self.tallies[paths[:, NODE], 0] >= MIN_SUPPORT
        for last in np.flatnonzero(supported & (paths[:, TERM] == candidate)):
            chain = [last]
            while chain[0]:
                chain.insert(0, paths[chain[0], PARENT])
            steps, terms = self.steps[paths[chain[1:], NODE]].tolist(), paths[chain, TERM].tolist()
            yield _Firing(tuple(steps), tuple(terms), *self.tallies[paths[last, NODE]].tolist())


def _usable_steps(graph: Graph) -> Mask:
    usable = np.ones(graph.num_steps, bool)
    usable[1::2] = [not graph.is_symmetric(p) for p in range(len(graph.relations))]
    return usable


def _path_rule(graph: Graph, head: int, firing: _Firing) -> PathRule:
    """The body reads from the subject of the head to its object."""
    steps, terms = firing.steps, firing.terms
    if head & 1:
        steps, terms = tuple(step ^ 1 for step in reversed(steps)), terms[::-1]
    predicates = graph.profile.snapshot.catalog.predicates
    variables = {term: Variable(str(term)) for term in terms}
    facts = tuple(
        (int(end), step >> 1, int(start)) if step & 1 else (int(start), step >> 1, int(end))
        for step, start, end in zip(steps, terms, terms[1:], strict=False)
    )
    rule = Rule(
        Atom(predicates[head >> 1].term, variables[terms[0]], variables[terms[-1]]),
        tuple(Atom(predicates[p].term, variables[s], variables[o]) for s, p, o in facts),
    )
    return PathRule(rule.canonical().all_different(), firing.support, firing.paths, facts)
