import pytest

from lacuna.errors import InputError
from lacuna.interview.answering import claims_of
from lacuna.interview.models import Option, Question, Response, Value
from lacuna.interview.values import input_for, term_of
from lacuna.kb.snapshot import Snapshot
from lacuna.kb.terms import canonical
from lacuna.profile.building import profile_of

VALUES = {
    "born": ['"1815-12-10"^^xsd:date', '"1815-12-11"^^xsd:date', '"1900"^^xsd:gYear'],
    "seen": ['"1815-12-10T09:00:00"^^xsd:dateTime'],
    "odd": ['"1815-12-10"^^<urn:day>'],
    "legs": ['"2"^^xsd:unsignedByte'],
    "height": ['"1.5"^^xsd:decimal'],
    "alive": ['"true"^^xsd:boolean'],
    "motto": ['"Onward"@en'],
    "skos:altLabel": ['"cat"@en', '"chat"@fr'],
    "code": ['"x"'],
    "owl:sameAs": ["http://example.org/a"],
    "home": ["Q1", "Q2", "Q3"],
}
NAMES = [("Q1", "rdfs:label", '"Oslo"'), ("Q2", "rdfs:label", '"Bern"'), ("Q3", "rdfs:label", '"Bern"')]
PROFILE = profile_of(Snapshot.from_triples([("a", p, o) for p, some in VALUES.items() for o in some] + NAMES))


def wanted(predicate, language=None):
    return input_for(PROFILE, PROFILE.snapshot.catalog.find(predicate).id, language)


@pytest.mark.parametrize(
    ("predicate", "type_", "text", "term"),
    [
        ("born", "date", " 2000-02-29 ", '"2000-02-29"^^xsd:date'),
        ("born", "date", "1852", '"1852"^^xsd:gYear'),
        ("seen", "date", "2000-01-02", '"2000-01-02T00:00:00"^^xsd:dateTime'),
        ("odd", "date", "2000-01-02", '"2000-01-02"^^<urn:day>'),
        ("legs", "number", "004", '"004"^^xsd:unsignedByte'),
        ("height", "number", "-.5", '"-.5"^^xsd:decimal'),
        ("alive", "boolean", "No", '"false"^^xsd:boolean'),
        ("motto", "text", 'Say "hi"', r'"Say \"hi\""@en'),
        ("skos:altLabel", "text", "Katze@DE", '"Katze"@de'),
        ("code", "text", "me@fr", '"me@fr"'),
        ("code", "text", "e\u0301", '"é"'),
        ("owl:sameAs", "iri", "<urn:isbn:1>", "urn:isbn:1"),
        ("home", "entity", "Oslo", "Q1"),
        ("home", "entity", "Q3", "Q3"),
    ],
)
def test_typed_input_becomes_a_term_like_those_in_the_kb(predicate, type_, text, term):
    assert wanted(predicate).type == type_
    assert term_of(Value(text=text), wanted(predicate), PROFILE) == canonical(term)


@pytest.mark.parametrize(
    ("predicate", "fields", "words"),
    [
        ("born", {"text": "1900-02-29"}, "not a date that exists, written as 1815-12-10 or a year"),
        ("odd", {"text": "10/12/1815"}, "not a date"),
        ("legs", {"text": "256"}, "from 0 up to 255"),
        ("legs", {"text": "٣"}, "whole number"),
        ("height", {"text": "1,5"}, "no commas"),
        ("height", {"text": "x", "datatype": "xsd:integer"}, "whole number"),
        ("skos:altLabel", {"text": "Katze"}, "needs a language"),
        ("motto", {"text": "a", "language": "French!"}, "no language tag"),
        ("motto", {"text": "a", "language": "fr", "datatype": "xsd:date"}, "not both"),
        ("motto", {"text": " "}, "blank"),
        ("motto", {"text": "a\x1b[2J"}, "control"),
        ("owl:sameAs", {"text": "no iri"}, "not an IRI"),
        ("home", {"text": "Bern"}, "names 2 entities, such as Q2, Q3"),
        ("home", {"text": "Atlantis"}, "add it as a new one"),
        ("home", {"text": "Oslo", "language": "en"}, "must be an entity"),
    ],
)
def test_bad_input_is_told_what_would_do(predicate, fields, words):
    with pytest.raises(InputError, match=words):
        term_of(Value(**fields), wanted(predicate), PROFILE)


