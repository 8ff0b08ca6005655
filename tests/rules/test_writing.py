"""Writing rule files, and reading them back."""

import csv
import json
from io import BytesIO, StringIO
from itertools import permutations
from random import Random

import pyoxigraph as ox
import pytest
import rdflib

from lacuna.errors import InputError
from lacuna.exchange.names import iri_for_term
from lacuna.exchange.rdf_writing import write_rdf
from lacuna.kb.encoding import Batch
from lacuna.kb.snapshot import Snapshot
from lacuna.kb.terms import as_literal, is_literal
from lacuna.rules.reading import RuleReader
from lacuna.rules.writing import format_of_path
from lacuna_cypher import Rule
from tests import oracle
from tests.rules.helpers import HOSTILE_FACTS, HOSTILE_RULES, export, printed, read

FACTS = [("Ann", predicate, "USA") for predicate in "pqr"]
CATALOG = Snapshot.from_triples(FACTS).catalog


def written(format, *texts, **options):
    return export(read(*texts).rules, format, CATALOG, **options)


def forms(rule):
    """A rule, whatever its variables' names and the order of its conditions."""
    orders = (Rule(rule.head, body, rule.negated, rule.inequalities) for body in permutations(rule.body))
    rules = map(Rule.canonical, orders)
    return {(each.atoms, frozenset(map(frozenset, each.inequalities))) for each in rules}


def test_amie_lines_are_amies_own():
    line = "?f  q  ?b  ?a  p  ?f   => ?a  r  ?b\t0.5\t0.75\t1\t3\t4\t3\t?a"
    text, report = written("amie", line)
    assert text.splitlines()[1:] == [line]
    assert report == (1, 0, [])
    assert read(file=text).rules == read(line).rules


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("r(?x, ?y) :- q(?y, ?z), p(?x, ?z)", "+0.75\tr(X,Y) <= p(X,A), q(Y,A)"),
        ("r(?x, ?y) :- q(?y, ?z), p(?x, ?z), all different", "0.75\tr(X,Y) <= p(X,A), q(Y,A)"),
        ("r(Ann, ?y) :- q(?z, USA), p(?y, ?z)", "+0.75\tr(Ann,Y) <= p(Y,A), q(A,USA)"),
        ("r(?x, USA) :- p(?z, ?x)", "+0.75\tr(X,USA) <= p(A,X)"),
        ("r(X,me_myself_i) <= p(X,USA)", "0.75\tr(X,X) <= p(X,USA)"),
    ],
)
def test_anyburl_bodies_follow_their_path(rule, expected):
    text, report = written("anyburl", rule)
    assert text == f"4\t3\t{expected}\n"
    assert any("object identity" in warning for warning in report.warnings) == ("+" in expected)
    assert forms(*read(file=text).rules) == forms(*read(rule).rules)


def test_made_up_counts_yield_the_headline():
    text, _ = written("anyburl", "r(X,Y) <= p(X,Y)", headline=True)
    predictions, correct, confidence, _ = text.split("\t")
    assert int(correct) / (int(predictions) + 5) == float(confidence) == 0.8125


@pytest.mark.parametrize(
    ("format", "rule", "lack"),
    [
        ("amie", "r(?a, ?b) :- p(?a, ?b), not q(?a, ?b)", "negation"),
        ("amie", "r(?a, <?b>) :- p(?a, USA)", "some names"),
        ("amie", "r(?a, USA) :- p(<=1+1>, ?a)", "some names"),
        ("anyburl", "r(?a, ?b) :- p(?a, ?b), q(?a, ?b)", "not one path"),
        ("anyburl", "r(?a, ?b) :- p(?a, ?c), p(?b, ?c), ?a != ?b", "inequalities"),
        ("anyburl", "r(?a, ?b) :- p(?a, USA), p(?b, USA)", "not one path"),
        ("anyburl", "r(?a, x) :- p(?a, USA)", "some names"),
        ("anyburl", "new(?a, ?b) :- p(?a, ?b)", "without facts"),
        ("sparql", "r(?a, _:b1) :- p(?a, USA)", "blank node"),
    ],
)
def test_what_a_format_cannot_express_is_left_out_and_reported(format, rule, lack):
    kept = "r(X,Y) <= p(X,Y)"
    text, report = written(format, rule, kept, rule)
    assert text == written(format, kept)[0]
    assert report[:2] == (1, 2)
    [warning] = report.warnings
    assert warning.startswith("Left out 2 rules")
    assert lack in warning


@pytest.mark.parametrize("format", ["text", "json", "csv", "amie", "anyburl"])
def test_every_rule_comes_back_unchanged_or_is_left_out(format):
    random = Random(1)
    snapshot = Snapshot.from_triples([*oracle.random_graph(random), *HOSTILE_FACTS])
    reader = RuleReader(snapshot.catalog, set(snapshot.terms).intersection, 12)
    rules = list(HOSTILE_RULES)
    for rule in (oracle.random_rule(random, 3) for _ in range(200)):
        try:
            rules += reader.read(file_text=export([rule], "text", snapshot.catalog)[0]).rules
        except InputError:  # Not connected.
            continue
    kept = [rule for rule in rules if export([rule], format, snapshot.catalog)[1].written]
    back = reader.read(file_text=export(rules, format, snapshot.catalog)[0]).rules
    if format in ("amie", "anyburl"):
        assert len(kept) > 20
        assert list(map(forms, back)) == list(map(forms, kept))
    else:
        assert back == rules


@pytest.mark.parametrize("format", ["text", "json", "csv", "amie", "anyburl"])
def test_no_rules_come_back_as_none(format):
    assert read(file=written(format)[0]).rules == []


