"""Why a fact is predicted: the rules that fire and their facts, or else the entities that are similar."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from lacuna.model import Labels
from lacuna.predict.constant_rules import constant_rules
from lacuna.predict.evidence import Signals
from lacuna.predict.graph import Graph
from lacuna.predict.leaders import Reading, as_recorded
from lacuna.predict.proof_models import Explanation, Fact, Proof, Similar
from lacuna.predict.signals import Queries, Shortlists
from lacuna.predict.signals.linear import Peer
from lacuna.predict.signals.paths import Paths
from lacuna.predict.signals.stored import StoredRules, WeightedRule
from lacuna.rules.matcher import TooLargeError
from lacuna.rules.matcher.matcher import Fact as FactIds
from lacuna.rules.printing import print_rule
from lacuna.rules.wording import describe_rule
from lacuna_cypher import Rule

WEAK_CONFIDENCE = 0.1
"""Rules below this are listed, but the evidence is called statistical."""
_NUM_SIMILAR = 3
_NUM_SHARED = 3


class Predicted(NamedTuple):
    """A candidate for where a step leads from a term."""

    step: int
    term: int
    candidate: int


class _Way(NamedTuple):
    rule: WeightedRule
    stored: bool
    ends: tuple[str, str]
    facts: tuple[FactIds, ...]


def explain(
    graph: Graph,
    signals: Signals,
    predicted: Sequence[Predicted],
    limit: int = 3,
    label: Callable[[Collection[str]], Labels] = lambda _: {},
) -> tuple[list[Explanation], Labels]:
    """Up to `limit` proofs for each prediction, and the labels of all that they and the predictions name.

    Each of the best rules gives one proof, and a stored one more if there is room. `label` is called once.
    """
    stored, linear, snapshot = signals.rules, signals.linear, graph.profile.snapshot
    ways = []
    for each, rules in zip(predicted, _stored(graph, stored, predicted, limit), strict=True):
        by_rule = [_ways(graph, stored.reading(graph), each, rule, limit) for rule in rules]
        by_rule += [[way] for way in _learned(graph, signals.paths, each, limit)]
        ways.append(_best_ways(by_rule, limit))
    strong = [any(way.rule.confidence >= WEAK_CONFIDENCE for way in some) for some in ways]
    similar = [
        [_similar(graph, each, peer) for peer in linear.similar(graph, *each, _NUM_SIMILAR)]
        if not by_rules and each.step < graph.num_steps
        else []
        for each, by_rules in zip(predicted, strong, strict=True)
    ]

    terms = {snapshot.terms[end] for each in predicted for end in each[1:]}
    for way in chain(*ways):
        rule = way.rule.rule
        terms.update([rule.head.predicate, *rule.predicates, *rule.constants])
        terms.update(*(_named(graph, fact) for fact in way.facts))
    terms.update(*(fact for each in chain(*similar) for fact in (each.fact, *each.shared)))
    labels = label(terms)

    @cache
    def spelt(rule: Rule) -> tuple[str, str]:
        prefixes = snapshot.catalog.prefixes
        return print_rule(rule, prefixes), describe_rule(rule, labels, prefixes)

    explanations = [
        Explanation(
            evidence="rules" if by_rules else "statistical",
            proofs=[_proof(graph, way, *spelt(way.rule.rule)) for way in some],
            similar=peers,
        )
        for some, by_rules, peers in zip(ways, strong, similar, strict=True)
    ]
    return explanations, labels


def _stored(
    graph: Graph, stored: StoredRules, predicted: Sequence[Predicted], limit: int
) -> list[list[WeightedRule]]:
    """The best stored rules of each prediction. Those of one query are fired together."""
    queries: dict[tuple[int, int], set[int]] = {}
    for step, term, candidate in predicted:
        queries.setdefault((step, term), set()).add(candidate)
    best: dict[tuple[int, int, int], list[WeightedRule]] = {}
    for (step, term), some in queries.items():
        candidates = sorted(some)
        only = Shortlists(np.array([0, len(candidates)], np.int64), np.array(candidates, np.int32))
        for found in stored.firings(graph, Queries(step, np.array([term], np.int32)), only):
            for place, candidate in enumerate(candidates):
                numbers = found.rules[found.answers == place][:limit].tolist()
                best[step, term, candidate] = [stored.rules[number] for number in numbers]
    return [best.get(each, []) for each in predicted]


def _learned(graph: Graph, paths: Paths, each: Predicted, limit: int) -> list[_Way]:
    """Best first. The signals know the facts, and the matcher would be slow to find a long path's again."""
    if each.step >= graph.num_steps:
        return []
    found = [
        (WeightedRule(path.rule, path.confidence, path.support, path.paths), path.facts)
        for path in paths.rules_for(graph, *each, limit)
    ]
    found += [(rule, (fact,)) for rule, fact in constant_rules(graph, *each)]
    return [
        _Way(rule, False, _ends(graph, rule.rule, facts), tuple(as_recorded(graph.profile, f) for f in facts))
        for rule, facts in sorted(found, key=lambda pair: -pair[0].confidence)[:limit]
    ]