def test_a_new_entity_gets_the_callers_term():
    assert term_of(Value(text="Oslo", new=True), wanted("home"), PROFILE, "urn:{}".format) == "urn:Oslo"


def question(kind, predicate="home", **fields):
    fields |= {
        "fact": {"object": "Q1"},
        "relation": {},
        "choice": {"options": [Option(object=term, probability=0.4) for term in ("Q1", "Q2")]},
        "value": {"input": wanted(predicate, fields.pop("language", None))},
    }[kind]
    return Question(kind=kind, predicate=predicate, probability=0.5, text="", because=[], **fields)


def said(asked, **response):
    """Each claim as its verdict and object. `*` is any value."""
    claims = claims_of(asked, Response.parse(response), PROFILE)
    parts = [f"{side} {c.object or '*'}" for side in ("yes", "no", "skipped") for c in getattr(claims, side)]
    return ", ".join(parts + ["complete"] * len(claims.complete) + ["value next"] * bool(claims.open_with))


@pytest.mark.parametrize(
    ("asked", "response", "expected"),
    [
        (question("fact"), {"answer": "yes", "complete": True}, "yes Q1, complete"),
        (question("fact"), {"answer": "no", "objects": ["Q2"]}, "yes Q2, no Q1"),
        (question("fact"), {"answer": "skip"}, "skipped Q1"),
        (question("relation"), {"answer": "yes"}, "yes *, value next"),
        (question("relation"), {"answer": "no"}, "no *"),
        (question("choice"), {"objects": ["Q2", "Q2"]}, "yes Q2, no Q1"),
        (question("choice"), {"objects": ["Oslo"], "other": True}, "yes Q1, yes *, no Q2, value next"),
        (question("choice"), {"objects": []}, "no Q1, no Q2"),
        (question("choice"), {"answer": "other"}, "yes *, no Q1, no Q2, value next"),
        (question("choice"), {"answer": "none"}, "no Q1, no Q2, no *"),
        (question("choice", further=True), {"answer": "none"}, "no Q1, no Q2, complete"),
        (question("choice"), {"answer": "skip"}, "skipped Q1, skipped Q2, skipped *"),
        (question("value", "code"), {"objects": ["Q1"]}, 'yes "Q1"'),
        (question("value", promised=True), {"answer": "no"}, "complete"),
        (question("value", "motto", language="fr"), {"answer": "no"}, 'no ""@fr'),
        (
            question("value", "motto", language="fr"),
            {"values": [{"text": "a"}], "complete": True},
            'yes "a"@fr',
        ),
    ],
)
def test_what_an_answer_amounts_to(asked, response, expected):
    assert said(asked, **response) == expected


@pytest.mark.parametrize(
    ("asked", "response", "field"),
    [
        (question("fact"), {}, "answer"),
        (question("fact"), {"answer": "no", "objects": ["Q1"]}, "answer"),
        (question("choice"), {"answer": "yes"}, "answer"),
        (question("choice"), {"answer": "skip", "objects": ["Q1"]}, "answer"),
        (question("choice"), {"answer": "other", "complete": True}, "complete"),
        (question("choice"), {"objects": ["Q1", '"text"']}, "objects.1"),
        (question("value", "born"), {"objects": ['"soon"^^xsd:date']}, "objects.0"),
        (question("value", "born"), {"values": [{"text": "soon"}]}, "values.0"),
    ],
)
def test_an_answer_that_does_not_fit_names_its_field(asked, response, field):
    with pytest.raises(InputError) as raised:
        said(asked, **response)
    assert raised.value.field == field
