import numpy as np
import pytest

from lacuna.kb.relation import Relation
from lacuna.kb.snapshot import Snapshot
from lacuna.predict.graph import Graph
from lacuna.predict.signals import Queries, Shortlists, linear, linear_rows
from lacuna.predict.signals.linear import fit_linear
from lacuna.predict.signals.linear_rows import regress
from lacuna.predict.signals.linear_table import MAX_RARE, table_of
from lacuna.profile.profile import Profile


def graph_of(facts, num_terms=None):
    """From (subject, predicate, object) numbers, which stay the ids."""
    facts = np.array(facts, int).reshape(-1, 3)
    relations = [Relation.of(*facts[facts[:, 1] == p, ::2].T) for p in range(facts[:, 1].max(initial=-1) + 1)]
    terms = [f"urn:t:{number}" for number in range(num_terms or facts[:, ::2].max(initial=-1) + 1)]
    snapshot = Snapshot(Snapshot.from_triples([]).catalog, terms, relations)
    return Graph(Profile(snapshot, [], [], ""), relations)


def clubs(seed=0):
    """Terms 0 to 119 are people in 12 clubs. Each club has tastes of its own, and one of 3 countries."""
    rng = np.random.default_rng(seed)
    tastes = [(person, 0, 120 + person % 12 * 4 + taste) for person in range(120) for taste in range(4)]
    countries = [(person, 1, 168 + person % 3) for person in range(120)]
    noise = [(rng.integers(120), 0, rng.integers(120, 168)) for _ in range(20)]
    facts = rng.permutation(np.unique(tastes + countries + noise, axis=0))
    return facts[60:], [fact for fact in facts[:60] if tuple(fact) not in noise]


def describe_all(model, graph, step, terms):
    """Each column by name, as a table of queries by all terms."""
    size = graph.num_terms
    lists = Shortlists(np.arange(len(terms) + 1) * size, np.tile(np.arange(size, dtype=np.int32), len(terms)))
    features = model.describe(graph, Queries(step, np.array(terms, np.int32)), lists)
    return dict(zip(model.names, features.T.reshape(-1, len(terms), size), strict=True))


def dense(lists, width):
    table = np.zeros((len(lists.starts) - 1, width))
    owners = np.repeat(np.arange(len(table)), np.diff(lists.starts))
    table[owners, lists[1]] = lists[2] if len(lists) == 3 else 1
    return table


@pytest.mark.parametrize("seed", range(3))
def test_peer_weights_converge_on_the_dense_ridge_regression(seed, monkeypatch):
    monkeypatch.setattr(linear_rows, "NUM_SWEEPS", 50)
    graph = graph_of(clubs(seed)[0])
    table = table_of(graph, fit_linear(graph).vocabulary)
    rare, common = dense(table.rare, len(table.holders.starts)), dense(table.common, 200)
    found = regress(table, np.arange(graph.num_terms, dtype=np.int32))
    weights, kernel = dense(found.peers, graph.num_terms), rare @ rare.T + np.diag(table.ridges)
    for term in range(graph.num_terms):
        peers = np.setdiff1d(np.flatnonzero(kernel[term]), term)
        exact = np.linalg.solve(kernel[np.ix_(peers, peers)], kernel[term, peers])
        assert weights[term, peers] == pytest.approx(exact, abs=1e-4)
        assert 1 / found.precisions[term] == pytest.approx(
            kernel[term, term] - exact @ kernel[term, peers], 1e-4
        )
    assert dense(found.residuals, 200) == pytest.approx(common - weights @ common, abs=1e-5)


def test_with_only_common_traits_both_directions_are_the_dense_regression():
    links = np.random.default_rng(0).random((50, 50)) < 0.5
    graph = graph_of([(a, 0, b) for a, b in np.argwhere(links)])
    model = fit_linear(graph)
    traits = np.c_[links, links.T, np.ones((50, 2))]
    assert len(model.vocabulary) == traits.shape[1]
    inverse = np.linalg.inv(
        traits.T / table_of(graph, model.vocabulary).ridges @ traits + linear.SHRINK * np.eye(102)
    )
    exact = traits - traits @ inverse / np.diag(inverse)
    found = describe_all(model, graph, 0, range(50))
    assert found["linear_forward"][~links] == pytest.approx(exact[:, :50][~links], abs=1e-4)
    assert found["linear_backward"][~links] == pytest.approx(exact[:, 50:100].T[~links], abs=1e-4)


