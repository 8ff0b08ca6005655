"""Mining and stored rules, through all three interfaces."""

import gzip
import io
import json
import time
from random import Random

import pytest

from lacuna.confidence import scoring
from lacuna.errors import InputError, LimitError, NotFoundError
from lacuna.knowledge_base import KnowledgeBase
from lacuna.rules.cypher_coverage import cover_rules
from lacuna.rules.matcher import Matcher
from tests import oracle

RULE = "r(?a, ?b) :- p(?a, ?b)"
REVERSE = "p(?a, ?b) :- r(?a, ?b)"
HALF = [(f"s{n}", "p", f"o{n}") for n in range(6)] + [(f"s{n}", "r", f"o{n}") for n in range(3)]
"""The first rule holds for 3 of 6, and the second for 3 of 3."""


def facts(text):
    return [tuple(fact.split()) for fact in text.split(",")]


def counts(reply):
    return {each.rule: (each.support, each.predictions) for each in reply.results}


def origins(kb):
    return {each.rule: each.origin for each in kb.rules.all().results}


def finished(api, response):
    assert response.status_code == 202, response.text
    while (job := api.get(response.headers["Location"]).json())["state"] in ("queued", "running"):
        time.sleep(0.02)
    return job


def test_the_matcher_and_cypher_give_the_same_coverage(kb):
    random = Random(11)
    kb.change(add=oracle.random_graph(random))
    rules, snapshot = [oracle.random_rule(random) for _ in range(40)], kb.store.snapshot()
    matched = [oracle.named_coverage(each, snapshot.terms) for each in Matcher(snapshot).cover(rules)]
    queried = cover_rules(kb.store, rules).results
    assert matched == [oracle.named_coverage(each.coverage, snapshot.terms) for each in queried]
    assert sum(bool(each["subjects"]) for each in matched) > len(rules) / 3


def test_both_sources_and_stored_rules_give_the_same_results(kb, monkeypatch):
    random = Random(11)
    kb.change(add=oracle.random_graph(random))
    texts = ["r(X,Y) <= p(X,A), q(A,Y)", "q(?a, ?b) :- p(?b, ?a)", "p(?a, ?b) :- p(?a, ?c), q(?b, ?c)"]
    kb.rules.add(*texts)
    subject = kb.store.snapshot().terms[0]
    table = {"kind": "table", "subjects": {subject: 0.9}, "default": 0.4}
    for propensity in (None, 0.5, {"kind": "popularity", "k": 0.2}, table):
        queried = kb.confidence(texts, propensity)
        with monkeypatch.context() as patch:
            patch.setattr(scoring, "SNAPSHOT_RULES", len(texts))
            matched = kb.confidence(texts, propensity)
        assert (queried.source, matched.source) == ("cypher", "snapshot")
        assert queried.results == matched.results
        stored = kb.rules.list(propensity=propensity).results
        assert {each.id: each.model_copy(update={"origin": None}) for each in stored} == {
            each.id: each for each in queried.results
        }


def test_a_write_recounts_only_the_rules_that_read_it(kb, neo4j):
    def listed(**fields):
        """From a new `KnowledgeBase`, as a command would: the counts, and how many rules were counted."""
        totals = [0]

        def progress(stage, done, total):
            totals.append(total if stage == "Scoring rules" else 0)

        with KnowledgeBase(kb.store.settings.home, progress=progress, **neo4j) as fresh:
            return counts(fresh.rules.list(**fields)), max(totals)

    other = "t(?a, ?b) :- q(?a, ?b)"
    kb.change(add=facts("a p b, c p d, a r b, a q c"))
    kb.rules.add(rule_file=f"r(X,Y) <= p(X,Y)\n{other}")
    (rule,) = (each.rule for each in kb.rules.list(head="r").results)
    assert listed() == ({rule: (1, 2), other: (0, 1)}, 1)
    assert [listed(propensity=0.5)[1], listed(propensity=0.5)[1], listed()[1]] == [2, 0, 0]
    kb.change(add=facts("c r d"))
    assert listed() == listed(propensity=0.5) == ({rule: (2, 2), other: (0, 1)}, 1)
    kb.change(remove=facts("a q c"))
    assert listed() == ({rule: (2, 2), other: (0, 0)}, 1)
    assert "no longer has facts of q" in kb.rules.list().warnings[0]


