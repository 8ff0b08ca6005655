import pytest

from lacuna.kb.encoding import Batch, encode
from lacuna.kb.near_misses import likely_term, near_misses
from lacuna.kb.snapshot import Snapshot
from lacuna.kb.terms import OWL, RDF, RDFS, RDFS_LABEL, SKOS, XSD
from lacuna.profile.naming import Naming, plain_name

PREFERRED, ALTERNATIVE, HIDDEN = (f"{SKOS}{kind}Label" for kind in ("pref", "alt", "hidden"))


@pytest.mark.parametrize(
    ("values", "languages", "name"),
    [
        ({PREFERRED: ['"b"'], RDFS_LABEL: ['"c"'], "called": ['"a"']}, ["en"], "c"),
        ({PREFERRED: ['"b"'], "called": ['"a"']}, ["en"], "b"),
        ({RDFS_LABEL: ['"cat"@en'], "called": ['"chat"@fr']}, ["fr"], "chat"),
        ({RDFS_LABEL: ['"colour"@en-gb', '"Farbe"@de'], PREFERRED: ['"hue"@en']}, ["en"], "colour"),
        ({RDFS_LABEL: ['"color"@en-us', '"colour"@en']}, ["en"], "colour"),
        ({RDFS_LABEL: ['"a"@pt-pt', '"b"@pt', '"c"@pt-br']}, ["pt-br"], "c"),
        ({RDFS_LABEL: ['"a"@pt-pt', '"b"@pt']}, ["pt-br"], "b"),
        ({RDFS_LABEL: ['"a"@en', '"b"@pt-pt']}, ["pt-br"], "b"),
        ({RDFS_LABEL: ['"a"@en', '"b"@es', '"c"']}, ["fr", "es"], "b"),
        ({RDFS_LABEL: ['"a"@de', '"b"@en', '"c"']}, ["fr"], "c"),
        ({RDFS_LABEL: ['"a"@de', '"b"@en']}, ["fr"], "b"),
        ({RDFS_LABEL: ['"a"@fry', '"b"@en']}, ["fr"], "b"),
        ({RDFS_LABEL: ['" "@en', '"two\\n lines"@ru']}, ["en"], "two lines"),
        ({"given_name": ['"Ada"'], "surname": ['"King"'], ALTERNATIVE: ['"AAL"']}, ["en"], "Ada King"),
        ({"given_name": ['"Ada"'], "surname": ['"King"'], "motto": ['"Labor"@en']}, ["en"], "Ada King"),
        ({RDFS_LABEL: ['"Paris"'], "motto": ['"Afloat"@en']}, ["en"], "Paris"),
        ({"given_name": ['"Ada"'], "called": ['"Lovelace"']}, ["en"], "Lovelace"),
        ({ALTERNATIVE: ['"b"'], HIDDEN: ['"a"']}, ["en"], "b"),
        ({HIDDEN: ['"a"'], RDFS_LABEL: ["resource"]}, ["en"], None),
    ],
)
def test_choosing_a_name(values, languages, name):
    assert Naming.of(values).choose(values, languages) == name


@pytest.mark.parametrize(
    ("term", "name"),
    [
        ("http://example.org/a#Caf%C3%A9_noir", "Café noir"),
        ("http://example.org/things/cup/", "cup"),
        ("urn:isbn:123", "123"),
        ("100%25_a/b", "100%25_a/b"),
        ('<"Heroes">', '"Heroes"'),
        ("_:b1", "_:b1"),
    ],
)
def test_names_without_a_label(term, name):
    assert plain_name(term) == name


@pytest.mark.parametrize(
    ("term", "likely"),
    [
        (f"{OWL[:-1]}sameAs", "owl:sameAs"),
        (f"{OWL[:-1]}/sameAs", "owl:sameAs"),
        (f"{OWL}sameas", "owl:sameAs"),
        (f"{XSD}dateTimes", "xsd:dateTime"),
        (f"{RDFS}lable", "rdfs:label"),
        (f"{RDF}label", "rdfs:label"),
        (RDFS_LABEL.replace("http", "https"), "rdfs:label"),
        (PREFERRED.replace("www.", ""), "skos:prefLabel"),
        ("OWL:sameAs", "owl:sameAs"),
        ("owlsameAs", "owl:sameAs"),
        (f"{OWL}sameAs", None),
        (f"{RDF}_12", None),
        (OWL, None),
        (OWL[:-1], None),
        ("owls", None),
        ("owl_class", None),
        ("http://www.w3.org/2008/05/skos-xl#prefLabel", None),
        ("http://example.org/label", None),
    ],
)
def test_likely_terms(term, likely):
    assert likely_term(term) == likely


def test_near_misses_count_facts():
    facts = [(name, "born", f'"{year}"^^xsd:gyear') for name, year in [("a", 1), ("b", 1), ("c", 2)]]
    facts += [("a", "rdf:type", "owl:thing"), ("a", "rdfs:label", '"owl:thing"')]
    assert near_misses(Snapshot.from_triples(facts)) == [
        "xsd:gyear, in 3 facts, is not a standard term. Did you mean xsd:gYear?",
        "owl:thing, in 1 fact, is not a standard term. Did you mean owl:Thing?",
    ]


def test_near_misses_among_facts_that_are_not_yet_stored():
    facts = encode([Batch.of([("a", "p", "b"), ("a", f"{OWL}sameas", "b")])])
    assert near_misses(facts) == ["owl:sameas, in 1 fact, is not a standard term. Did you mean owl:sameAs?"]