def _ends(graph: Graph, rule: Rule, facts: Sequence[FactIds]) -> tuple[str, str]:
    """Those of the head, when the body has these facts."""
    bound = {
        end: id_
        for atom, fact in zip(rule.body, facts, strict=True)
        for end, id_ in zip(atom.arguments, fact[::2], strict=True)
    }
    terms = graph.profile.snapshot.terms
    subject, object_ = (end if isinstance(end, str) else terms[bound[end]] for end in rule.head.arguments)
    return subject, object_


def _best_ways(by_rule: list[list[_Way]], limit: int) -> list[_Way]:
    """Facts are shown once, with the first rule that fires on them."""
    firsts: dict[frozenset[FactIds], _Way] = {}
    by_rule = [
        [way for way in ways if firsts.setdefault(frozenset(way.facts), way) is way] for ways in by_rule
    ]
    by_rule = sorted(filter(None, by_rule), key=lambda ways: -ways[0].rule.confidence)
    kept = sorted((turn, place) for place, ways in enumerate(by_rule) for turn in range(len(ways)))[:limit]
    return [by_rule[place][turn] for turn, place in sorted(kept, key=lambda pair: pair[::-1])]


def _ways(graph: Graph, reading: Reading, each: Predicted, rule: WeightedRule, limit: int) -> list[_Way]:
    """Those of a stored rule. None if they take too long to find."""
    pair = (each.candidate, each.term) if each.step & 1 else (each.term, each.candidate)
    terms, ways = graph.profile.snapshot.terms, []
    for inverse in reading.leaders.ways(rule.rule.head.predicate):
        subject, object_ = pair[::-1] if inverse else pair
        with suppress(TooLargeError):
            proofs = reading.proofs(rule.rule, subject, object_, limit)
            ways += [_Way(rule, True, (terms[subject], terms[object_]), facts) for facts in proofs]
    return ways


def _proof(graph: Graph, way: _Way, printed: str, text: str) -> Proof:
    rule = way.rule
    return Proof(
        rule=printed,
        text=text,
        facts=[_named(graph, fact) for fact in way.facts],
        concludes=(way.ends[0], rule.rule.head.predicate, way.ends[1]),
        origin="stored" if way.stored else "learned",
        id=rule.id,
        confidence=rule.confidence,
        basis=rule.basis,
        support=rule.support,
        body_size=rule.body_size,
    )


def _similar(graph: Graph, each: Predicted, peer: Peer) -> Similar:
    def fact(step: int, target: int) -> Fact:
        subject, object_ = (target, peer.term) if step & 1 else (peer.term, target)
        return _named(graph, as_recorded(graph.profile, (subject, step >> 1, object_)))

    terms = graph.profile.snapshot.terms
    like, other = (each.candidate, each.term) if peer.backwards else (each.term, each.candidate)
    return Similar(
        entity=terms[peer.term],
        like=terms[like],
        fact=fact(each.step ^ peer.backwards, other),
        shared=list(dict.fromkeys(fact(*trait) for trait in peer.shared[: 2 * _NUM_SHARED]))[:_NUM_SHARED],
    )


def _named(graph: Graph, fact: FactIds) -> Fact:
    snapshot = graph.profile.snapshot
    return snapshot.terms[fact[0]], snapshot.catalog.predicates[fact[1]].term, snapshot.terms[fact[2]]
