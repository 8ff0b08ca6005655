"""A server holds one database here, so the test's database is the source, and what is read is not stored."""

from types import SimpleNamespace

import pytest

from lacuna.errors import InputError
from lacuna.exchange.logins import Address
from lacuna.exchange.property_graph import read_neo4j
from lacuna.exchange.reading import Reading
from lacuna.kb.snapshot import Snapshot
from lacuna.kb.terms import RDF_TYPE, XSD
from lacuna.settings import Settings

EX = "http://example.org/"
ANOTHER_KB = SimpleNamespace(catalog=lambda: Snapshot.from_triples([]).catalog)


@pytest.fixture
def read(neo4j, settings):
    def read(uri=neo4j["neo4j_uri"], store=ANOTHER_KB, password=neo4j["neo4j_password"]):
        reading = Reading(Settings(source_host=Address.of(uri).host, source_password=password))
        batches = read_neo4j(uri, reading, store)
        return {quad for batch in batches for quad in zip(*batch, strict=True)}, reading

    return read


def test_a_property_graph_becomes_facts(driver, read):
    driver.execute_query("CREATE CONSTRAINT test_key IF NOT EXISTS FOR (p:Person) REQUIRE p.id IS UNIQUE")
    try:
        [(city,)] = driver.execute_query("""
            CREATE (:Person:Actor {id: 'a/1', age: 7, tall: 1.5, far: -1.0 / 0, alive: true,
                    born: date('2000-01-02'), seen: datetime('2020-01-01T10:00:00.50[Europe/Paris]'),
                    wakes: localtime('07:00'), naps: duration('-PT90M'), tags: ['x', 'y@en'],
                    at: point({longitude: 2, latitude: 48})})
                   -[:LIVES_IN {since: 2001}]->(city:City {name: 'Paris'})
            RETURN elementId(city)""").records
        facts, reading = read()
    finally:
        driver.execute_query("DROP CONSTRAINT test_key")
    about = {(p, o.replace(XSD, "")) for s, p, o, _ in facts if s == "Person/a%2F1"}
    assert about == {
        *((RDF_TYPE, "Person"), (RDF_TYPE, "Actor"), ("LIVES_IN", f"node/{city}")),
        *(("id", '"a/1"'), ("tags", '"x"'), ("tags", '"y@en"'), ("alive", '"true"^^<boolean>')),
        *(("age", '"7"^^<integer>'), ("tall", '"1.5"^^<double>'), ("far", '"-INF"^^<double>')),
        *(("born", '"2000-01-02"^^<date>'), ("seen", '"2020-01-01T10:00:00.5+01:00"^^<dateTime>')),
        *(("wakes", '"07:00:00"^^<time>'), ("naps", '"-PT1H30M"^^<duration>')),
        ("at", '"POINT(2.0 48.0)"^^<http://www.opengis.net/ont/geosparql#wktLiteral>'),
    }
    assert len(facts) == len(about) + 2
    assert sorted(text.rpartition(": ")[2] for text in reading.warnings) == [
        "LIVES_IN.since (1).",
        "seen (1).",
        "tags (1).",
    ]
    assert driver.execute_query("MATCH (n) RETURN count(n)").records[0][0] == 2


def test_a_graph_from_neosemantics_keeps_its_iris(driver, read):
    driver.execute_query(f"""
        CREATE (:_NsPrefDef {{ex: '{EX}'}}),
               (:_GraphConfig {{_keepLangTag: true, _keepCustomDataTypes: true}}),
               (:Resource:ex__Cat {{uri: '{EX}a', ex__name: ['chat@fr', 'a@b.org'], `urn:size`: '3^^ex__cm'}})
               -[:ex__has]->(:Resource {{uri: 'bnode://b0'}})""")
    facts, reading = read()
    [blank] = [o for _, _, o, _ in facts if o.startswith("_:")]
    assert {" ".join(fact[:3]).replace(EX, ":") for fact in facts} == {
        f":a {RDF_TYPE} :Cat",
        ':a :name "chat"@fr',
        ':a :name "a@b.org"',
        ':a urn:size "3"^^<:cm>',
        f":a :has {blank}",
    }
    assert (reading.prefixes, reading.warnings, read()[0]) == ({"ex": EX}, [], facts)


def test_another_kb_comes_as_its_facts_and_the_kb_itself_is_refused(kb, neo4j, read, tmp_path):
    (tmp_path / "a.trig").write_text(f'@prefix ex: <{EX}> . ex:a ex:p 01 . ex:g {{ ex:a ex:p 01, "b"@en }}')
    kb.import_files(tmp_path / "a.trig")
    facts, reading = read(neo4j["neo4j_uri"] + "/neo4j")
    one = f'"01"^^<{XSD}integer>'
    assert facts == {
        (f"{EX}a", f"{EX}p", *rest) for rest in [(one, ""), (one, f"{EX}g"), ('"b"@en', f"{EX}g")]
    }
    assert reading.prefixes["ex"] == EX
    with pytest.raises(InputError, match="own database"):
        read(store=kb.store)


def test_mistakes_name_their_fix_and_no_password(neo4j, read):
    uri = neo4j["neo4j_uri"]
    for options, message in [
        ({"password": "s3cret"}, "refused the login"),
        ({"uri": uri.replace("//", "//neo4j:s3cret@")}, "LACUNA_SOURCE_PASSWORD"),
        ({"uri": f"{uri}/missing"}, "missing"),
    ]:
        with pytest.raises(InputError, match=message) as raised:
            read(**options)
        assert "s3cret" not in str(raised.value)
