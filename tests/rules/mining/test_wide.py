"""Rules of four atoms, with constants and with types, against a miner that tries every rule."""

import random
from itertools import combinations, product

import numpy as np
import pytest

from lacuna.errors import InputError
from lacuna.kb.snapshot import Snapshot
from lacuna.profile.building import profile_of
from lacuna.rules.mining import MiningOptions, constants, mine_rules
from lacuna.rules.mining.search import Search
from lacuna_cypher import Atom, Rule
from tests.brute_miner import A, B, C, brute_mine, counts_of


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
    monkeypatch.setattr(constants, "_MAX_RULES", number - 1)
    with pytest.raises(InputError, match=f"^{number:,} rules with constants"):
        mine(facts, max_rules=1, **options)


def test_without_the_option_only_classes_are_constants():
    facts = [(f"p{n}", "worksFor", f"o{n % 3}") for n in range(12)]
    facts += [(f"p{n}", "type", kind) for n in range(12) for kind in ("Person", "Agent")]
    facts += [(f"o{n}", "type", "Company") for n in range(3)]
    snapshot = Snapshot.from_triples(facts)
    search = Search(profile_of(snapshot), MiningOptions())
    atoms = np.concatenate([found.rows for found in constants.rules_with_constants(search)])[:, :12]
    ends = atoms.reshape(-1, 3)[:, 1:]
    assert {snapshot.terms[n] for n in ends[ends >= 0]} == {"Person", "Agent", "Company"}
