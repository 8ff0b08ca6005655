import random
import time
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from lacuna.errors import InputError
from lacuna.kb.snapshot import Snapshot
from lacuna.kb.terms import OWL, RDF, RDFS
from lacuna.profile.building import profile_of
from lacuna.rules.matcher import Matcher
from lacuna.rules.mining import MiningOptions, estimate_mining, mine_rules, short_rules
from lacuna.rules.mining.circular import circular_support
from lacuna.rules.mining.found import A, B, C, D, rows_of
from lacuna.rules.mining.search import Search
from lacuna_cypher import Atom, Variable
from tests.brute_miner import bindings, brute_mine, counts_of, key_of

LAX = {"min_support": 1, "min_head_coverage": 0, "min_cwa": 0, "min_pca": 0}


def profile(facts):
    return profile_of(Snapshot.from_triples(facts))


def mine(facts, **options):
    return mine_rules(profile(facts), MiningOptions(**options))


def random_facts(seed, num_terms=9, num_facts=40, predicates="pqr"):
    rng = random.Random(seed)
    return sorted(
        {
            (f"e{rng.randrange(num_terms)}", rng.choice(predicates), f"e{int(num_terms * rng.random() ** 2)}")
            for _ in range(num_facts)
        }
    )


def copies(count, *facts, start=0):
    return [(f"{s}{n}", p, f"{o}{n}") for n in range(start, start + count) for s, p, o in facts]


HALF = copies(20, "apb", "arb") + copies(20, "apb", start=20) + copies(20, "arb", start=40)


@pytest.mark.parametrize("seed", range(12))
def test_equals_brute_force(seed):
    facts = random_facts(seed)
    limits = [LAX, {"min_support": 2, "min_cwa": 0.25, "min_pca": 0.3, "min_head_coverage": 0.2}][seed % 2]
    max_atoms = 2 if seed % 5 == 4 else 3
    mining = mine(facts, all=True, max_atoms=max_atoms, **limits)
    assert counts_of(mining) == brute_mine(facts, mining.thresholds, max_atoms)
    assert len(mining.rules) == len(counts_of(mining))
    assert all(m.rule == m.rule.canonical() for m in mining.rules)


def test_hubs_and_split_heads_equal_the_matcher(monkeypatch):
    monkeypatch.setattr(short_rules, "_FACTS_PER_TASK", 100)
    facts = random_facts(1, 300, 900) + [(f"e{n}", p, "e0") for n in range(280) for p in "ps"]
    known = profile([*facts, ("e0", "t", "e7"), ("e5", "t", "e0")])
    rules = mine_rules(known, MiningOptions(all=True, **LAX)).rules
    assert len(rules) > 100
    for mined, cover in zip(rules, Matcher(known.snapshot).cover([m.rule for m in rules]), strict=True):
        side = cover.subjects if mined.pca_side == "subject" else cover.objects
        assert mined[1:4] == (cover.support, cover.predictions, side.counts[side.known].sum())


def test_a_body_of_ten_billion_pairs_is_counted_exactly():
    facts = [(f"x{n}", "p", "hub") for n in range(100_000)] + [("x0", "r", "x1"), ("x0", "p", "other")]
    counts = counts_of(mine(facts, all=True, heads=["r"], **LAX))
    assert counts == {"r(?a, ?b) <= p(?a, ?c), p(?b, ?c)": (1, 10**10, 100_000, "subject")}


def test_five_thousand_predicates_need_little_memory():
    facts = [fact for n in range(0, 5000, 2) for fact in copies(3, ("a", f"p{n}", "b"), start=3 * n)]
    known = profile(facts + [(o, f"q{p}", s) for s, p, o in facts])
    mine(HALF)
    tracemalloc.start()
    mining = mine_rules(known, MiningOptions(all=True, min_support=3, threads=2))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(mining.rules) == 5000
    assert peak < 30 * 2**20


def test_a_head_with_more_bodies_than_the_first_table_holds():
    facts = [("a", "r", "b"), *((s, f"{s}{n}", o) for n in range(140) for s, o in ("ac", "cb"))]
    assert len(mine(facts, all=True, heads=["r"], min_support=1).rules) == 140 * 140


def test_the_result_does_not_depend_on_threads():
    known = profile(random_facts(3, 30, 200, "pqrs"))
    options = [MiningOptions(max_atoms=4, threads=threads) for threads in (1, 8) * 5]
    first, *others = (mine_rules(known, each) for each in options)
    assert first.rules
    assert others == [first] * 9


