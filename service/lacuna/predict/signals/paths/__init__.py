"""Evidence from paths: rules whose body is a chain of steps from one end of the missing fact to the other.

A path never visits a term twice.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lacuna.kb.relation import Counts, Ids, Mask
from lacuna.predict.graph import Graph
from lacuna.predict.signals import Features, Queries, Shortlists
from lacuna.predict.signals.paths import short_paths
from lacuna.predict.signals.paths.loops import PRIOR_MISSES
from lacuna.predict.signals.paths.short_paths import LINKED, describe_short, fired_short, propose_short
from lacuna.predict.signals.paths.short_rules import ShortRules, learn_short_rules
from lacuna.profile.profile import Twin
from lacuna.progress import Progress, silent
from lacuna_cypher.rule import Atom, Rule, Variable

__all__ = ["LINKED", "PathRule", "Paths", "fit_paths"]


def fit_paths(graph: Graph, progress: Progress = silent) -> "Paths":
    progress("Learning paths", 0, None)
    usable = _usable_steps(graph)
    return Paths(usable, *learn_short_rules(graph, usable))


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
    """A `Signal`. After `usable` come the fields of `ShortRules`."""

    usable: Mask
    """By step. The way back along a symmetric predicate is not, since it repeats the way there."""
    heads: Ids
    firsts: Ids
    seconds: Ids
    counts: Counts

    @property
    def names(self) -> tuple[str, ...]:
        return short_paths.NAMES

    def propose(self, graph: Graph, queries: Queries) -> Ids:
        return propose_short(graph.index, self._short, self._head(queries.step), queries.terms)

    def describe(self, graph: Graph, queries: Queries, shortlists: Shortlists) -> Features:
        return describe_short(graph.index, self._short, self._head(queries.step), queries.terms, *shortlists)

    def rules_for(self, graph: Graph, step: int, term: int, candidate: int, limit: int) -> list[PathRule]:
        """The most confident rules that lead from a term to a candidate in this graph, best first."""
        firings = {firing.steps: firing for firing in self._firings(graph, self._head(step), term, candidate)}
        best = sorted(firings.values(), key=lambda f: (-f.support / (f.paths + PRIOR_MISSES), f.steps))
        return [_path_rule(graph, step, firing) for firing in best[:limit]]

    @property
    def _short(self) -> ShortRules:
        return ShortRules(self.heads, self.firsts, self.seconds, self.counts)

    def _head(self, step: int) -> int:
        return int(step) - int(step < len(self.usable) and not self.usable[step])

    def _firings(self, graph: Graph, head: int, term: int, candidate: int) -> Iterator[_Firing]:
        if term == candidate:
            return
        found = fired_short(graph.index, self._short, head, int(term), int(candidate))
        for rule, middle in found:
            steps = (int(self.firsts[rule]), int(self.seconds[rule]))
            support, _, paths = self.counts[rule].tolist()
            if middle == term:
                yield _Firing(steps[:1], (term, candidate), support, paths)
            else:
                yield _Firing(steps, (term, middle, candidate), support, paths)


def _usable_steps(graph: Graph) -> Mask:
    usable = np.ones(graph.num_steps, bool)
    usable[1::2] = [Twin(p, True) not in graph.profile.twins[p] for p in range(len(graph.relations))]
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
