"""Rules of four atoms, with constants and with types, against a miner that tries every rule."""

import random
from itertools import combinations, product

import numpy as np
import pytest

from lacuna.errors import InputError
from lacuna.kb.snapshot import Snapshot
from lacuna.kb.terms import OWL, RDF
from lacuna.profile.building import profile_of
from lacuna.rules.matcher import Matcher
from lacuna.rules.mining import MiningOptions, circular, constants, mine_rules, running
from lacuna.rules.mining.found import SUPPORT
from lacuna.rules.mining.search import Search
from lacuna_cypher import Atom, Rule
from tests.brute_miner import A, B, C, brute_mine, closed_rules, count, counts_of, key_of

LAX = {"min_support": 1, "min_head_coverage": 0, "min_cwa": 0, "min_pca": 0}
SYMMETRIC = ("q", f"{RDF}type", f"{OWL}SymmetricProperty")


def mine(facts, **options):
    return mine_rules(profile_of(Snapshot.from_triples(facts)), MiningOptions(**options))


def graph(seed, terms, size):
    rng, names = random.Random(seed), [f"e{n}" for n in range(terms)]
    return sorted({(rng.choice(names), rng.choice("pq"), rng.choice(names)) for _ in range(size)})


def rules_with_constants(terms):
    def links(one, others):
        return [Atom(p, *ends) for p in "pq" for x in others for ends in ((one, x), (x, one))]

    for head in (Atom(p, A, B) for p in "pq"):
        bodies = [*product(links(A, [B]), links(A, terms) + links(B, terms))]
        bodies += product(links(A, terms), links(B, terms))
        yield from (Rule(head, body) for body in bodies if head not in body)
    for head in (Atom(p, *ends) for p in "pq" for x in terms for ends in ((A, x), (x, B))):
        end = A if head.subject == A else B
        bodies = [*combinations(links(end, terms), 1), *combinations(links(end, terms), 2)]
        bodies += [*product(links(end, [C]), links(C, terms)), *combinations(links(end, [C]), 2)]
        yield from (Rule(head, body) for body in bodies if head not in body)


@pytest.mark.parametrize(("seed", "least"), [(0, 0), (1, 0.3), (2, 0.5)])
def test_four_atoms_match_brute_force(seed, least):
    facts = graph(seed, 7, 22)
    options = {"all": True, "max_atoms": 4, "min_support": 1, "min_cwa": least / 2, "min_pca": least}
    mining = mine(facts, threads=1, **options)
    assert counts_of(mining) == brute_mine(facts, mining.thresholds, 4) != {}
    assert mine(facts, threads=8, **options) == mining


@pytest.mark.parametrize(("seed", "support", "least"), [(0, 1, 0), (1, 2, 0.3), (2, 1, 0.5)])
def test_constants_match_brute_force(seed, support, least):
    facts = graph(seed, 5, 16)
    options = {"all": True, "constants": True, "min_support": support, "min_cwa": least, "min_pca": least}
    mining = mine(facts, threads=1, **options)
    rules = rules_with_constants([f"e{n}" for n in range(5)])
    expected = brute_mine(facts, mining.thresholds) | brute_mine(facts, mining.thresholds, rules=rules)
    assert counts_of(mining) == expected
    assert mine(facts, threads=8, **options) == mining


def test_too_many_rules_are_refused_with_their_number(monkeypatch):
    facts, options = graph(0, 5, 16), {"all": True, "constants": True, "min_support": 1}
    number = sum(bool(mined.rule.constants) for mined in mine(facts, **options).rules)
    monkeypatch.setattr("lacuna.rules.mining.search.MAX_ROWS", number - 1)
    with pytest.raises(InputError, match=f"^{number:,} rules with constants"):
        mine(facts, max_rules=1, **options)


def test_the_notes_say_that_four_atoms_have_no_constants():
    mining = mine(graph(0, 5, 16), constants=True, max_atoms=4)
    assert {(len(m.rule.body), bool(m.rule.constants)) for m in mining.rules} >= {(2, True), (3, False)}
    assert not any(m.rule.constants for m in mining.rules if len(m.rule.body) == 3)
    assert mining.notes == [
        "Rules with constants have up to three atoms. Rules of four atoms have no constants."
    ]


def turnings(rule):
    """The keys of the rule under each way to write its atoms of the symmetric `q`."""
    ways = [{atom, Atom("q", atom.object, atom.subject) if atom[0] == "q" else atom} for atom in rule.atoms]
    for head, *body in product(*ways):
        turned = head.subject == B or head.object == A
        yield key_of(
            Rule(head, tuple(body)).map(lambda x, turned=turned: {A: B, B: A}.get(x, x) if turned else x)
        )


