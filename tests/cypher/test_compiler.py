from pathlib import Path

import pytest

from lacuna.kb.snapshot import Snapshot
from lacuna.rules.bindings import schema_of
from lacuna_cypher import Table, compile_rule, compile_small
from tests.rules.helpers import FACTS, read

SCHEMA = schema_of(Snapshot.from_triples(FACTS).catalog)._replace(
    tables={"p": Table("p", 1000), "q": Table("q", 100), "r": Table("r", 500)}
)
PAIRS = [
    block.split("\n", 2)
    for block in Path(__file__).with_name("rules_and_cypher.txt").read_text("utf-8").strip().split("\n\n")
]


@pytest.mark.parametrize(("title", "text", "cypher"), PAIRS, ids=[title for title, _, _ in PAIRS])
def test_rules_and_their_cypher(title, text, cypher):
    assert compile_rule(*read(text).rules, SCHEMA).text == cypher


def test_a_short_body_has_a_one_row_form():
    assert compile_small(*read("r(?x, ?y) :- p(?x, ?z), p(?y, ?z)").rules, SCHEMA, 10).text.splitlines() == [
        "CYPHER 5",
        "MATCH (a)-[:p]->(c)",
        "MATCH (b)-[:p]->(c)",
        "WITH DISTINCT a, b LIMIT 10",
        "RETURN collect(a.id) AS a, collect(b.id) AS b",
    ]


def test_names_stay_out_of_the_text():
    query = compile_rule(*read("r(?MATCH, ?b) :- p(?MATCH, ?b), q(?b, <`'}) \\u0060>)").rules, SCHEMA)
    assert query.parameters == {"term1": "`'}) \\u0060"}
    assert not set(query.text) & set("`'\\")


def test_an_unsafe_type_name_is_refused():
    with pytest.raises(ValueError, match="not safe"):
        compile_rule(*read("r(?a, ?b) :- p(?a, ?b)").rules, SCHEMA._replace(tables={"p": Table("p]->()", 1)}))
