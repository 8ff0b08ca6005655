import json
from types import SimpleNamespace

from lacuna.answers.events import NewAnswer
from lacuna.answers.ledger import record_answers
from lacuna.exchange.logins import Address
from lacuna.exchange.property_graph import read_neo4j
from lacuna.exchange.reading import Reading
from lacuna.kb.snapshot import Snapshot
from lacuna.kb.terms import RDF_TYPE, canonical, literal
from lacuna.review.export.cypher import as_cypher
from lacuna.settings import Settings


def stage(kb):
    kb.change([(f"Q{n}", "rdf:type", "Q900") for n in range(1, 31)])
    kb.change([(f"Q{n}", "P19", f"Q{100 + n % 3}") for n in range(4, 31)] + [("Q1", "rdfs:label", '"One"')])
    for session, who, rows in [
        ("audit a1", "first", [("Q1", "Q100", "yes"), ("Q2", "Q100", "yes"), ("Q4", "Q100", "skip")]),
        ("audit a2", "second", [("Q1", "Q100", "no")]),
    ]:
        answers = [NewAnswer(question=s, subject=s, predicate="P19", object=o, verdict=v) for s, o, v in rows]
        record_answers(kb.store, session, {who: answers})


def test_review_over_http(kb, api):
    def post(action, **body):
        return api.post(f"/v1/review/{action}", json={"who": "reviewer", **body}).json()

    def get(what, **params):
        return api.get(f"/v1/review/{what}", params=params)

    def states(**params):
        return {each["number"]: each["state"] for each in get("answers", **params).json()["answers"]}

    stage(kb)
    page = get("answers", limit=1).json()
    assert (page["total"], page["labels"]["Q1"], page["answers"][0]["conflicts"][0]["who"]) == (
        3,
        "One",
        "first",
    )
    assert states(cursor=page["next_cursor"]) == {1: "staged", 0: "conflict"}
    assert states(entity="One", who="first", predicate="P19", session="a1") == {0: "conflict"}
    assert get("answers", session="a9").status_code == 404

    prediction = ["Q3", "P19", "Q101"]
    assert post("accept", answers=[0], facts=[prediction])["overruled"] == 1
    assert post("accept", answers=[0], facts=[prediction])["unchanged"] == 2
    [rejection] = post("reject", answers=[1])["decisions"]
    assert states(state="all") == {4: "accepted", 3: "overruled", 2: "skipped", 1: "overruled", 0: "accepted"}
    assert get("export", format="qs").text == "Q1\tP19\tQ100\nQ3\tP19\tQ101\n"
    assert [post("undo", decisions=[rejection["number"]])["undone"] for _ in range(2)] == [[6], []]

    assert [post("commit")["added"] for _ in range(2)] == [2, 0]
    assert post("accept", facts=[prediction])["decisions"] == []
    assert "Revert the review r1" in post("reject", answers=[0])["detail"]
    assert post("accept", session="a1")["decisions"][0]["session"] == "review r2"
    assert get("export", state="staged").text == "subject\tpredicate\tobject\nQ2\tP19\tQ100\n"
    assert len(get("export", state="committed", format="nt").text.splitlines()) == 2
    assert get("export/report", format="cypher").json() == {"format": "cypher", "facts": 3, "left_out": []}
    assert post("commit")["sessions"] == ["review r2"]

    assert [post("revert", session="r1")["removed"] for _ in range(2)] == [2, 0]
    assert states() == {4: "staged", 0: "staged"}
    changes = [
        (c["kind"], c["session"], c["count"], bool(c["reverted_by"]))
        for c in get("history").json()["changes"]
    ]
    assert changes == [
        ("revert", "review r1", 2, False),
        ("commit", "review r2", 1, False),
        ("commit", "review r1", 2, True),
    ]
    assert [each["revertible"] for each in get("sessions").json()["sessions"]] == [True, False, False, False]
    assert post("commit", all=True)["added"] == 2
    assert "/v1/review/export" in api.get("/openapi.json").json()["paths"]


