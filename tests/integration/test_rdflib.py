import gzip
import io
import os
import subprocess
import sys
from pathlib import Path

import pytest
from rdflib import BNode, Dataset, Graph, Literal, Namespace, URIRef
from rdflib.compare import isomorphic

from lacuna.errors import InputError
from lacuna.kb.terms import XSD
from tests.endpoints import oxigraph

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:rdflib")  # It warns of its own calls.

EX = Namespace("http://example.org/")
TURTLE = f"""@prefix ex: <{EX}> . @prefix xsd: <{XSD}> . @prefix schema: <http://schema.org/> .
    ex:a ex:knows ex:b, [ schema:name "chat"@fr ];
        ex:v 01, " a  b"^^xsd:token, "2020-01-01T00:00:00Z"^^xsd:dateTime .
    ex:b ex:knows ex:c ."""


@pytest.fixture
def graph(kb):
    graph = Graph(store="lacuna")
    graph.open(kb)
    yield graph
    graph.close()


def test_a_parse_is_one_exact_change_that_can_be_queried(kb, graph):
    graph.bind("mine", EX.mine)
    for _ in range(2):
        graph.parse(data=TURTLE)
    with pytest.raises(InputError, match="line 1"):
        graph.parse(data=f"<{EX.x}> <{EX.p}> 1 . oops")
    graph.commit()
    assert (kb.stats().facts, kb.stats().revision, len(graph)) == (7, 1, 7)
    assert set(map(str, graph.objects(EX.a, EX.v))) == {"01", " a  b", "2020-01-01T00:00:00Z"}
    assert list(graph.query("SELECT ?z { ex:a ex:knows/ex:knows ?z }")) == [(EX.c,)]
    assert list(graph.query("SELECT ?n { ?s schema:name ?n }")) == [(Literal("chat", "fr"),)]
    assert graph.query('ASK { ?s ex:v "2020-01-01T00:00:00Z"^^xsd:dateTime }').askAnswer
    assert "ex:knows" in graph.serialize()

    kb.change(add=[("New York", "in", "USA")])
    assert len(graph) == 8
    graph.parse(data=f"@prefix ex: <{EX}> . ex:b is ex:likes of ex:a .", format="n3")
    assert (EX.a, EX.likes, EX.b) in graph
    assert isomorphic(kb.to_graph(), graph)
    assert kb.import_graph(kb.to_graph()).added == 0


def test_changes_show_at_once_and_are_written_together(kb, graph):
    node = BNode()
    graph.add((EX.a, EX.p, node)).add((node, EX.p, Literal(0)))
    assert (len(graph), graph.value(node, EX.p), kb.stats().facts) == (2, Literal(0), 0)
    graph.commit()
    assert (graph.value(EX.a, EX.p), kb.stats().facts, kb.stats().revision) == (node, 2, 1)

    assert len(graph.remove((URIRef(""), None, None))) == 2
    graph.remove((None, EX.p, None))
    assert list(graph) == []
    graph.rollback()
    graph.update("DELETE { ?s ?p 0 } INSERT { ?s ?p 1 } WHERE { ?s ?p 0 }")
    assert (graph.value(node, EX.p), kb.stats().facts, kb.stats().revision) == (Literal(1), 2, 2)
    with pytest.raises(InputError, match="literal"):
        graph.update(
            f"INSERT DATA {{ <{EX.x}> <{EX.p}> 2 }}; INSERT DATA {{ <{EX.x}> <{EX.p}> 3 . 4 <{EX.p}> 5 }}"
        )
    graph.set((node, EX.p, Literal(7)))
    graph.close()
    assert sorted(o for o in kb.to_graph().objects() if isinstance(o, Literal)) == [Literal(7)]


def test_datasets_keep_their_graphs(kb, graph):
    trig = f"@prefix : <{EX}> . :a :p :b . :g {{ :a :p :b . :c :p [ :q 1 ] }}"
    assert [kb.import_graph(Dataset().parse(data=trig, format="trig")).added for _ in range(2)] == [3, 0]
    assert "schema" not in kb.store.catalog().prefixes
    assert sorted(map(len, kb.to_dataset().graphs())) == [1, 3]

    dataset = Dataset(graph.store)
    dataset.graph(EX.h).parse(data=f"<{EX.d}> <{EX.p}> <{EX.e}> .", format="nt")
    counts = dataset.query("SELECT ?g (COUNT(*) AS ?n) { GRAPH ?g { ?s ?p ?o } } GROUP BY ?g")
    assert {name: int(count) for name, count in counts} == {EX.g: 3, EX.h: 1}
    assert (len(dataset.default_graph), len(graph)) == (1, 4)
    with pytest.raises(InputError, match="leave one graph"):
        dataset.remove_graph(EX.g)
    dataset.remove_graph(EX.h)
    dataset.commit()
    assert kb.stats().facts == 3


def test_the_examples_run_and_nothing_is_lost_at_exit(kb, neo4j, tmp_path):
    def run(*arguments):
        variables = os.environ | {f"LACUNA_{name.upper()}": value for name, value in neo4j.items()}
        done = subprocess.run(
            [sys.executable, *arguments], env=variables, cwd=tmp_path, capture_output=True, text=True
        )
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout.splitlines()

    examples = Path(__file__).parents[2] / "examples"
    (tmp_path / "a.ttl").write_text(TURTLE)
    assert run(examples / "import_dump.py", "a.ttl")[:2] == ["The KB holds 7 facts.", "3 ex:knows"]
    with oxigraph(f"@prefix : <{EX}> . :b :knows :c, :d; :likes :e .") as url:
        assert run(examples / "import_endpoint.py", url, str(EX.knows)) == [
            "Read 2 facts, of which 1 are new."
        ]
    run("-c", "from rdflib import *; Graph(store='lacuna').add((RDF.nil, RDF.type, RDF.List))")
    assert kb.stats().facts == 9


def test_files_streams_and_load_reach_the_kb(kb, graph, tmp_path):
    def fact(name):
        return f"<{EX[name]}> <{EX.p}> <{EX.o}> ."

    (tmp_path / "a.nt.gz").write_bytes(gzip.compress(fact("a").encode()))
    (tmp_path / "b.ttl").write_text(fact("b"))
    graph.parse(tmp_path / "a.nt.gz").parse(io.StringIO(fact("c"))).parse(io.BytesIO(fact("d").encode()))
    graph.parse(data={"@id": str(EX.e), str(EX.p): {"@id": str(EX.o)}}, format="json-ld")
    graph.update(f"LOAD <{(tmp_path / 'b.ttl').as_uri()}>")
    assert set(kb.to_graph().subjects()) == {EX[name] for name in "abcde"}
