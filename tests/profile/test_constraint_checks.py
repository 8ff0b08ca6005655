"""`rules_out` and the violations, against a reading of the definitions in plain sets."""

import gc
import random
import weakref
from itertools import product

import pytest

from lacuna.errors import InputError
from lacuna.interview.asking import ask
from lacuna.interview.models import QuestionsRequest
from lacuna.kb.snapshot import Snapshot
from lacuna.kb.terms import XSD
from lacuna.profile.building import profile_of
from lacuna.profile.constraints.checks import checker_of
from lacuna.profile.constraints.confirmed import Confirmed
from lacuna.profile.constraints.models import Definition

ENTITIES = [f"e{number}" for number in range(9)]
PREDICATES = ["p", "q", "r", "child", "parent", "spouse"]
INVERSES = {"child": "parent", "parent": "child", "spouse": "spouse"}
ABOVE = {"A": {"A"}, "B": {"B", "A"}, "C": {"C", "B", "A"}, "D": {"D"}}
SCHEMA = [
    ("B", "rdfs:subClassOf", "A"),
    ("C", "rdfs:subClassOf", "B"),
    ("child", "owl:inverseOf", "parent"),
    ("spouse", "rdf:type", "owl:SymmetricProperty"),
]


def with_twins(facts):
    return {*facts, *((o, INVERSES[p], s) for s, p, o in facts if p in INVERSES)}


def broken(rule, facts, types):
    """The facts of the rule's own predicates that break it."""

    def inside(entity):
        return not rule.classes or any(ABOVE[own] & set(rule.classes) for own in types[entity])

    def outside(entity):
        return not inside(entity) and bool(types[entity].difference(*(ABOVE[c] for c in rule.classes)))

    def values(subject, predicate):
        return {o for s, p, o in facts if (s, p) == (subject, predicate)}

    def is_wrong(s, p, o):
        other = rule.other if p == rule.predicate else rule.predicate
        if rule.kind == "at_most" and rule.inverse:
            return inside(s) and sum(inside(a) for a, q, b in facts if (q, b) == (p, o)) > rule.n
        return {
            "domain": lambda: outside(s),
            "range": lambda: outside(o),
            "irreflexive": lambda: s == o,
            "at_most": lambda: inside(o) and sum(map(inside, values(s, p))) > rule.n,
            "disjoint": lambda: ((o, other, s) if rule.inverse else (s, other, o)) in facts,
            "excludes": lambda: bool(values(s, other)),
            "needs": lambda: not values(s, other),
        }[rule.kind]()

    own = {rule.predicate} if rule.kind == "needs" else {rule.predicate, rule.other}
    return {fact for fact in facts if fact[1] in own and is_wrong(*fact)}


def random_rules(rng):
    for p in PREDICATES:
        other, classes = (
            rng.choice([q for q in PREDICATES if q != p]),
            rng.sample(list(ABOVE), rng.randint(1, 2)),
        )
        yield from (Definition(kind=kind, predicate=p, classes=classes) for kind in ("domain", "range"))
        yield from (Definition(kind=kind, predicate=p, other=other) for kind in ("needs", "excludes"))
        yield Definition(kind="irreflexive", predicate=p)
        yield Definition(kind="disjoint", predicate=p, other=p, inverse=True)
        yield Definition(kind="disjoint", predicate=p, other=other, inverse=rng.random() < 0.5)
        counted, inverse = rng.choice([[], classes]), rng.random() < 0.5
        yield Definition(kind="at_most", predicate=p, n=rng.randint(1, 2), classes=counted, inverse=inverse)