def test_mining_again_replaces_only_what_it_mined(kb):
    kb.change(add=[*HALF, ("s0", "q", "x")])
    own, imported = "r(?a, ?b) :- q(?a, ?b)", "p(?a, ?b) :- q(?a, ?b)"
    kb.rules.add(own, rule_file=imported)
    kept = {own: "added", imported: "imported"}
    assert kb.rules.mine().added == 2
    assert origins(kb) == kept | {RULE: "mined", REVERSE: "mined"}
    assert kb.rules.mine(heads=["p"], min_cwa=0.9).removed == 0
    cut = kb.rules.mine(max_rules=1)
    assert (cut.complete, cut.total, cut.removed) == (False, 1, 0)
    assert kb.rules.mine(min_cwa=0.9).removed == 1
    assert kb.rules.add("p(?x, ?y) :- r(?x, ?y)").added == 0
    kb.rules.mine()
    assert "min" in kb.rules.mine(min_support=13).notes[0]
    assert origins(kb) == kept | {"p(?x, ?y) :- r(?x, ?y)": "added"}


def test_mining_filters_and_ranks_by_the_corrected_confidence(kb):
    kb.change(add=[*HALF, ("x", "r", "y")])
    chances = {"kind": "per_predicate", "values": {"r": 0.5, "p": 1}}
    assert list(counts(kb.rules.mine())) == [REVERSE, RULE]
    assert list(counts(kb.rules.mine(propensity=chances))) == [RULE, REVERSE]
    assert list(counts(kb.rules.mine(propensity=chances, min_confidence=0.76))) == list(origins(kb)) == [RULE]
    nothing = kb.rules.mine(min_confidence=0.9)
    assert (nothing.total, nothing.left_out["min_confidence"]) == (0, 2)
    assert "minimum confidence of 0.9" in nothing.notes[-1]


def test_a_cancelled_run_stores_nothing(kb, neo4j):
    def cancel(stage, done, total):
        if stage == "Storing rules":
            raise KeyboardInterrupt

    kb.change(add=HALF)
    with (
        KnowledgeBase(kb.store.settings.home, progress=cancel, **neo4j) as other,
        pytest.raises(KeyboardInterrupt),
    ):
        other.rules.mine()
    assert kb.rules.list().stored == 0


def test_one_rule_that_explodes_leaves_the_rest_usable(kb, neo4j):
    kb.change(add=[*HALF, *((f"x{n}", "hub", "all") for n in range(20_000))])
    huge, _ = kb.rules.add("r(?a, ?b) :- hub(?a, ?c), hub(?b, ?c), ?a != ?b", RULE).ids
    with KnowledgeBase(kb.store.settings.home, query_timeout_seconds=2, **neo4j) as hasty:
        page = hasty.rules.list()
        assert (counts(page), [each.id for each in page.uncounted]) == ({RULE: (3, 6)}, [huge])
        assert huge in page.warnings[0]
        backup = io.BytesIO()
        assert hasty.rules.export(backup, format="text").written == len(backup.getvalue().splitlines()) == 2
        assert [each.id for each in hasty.rules.list(uses="HUB").uncounted] == [huge]
        with pytest.raises(LimitError, match="LACUNA_QUERY_TIMEOUT_SECONDS"):
            hasty.rules.show(huge)
        assert hasty.rules.remove(huge[:5]).removed == 1
        assert hasty.rules.list().warnings == []


def test_a_faulty_rule_or_id_changes_nothing(kb):
    kb.change(add=HALF)
    with pytest.raises(InputError, match="no predicate pp"):
        kb.rules.add(REVERSE, "r(?a, ?b) :- pp(?a, ?b)")
    (id,) = kb.rules.add(RULE).ids
    with pytest.raises(NotFoundError):
        kb.rules.remove(id, "unknown")
    with pytest.raises(InputError, match="Say which"):
        kb.rules.remove()
    assert origins(kb) == {RULE: "added"}


