import gzip
import json

import pytest

from lacuna.errors import InputError
from lacuna.kb.terms import RDF_TYPE, XSD
from tests.facts import stored_facts

EX = "http://example.org/"


@pytest.fixture
def turtle(tmp_path):
    def write(text):
        path = tmp_path / "facts.ttl"
        path.write_text(f"@prefix : <{EX}> . @prefix xsd: <{XSD}> .\n{text}", encoding="utf-8")
        return path

    return write


@pytest.mark.parametrize(
    "values",
    [
        ['"x"', '"y"'],
        ['"chat"@fr', '"chat"@en'],
        [
            f'"2020-01-01T00:00:00Z"^^<{XSD}dateTime>',
            f'"2020-01-01-06:00"^^<{XSD}date>',
            f'"01"^^<{XSD}integer>',
        ],
    ],
)
def test_every_value_reads_back_as_written(kb, turtle, values):
    kb.import_files(turtle(f":a :p {', '.join(values)} ."))
    assert stored_facts(kb) == {(f"{EX}a", f"{EX}p", value) for value in values}


def test_importing_again_adds_nothing(run_cli, turtle):
    runs = [run_cli("import", turtle(':a :p "x" .'), "--json") for _ in range(3)]
    assert [(run.returncode, json.loads(run.stdout)["added"]) for run in runs] == [(0, 1), (0, 0), (0, 0)]
    assert json.loads(run_cli("stats", "--json").stdout) == {
        "facts": 1,
        "entities": 1,
        "predicates": 1,
        "revision": 1,
    }


def test_an_iri_is_one_node(kb, turtle):
    kb.import_files(turtle(":a :p :b . :b :q :a ."))
    assert (kb.stats().facts, kb.stats().entities) == (2, 2)


def test_imported_prefixes_serve_in_requests(kb, turtle):
    kb.import_files(turtle(":a :p :b ."))
    kb.change(add=[(":b", ":p", ":c")], remove=[(":a", ":p", ":b")])
    assert stored_facts(kb) == {(f"{EX}b", f"{EX}p", f"{EX}c")}


def test_base_resolves_relative_iris(kb, turtle):
    kb.import_files(turtle("<a> <p> <b> ."), base=EX)
    assert stored_facts(kb) == {(f"{EX}a", f"{EX}p", f"{EX}b")}


def test_a_gzipped_table_with_labels_and_types(kb, tmp_path):
    (tmp_path / "facts.tsv.gz").write_bytes(gzip.compress(b"\xef\xbb\xbf007\tP1\tWashington_D.C.\r\n\r\n"))
    (tmp_path / "labels.tsv").write_text("007\tBond\n")
    (tmp_path / "types.tsv").write_text("007\tSpy\n")
    kb.import_files(tmp_path / "facts.tsv.gz", labels=tmp_path / "labels.tsv", types=tmp_path / "types.tsv")
    assert {("007", "P1", "Washington_D.C."), ("007", RDF_TYPE, "Spy")} < stored_facts(kb)
    assert kb.store.labels(["007", "P1"]) == {"007": "Bond"}


def test_a_bad_line_is_named_and_nothing_is_written(kb, turtle):
    with pytest.raises(InputError, match=r"facts\.ttl, line 3"):
        kb.import_files(turtle(":a :p :b .\n:a :p ."))
    assert kb.stats().facts == 0


def test_a_missing_file_is_a_users_mistake(run_cli):
    run = run_cli("import", "absent.tsv")
    assert (run.returncode, run.stdout) == (2, "")
    assert "absent.tsv" in run.stderr
    assert "Traceback" not in run.stderr