@pytest.mark.parametrize("backwards", [False, True])
def test_hidden_facts_are_proposed_and_score_best_but_known_ones_are_not_proposed(backwards):
    facts, hidden = clubs()
    graph, ranks = graph_of(facts), []
    model = fit_linear(graph)
    for subject, predicate, value in hidden:
        term, answer = (value, subject) if backwards else (subject, value)
        step, everyone = 2 * predicate + backwards, np.arange(graph.num_terms)
        known = graph.has(step, np.full(graph.num_terms, term), everyone)
        (row,) = model.propose(graph, Queries(step, np.array([term], np.int32)))
        row = row[row >= 0]
        assert answer in row
        assert len(set(row)) == len(row)
        assert not known[row].any()
        (scores,) = describe_all(model, graph, step, [term])["linear"]
        right = [fact[0 if backwards else 2] for fact in hidden if fact[2 if backwards else 0] == term]
        ranks.append(1 + (np.delete(scores, [*right, *everyone[known]]) >= scores[answer]).sum())
    assert np.mean(1 / np.array(ranks)) > 0.95


def test_a_row_depends_on_neither_the_other_queries_nor_the_other_candidates():
    graph = graph_of(clubs()[0])
    model = fit_linear(graph)
    together = np.stack(list(describe_all(model, graph, 0, range(120)).values()), axis=-1)
    for term in range(0, 120, 7):
        candidates = np.array([term // 2, 120 + term % 48], np.int32)
        alone = model.describe(
            graph, Queries(0, np.array([term], np.int32)), Shortlists(np.array([0, 2]), candidates)
        )
        assert np.array_equal(alone, together[term, candidates])


def test_new_terms_and_predicates_count_without_a_refit():
    facts = clubs()[0]
    model = fit_linear(graph_of(facts))
    later = graph_of([*facts, (171, 0, 140), (171, 0, 141), (171, 2, 172), (5, 2, 172), (5, 2, 173)])
    for step, candidates, best in (
        (0, range(142, 168), {142, 143}),
        (2, range(168, 171), {170}),
        (4, [0, 173], {173}),
    ):
        (scores,) = describe_all(model, later, step, [171])["linear"]
        assert set(sorted(candidates, key=lambda term: -scores[term])[: len(best)]) == best
        assert best <= set(model.propose(later, Queries(step, np.array([171], np.int32)))[0])


def test_similar_terms_have_the_fact_and_share_what_is_cited():
    facts, hidden = clubs()
    graph = graph_of(facts)
    model, ways = fit_linear(graph), set()
    edges = {(s, 2 * p, o) for s, p, o in facts} | {(o, 2 * p + 1, s) for s, p, o in facts}
    for term, predicate, candidate in hidden:
        peers = model.similar(graph, 2 * predicate, term, candidate, 8)
        assert 0 < len(peers) <= 8
        assert peers == sorted(peers, key=lambda peer: -peer.weight)
        for peer in peers:
            ways.add(peer.backwards)
            fact = (
                (term, 2 * predicate, peer.term) if peer.backwards else (peer.term, 2 * predicate, candidate)
            )
            ends = peer.term, candidate if peer.backwards else term
            assert peer.shared
            assert {fact, *((end, *trait) for end in ends for trait in peer.shared)} <= edges
    assert ways == {False, True}


def test_terms_that_share_only_common_traits_are_similar_too():
    facts = [(person, p, 100 + 2 * p + person % 2) for person in range(60) for p in range(3)]
    graph = graph_of(facts[1:])
    peers = fit_linear(graph).similar(graph, 0, 0, 100, 3)
    assert [(peer.term % 2, sorted(peer.shared)) for peer in peers] == [(0, [(2, 102), (4, 104)])] * 3


def test_hubs_keep_a_sample_of_their_traits_and_stay_peers():
    graph = graph_of([(person, 0, hub) for person in range(2, 20_000) for hub in (0, 1)][1:])
    model = fit_linear(graph)
    assert np.diff(table_of(graph, model.vocabulary).rare.starts).max() < 1.2 * MAX_RARE
    assert model.peers.tolist() == [1, 0]
    assert model.propose(graph, Queries(1, np.array([0], np.int32))).max() == 2


@pytest.mark.parametrize("facts", [[], [(0, 0, 0)], [(0, 0, 1), (1, 0, 2), (0, 1, 2)]])
def test_tiny_graphs(facts):
    model, later = fit_linear(graph_of(facts)), graph_of([*facts, (3, 0, 4)], 6)
    assert model.propose(later, Queries(0, np.arange(6, dtype=np.int32))).max() == -1
    assert not describe_all(model, later, 0, range(6))["linear"].any()
    assert model.similar(later, 0, 5, 4, 3) == []


def test_the_fit_does_not_depend_on_how_it_is_split(monkeypatch):
    graph = graph_of(clubs()[0])
    whole = fit_linear(graph)
    monkeypatch.setattr(linear, "CHUNK", 7)
    assert all(map(np.array_equal, fit_linear(graph), whole))
