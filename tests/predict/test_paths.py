"""Path rules against a brute force over all simple paths."""

import random
from collections import Counter

import numpy as np
import pytest

from lacuna.kb.snapshot import Snapshot
from lacuna.predict.graph import Graph
from lacuna.predict.signals import Queries, Shortlists
from lacuna.predict.signals.paths import LINKED, fit_paths, long_rules, proof_merit
from lacuna.profile.building import profile_of
from lacuna.rules.printing import print_rule


def graph_of(triples):
    return Graph.of(profile_of(Snapshot.from_triples(triples)))


def random_graph(seed, num_terms=25, num_facts=36):
    """It has loops, and pairs that several facts link."""
    rng = random.Random(seed)
    pairs = [(f"e{rng.randrange(num_terms)}", f"e{rng.randrange(num_terms)}") for _ in range(num_facts)]
    return graph_of([(s, rng.choice("pqr"), o) for s, o in [*pairs, *pairs[:8], ("e0", "e0")]])


def chains(length, number=30, missing=()):
    """`goal` joins the ends of each chain, and of none of the decoys that differ in their last step."""
    for chain in range(number):
        yield from ((f"n{chain}_{i}", f"p{i}", f"n{chain}_{i + 1}") for i in range(length))
        yield f"n{chain}_{length - 1}", "other", f"decoy{chain}"
        if chain not in missing:
            yield f"n{chain}_0", "goal", f"n{chain}_{length}"


def step_of(graph, predicate, backwards=False):
    return graph.step(graph.profile.snapshot.catalog.find(predicate).id, backwards)


def edges_of(graph):
    edges = {term: [] for term in range(graph.num_terms)}
    for predicate, facts in enumerate(graph.relations):
        for s, o in zip(facts.subjects.tolist(), facts.objects.tolist(), strict=True):
            edges[s].append((2 * predicate, o))
            edges[o].append((2 * predicate + 1, s))
    return edges


def simple_paths(edges, terms, longest, steps=()):
    for step, end in edges[terms[-1]] if len(steps) < longest else ():
        if end not in terms:
            yield (*steps, step), (*terms, end)
            yield from simple_paths(edges, (*terms, end), longest, (*steps, step))


def brute_counts(edges, longest):
    """By head and body: the right paths, and those from terms that have the head. Then all, by body."""
    right, asked, total = Counter(), Counter(), Counter()
    for source, out in edges.items():
        for steps, terms in simple_paths(edges, (source,), longest):
            total[steps] += 1
            asked.update((head, steps) for head in {step for step, _ in out})
            right.update((head, steps) for head, end in out if end == terms[-1] and steps != (head,))
    return right, asked, total


def rules_for(paths, graph, step, term, candidate, limit):
    return paths.rules_for_each(graph, step, term, [candidate], limit)[0]


def describe(paths, graph, step, term, candidates):
    queries = Queries(step, np.array([term], np.int32))
    shortlists = Shortlists(np.array([0, len(candidates)]), np.array(candidates, np.int32))
    return dict(zip(paths.names, paths.describe(graph, queries, shortlists).T, strict=True))


def propose(paths, graph, step, term):
    row = paths.propose(graph, Queries(step, np.array([term], np.int32)))[0]
    return set(row[row >= 0].tolist())


@pytest.mark.parametrize("seed", range(4))
def test_short_rules_have_the_counts_of_a_brute_force(seed):
    graph = random_graph(seed, num_terms=12, num_facts=50)
    paths, (right, asked, total) = fit_paths(graph), brute_counts(edges_of(graph), 2)
    rows = zip(paths.heads, paths.firsts, paths.seconds, paths.counts.tolist(), strict=True)
    found = {
        (head, (first,) if second < 0 else (first, second)): counts for head, first, second, counts in rows
    }
    assert found
    assert found == {rule: [n, total[rule[1]], asked[rule]] for rule, n in right.items() if n >= 2}


@pytest.mark.parametrize("seed", range(2))
def test_short_columns_match_a_brute_force(seed):
    graph = random_graph(seed, num_terms=12, num_facts=50)
    paths, edges = fit_paths(graph), edges_of(graph)
    right, _, total = brute_counts(edges, 2)
    for head, source in np.ndindex(graph.num_steps, graph.num_terms):
        expected = {
            name: np.zeros(graph.num_terms) for name in ("linked_best", "linked_facts", "two_best", "two_sum")
        }
        for steps, (*_, end) in simple_paths(edges, (source,), 2):
            confidence = right[head, steps] / (total[steps] + 5) * (right[head, steps] >= 2)
            best = expected["linked_best" if len(steps) == 1 else "two_best"]
            best[end] = max(best[end], confidence)
            expected["two_sum"][end] += confidence * (len(steps) == 2)
            expected["linked_facts"][end] += len(steps) == 1 and steps != (head,)
        columns = describe(paths, graph, head, source, range(graph.num_terms))
        for name, values in expected.items():
            assert columns[name] == pytest.approx(values, rel=1e-4), name


