import numpy as np

from lacuna.confidence.modelling.pool import build_pool
from lacuna.kb.relation import Relation
from lacuna.kb.snapshot import Snapshot
from lacuna.profile.building import profile_of
from lacuna.rules.matcher import Matcher
from lacuna_cypher import Atom, Rule, Variable

FACTS = """ann bornIn rome, bob bornIn oslo, cy bornIn rome, ann worksIn rome, dee worksIn oslo,
ann livesIn rome, bob livesIn oslo, eve livesIn rome"""
SNAPSHOT = Snapshot.from_triples(tuple(fact.split()) for fact in FACTS.split(","))
X, Y = Variable("x"), Variable("y")


def rule(predicate, *ends, head="livesIn", to=Y):
    return Rule(Atom(head, X, to), (Atom(predicate, *(ends or (X, Y))),))


def relation(*pairs):
    return Relation.of(*zip(*([SNAPSHOT.find(term) for term in pair.split()] for pair in pairs), strict=True))


def pool_of(*rules, **known):
    return build_pool(profile_of(SNAPSHOT), Matcher(SNAPSHOT), rules, **known)


def subjects(pool, mask):
    return sorted(SNAPSHOT.terms[number] for number in pool.pairs.subjects[mask])


def test_each_pair_is_held_once_with_what_is_known_of_it():
    known = {"true": relation("bob oslo"), "false": relation("ann rome", "cy rome", "eve oslo")}
    pool = pool_of(rule("bornIn"), rule("worksIn"), **known)
    assert (len(pool), pool.sizes.tolist(), len(pool.head)) == (4, [3, 2], 2)
    masks = pool.recorded, pool.true, pool.false, pool.unknown
    assert [subjects(pool, mask) for mask in masks] == [["ann"], ["bob"], ["cy"], ["dee"]]
    assert pool.total(pool.unknown).tolist() == [0, 1]
    assert pool.predictions.popularity[pool.recorded].tolist() == [[2, 3]]
    assert subjects(pool, pool.predictions.narrowest == 2) == ["ann", "dee"]


def test_a_pool_can_take_other_facts_or_fewer_rules():
    pool = pool_of(rule("bornIn"), rule("livesIn", Y, X)).recording(relation("cy rome"))
    assert pool.predictions.recursive.tolist() == [False, True]
    part = pool.of_rules(np.array([True, False]))
    assert subjects(part, part.unknown) == ["ann", "bob"]
    assert subjects(part, part.recorded) == ["cy"]


def test_rules_may_name_what_the_kb_lacks():
    assert len(pool_of(rule("diedIn"))) == 0
    pool = pool_of(rule("bornIn", head="visited", to="mars"))
    assert pool.unknown.tolist() == [True] * 3
    assert pool.predictions.popularity[:, 1].tolist() == [0] * 3
