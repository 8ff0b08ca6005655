import csv
import io
import json

import pytest

from lacuna.errors import InputError

FACTS = [
    *[(f"p{number}", "bornIn", f"town{number % 5}") for number in range(150)],
    *[("=p0", "bornIn", "town0"), ("=p0", "bornIn", "town1"), ("bornIn", "rdfs:label", '"born in"')],
    *[("p0", "knows", "p0"), ("p0", "rdf:type", "Person")],
]


def test_choices_outlive_the_facts_and_show_what_breaks_them(kb, api, run_cli):
    kb.change(add=FACTS)
    [proposal] = api.get("/v1/constraints").json()["constraints"]
    id = proposal["id"]
    assert proposal["text"] == "Nothing has more than 1 value for “born in”."
    assert (proposal["evidence"]["support"], proposal["evidence"]["exceptions"]) == (150, 2)
    assert (kb.constraints.violations().total, kb.constraints.violations(id).total) == (0, 2)

    assert kb.constraints.reject(id).constraints[0].status == "rejected"
    assert (kb.constraints.list().total, kb.constraints.list(status="rejected").total) == (0, 1)
    assert kb.constraints.reset(id).constraints[0].status == "proposed"
    assert api.patch("/v1/constraints", json={"confirm": [id], "reject": [id]}).status_code in (400, 422)
    assert api.patch("/v1/constraints", json={"confirm": [id, "nothing"]}).status_code == 404
    assert kb.constraints.list(status="confirmed").total == 0

    loop = {"kind": "irreflexive", "predicate": "knows"}
    added = api.patch("/v1/constraints", json={"confirm": [id], "add": [loop]}).json()["constraints"][1]
    asking = {"entity": "p1", "kinds": ["fact", "relation"], "limit": 50}
    questions = api.post("/v1/questions", json=asking).json()["questions"]
    assert questions
    assert "bornIn" not in {question["predicate"] for question in questions}

    kb.change(add=[(f"p{number}", "bornIn", "elsewhere") for number in range(50)])
    first = api.get("/v1/violations", params={"limit": 100}).json()
    rest = kb.constraints.violations(cursor=first["next_cursor"])
    assert (first["total"], len(rest.violations), rest.next_cursor) == (103, 3, None)
    rows = list(csv.DictReader(io.StringIO(api.get("/v1/violations/export").text)))
    assert len({tuple(row.values()) for row in rows}) == 103
    assert "'=p0" in {row["subject"] for row in rows}

    assert "True of 100 facts, with 102 exceptions:" in run_cli("constraints", "--kind", "at_most").stdout
    assert json.loads(run_cli("constraints", "reset", added["id"], "--json").stdout)["constraints"] == []
    with pytest.raises(InputError, match="Did you mean Person"):
        kb.constraints.add("domain", "bornIn", classes=["Persn"])
    assert kb.constraints.add("domain", "bornin", classes=["person"]).definition.classes == ["Person"]