def test_rules_are_sent_as_a_file_and_found_by_words(kb, api_with):
    api = api_with(max_body_bytes=1000)
    town = "r(?a, Q1) :- bornIn(?a, ?b)"

    def send(data):
        return api.post("/v1/rules/import", data=data, headers={"Content-Type": "application/octet-stream"})

    def listed(**query):
        return {each["rule"] for each in api.get("/v1/rules", params=query).json()["results"]}

    kb.change(add=[*HALF, *facts('a bornIn b, a r Q1, Q1 rdfs:label "Łódź"')])
    assert listed(text="any") == set()
    added = send(gzip.compress(f"{RULE}\r\n{REVERSE}\r\n{town}\r\n".encode("utf-16"))).json()
    assert added["added"] == 3
    assert send(f"{RULE}\nr(".encode()).json()["line"] == 2
    assert send(gzip.compress(b"#" * 1001)).json()["setting"] == "LACUNA_MAX_BODY_BYTES"
    assert send(b"#" * 1001).status_code == 413

    assert listed(text="LODZ born in") == listed(text="q1") == listed(text=added["ids"][2]) == {town}
    assert listed(text="lodz oslo") == listed(basis="propensity") == set()
    kb.propensities.set("p", 0.5)
    assert (listed(basis="propensity"), listed(basis="bounds")) == ({REVERSE}, {RULE, town})
    kb.change(add=facts('p rdfs:label "Zone", r rdfs:label "área"'))
    assert [each.head for each in kb.rules.list(sort="head").results] == ["r", "r", "p"]


def test_stored_rules_over_http(kb, api):
    def listed(**query):
        return [each["rule"] for each in api.get("/v1/rules", params=query).json()["results"]]

    second = "r(?a, ?b) :- q(?a, ?b)"
    kb.change(add=facts("a p b, a q b, c p d"))
    ids = api.post("/v1/rules", json={"rules": [RULE, second, "r(?x, ?y) :- p(?x, ?y)"]}).json()["ids"]
    assert ids[0] == ids[2] != ids[1]
    assert api.get("/v1/kb").json()["facts"] == 3
    page = api.get("/v1/rules?sort=predictions&limit=1").json()
    rest = api.get(f"/v1/rules?sort=predictions&cursor={page['next_cursor']}").json()
    assert [each["predictions"] for each in page["results"] + rest["results"]] == [2, 1]
    assert (page["source"], page["total"], rest["next_cursor"]) == ("snapshot", 2, None)

    kb.change(add=facts("a r b, c r e, f p g"))
    assert listed() == [second, RULE]
    assert listed(uses="p") == [RULE]
    assert listed(min_confidence=0.6) == listed(min_pca=0.6) == [second]
    assert listed(min_confidence=0.6, propensity='{"kind": "constant", "value": 0.2}') == [second, RULE]
    assert listed(origin="mined") == listed(head="p") == listed(recursive=True) == []
    shown = api.get(f"/v1/rules/{ids[0]}?propensity=0.5").json()
    assert shown["confidence"]["basis"] == "propensity"
    assert shown["counter_examples"] == {
        "total": 1,
        "examples": [{"fact": ["c", "r", "d"], "proofs": [[["c", "p", "d"]]], "recorded": [["c", "r", "e"]]}],
    }
    assert [each["fact"] for each in shown["new_predictions"]["examples"]] == [["f", "r", "g"]]
    for query, field in [("propensity=2", "propensity"), ("propensity={", "propensity"), ("head=x", "head")]:
        assert api.get(f"/v1/rules?{query}").json()["field"] == field

    exported = api.get("/v1/rules/export?format=amie")
    assert exported.headers["Lacuna-Left-Out"] == "0"
    assert api.delete("/v1/rules", json={}).status_code == 422
    assert api.delete(f"/v1/rules/{ids[0]}").json() == {"removed": 1}
    assert api.get(f"/v1/rules/{ids[0]}").status_code == 404
    assert api.delete("/v1/rules", json={"rules": [second]}).json() == {"removed": 1}
    assert api.post("/v1/rules", json={"rule_file": exported.text}).json()["ids"] == [ids[1], ids[0]]