def test_review_in_the_terminal(kb, run_cli, tmp_path):
    stage(kb)
    assert "against 0, yes: P19(One, Q100) (first, audit a1" in run_cli("review").stdout
    accepted = run_cli("review", "accept", 0, "--fact", "Q3", "P19", "nowhere", "--json")
    assert len(json.loads(accepted.stdout)["decisions"]) == 2
    assert "nowhere has no Wikibase id" in run_cli("review", "export", "facts.qs").stdout.replace("\n  ", " ")
    assert (tmp_path / "facts.qs").read_text() == "Q1\tP19\tQ100\nQ2\tP19\tQ100\n"
    assert "lacuna review revert r1" in run_cli("review", "commit").stdout
    assert "commit of the review r1" in run_cli("review", "history").stdout


def test_the_queue_and_the_gaps_lead_to_interviews(kb, api):
    stage(kb)
    assert {each["entity"] for each in api.get("/v1/queue?class=Q900").json()["entities"]} == {"Q1", "Q3"}
    [gap] = kb.gaps.list(entity="Q3", predicate="P19").gaps
    interview = kb.interviews.start(**gap.interview.request)
    assert interview.question.predicate == "P19"
    town = {"text": "New town", "new": True}
    api.post(f"/v1/interviews/{interview.id}/volunteer", json={"predicate": "P19", "values": [town]})
    assert (kb.gaps.list(entity="Q3", predicate="P19").gaps, kb.queue.list().total) == ([], 1)
    commands = api.get("/v1/review/export", params={"format": "qs", "session": interview.id}).text
    assert commands == 'CREATE\nLAST\tLen\t"New town"\nQ3\tP19\tLAST\n'


def test_cypher_adds_exactly_the_facts_to_the_graph_that_they_came_from(neo4j, driver, settings):
    def read():
        login = {
            "source_host": Address.of(neo4j["neo4j_uri"]).host,
            "source_password": neo4j["neo4j_password"],
        }
        batches = read_neo4j(neo4j["neo4j_uri"], Reading(Settings(**login)), SimpleNamespace())
        return {fact for batch in batches for fact in zip(*batch[:3], strict=True)}

    driver.execute_query("CREATE CONSTRAINT review_key FOR (p:Person) REQUIRE (p.land, p.id) IS UNIQUE")
    try:
        [(element,)] = driver.execute_query("""
            CREATE (:Person {land: 'a/b', id: 1, rank: 1, name: 'A'}), (:Person {land: 'c', id: 2, rank: 1}),
                   (city:City {name: 'Paris'})
            RETURN elementId(city)""").records
        before, one, city = read(), "Person/a%2Fb/1", f"node/{element}"
        text = "'}) DETACH DELETE s; //\n\\u0027 \\' \" `\u202e \U0001f600 $x"
        values = [
            *('"-7"^^xsd:integer', '"1e+30"^^xsd:double', '"-INF"^^xsd:double', '"true"^^xsd:boolean'),
            *(
                '"2000-01-02"^^xsd:date',
                '"2020-01-01T10:00:00.5+01:00"^^xsd:dateTime',
                '"07:00:00"^^xsd:time',
            ),
            *(
                '"PT1H30M"^^xsd:duration',
                '"POINT(2.0 48.0)"^^<http://www.opengis.net/ont/geosparql#wktLiteral>',
            ),
        ]
        facts = [(one, f"value{n}", canonical(value)) for n, value in enumerate(values)]
        facts += [(one, "name", literal(text)), (one, "name", '"C"'), (city, "a` = 1 //", '"B"')]
        facts += [(one, "LIVES`IN", city), (city, RDF_TYPE, "Big city"), ("urn:new", "NEAR", city)]
        facts += [("Person/c/3", "KNOWS", "Person/c/2")]
        lost = [(one, "id", canonical('"5"^^xsd:integer')), (one, "rank", '"x"'), (one, "a\\u0060", city)]
        lost += [("_:b", "NEAR", city), ("Person/c/x", "NEAR", city)]
        script = as_cypher(facts + lost, Snapshot.from_triples(before))
        for line in script.lines * 2:
            driver.execute_query(line)
        after = read()
    finally:
        driver.execute_query("DROP CONSTRAINT review_key")
    key = [(RDF_TYPE, "Person"), ("land", '"c"'), ("id", canonical('"3"^^xsd:integer'))]
    assert after == {*before, *facts, *(("Person/c/3", *each) for each in key)}
    assert [each.fact for each in script.left_out] == lost