@pytest.mark.parametrize("seed", range(2))
def test_every_proof_fires_and_has_true_counts(seed):
    graph = random_graph(seed, num_terms=14, num_facts=30)
    paths, edges = fit_paths(graph), edges_of(graph)
    right, asked, _ = brute_counts(edges, 6)
    catalog, lengths = graph.profile.snapshot.catalog, set()
    for head, source in np.ndindex(graph.num_steps, 4):
        proposed = propose(paths, graph, head, source)
        assert not proposed & {source, *(end for step, end in edges[source] if step == head)}
        for candidate in sorted(proposed)[:5]:
            bodies = {s for s, terms in simple_paths(edges, (source,), 6) if terms[-1] == candidate}
            found = rules_for(paths, graph, head, source, candidate, 8)
            merits = [proof_merit(each.confidence, len(each.facts)) for each in found]
            assert merits == sorted(merits, reverse=True)
            assert paths.rules_for_each(graph, head, source, [source, candidate], 3) == [[], found[:3]]
            for each in found:
                lengths.add(len(each.facts))
                ends = (candidate, source) if head & 1 else (source, candidate)
                binding = dict(zip(each.rule.head.arguments, ends, strict=True))
                for atom, (s, p, o) in zip(each.rule.body, each.facts, strict=True):
                    assert (2 * p, o) in edges[s]
                    assert atom.predicate == catalog.predicates[p].term
                    assert (binding.setdefault(atom.subject, s), binding.setdefault(atom.object, o)) == (s, o)
                assert len(set(binding.values())) == len(binding) == len(each.facts) + 1
                assert len(each.rule.inequalities) == len(binding) * (len(binding) - 1) // 2
                true = {(right[head, s], asked[head, s]) for s in bodies if len(s) == len(each.facts)}
                assert (each.support, each.paths) in true
    assert max(lengths) > 3


@pytest.mark.parametrize("length", range(1, 7))
def test_a_chain_of_up_to_six_steps_is_learned(length):
    graph = graph_of(chains(length, missing=range(12)))
    paths, find = fit_paths(graph), graph.profile.snapshot.find
    start, end = find("n0_0"), find(f"n0_{length}")
    for backwards, term, answer in ((False, start, end), (True, end, start)):
        step = step_of(graph, "goal", backwards)
        assert propose(paths, graph, step, term) == {answer}
        (found,) = rules_for(paths, graph, step, term, answer, 5)
        assert [atom.predicate for atom in found.rule.body] == [f"p{i}" for i in range(length)]
        assert (found.support, found.paths) == (18, 18)
        assert rules_for(paths, graph, step, term, find("decoy0"), 5) == []
        columns = describe(paths, graph, step, term, [answer])
        assert any(columns[name] for name in columns if name not in LINKED) == (length > 1)


def test_a_proof_reads_from_the_subject_and_says_that_its_terms_differ():
    graph = graph_of(chains(2, missing=[0]))
    find = graph.profile.snapshot.find
    (found,) = rules_for(fit_paths(graph), graph, step_of(graph, "goal", True), find("n0_2"), find("n0_0"), 1)
    assert print_rule(found.rule, {}) == "goal(?a, ?b) :- p0(?a, ?c), p1(?c, ?b), all different"


def test_a_symmetric_predicate_gives_each_rule_once():
    links = [(f"n{i}_2", "spouse", f"s{i}") for i in range(60)]
    more = [(o, p, s) for s, p, o in links] + [(f"n{i}_0", "inlaw", f"s{i}") for i in range(1, 60)]
    graph = graph_of([*chains(2, 60, missing=range(60)), *links, *more])
    find = graph.profile.snapshot.find
    assert graph.is_symmetric(step_of(graph, "spouse") >> 1)
    assert len(rules_for(fit_paths(graph), graph, step_of(graph, "inlaw"), find("n0_0"), find("s0"), 9)) == 1


def test_a_row_does_not_depend_on_the_other_candidates():
    """Few candidates are searched for among a hub's neighbours, and many are met by reading through them."""
    rng = random.Random(0)
    hubs = [(f"e{i}", "in", f"hub{i % 2}") for i in range(300)]
    graph = graph_of(
        hubs + [(f"e{rng.randrange(300)}", "knows", f"e{rng.randrange(300)}") for _ in range(600)]
    )
    paths, step, term = fit_paths(graph), step_of(graph, "knows"), graph.profile.snapshot.find("e0")
    together = describe(paths, graph, step, term, range(graph.num_terms))
    assert np.count_nonzero(together["two_best"]) >= 149
    for candidate in range(0, graph.num_terms, 7):
        alone = describe(paths, graph, step, term, [candidate])
        assert {name: row[0] for name, row in alone.items()} == {n: c[candidate] for n, c in together.items()}


def test_new_facts_count_and_new_terms_and_predicates_are_tolerated():
    old = list(chains(4))
    paths = fit_paths(graph_of(old))
    graph = graph_of([*old, *((f"x{i}", f"p{i}", f"x{i + 1}") for i in range(4)), ("x0", "unseen", "x2")])
    find = graph.profile.snapshot.find
    assert propose(paths, graph, step_of(graph, "goal"), find("x0")) == {find("x4")}
    assert propose(paths, graph, step_of(graph, "unseen"), find("x0")) == set()
    beyond = graph.num_terms + 3
    assert propose(paths, graph, 0, beyond) == set()
    assert rules_for(paths, graph, 0, beyond, 0, 3) == []
    for term, candidate in ((beyond, 0), (0, beyond)):
        assert not any(describe(paths, graph, 0, term, [candidate]).values())


@pytest.mark.parametrize(
    "triples", [[], [("a", "p", "a")], [("a", "p", "b"), ("b", "p", "c"), ("c", "q", "a")]]
)
def test_a_tiny_graph_has_no_rules(triples):
    graph = graph_of(triples)
    assert propose(fit_paths(graph), graph, 0, 0) == set()


def test_threads_do_not_change_the_rules(monkeypatch):
    graph = random_graph(0, num_terms=60, num_facts=300)
    several = fit_paths(graph)
    monkeypatch.setattr(long_rules, "in_threads", map)
    assert all(map(np.array_equal, several, fit_paths(graph)))
