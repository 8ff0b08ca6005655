from itertools import product
from random import Random

import pytest

from lacuna.kb.relation import Relation
from lacuna.kb.snapshot import Snapshot
from lacuna.rules.matcher import Matcher, TooLargeError
from lacuna_cypher import Atom, Rule, Variable
from tests.oracle import (
    PREDICATES,
    STRANGER,
    expected_coverage,
    named_coverage,
    predictions,
    random_graph,
    random_rule,
)

A, B, C = map(Variable, "abc")
SIBLINGS = Rule(Atom("r", A, B), (Atom("p", A, C), Atom("p", B, C)))


def random_rules(random, count):
    """Without those that negate an atom of wildcards alone, which the reader refuses."""
    rules = [random_rule(random) for _ in range(count)]
    return [
        rule
        for rule in rules
        if not any(set(map(str, atom.arguments)) <= {"?_0", "?_1"} for atom in rule.negated)
    ]


def named(pairs, snapshot):
    terms = [*snapshot.terms, *[STRANGER] * 20]
    return {(terms[s], terms[o]) for s, o in zip(pairs.subjects, pairs.objects, strict=True)}


@pytest.mark.parametrize("seed", range(8))
def test_coverage_equals_brute_force(seed):
    random = Random(seed)
    triples, rules = random_graph(random), random_rules(random, 60)
    snapshot = Snapshot.from_triples(triples)
    for rule, coverage in zip(rules, Matcher(snapshot).cover(rules), strict=True):
        assert named_coverage(coverage, snapshot.terms) == expected_coverage(rule, triples), rule


@pytest.mark.parametrize("seed", range(8))
def test_pairs_and_proofs_equal_brute_force(seed):
    random = Random(seed)
    triples = random_graph(random)
    snapshot = Snapshot.from_triples(triples)
    matcher, terms, predicates = Matcher(snapshot), snapshot.terms, snapshot.catalog.predicates
    for rule in random_rules(random, 40):
        expected, some = predictions(rule, triples), random.sample(range(len(terms)), 3)
        names, grid = {terms[n] for n in some}, list(product(some, some))
        assert named(matcher.pairs(rule), snapshot) == expected
        assert named(matcher.pairs(rule, subjects=some), snapshot) == {p for p in expected if p[0] in names}
        assert named(matcher.pairs(rule, objects=some), snapshot) == {p for p in expected if p[1] in names}
        assert named(matcher.pairs(rule, *zip(*grid, strict=True)), snapshot) == {
            p for p in expected if set(p) <= names
        }
        for subject, object_ in grid:
            proofs = matcher.proofs(rule, subject, object_)
            assert bool(proofs) == ((terms[subject], terms[object_]) in expected)
            assert {(terms[s], predicates[p].term, terms[o]) for proof in proofs for s, p, o in proof} <= set(
                triples
            )


def test_each_proof_is_listed_once():
    snapshot = Snapshot.from_triples([("a", "p", "m"), ("b", "p", "m"), ("a", "p", "n"), ("b", "p", "n")])
    a, b, m, n = map(snapshot.find, "abmn")
    assert Matcher(snapshot).proofs(SIBLINGS, a, b) == [((a, 0, m), (b, 0, m)), ((a, 0, n), (b, 0, n))]
    assert len(Matcher(snapshot).proofs(SIBLINGS, a, b, limit=1)) == 1


def test_hidden_facts_are_neither_matched_nor_recorded():
    snapshot = Snapshot.from_triples([("a", "p", "m"), ("b", "p", "m"), ("a", "r", "a")])
    a, m = map(snapshot.find, "am")
    [coverage] = Matcher(snapshot, {0: Relation.of([a], [m]), 1: Relation.of()}).cover([SIBLINGS])
    assert (coverage.predictions, coverage.support) == (1, 0)


def test_a_coverage_of_many_chunks_is_whole_and_in_order():
    random = Random(1)
    heads = {(f"x{random.randrange(300)}", "r", f"x{random.randrange(300)}") for _ in range(5000)}
    snapshot = Snapshot.from_triples(
        [*sorted(heads), *((f"x{n}", "p", hub) for n in range(300) for hub in ("all", f"h{n % 7}"))]
    )
    [coverage] = Matcher(snapshot).cover([SIBLINGS])
    assert coverage.predictions == 300**2
    assert coverage.recorded.keys.tolist() == snapshot.relation("r").keys.tolist()


def test_a_rule_through_a_hub_is_stopped_and_spoils_nothing():
    snapshot = Snapshot.from_triples([*((f"x{n}", "p", "hub") for n in range(3000)), ("x1", "q", "x2")])
    small = Rule(Atom("r", A, B), (Atom("q", A, C), Atom("q", B, C)))
    stopped, counted = Matcher(snapshot, seconds=0.001).cover([SIBLINGS, small])
    assert isinstance(stopped, TooLargeError)
    assert counted.predictions == 1


@pytest.mark.parametrize("seed", range(3))
def test_every_short_closed_body_equals_brute_force(seed):
    random = Random(seed)
    triples, names = random_graph(random), [*PREDICATES, "unknown"]
    bodies = [[(A, B)], [(A, B), (A, B)], [(A, C), (C, B)], [(C, B), (A, C)]]
    rules = []
    for ends in bodies * 40:
        body = tuple(Atom(random.choice(names), *random.sample(pair, 2)) for pair in ends)
        rule = Rule(Atom("p", A, B), body)
        differ = tuple(pair for pair in rule.all_different().inequalities if random.random() < 0.4)
        rules += [Rule(Atom(head, A, B), body, (), differ) for head in random.sample(names, 2)]
    snapshot = Snapshot.from_triples(triples)
    for rule, coverage in zip(rules, Matcher(snapshot).cover(rules), strict=True):
        assert named_coverage(coverage, snapshot.terms) == expected_coverage(rule, triples), rule


def test_the_search_agrees_with_the_short_way_on_long_lists():
    random = Random(4)
    snapshot = Snapshot.from_triples(
        (f"x{random.randrange(400)}", random.choice("pppppqrr"), f"x{int(400 * random.random() ** 3)}")
        for _ in range(6000)
    )
    for body in [SIBLINGS.body, (Atom("q", C, A), Atom("p", C, B)), (Atom("p", B, A), Atom("q", B, A))]:
        # Negating what has no facts changes nothing, but needs the search.
        rules = [Rule(SIBLINGS.head, body, negated) for negated in ((), (Atom("unknown", A, B),))]
        short, searched = (named_coverage(each, snapshot.terms) for each in Matcher(snapshot).cover(rules))
        assert short == searched


def test_a_walk_there_and_back_has_no_support_with_distinct_variables():
    ring = [(f"t{n}", "q", f"t{(n + step) % 4}") for n in range(4) for step in (1, 3)]
    snapshot = Snapshot.from_triples(ring + [(f"x{n}", "p", f"t{n % 4}") for n in range(100)])
    between = Variable("d")
    walk = Rule(Atom("p", A, B), (Atom("p", A, C), Atom("q", C, between), Atom("q", between, B)))
    coverages = Matcher(snapshot).cover([walk, walk.all_different()])
    assert [(each.support, each.predictions) for each in coverages] == [(100, 200), (0, 100)]


def test_a_search_through_a_hub_is_stopped_too():
    snapshot = Snapshot.from_triples((f"x{n}", "p", "hub") for n in range(3000))
    [stopped] = Matcher(snapshot, seconds=0.001).cover(
        [Rule(SIBLINGS.head, SIBLINGS.body, (Atom("q", A, B),))]
    )
    assert isinstance(stopped, TooLargeError)
