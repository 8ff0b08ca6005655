"""Names and search, through the three interfaces."""

import pytest

from lacuna.errors import InputError

EX = "http://example.org/"
FACTS = [
    (f"{EX}q1", "rdfs:label", '"Geneva"@en-GB'),
    (f"{EX}q1", "skos:prefLabel", '"Genève"@fr'),
    (f"{EX}q1", "rdf:type", f"{EX}City"),
    (f"{EX}q2", "rdfs:label", '"Geneva"@en'),
    (f"{EX}q2", "rdf:type", f"{EX}Canton"),
    (f"{EX}q1", f"{EX}p1", f"{EX}q2"),
    (f"{EX}City", "rdfs:label", '"ville"@fr'),
    (f"{EX}p1", "rdfs:label", '"lies in"@en'),
]


def test_search_and_languages(kb, api, run_cli):
    kb.change(add=FACTS)
    reply = api.get("/v1/search?text=GENEV&limit=1", headers={"Accept-Language": "en;q=0.5, fr-CH"})
    assert "Accept-Language" in reply.headers["Vary"]
    [hit] = reply.json().pop("hits")
    assert (hit["entity"], hit["name"], hit["classes"]) == (f"{EX}q1", "Genève", [f"{EX}City"])
    assert reply.json()["labels"] == {f"{EX}q1": "Genève", f"{EX}City": "ville"}
    rest = api.get("/v1/search", params={"text": "GENEV", "cursor": reply.json()["next_cursor"]}).json()
    assert ([hit["entity"] for hit in rest["hits"]], rest["total"]) == ([f"{EX}q2"], 2)
    names = api.post("/v1/names", json={"terms": [f"<{EX}q1>", f"{EX}New_York", '"a"@en']}).json()["names"]
    assert names == {f"<{EX}q1>": "Geneva", f"{EX}New_York": "New York", '"a"@en': "a"}
    assert api.get("/v1/search?text=a&language=in French").status_code == 422

    assert [hit.entity for hit in kb.entities.search("geneva", type="canton").hits] == [f"{EX}q2"]
    kb.change(add=[(f"{EX}Canton", "rdfs:subClassOf", f"{EX}Region"), (f"{EX}q2", "rdfs:label", '"Gen"@rm')])
    [canton] = kb.entities.search("gen", type="region").hits
    assert (canton.entity, canton.matched) == (f"{EX}q2", canton.name)
    assert [hit.entity for hit in kb.entities.search(f"{EX}q2").hits] == [f"{EX}q2"]
    with pytest.raises(InputError, match=r"no class cant\. Did you mean Canton"):
        kb.entities.search("geneva", type="cant")

    kb.change(add=[(f"{EX}q1", "skos:altLabel", '"Genf"@de')])
    shown = run_cli("search", "genf", "--label-language", "fr")
    assert shown.stdout == f"Genève, found as “Genf” (ville; 5 facts)\n    {EX}q1\n"


def test_an_entitys_facts_and_the_classes(kb, api, run_cli):
    people = [(f"p{number}", "livesIn", f"{EX}q1") for number in range(12)]
    twins = [(f"{EX}q2", "holds", f"{EX}q1"), (f"{EX}q1", "rdfs:label", '"Genf"@de')]
    kb.change(add=[*FACTS, *people, *twins, ("p7", "knows", "p7"), (f"{EX}City", "rdfs:subClassOf", "Place")])
    kb.predicates.correct_all([{"predicate": "holds", "inverse": [f"{EX}p1"]}])

    reply = api.get("/v1/entity", params={"entity": "Genève", "language": "en"}).json()
    assert (reply["name"], reply["classes"], reply["facts"]) == ("Geneva", [f"{EX}City"], 18)
    groups = {reply["labels"].get(each["predicate"], each["predicate"]): each for each in reply["groups"]}
    assert {name: (g["direction"], g["role"], g["total"], g["repeats"]) for name, g in groups.items()} == {
        "label": ("outgoing", "label", 2, False),
        "prefLabel": ("outgoing", "label", 1, False),
        "type": ("outgoing", "knowledge", 1, False),
        "lies in": ("outgoing", "knowledge", 1, False),
        "livesIn": ("incoming", "knowledge", 12, False),
        "holds": ("incoming", "knowledge", 1, True),
    }
    assert groups["label"]["values"] == ['"Geneva"@en-gb', '"Genf"@de']
    first, cursor = groups["livesIn"]["values"], groups["livesIn"]["next_cursor"]
    [rest] = kb.entities.show(f"{EX}q1", predicate="livesIn", direction="incoming", cursor=cursor).groups
    assert (first[0], rest.next_cursor) == ("p7", None)
    assert sorted(first + rest.values) == sorted(subject for subject, *_ in people)
    assert api.get("/v1/entity", params={"entity": "p7", "cursor": cursor}).status_code == 422
    with pytest.raises(InputError, match="no entity nobody"):
        kb.entities.show("nobody")

    sizes = {each["term"]: each["members"] for each in api.get("/v1/classes").json()["classes"]}
    assert sizes == {f"{EX}City": 1, f"{EX}Canton": 1, "Place": 1}
    shown = run_cli("entity", "p1")
    assert shown.stdout == "p1 (1 fact)\n    p1\n\n→ livesIn: Geneva\n"


def test_labels_in_rules(kb):
    kb.change(add=FACTS)
    for written in ("<Lies in>", "lies in"):
        with pytest.raises(InputError, match=f"is a label, and rules take terms. Write <{EX}p1>"):
            kb.confidence([f"{EX}p1(?a, ?b) :- {written}(?b, ?a)"])


def test_a_predicate_that_the_profile_takes_for_a_label(kb):
    people = [(f"p{number}", "name", f'"Ada Number{number}"') for number in range(30)]
    kb.change(add=[*people, ("p1", "knows", "p2"), ("p2", "rdfs:label", '"Two"')])
    assert kb.entities.names(["p1", "p2"]).names == {"p1": "Ada Number1", "p2": "Two"}
    assert kb.entities.search("number17").hits[0].entity == "p17"