@pytest.mark.parametrize("name", ["rules.XLSX", "rules.csv.gz"])
def test_text_is_not_written_under_the_name_of_a_workbook_or_an_archive(name):
    with pytest.raises(InputError, match=r"End the name in \.csv"):
        format_of_path(name)


def test_json_and_csv_carry_the_measures():
    rule = "r(?a, ?b) :- p(?a, ?b)"
    [record] = json.loads(written("json", rule)[0])["results"]
    assert record == {
        **{"rule": rule, "head": "r", "confidence": 0.8125, "support": 3, "predictions": 4},
        **{"head_coverage": 0.5, "cwa": 0.75, "pca": 1, "pca_body_size": 3, "pca_side": "subject"},
        "words": "=words",
    }
    [row] = csv.DictReader(StringIO(written("csv", rule)[0]))
    assert row == {name: str(value) for name, value in record.items()} | {"words": "'=words"}


@pytest.mark.parametrize(
    "file",
    [
        '["RULE"]',
        '\ufeff{"rules": [{"rule": "RULE", "support": 3}]}',
        "My rules\r\n\r\nsupport;Rule\r\n3;RULE\r\n;\r\nsupport;Rule\r\n",
        '"Rule","Head Coverage"\n"?a  p  ?b   => ?a  r  ?b",0.5\n',
        "rule\nRULE\n",
        "score;rule\n#DIV/0!;RULE",
        '# A rule, or two\nid\trule\n1\t"RULE"',
    ],
)
def test_rules_are_found_in_json_and_tables(file):
    rule = "r(?a, ?b) :- p(?a, ?b)"
    assert printed(file=file.replace("RULE", rule)) == [rule]


@pytest.mark.parametrize(
    ("file", "message"),
    [
        ("#N/A\t3\t0.75\tr(X,Y) <= p(X,Y)", "line 1"),
        ('{"results": [', "not valid JSON"),
        ('{"results": [{"text": "x"}]}', "must list its rules"),
        ('["r(?a, ?b) :- p(?a, ?b)", "r(?a"]', "rules.txt, rule 2"),
        ('id,rule\n1,"r(?a, ?b) :- p(?a, ?b)"\n2\n', "line 3.*has no rule"),
    ],
)
def test_a_broken_table_names_its_fault(file, message):
    with pytest.raises(InputError, match=message):
        read(file=file)


def test_a_miners_file_survives_a_spreadsheet():
    lines = ['"?a  p  ""x""   => ?a  r  ""y"""\t0.5', '4\t3\t+0.75\t"r(X,""y"") <= p(X,""x"")"']
    assert printed(file="\n".join(lines)) == ['r(?a, "y") :- p(?a, "x")'] * 2
    for line in ['"4"\t"3"\t"+0.75"\t"r(X,Y) <= p(X,Y)"', "4,000\t3.0\t+0,75\tr(X,Y) <= p(X,Y)"]:
        assert printed(file=line) == ["r(?a, ?b) :- p(?a, ?b)"]
    assert printed(file='"x"  p  ?a   => ?a  r  "y"\t0.5') == ['r(?a, "y") :- p("x", ?a)']


@pytest.mark.parametrize("delimiter", ",;")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_a_miners_file_may_be_saved_with_commas_or_semicolons(delimiter, quoting):
    half = "0,5" if delimiter == ";" else "0.5"
    rows = [
        ["4", "2", half, "r(X,Y) <= p(X,A), q(A,Y)", ""],
        ["", "", ""],
        ["4", "2", f"+{half}", 'r(X,"y") <= p(X,"x;z")'],
        ["?a  p  ?b   => ?a  r  USA", half, half, "1", "2", "4", "2", "?a"],
        ["?a  p  ?b   => ?a  r  1,000", half, half, "1", "2", "4", "2", "-1"],
    ]
    saved = StringIO()
    writer = csv.writer(saved, delimiter=delimiter, quoting=quoting)
    writer.writerows(rows)
    assert printed(file=saved.getvalue()) == printed(file="\n".join(map("\t".join, rows)))


def test_commas_in_a_name_are_not_taken_for_cells():
    assert printed(file="?a  p  ?b => ?a  r  1,000,000,000") == ["r(?a, <1,000,000,000>) :- p(?a, ?b)"]


def test_sparql_predicts_what_brute_force_does():
    def node(term):
        parts = as_literal(term)
        return rdflib.Literal(parts.value, parts.language) if parts else rdflib.URIRef(iri_for_term(term))

    random = Random(2)
    for triples, rules in [
        (oracle.random_graph(random), [oracle.random_rule(random, 3) for _ in range(40)]),
        (HOSTILE_FACTS, HOSTILE_RULES),
    ]:
        rules = [
            Rule(r.head._replace(predicate=f"h{n}"), r.body, r.negated, r.inequalities)
            for n, r in enumerate(rules)
        ]
        write_rdf([Batch.of(triples)], dump := BytesIO(), ox.RdfFormat.N_TRIPLES, {})
        query, _ = export(rules, "sparql", Snapshot.from_triples(triples).catalog)
        expected = {
            (node(subject), node(rule.head.predicate), node(object_))
            for rule in rules
            for subject, object_ in oracle.predictions(rule, triples)
            if not is_literal(subject)
        }
        found = rdflib.Graph().parse(data=dump.getvalue(), format="nt").query(query)
        assert {fact for fact in found if not isinstance(fact[0], rdflib.Literal)} == expected
        (store := ox.Store()).load(dump.getvalue(), ox.RdfFormat.N_TRIPLES)
        assert len(set(store.query(query))) == len(expected) > 20
