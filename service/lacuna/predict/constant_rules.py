"""Puts the evidence of the signal `Constants` as rules that people can read, with exact counts."""

from lacuna.compiled import compiled
from lacuna.predict.graph import Graph
from lacuna.predict.signals.stored import WeightedRule
from lacuna.predict.traits import Traits
from lacuna.rules.matcher.index import Index, first_at_least, neighbours
from lacuna.rules.matcher.matcher import Fact
from lacuna_cypher import Argument, Atom, Rule, Variable

_UNSEEN = 5
"""Added to a body's size, since the best of many small rules is best by luck."""
_MIN_SUPPORT = 2
_MAX_WORK = 200_000


def constant_rules(graph: Graph, step: int, term: int, candidate: int) -> list[tuple[WeightedRule, Fact]]:
    """From each end of a missing fact, the best rule of the form "whoever has this trait has that fact".

    Each comes with the graph's fact that fires it.
    """
    snapshot, found = graph.profile.snapshot, []

    def atom(way: int, start: Argument, end: int) -> Atom:
        ends = start, snapshot.terms[end]
        return Atom(snapshot.catalog.predicates[way >> 1].term, *(ends[::-1] if way & 1 else ends))

    for way, near, far in ((step, term, candidate), (step ^ 1, candidate, term)):
        trait, support = _best_trait(graph.index, graph.traits, int(way), int(near), int(far))
        if trait >= 0:
            value = int(graph.index.term_slots.searchsorted(graph.traits.slots[trait], "right")) - 1
            variable, size = Variable("b" if way & 1 else "a"), int(graph.traits.sizes[trait])
            body = int(graph.traits.steps[trait])
            rule = Rule(atom(way, variable, far), (atom(body, variable, value),))
            fact = (value, body >> 1, near) if body & 1 else (near, body >> 1, value)
            found.append((WeightedRule(rule, support / (size + _UNSEEN), support, size), fact))
    return found


@compiled
def _best_trait(index: Index, traits: Traits, step: int, term: int, candidate: int) -> tuple[int, int]:
    """The rarest traits come first, so that most of the common ones need no counting. -1 if there is none."""
    first, last = neighbours(index, candidate, step ^ 1)
    best, best_support, confidence, work = -1, 0, 0.0, 0
    for place in range(traits.starts[term + 1] - 1, traits.starts[term] - 1, -1):
        trait = traits.numbers[place]
        start, size = index.slot_starts[traits.slots[trait]], traits.sizes[trait]
        fewer = min(size, last - first)
        if start == first or fewer <= confidence * (size + _UNSEEN) or work + fewer > _MAX_WORK:
            continue
        own, other, stop = (start, first, last) if size == fewer else (first, start, start + size)
        support, work = 0, work + fewer
        for position in range(own, own + fewer):
            if other < stop and index.terms[other] < index.terms[position]:
                other = first_at_least(index.terms, other, stop, index.terms[position])
            if other < stop and index.terms[other] == index.terms[position]:
                support, other = support + 1, other + 1
        if support >= _MIN_SUPPORT and support > confidence * (size + _UNSEEN):
            best, best_support, confidence = trait, support, support / (size + _UNSEEN)
    return best, best_support