def test_a_rule_that_only_goes_through_its_head_fact_is_left_out():
    facts = copies(200, ("a", "eq", "b"), ("b", "city", "c"), ("c", "country", "b"))
    circular = "eq(?a, ?b) <= city(?c, ?d), country(?d, ?b), eq(?a, ?c)"
    assert counts_of(mine(facts, max_atoms=4, all=True))[circular][:2] == (200, 200)
    mining = mine(facts, max_atoms=4)
    found = counts_of(mining)
    assert "twins" in mining.notes[0]
    assert found["city(?a, ?b) <= country(?b, ?a)"][:2] == (200, 200)
    assert not any(key.startswith("eq") for key in found)
    apart = mine_rules(replace(profile(facts), twins=[()] * 3), MiningOptions(max_atoms=4))
    assert counts_of(apart) == found
    assert apart.removed["circular"]


def test_a_walk_there_and_back_is_left_out():
    ring = [(f"t{n}", "neighbour", f"t{(n + step) % 4}") for n in range(4) for step in (1, 3)]
    facts = ring + [(f"x{n}", "bornIn", f"t{n % 4}") for n in range(100)]
    walk = "bornIn(?a, ?b) <= bornIn(?a, ?c), neighbour(?c, ?d), neighbour(?d, ?b)"
    assert counts_of(mine(facts, max_atoms=4, all=True))[walk][:2] == (100, 200)
    assert not any(key.startswith("bornIn") for key in counts_of(mine(facts, max_atoms=4)))


@pytest.mark.parametrize("seed", range(4))
def test_circular_support_equals_brute_force(seed):
    facts, rng = random_facts(seed, 6, 25, "pq"), random.Random(seed)
    search = Search(profile(facts), MiningOptions(all=True))
    snapshot = search.profile.snapshot
    shapes = [
        [(A, B), (B, A)],
        [(A, B), (A, C), (C, B)],
        [(A, B), (A, C), (D, C), (D, B)],
        [(A, B), (A, C), (A, C), (C, B)],
        [(A, B), (A, 0), (B, 1)],
        [(A, 0), (A, C), (C, 1)],
        [(1, B), (C, B), (C, 0)],
    ]
    for shape in shapes * 6:
        atoms = [(rng.randrange(2), *ends) for ends in shape]
        head, *body = (
            Atom(
                snapshot.catalog.predicates[p].term,
                *(Variable(str(x)) if x < 0 else snapshot.terms[x] for x in ends),
            )
            for p, *ends in atoms
        )
        through, other = set(), set()
        for values in bindings(facts, body):
            fact, *proof = ((values.get(s, s), p, values.get(o, o)) for p, s, o in (head, *body))
            (through if fact in proof else other).add(fact)
        rows = rows_of(atoms, np.array([1000]), 0, 0, 0)
        assert circular_support(search, rows).tolist() == [len(through - other)]


def test_a_longer_rule_must_beat_the_shorter():
    wrong = copies(20, "apy", "aqz")
    longer = "r(?a, ?b) <= p(?a, ?b), q(?a, ?b)"
    assert longer in counts_of(mine(HALF + wrong + copies(10, "aqb")))
    assert longer in counts_of(mine(HALF + copies(10, "aqb"), all=True, min_head_size=1))
    mining = mine(HALF + copies(10, "aqb"))
    assert longer not in counts_of(mining)
    assert mining.removed["no_better"]


def test_twins_are_mined_once_and_only_knowledge():
    facts = copies(30, ("a", "parent", "b"), ("b", "parent", "c"), ("a", "grandparent", "c"))
    facts += [(o, "child", s) for s, p, o in facts if p == "parent"] + [
        ("child", f"{OWL}inverseOf", "parent")
    ]
    facts.remove(("a0", "parent", "b0"))
    facts += [(f"{x}{n}", f"{RDFS}label", f'"{n}"') for n in range(30) for x in "abc"]
    found = counts_of(mine(facts, heads=["grandparent"]))
    assert [counts[:2] for counts in found.values()] == [(30, 30)]
    predicates = {atom.predicate for m in mine(facts).rules for atom in m.rule.atoms}
    assert predicates in ({"grandparent", "parent"}, {"grandparent", "child"})
    assert {m.rule.head.predicate for m in mine(facts, heads=["parent"]).rules} == {"parent"}


