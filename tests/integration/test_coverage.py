"""Coverage from Cypher, on a real Neo4j."""

from concurrent.futures import ThreadPoolExecutor
from itertools import product
from random import Random

import pytest

from lacuna.errors import InputError, LimitError
from lacuna.knowledge_base import KnowledgeBase
from lacuna.rules import bindings, short_paths
from lacuna.rules.cypher_coverage import cover_rules
from lacuna.rules.reading import read_rules
from lacuna_cypher import Atom, Rule, Variable
from tests import oracle


def facts(text):
    return [tuple(fact.split()) for fact in text.split(",")]


def cover(kb, *texts, progress=lambda *report: None):
    return cover_rules(kb.store, read_rules(kb.store, kb.store.catalog(), texts).rules, progress)


def counts(kb, *texts, **options):
    return [
        (each.coverage.support, each.coverage.predictions) for each in cover(kb, *texts, **options).results
    ]


def already_done(kb, *texts):
    """How many of the rules needed no query."""
    reports = []
    cover(kb, *texts, progress=lambda stage, done, total: reports.append(done))
    return reports[0] if reports else len(texts)


@pytest.mark.parametrize(("seed", "small_pairs"), [(1, bindings.SMALL_PAIRS), (2, 3)])
def test_cypher_agrees_with_brute_force(kb, monkeypatch, seed, small_pairs):
    # With tiny limits, tiny graphs take the path of large ones.
    monkeypatch.setattr(bindings, "SMALL_PAIRS", small_pairs)
    monkeypatch.setattr(bindings, "_CHUNK_PAIRS", small_pairs)
    random = Random(seed)
    graph = oracle.random_graph(random)
    rules = [oracle.random_rule(random) for _ in range(50)]
    kb.change(add=graph)
    terms = kb.store.snapshot().terms
    expected = [oracle.expected_coverage(rule, graph) for rule in rules]
    assert sum(bool(each["subjects"]) for each in expected) > len(rules) / 3

    for _ in ("from Neo4j", "from the cache"):
        for rule, result, right in zip(rules, cover_rules(kb.store, rules).results, expected, strict=True):
            assert oracle.named_coverage(result.coverage, terms) == right, f"{rule}\n{result.cypher}"


@pytest.mark.parametrize("max_paths", [1000, 25])
def test_bodies_that_share_a_query_agree_with_brute_force(kb, monkeypatch, max_paths):
    monkeypatch.setattr(short_paths, "_MAX_PATHS", max_paths)
    graph = [*oracle.random_graph(Random(3)), ("far", "apart", "away")]
    kb.change(add=graph)
    a, b, c = map(Variable, "abc")
    rules = [
        Rule(Atom("p", a, b), (Atom(first, *to_a), Atom(second, *to_b))[::order])
        for first, second, to_a, to_b, order in product(
            ["p", "apart"], ["p", "NOT"], [(a, c), (c, a)], [(b, c), (c, b)], [1, -1]
        )
    ]
    terms = kb.store.snapshot().terms
    found = [oracle.named_coverage(each.coverage, terms) for each in cover_rules(kb.store, rules).results]
    assert found == [oracle.expected_coverage(rule, graph) for rule in rules]


def test_each_spelling_has_its_own_reading(kb):
    kb.change(add=facts("a p c, b p c"))
    assert counts(
        kb,
        "r(?x, ?y) :- p(?x, ?z), p(?y, ?z)",
        "?a  p  ?f  ?b  p  ?f   => ?a  r  ?b",
        "r(X,Y) <= p(X,A), p(Y,A)",
    ) == [(0, 4), (0, 4), (0, 2)]


def test_a_pair_with_two_proofs_counts_once(kb):
    kb.change(add=facts("a p m, m q b, a p n, n q b, b s c"))
    assert counts(kb, "r(X,Y) <= p(X,A), q(A,Y)", "r(X,Y) <= p(X,A), q(A,B), s(B,Y)") == [(0, 1), (0, 1)]


def test_a_change_redoes_only_the_rules_that_read_it(kb):
    kb.change(add=facts("a p b, c p d, a r b, a q b"))
    rules = "r(?a, ?b) :- p(?a, ?b)", "q(?a, ?b) :- p(?a, ?b)"
    assert counts(kb, *rules) == [(1, 2), (1, 2)]
    assert already_done(kb, "r(?x, ?y) :- p(?x, ?y)", rules[1]) == 2
    kb.change(add=facts("c r d"))
    assert already_done(kb, *rules) == 1
    assert counts(kb, *rules) == [(2, 2), (1, 2)]


def test_a_head_constant_may_enter_the_kb_later(kb):
    kb.change(add=facts("a p b, a r b"))
    rule = "r(?a, later) :- p(?a, ?_)"
    before = cover(kb, rule)
    assert before.results[0].coverage.objects.ids[0] >= before.catalog.num_terms
    kb.change(add=facts("x q y, y q later"))
    [number] = cover(kb, rule).results[0].coverage.objects.ids
    assert kb.store.snapshot().terms[number] == "later"


def test_a_change_during_a_request_never_mixes_revisions(kb):
    kb.change(add=facts("a p b, a q b, a r b"))
    starts, changes = [], [facts("c p d")]

    def change_at_the_end(stage, done, total):
        starts.append(done)
        if done == total and changes:
            kb.change(add=changes.pop())

    covered = cover(kb, "r(?a, ?b) :- p(?a, ?b)", "r(?a, ?b) :- q(?a, ?b)", progress=change_at_the_end)
    assert covered.catalog.revision == kb.store.catalog().revision
    assert [each.coverage.predictions for each in covered.results] == [2, 1]
    assert starts == [0, 1, 2, 1, 2]


def test_a_predicate_that_lost_its_facts_is_unknown(kb):
    kb.change(add=facts("a p b, a r b"))
    rules = read_rules(kb.store, kb.store.catalog(), ["r(?a, ?b) :- p(?a, ?b)"]).rules
    kb.change(remove=facts("a p b"))
    with pytest.raises(InputError, match="no predicate p"):
        cover_rules(kb.store, rules)


def test_an_unknown_constant_gets_suggestions(kb):
    kb.change(add=facts("a livesIn Germany, a livesIn http://example.org/France"))
    texts = [f"livesIn(?a, {name}) :- livesIn(?a, ?_)" for name in ("Gremany", "france")]
    assert read_rules(kb.store, kb.store.catalog(), texts).warnings == [
        "rules.0, column 13: The KB has no fact about Gremany. Did you mean Germany?",
        "rules.1, column 13: The KB has no fact about france. Did you mean <http://example.org/France>?",
    ]


def test_a_rule_through_a_hub_is_stopped_and_harms_nothing(kb, neo4j, settings):
    kb.change(add=[(f"x{number}", "p", "hub") for number in range(100_000)])
    with (
        KnowledgeBase(settings.home, query_timeout_seconds=2, **neo4j) as hasty,
        ThreadPoolExecutor() as pool,
    ):
        scoring = pool.submit(cover, hasty, "r(?a, ?b) :- p(?a, ?c), p(?b, ?c)")
        written = 0
        while not scoring.done():
            written += 1
            kb.change(add=[("a", "q", f"b{written}")])
        with pytest.raises(LimitError) as raised:
            scoring.result()
        assert "r(?a, ?b) :- p(?a, ?c), p(?b, ?c) was stopped at the time limit of 2 seconds" in str(
            raised.value
        )
        assert "LACUNA_QUERY_TIMEOUT_SECONDS" in str(raised.value)
        assert counts(hasty, "r(?a, ?b) :- q(?a, ?b)") == [(0, written)]
