import random
from collections import defaultdict

import pytest

from lacuna.cli.gaps import render_groups, render_page
from lacuna.errors import InputError
from lacuna.kb.snapshot import Snapshot
from lacuna.profile.building import profile_of
from lacuna.profile.gaps.listing import page_of_gaps
from lacuna.profile.gaps.models import GapsRequest

MODIFIED = "http://purl.org/dc/terms/modified"
LABEL = "http://www.w3.org/2004/02/skos/core#prefLabel"


def gaps_of(triples, **fields):
    request = GapsRequest.parse({"limit": 1000, **fields})
    return page_of_gaps(profile_of(Snapshot.from_triples(triples)), request, lambda terms: {})


def listed(reply):
    return sorted((gap.entity, gap.predicate, gap.language or gap.object or "") for gap in reply.gaps)


def fleet():
    """200 ships, of which 60 sank, and 8 shipyards that share a predicate with them."""
    for i in range(200):
        ship = f"ship{i}"
        yield from [(ship, "rdf:type", "Ship"), (ship, "rdf:type", "Thing"), (ship, "flag", f"land{i % 7}")]
        yield ship, LABEL, f'"Ship {i}"@en'
        if i not in (3, 150):
            yield ship, "launched", f"year{i % 11}"
        if i < 60:
            yield ship, "sank", f"day{i % 13}"
        if 3 <= i < 60:
            yield ship, "wreckSite", f"sea{i % 5}"
        if i != 9:
            yield ship, LABEL, f'"Navire {i}"@{"fr-ca" if i == 10 else "fr"}'
        if i != 20:
            yield ship, MODIFIED, f'"2020-01-{i % 28 + 1:02}"^^xsd:date'
    for i in range(8):
        yield from [(f"yard{i}", "rdf:type", "Yard"), (f"yard{i}", "rdf:type", "Thing")]
        yield from [(f"yard{i}", "flag", "land0"), (f"yard{i}", LABEL, f'"Yard {i}"@en')]
        yield f"yard{i}", LABEL, f'"Chantier {i}"@fr'


def test_exactly_the_planted_gaps_are_found():
    # Not the ships afloat, the yards, the missing timestamp or the label in a regional variant.
    assert listed(gaps_of(fleet())) == [
        ("ship0", "wreckSite", ""),
        ("ship1", "wreckSite", ""),
        ("ship150", "launched", ""),
        ("ship2", "wreckSite", ""),
        ("ship3", "launched", ""),
        ("ship9", LABEL, "fr"),
    ]


def test_reasons_hold_the_counts_and_the_surest_come_first():
    reply = gaps_of(fleet(), kind="predicate")
    assert [(group.count, group.first[0].reason.text) for group in reply.groups] == [
        (2, "198 of the 200 members of Ship have launched."),
        (3, "57 of the 60 entities with sank have wreckSite."),
    ]
    assert [gap.score for gap in reply.gaps] == [0.9643] * 2 + [0.863] * 3


@pytest.mark.parametrize(
    ("fields", "total"),
    [
        ({"class": "Ship"}, 6),
        ({"class_": "Yard"}, 0),
        ({"predicate": "skos:prefLabel"}, 1),
        ({"entity": "ship3"}, 1),
        ({"missing_language": "FR"}, 1),
        ({"kind": "twin"}, 0),
        ({"min_share": 0.96}, 3),
        ({"min_share": 1}, 0),
    ],
)
def test_filters(fields, total):
    assert gaps_of(fleet(), **fields).total == total


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"class": "Shp"}, "class: The KB has no class Shp. Did you mean Ship?"),
        ({"predicate": "lanched"}, "Did you mean launched?"),
        ({"entity": "ark"}, "no entity ark"),
        ({"cursor": "x"}, "not a cursor"),
    ],
)
def test_mistakes_are_named(fields, message):
    with pytest.raises(InputError, match=message):
        gaps_of(fleet(), **fields)


def test_pages_add_up_to_the_list():
    first = gaps_of(fleet(), limit=4)
    second = gaps_of(fleet(), limit=4, cursor=first.next_cursor)
    assert (first.gaps + second.gaps, second.next_cursor) == (gaps_of(fleet()).gaps, None)
    assert "--cursor 4" in render_page(first)


