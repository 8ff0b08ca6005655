import csv
import json


def add_books(kb):
    facts = [(f"book{i}", "rdf:type", "Book") for i in range(40)]
    facts += [(f"book{i}", "rdfs:label", f'"=Title {i}"') for i in range(40)]
    facts += [(f"book{i}", "genre", f"genre{i % 2}") for i in range(2, 40)]
    kb.change(facts)


def test_gaps_and_bias_over_http(kb, api):
    assert api.get("/v1/gaps").json()["total"] == 0
    add_books(kb)
    reply = api.get("/v1/gaps", params={"class": "Book", "limit": 1}).json()
    assert reply == kb.gaps.list(class_="Book", limit=1).model_dump()
    assert (reply["total"], reply["labels"]["book0"]) == (2, "=Title 0")
    refusal = api.get("/v1/gaps", params={"class": "Bok"})
    assert (refusal.status_code, "Did you mean Book?" in refusal.text) == (422, True)
    rows = list(csv.DictReader(api.get("/v1/gaps/export").text.splitlines()))
    assert [(row["entity"], row["name"], row["having"]) for row in rows] == [
        ("book0", "'=Title 0", "38"),
        ("book1", "'=Title 1", "38"),
    ]
    assert api.get("/v1/bias", params={"predicate": "genre"}).json() == kb.gaps.bias("genre").model_dump()
    assert "<svg" in api.get("/v1/bias/report").text
    parameters = api.get("/openapi.json").json()["paths"]["/v1/gaps"]["get"]["parameters"]
    assert "class" in [parameter["name"] for parameter in parameters]

    kb.change([("book0", "genre", "genre0")])
    assert [gap["entity"] for gap in api.get("/v1/gaps").json()["gaps"]] == ["book1"]


def test_the_commands(kb, run_cli, tmp_path):
    add_books(kb)
    assert "=Title 0; =Title 1" in run_cli("gaps", "--class", "Book").stdout
    assert json.loads(run_cli("gaps", "--output", "gaps.tsv", "--json").stdout)["gaps"] == 2
    assert (tmp_path / "gaps.tsv").read_text("utf-8").startswith("entity\tname\t")
    assert run_cli("bias", "genre", "--output", "report.html").returncode == 0
    assert "38 of the 40 members of Book have it (95%)." in (tmp_path / "report.html").read_text("utf-8")
