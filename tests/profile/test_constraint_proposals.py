import random

from lacuna.kb.snapshot import Snapshot
from lacuna.profile.building import profile_of
from lacuna.profile.constraints.proposing import propose_constraints
from lacuna.profile.constraints.wording import describe


def proposals(facts):
    return propose_constraints(profile_of(Snapshot.from_triples(facts)))


def exceptions(facts):
    return {
        describe(p.definition, {}).translate({0x201C: None, 0x201D: None}): p.evidence.exceptions
        for p in proposals(facts)
    }


def fleet():
    """Ships with planted constraints, a few faults, and two predicates that are there by chance."""
    rng = random.Random(1)
    facts = [("Ferry", "rdfs:subClassOf", "Ship"), ("Tug", "rdfs:subClassOf", "Ship")]
    for kind in ("Yard", "Nation", "Sea"):
        facts += [(f"{kind}{number}", "rdf:type", kind) for number in range(12)]
    for number in range(400):
        ship = f"ship{number}"
        values = {"rdf:type": rng.choice(["Ferry", "Tug"]), "rdfs:label": f'"Ship {number}"'}
        if rng.random() < 0.4:
            values["sankOn"] = f'"{rng.randrange(1900, 1920)}"^^xsd:gYear'
            if rng.random() < 0.7:
                values["sankIn"] = f"Sea{rng.randrange(12)}"
        elif rng.random() < 0.8:
            values["sailsFor"] = f"line{rng.randrange(9)}"
        facts += [(ship, predicate, value) for predicate, value in values.items()]
        facts += [(ship, "builtIn", f"{kind}{rng.randrange(12)}") for kind in ("Yard", "Nation")]
        for p, colour in zip(("hull", "hull", "deck", "deck"), rng.sample(range(12), 4), strict=True):
            facts += [(ship, p, f"colour{colour}")]
        for p in ("carries", "visited"):
            facts += [(ship, p, f"{p}{rng.randrange(30)}") for _ in range(rng.choice([0, 0, 0, 1, 2, 4, 6]))]
        if number:
            earlier = f"ship{rng.randrange(number)}"
            facts += [(ship, "replaces", earlier), (earlier, "replacedBy", ship)]
    return [*facts, ("Yard0", "sankIn", "Sea0"), ("untyped", "sailsFor", "line0")]


def test_planted_constraints_are_found_with_their_exceptions_and_nothing_else():
    on_ships = ("builtIn", "sankOn", "sailsFor", "hull", "deck", "carries", "visited", "replaces")
    assert exceptions(fleet()) == {
        **{f"Whatever has {p} is of the class Ship.": 0 for p in on_ships},
        **{
            f"Nothing has more than 1 value for {p}.": 0 for p in ("sankOn", "sankIn", "sailsFor", "replaces")
        },
        **{f"Nothing has more than 2 values for {p}.": 0 for p in ("builtIn", "hull", "deck")},
        "Whatever has sankIn is of the class Ship.": 1,
        "Every value of sankIn is of the class Sea.": 0,
        "Every value of replaces is of the class Ship.": 0,
        "Every value of builtIn is of the class Nation or Yard.": 0,
        "Every value of sankOn is of the datatype http://www.w3.org/2001/XMLSchema#gYear.": 0,
        "Nothing has more than 1 value of the class Yard for builtIn.": 0,
        "Nothing has more than 1 value of the class Nation for builtIn.": 0,
        "Nothing is linked to itself by replaces.": 0,
        "Nothing has the same value for deck and hull.": 0,
        "Nothing has both sankOn and sailsFor.": 0,
        "Whatever has sankIn also has sankOn.": 1,
    }


def test_ids_and_order_do_not_depend_on_the_order_of_facts():
    facts = fleet()
    ids = [proposal.id for proposal in proposals(facts)]
    assert ids == [proposal.id for proposal in proposals(facts[::-1])]
    assert [id[:-7] for id in ids if "needs" in id] == ["sankIn-needs-sankOn"]


def test_declarations_need_no_evidence_and_show_their_exceptions():
    facts = [
        *[
            ("a", "owns", "b"),
            ("b", "owns", "a"),
            ("a", "rents", "b"),
            ("a", "rents", "c"),
            ("a", "rdf:type", "Cat"),
        ],
        *[
            ("owns", "rdf:type", f"owl:{name}Property")
            for name in ("Asymmetric", "Irreflexive", "InverseFunctional")
        ],
        ("rents", "rdf:type", "owl:FunctionalProperty"),
        ("owns", "owl:propertyDisjointWith", "rents"),
        ("owns", "rdfs:range", "owl:Thing"),
        ("unused", "rdfs:range", "Cat"),
        *[("rents", "rdfs:domain", "_:u"), ("_:u", "owl:unionOf", "_:1"), ("_:1", "rdf:first", "Firm")],
        *[("_:1", "rdf:rest", "_:2"), ("_:2", "rdf:first", "Person"), ("_:2", "rdf:rest", "rdf:nil")],
        *[("_:r", "owl:onProperty", "owns"), ("_:r", "owl:maxCardinality", '"2"^^xsd:integer')],
    ]
    assert exceptions(facts) == {
        "If A has owns B, then B never has owns A.": 2,
        "Nothing is the value of owns for more than 1 subject.": 0,
        "Nothing has more than 1 value for rents.": 2,
        "Nothing has more than 2 values for owns.": 0,
        "Nothing has the same value for owns and rents.": 2,
        "Whatever has rents is of the class Firm or Person.": 2,
    }


def test_little_or_no_data_suggests_nothing():
    assert proposals([]) == proposals([(f"a{number}", "p", "b") for number in range(10)]) == []