@pytest.mark.parametrize("option", [{"max_atoms": 4}, {"constants": True}])
def test_a_symmetric_predicate_gives_each_wide_rule_once(option, monkeypatch):
    monkeypatch.setattr(running, "no_better", lambda rows, *_: np.zeros(len(rows), bool))
    monkeypatch.setattr(running, "circular_support", lambda _, rows: np.zeros(len(rows), np.int64))
    facts = graph(3, 5, 13)
    mining = mine([*facts, SYMMETRIC], heads=["p", "q"], **LAX, **option)
    facts = {*facts, *((o, p, s) for s, p, o in facts if p == "q")}
    rules = [*closed_rules("pq", option.get("max_atoms", 3))]
    if "constants" in option:
        rules += rules_with_constants([f"e{n}" for n in range(5)])
    expected = {
        min(turnings(rule))
        for rule in rules
        if len({(p, *sorted(map(str, ends))) if p == "q" else (p, *ends) for p, *ends in rule.atoms})
        == len(rule.atoms)
        and count(facts, rule)[0]
    }
    assert sorted(min(turnings(m.rule)) for m in mining.rules) == sorted(expected)
    assert [m[1:5] for m in mining.rules] == [count(facts, m.rule) for m in mining.rules]


def test_wide_rules_around_a_hub_equal_the_matcher():
    facts = graph(4, 40, 50) + [(f"e{n}", "p", "e0") for n in range(40)] + [("e0", "q", "e1")]
    known = profile_of(Snapshot.from_triples(facts))
    rules = mine_rules(
        known, MiningOptions(all=True, constants=True, max_atoms=4, **LAX | {"min_support": 2})
    ).rules
    assert sum(len(m.rule.body) == 3 for m in rules) > 50 < sum("e0" in m.rule.constants for m in rules)
    for mined, cover in zip(rules, Matcher(known.snapshot).cover([m.rule for m in rules]), strict=True):
        side = cover.subjects if mined.pca_side == "subject" else cover.objects
        assert mined[1:4] == (cover.support, cover.predictions, side.counts[side.known].sum())


@pytest.mark.parametrize("symmetric", [[], [SYMMETRIC]])
def test_anchors_give_the_same_circular_support_as_counting(symmetric, monkeypatch):
    facts = graph(5, 12, 40) + [("e0", p, f"e{n}") for n in range(12) for p in "pq"] + symmetric
    search = Search(profile_of(Snapshot.from_triples(facts)), MiningOptions(constants=True, **LAX))
    rows = np.concatenate([found.rows for found in constants.rules_with_constants(search)])
    quick = circular.circular_support(search, rows)
    monkeypatch.setattr(circular, "count_by_anchors", lambda *_: None)
    slow, most = circular.circular_support(search, rows), rows[:, SUPPORT] // 2 + 1
    assert ((slow > 0) & (slow < most)).sum() > 100 < (slow >= most).sum()
    assert quick.clip(max=most).tolist() == slow.clip(max=most).tolist()


def typed_facts():
    """People die in their country of birth, but seldom in their city of birth. `Even` helps only a little."""
    facts = [(f"x{n}", "bornIn", f"{kind}{n}") for n in range(40) for kind in ("city", "land")]
    facts += [(f"x{n}", "diedIn", f"land{n}") for n in range(40)]
    facts += [(f"x{n}", "diedIn", f"city{n if n in (0, 2, 4) else n + 1}") for n in range(40)]
    facts += [(f"land{n}", "type", kind) for n in range(40) for kind in ("Country", "Nation")]
    return facts + [(f"x{n}", "type", "Even") for n in range(0, 40, 2)]


def test_by_default_a_class_only_narrows_a_step_and_must_help():
    typed = [key_of(m.rule) for m in mine(typed_facts()).rules if m.rule.constants]
    assert sorted(typed) == [
        "bornIn(?a, ?b) <= diedIn(?a, ?b), type(?b, Country)",
        "diedIn(?a, ?b) <= bornIn(?a, ?b), type(?b, Country)",
    ]
    assert not any(m.rule.constants for m in mine(typed_facts(), all=True, min_support=1).rules)


def test_a_class_is_a_head_on_request():
    found = counts_of(mine(typed_facts(), heads=["type"]))
    assert found["type(?a, Nation) <= type(?a, Country)"][:2] == (40, 40)