def test_an_entity_with_no_label_is_not_also_listed_for_each_language():
    triples = [fact for fact in fleet() if fact[:2] != ("ship30", LABEL)]
    assert listed(gaps_of(triples, entity="ship30")) == [("ship30", LABEL, "")]


def test_what_a_twin_records_is_only_a_missing_half():
    triples = [(f"part{i}", "rdf:type", "Part") for i in range(100)]
    triples += [(f"part{i}", "fits", f"engine{i % 9}") for i in range(2, 100)]
    triples += [(f"engine{i % 9}", "takes", f"part{i}") for i in range(1, 99)]
    assert listed(gaps_of(triples)) == [
        ("engine0", "takes", "part99"),
        ("part0", "fits", ""),
        ("part1", "fits", "engine1"),
    ]


def test_equal_twins_are_lacked_once():
    triples = [(f"part{i}", "rdf:type", "Part") for i in range(100)]
    triples += [(f"part{i}", verb, f"firm{i % 9}") for i in range(1, 100) for verb in ("maker", "madeBy")]
    assert [gaps_of(triples, predicate=verb).total for verb in (None, "maker", "madeBy")] == [1, 1, 1]


def test_a_large_group_takes_few_lines():
    triples = [(f"e{i}", "rdf:type", "Item") for i in range(3000)]
    triples += [(f"e{i}", "colour", f"c{i % 4}") for i in range(250, 3000)]
    text = render_groups(gaps_of(triples))
    assert "No colour: 250" in text
    assert "and 245 more" in text
    assert len(text.splitlines()) < 10


@pytest.mark.parametrize("triples", [[], [("a", "p", "b")], [("a", "rdfs:label", '"A"@en')]])
def test_a_tiny_kb_has_no_gaps(triples):
    assert render_groups(gaps_of(triples)).startswith("No gaps found.")


@pytest.mark.parametrize(("seed", "columns"), [(0, 3), (1, 6), (2, 30)])
def test_a_table_with_random_holes_agrees_with_counting(seed, columns):
    rng, subjects = random.Random(seed), defaultdict(set)
    for column in range(columns):
        share = rng.choice([0.3, 0.88, 0.92, 0.97]) if column else 0.97
        subjects[f"p{column}"] = {f"e{i}" for i in range(120) if rng.random() < share}
    triples = [(s, p, f"{p}v{rng.randrange(4)}") for p, found in subjects.items() for s in sorted(found)]
    expected = {
        (entity, predicate, "")
        for predicate, holders in subjects.items()
        for peers in subjects.values()
        if len(peers & holders) / len(peers) >= 0.9
        for entity in peers - holders
    }
    assert expected
    assert listed(gaps_of(triples)) == sorted(expected)


def test_thousands_of_predicates():
    triples = [
        (f"e{kind}_{i}", f"p{kind}_{column}", f"v{kind}_{column}")
        for kind in range(1000)
        for column in range(2)
        for i in range(column, 12)
    ]
    reply = gaps_of(triples)
    assert (reply.total, reply.total_groups, len(reply.groups)) == (1000, 1000, 20)


def test_a_class_includes_its_subclasses():
    hierarchy = [("Ship", "rdfs:subClassOf", "Vessel"), ("Vessel", "rdfs:subClassOf", "Vehicle")]
    assert gaps_of([*fleet(), *hierarchy], class_="Vehicle").total == 6


@pytest.mark.parametrize(
    ("fields", "total"),
    [
        ({"class": "ship"}, 6),
        ({"class": "batiment"}, 6),
        ({"predicate": "prefLabel"}, 1),
        ({"predicate": "Place of the wreck"}, 3),
        ({"entity": "Navire 3"}, 1),
    ],
)
def test_filters_take_the_names_that_are_shown(fields, total):
    names = [("Ship", "rdfs:label", '"Bâtiment"@fr'), ("wreckSite", "rdfs:label", '"place of the wreck"@en')]
    assert gaps_of([*fleet(), *names], **fields).total == total


def test_a_shared_name_is_refused_but_a_term_goes_first():
    triples = [*fleet(), ("ark", "rdf:type", "http://example.org/Ship")]
    assert gaps_of(triples, class_="Ship").total == 6
    with pytest.raises(InputError, match=r"several terms: Ship, http://example\.org/Ship\. Give one"):
        gaps_of(triples, class_="ship")
