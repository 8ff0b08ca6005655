from dataclasses import replace
from random import Random

import pytest

from lacuna.errors import InputError, NotFoundError
from lacuna.kb.snapshot import Snapshot
from lacuna.rules.matcher import Matcher
from lacuna.rules.stored import StoredRule, StoredRules, _decode, _encode
from lacuna.rules.stored_evidence import find_evidence
from lacuna.rules.stored_ids import rule_id
from lacuna.rules.wording import describe_rule, with_labels
from lacuna_cypher import Atom, Inequality, Rule, Variable
from lacuna_cypher.rule import variables_of
from tests import oracle
from tests.rules.helpers import PREFIXES, read


def respelt(rule, random):
    old = variables_of(rule.atoms)
    new = dict(zip(old, random.sample([Variable(f"x{n}") for n in range(30)], len(old)), strict=True))
    rule = rule.map(lambda end: new.get(end, end))
    pairs = [Inequality(*random.sample(pair, 2)) for pair in rule.inequalities]
    parts = (tuple(random.sample(part, len(part))) for part in (rule.body, rule.negated, pairs))
    return Rule(rule.head, *parts)


def test_ids_ignore_spelling_and_nothing_else():
    random, meanings = Random(1), {}
    graph = oracle.random_graph(random)
    for _ in range(500):
        rule = oracle.random_rule(random)
        assert rule_id(respelt(rule, random)) == rule_id(rule), rule
        meaning = rule.head.predicate, oracle.predictions(rule, graph)
        assert meanings.setdefault(rule_id(rule), meaning) == meaning


def test_ids_stay_as_they_are():
    assert rule_id(read("r(?a, ?b) :- p(?a, ?c), q(?c, ?b)").rules[0]) == "2bchau4xej"


def test_a_body_of_interchangeable_variables_gets_its_id_without_trying_every_order():
    a, b = Variable("a"), Variable("b")
    rule = Rule(Atom("r", a, b), (Atom("q", a, b), *(Atom("p", a, Variable(f"v{n}")) for n in range(11))))
    assert rule_id(rule.all_different()) == rule_id(respelt(rule.all_different(), Random(2))) != rule_id(rule)


def test_the_start_of_an_id_must_be_long_enough_and_fit_one_rule():
    (rule,) = read("r(?a, ?b) :- p(?a, ?b)").rules
    stored = StoredRules(1, {id: StoredRule(id, rule, "added") for id in ("abcd2", "abcd3", "wxyz2")})
    assert stored.require("WXYZ").id == "wxyz2"
    for start, message in [("wxy", "first 4 characters"), ("", "first 4 characters"), ("abcd", "2 ids")]:
        with pytest.raises(InputError, match=message):
            stored.require(start)
    with pytest.raises(NotFoundError):
        stored.require("nope")


def test_the_stored_form_keeps_every_rule_and_tells_constants_from_variables():
    random = Random(3)
    rules = [oracle.random_rule(random) for _ in range(100)]
    rules += [replace(rules[0], head=Atom("r", "?a", "=b"))]
    for stored in (StoredRule.of(rule, "added") for rule in rules):
        assert _decode({stored.id: _encode(stored)}) == {stored.id: stored}


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        (
            "livesIn(?a, USA) :- p(?a, ?c), q(?c, USA)",
            "If A has “home” C and C has “q” “US”, then A “lives in” “US”.",
        ),
        (
            "r(?a, ?A) :- p(?a, ?A), q(?a, ?_), ?a != ?A, not r(?A, ?_)",
            "If ?a has “home” ?A, ?a has “q” something, ?a is not ?A and it is not recorded that ?A has “r” "
            "anything, then ?a has “r” ?A.",
        ),
        (
            "r(X,Y) <= q(X,A), q(Y,A)",
            "If A has “q” C, B has “q” C and all of these differ, then A has “r” B.",
        ),
        ("rdf:type(?x, Ann) :- q(?x, Ann)", "If X has “q” “Ann”, then X is of the class “Ann”."),
    ],
)
def test_rules_in_plain_words(rule, words):
    assert describe_rule(read(rule).rules[0], {"p": "home", "USA": "US"}) == words


def test_terms_that_share_a_label_stay_apart():
    (rule,) = read("ex:livesIn(?a, Q1) :- livesIn(?a, Q2), p(?a, USA)").rules
    labels = {"Q1": "Paris", "Q2": "Paris", "USA": "US", "p": "home"}
    assert describe_rule(rule, labels, PREFIXES) == (
        "If A “lives in” [livesIn] “Paris” [Q2] and A has “home” “US”, "
        "then A “lives in” [ex:livesIn] “Paris” [Q1]."
    )
    labelled = with_labels(rule, labels | {"livesIn": "home"})
    assert labelled == rule.map(lambda end: "US" if end == "USA" else end)


@pytest.mark.parametrize("on_subject", [True, False])
def test_the_three_kinds_of_example_are_exactly_the_predictions(on_subject):
    random = Random(4)
    graph = oracle.random_graph(random)
    matcher, end = Matcher(Snapshot.from_triples(graph)), 0 if on_subject else 2
    rules = [oracle.random_rule(random) for _ in range(60)]
    for rule, coverage in zip(rules, matcher.cover(rules), strict=True):
        head = rule.head.predicate
        predicted = {(s, head, o) for s, o in oracle.predictions(rule, graph)}
        known = {fact[end] for fact in graph if fact[1] == head}
        new = {fact for fact in predicted if fact[end] not in known}
        evidence = find_evidence(matcher, rule, coverage, on_subject, 1000)
        found = [{each.fact for each in examples} for examples in evidence]
        assert found == [predicted & set(graph), predicted - set(graph) - new, new], rule
        for each in (each for examples in evidence for each in examples):
            assert each.proofs
            assert {fact for facts in (*each.proofs, each.recorded) for fact in facts} <= set(graph)


def test_examples_of_two_entities_come_before_those_of_one():
    pairs = [(f"a{n}", f"b{n}") for n in range(9)] + [("x", "y"), ("y", "z")]
    graph = [fact for one, other in pairs for fact in ((one, "sibling", other), (other, "sibling", one))]
    a, b, c = map(Variable, "abc")
    rule = Rule(Atom("sibling", a, b), (Atom("sibling", a, c), Atom("sibling", c, b)))
    matcher = Matcher(Snapshot.from_triples(graph))
    (coverage,) = matcher.cover([rule])
    facts = [each.fact for each in find_evidence(matcher, rule, coverage, True, 3).counter_examples]
    assert set(facts[:2]) == {("x", "sibling", "z"), ("z", "sibling", "x")}
    assert facts[2][0] == facts[2][2]