def test_a_symmetric_predicate_gives_each_rule_once():
    facts = copies(30, ("a", "spouse", "b"), ("a", "home", "h"), ("b", "home", "h"))
    mining = mine([*facts, ("spouse", f"{RDF}type", f"{OWL}SymmetricProperty")])
    assert sorted((m.rule.head.predicate, m.support, m.body_size) for m in mining.rules) == [
        ("home", 60, 60),
        ("spouse", 60, 120),
    ]


def test_the_minimum_support_is_the_only_limit():
    facts = copies(3, "apb", "bpc", "cpd", "apd")
    path = "p(?a, ?b) <= p(?a, ?c), p(?c, ?d), p(?d, ?b)"
    for keep_all in (False, True):
        assert counts_of(mine(facts, max_atoms=4, min_support=3, all=keep_all))[path][:2] == (3, 3)
        mining = mine(facts, max_atoms=4, min_support=13, all=keep_all)
        assert mining.rules == []
        assert "minimum support of 13" in mining.notes[0]


@pytest.mark.parametrize("preset", [{}, {"all": True, "min_head_size": 1}])
def test_a_given_threshold_wins(preset):
    assert counts_of(mine(HALF, min_cwa=0.5, **preset))["r(?a, ?b) <= p(?a, ?b)"][:2] == (20, 40)
    mining = mine(HALF, min_cwa=0.9, **preset)
    assert (mining.rules, mining.thresholds.min_cwa) == ([], 0.9)
    assert "minimum CWA confidence of 0.9 removed the most: 2 candidates" in mining.notes[0]


def test_a_threshold_that_is_just_reached_keeps_the_rule():
    facts = copies(100, "arb") + copies(7, "apb")
    assert 0.07 * 100 > 7
    assert [key_of(m.rule) for m in mine(facts, heads=["r"], min_head_coverage=0.07).rules] == [
        "r(?a, ?b) <= p(?a, ?b)"
    ]


@pytest.mark.parametrize(
    ("facts", "options", "reason"),
    [
        ([], {}, "The KB is empty"),
        ([("a", "p", "b")], {}, "No fact follows"),
        ([("a", f"{RDFS}label", '"A"')], {}, "role knowledge"),
        (HALF, {"all": True}, "minimum head size of 100"),
    ],
)
def test_no_rules_come_with_a_reason(facts, options, reason):
    mining = mine(facts, **options)
    assert (mining.rules, mining.complete) == ([], True)
    assert reason in mining.notes[0]


def test_limits_on_the_number_of_rules(monkeypatch):
    facts = random_facts(0)
    every, best = mine(facts, all=True, **LAX), mine(facts, all=True, max_rules=5, **LAX)
    assert (best.rules, best.complete) == (every.rules[:5], False)
    assert best.notes[0].startswith(f"Kept the best 5 of {len(every.rules)} rules")
    monkeypatch.setattr("lacuna.rules.mining.search.MAX_ROWS", 10)
    with pytest.raises(InputError, match=r"stopped at \d+ rules"):
        mine(facts, all=True, max_rules=5, **LAX)


def test_a_time_budget_keeps_what_was_found(monkeypatch):
    known, stages = profile(random_facts(0)), []
    every = mine_rules(known, MiningOptions(all=True, **LAX))
    assert mine_rules(known, MiningOptions(all=True, max_seconds=1e6, **LAX)) == every

    def progress(stage, *_):
        if stage == "Counting support" and "Counting predictions" in stages:
            monkeypatch.setattr(time, "monotonic", lambda: 1e18)
        stages.append(stage)

    mining = mine_rules(known, MiningOptions(all=True, max_seconds=1e6, **LAX), progress)
    assert set() < set(mining.rules) < set(every.rules)
    assert not mining.complete
    assert "time budget" in mining.notes[0]


def test_progress_can_cancel():
    def cancel(stage, *_):
        if stage == "Counting support":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        mine_rules(profile(HALF), MiningOptions(), cancel)


def test_an_unknown_head_is_refused():
    with pytest.raises(InputError, match="no predicate nope"):
        mine(HALF, heads=["nope"])


def test_the_estimate_needs_only_the_catalog():
    estimate = estimate_mining(Snapshot.from_triples(HALF).catalog, MiningOptions())
    assert (estimate.facts, estimate.predicates) == (80, 2)
    assert 100 < estimate.peak_megabytes < 500
