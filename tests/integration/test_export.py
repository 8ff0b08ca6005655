import gzip

import pytest

from lacuna.errors import InputError

TRIG = """
PREFIX e: <http://example.org/>
e:a e:p 01, "chat"@fr, [ e:q (1 2) ] .
e:g { e:a e:p 01, e:b }
"""


@pytest.fixture
def filled(kb, tmp_path):
    (tmp_path / "in.trig").write_text(TRIG)
    kb.import_files(tmp_path / "in.trig")
    kb.change(add=[("Star Trek: TNG", "made by", "=cmd"), ("_:b 1", "made by", "007")])
    return kb


def test_every_export_comes_back_as_the_same_facts(filled, tmp_path):
    filled.export(tmp_path / "before.nq")
    for name in ["a.nq.gz", "a.trig.bz2", "a.jsonld.xz", "a.tsv.zip", "a.csv", "a.ttl", "a.nt", "a.RDF"]:
        # Dropping graphs moves facts to the default graph, so those formats come last.
        if drop := name in ("a.ttl", "a.nt", "a.RDF"):
            with pytest.raises(InputError, match="graph names"):
                filled.export(tmp_path / name)
        assert filled.export(tmp_path / name, drop_graphs=drop).facts == 11
        reply = filled.import_files(tmp_path / name)
        assert (reply.read, reply.added) == (11, 0), name
        if not drop:
            filled.export(tmp_path / "after.nq")
            assert (tmp_path / "after.nq").read_text() == (tmp_path / "before.nq").read_text()
    assert len((tmp_path / "a.nt").read_text().splitlines()) == 11


def test_a_failed_export_leaves_the_old_file(kb, tmp_path):
    kb.change(add=[("a", "42", "b")])
    (folder := tmp_path / "out").mkdir()
    (folder / "a.rdf").write_text("old")
    with pytest.raises(InputError, match="predicate 42"):
        kb.export(folder / "a.rdf")
    with pytest.raises(InputError, match="cannot be written"):
        kb.export(folder / "missing" / "a.nt")
    with pytest.raises(InputError, match="Give a format"):
        kb.export(folder / "a.doc")
    assert [(file.name, file.read_text()) for file in folder.iterdir()] == [("a.rdf", "old")]


def test_the_command_and_the_route_give_the_same_file(filled, run_cli, api):
    printed = run_cli("export", "-", "--format", "nq").stdout
    assert len(printed.splitlines()) == 12
    assert api.get("/v1/export").text == printed
    packed = api.get("/v1/export?format=nq&compression=gz")
    assert "facts.nq.gz" in packed.headers["Content-Disposition"]
    assert gzip.decompress(packed.content).decode() == printed
    assert "graph names" in api.get("/v1/export?format=ttl").json()["detail"]
    assert api.get("/v1/export?format=ttl&drop_graphs=true").headers["Content-Type"].startswith("text/turtle")