@pytest.mark.parametrize("seed", range(4))
def test_violations_and_what_is_ruled_out_equal_brute_force(seed):
    rng = random.Random(seed)
    stated = {(rng.choice(ENTITIES), p, rng.choice(ENTITIES)) for p in PREDICATES for _ in range(7)}
    types = {entity: set(rng.sample(list(ABOVE), rng.choice([0, 1, 1, 2]))) for entity in ENTITIES}
    typing = [(entity, "rdf:type", c) for entity in ENTITIES for c in sorted({*types[entity], "owl:Thing"})]
    snapshot = Snapshot.from_triples([*sorted(stated), *typing, *SCHEMA, ("x", "rdf:type", "D")])
    profile, facts, types["new"] = profile_of(snapshot), with_twins(stated), set()
    ids = {entity: snapshot.find(entity) for entity in ENTITIES} | {"new": len(snapshot.terms)}
    pairs = list(product(ids, repeat=2))
    for rule in random_rules(rng):
        listed = [
            (snapshot.terms[s], snapshot.catalog.predicates[predicate].term, snapshot.terms[o])
            for predicate, wrong in checker_of(profile).judge(rule)[1]
            for s, o in zip(wrong.subjects, wrong.objects, strict=True)
        ]
        assert len(set(listed)) == len(listed)
        assert with_twins(listed) == with_twins(broken(rule, facts, types)), rule
        for p in {rule.predicate, rule.other or "r", INVERSES.get(rule.predicate, "q")}:
            added = [with_twins([(s, p, o)]) - facts for s, o in pairs]
            expected = [bool(new and new & broken(rule, facts | new, types)) for new in added]
            ends = ([ids[pair[end]] for pair in pairs] for end in (0, 1))
            found = Confirmed(profile, [rule]).rules_out(snapshot.catalog.find(p).id, *ends)
            assert found.tolist() == expected, (rule, p)


def test_a_datatype_takes_those_derived_from_it_and_no_entity():
    values = ['"1"^^xsd:int', '"2"^^xsd:integer', '"2.5"^^xsd:decimal', '"3"', "three"]
    snapshot = Snapshot.from_triples([("a", "size", value) for value in values])
    rule = Definition(kind="range", predicate="size", classes=[f"{XSD}integer"])
    unknown = len(snapshot.terms)
    found = Confirmed(profile_of(snapshot), [rule]).rules_out(
        0, unknown, [*map(snapshot.find, values), unknown]
    )
    assert found.tolist() == [False, False, True, True, True, False]


def test_questions_never_ask_what_is_ruled_out():
    facts = [
        *[("ada", "diedOn", "1852"), ("ada", "diedIn", "london"), ("ada", "bornIn", "london")],
        *[("bo", "bornIn", "oslo"), ("bo", "rdf:type", "Person"), ("oslo", "rdf:type", "City")],
        ("oslo", "mayor", "ada"),
    ]
    profile = profile_of(Snapshot.from_triples(facts))
    rules = [
        Definition(kind="needs", predicate="diedIn", other="diedOn"),
        Definition(kind="at_most", predicate="bornIn", n=1),
        Definition(kind="domain", predicate="mayor", classes=["City"]),
    ]

    def withheld(**fields):
        request = QuestionsRequest.parse({"limit": 100, "kinds": ["fact", "relation"], **fields})
        free, bound = (
            ask(profile, None, request, None, c).questions for c in (None, Confirmed(profile, rules))
        )
        return {(q.predicate, q.object) for q in free} - {(q.predicate, q.object) for q in bound}

    death, mayor = {("diedIn", None), ("diedIn", "london")}, {("mayor", None), ("mayor", "ada")}
    assert withheld() == death
    assert withheld(entity="bo") == {*death, *mayor, ("bornIn", "london")}
    assert withheld(yes=[{"predicate": "diedOn"}, {"predicate": "bornIn"}]) == set()
    assert withheld(yes=[{"predicate": "rdf:type", "object": "Person"}]) == death | mayor
    elsewhere = [{"predicate": "bornIn", "object": "rome"}]
    assert withheld(yes=elsewhere) == {*death, ("bornIn", "london"), ("bornIn", "oslo")}


@pytest.mark.parametrize(
    ("fields", "reason"),
    [({"kind": "needs"}, "needs other"), ({"kind": "irreflexive", "n": 1}, "takes no n")],
)
def test_fields_must_fit_the_kind(fields, reason):
    with pytest.raises(InputError, match=reason):
        Definition.parse({"predicate": "p", **fields})


def test_a_checker_does_not_keep_its_profile_alive():
    profile = profile_of(Snapshot.from_triples([("a", "p", "b")]))
    checker = weakref.ref(checker_of(profile))
    del profile
    gc.collect()
    assert checker() is None