def test_mining_is_a_job_with_a_budget_that_can_be_cancelled(kb, api):
    kb.change(add=HALF)
    assert api.post("/v1/mining/estimate", json={}).json()["facts"] == len(HALF)
    assert api.post("/v1/mining", json={"heads": ["x"]}).json()["field"] == "heads"
    job = finished(api, api.post("/v1/mining", json={"limit": 1}))
    assert (job["state"], job["result"]["total"], len(job["result"]["results"])) == ("succeeded", 2, 1)
    assert job["progress"]["stage"]
    hurried = finished(api, api.post("/v1/mining", json={"max_seconds": 1e-9}))["result"]
    assert (hurried["complete"], hurried["removed"]) == (False, 0)

    def wait_for_cancel(progress):
        while True:
            progress("Waiting", 0, None)
            time.sleep(0.01)

    blocker = kb.jobs.submit("mine", wait_for_cancel)
    queued = api.post("/v1/mining", json={"min_support": 99})
    api.delete(queued.headers["Location"])
    kb.jobs.cancel(blocker.id)
    assert finished(api, queued)["state"] == "cancelled"
    assert kb.rules.list().stored == 2


def test_the_commands_mine_and_explain_with_labels(kb, run_cli, tmp_path):
    rows = [f"Q{n}\tP1\tQ1{n}" for n in range(6)] + [f"Q{n}\tP2\tQ1{n}" for n in range(3)]
    (tmp_path / "kb.tsv").write_text("\n".join(rows))
    (tmp_path / "labels.tsv").write_text("P1\tborn in\nP2\tresidence\nQ0\tAnn\nQ1\tAnn\nQ10\t[red]Oslo\n")
    kb.import_files(tmp_path / "kb.tsv", labels=str(tmp_path / "labels.tsv"))
    estimate = run_cli("mine", "--estimate")
    assert f"{kb.stats().facts} facts" in estimate.stdout
    assert " MB " in estimate.stdout
    assert kb.rules.list().stored == 0

    reply = json.loads(run_cli("mine", "--json", "--output", "rules.csv").stdout)
    (half,) = (each for each in reply["results"] if each["head"] == "P2")
    assert (half["rule"], half["support"]) == ("P2(?a, ?b) :- P1(?a, ?b)", 3)
    assert half["text"] == "If A “born in” B, then A has “residence” B."
    assert half["text"] in (tmp_path / "rules.csv").read_text("utf-8")
    assert json.loads(run_cli("rules", "list", "--json").stdout)["results"] == reply["results"]
    detail = kb.rules.show(half["id"])
    assert [(each.fact, each.proofs) for each in detail.supporting.examples] == [
        ((f"Q{n}", "P2", f"Q1{n}"), [[(f"Q{n}", "P1", f"Q1{n}")]]) for n in range(3)
    ]
    shown = run_cli("rules", "show", half["id"]).stdout
    for text in ("residence(Ann [Q0], [red]Oslo)", "because born in(Ann [Q1], Q11)", "residence(Q2, Q12)"):
        assert text in shown

    strict = run_cli("mine", "--all", "--min-support", "2", "--min-cwa", "0.9").stdout
    assert "--min-cwa=0.9" in strict
    assert "P1(?a, ?b) :- P2(?a, ?b)" in strict
    assert half["rule"] not in strict


def test_the_commands_take_a_kb_of_one_fact_and_move_rules_through_files(kb, run_cli, tmp_path):
    (tmp_path / "one.ttl").write_text("@prefix : <http://example.org/> . :a :p :b .")
    kb.import_files(tmp_path / "one.ttl")
    mined = run_cli("mine")
    assert (mined.returncode, kb.stats().facts) == (0, 1)
    assert "Found 0 rules" in mined.stdout

    (tmp_path / "in.txt").write_text(":r(?a, ?b) :- :p(?a, ?b)\r\n", "utf-8-sig")
    imported = run_cli("rules", "import", "in.txt")
    assert (imported.stdout, "in.txt, line 1" in imported.stderr) == ("Stored 1 new rule.\n", True)
    (stored,) = kb.store.entries.read("rules").values
    rule = kb.rules.show(stored).rule
    assert rule in run_cli("rules", "export", "-").stdout
    assert run_cli("rules", "remove", "--origin", "imported").stdout == "Removed 1 rule.\n"
