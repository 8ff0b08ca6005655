import json

from lacuna.profile.building import current_profile, families_of

FACTS = [
    *((f"a{i}", "keeps", f"b{i}") for i in range(30)),
    *((f"b{i}", "ward", f"a{i}") for i in range(29)),
    *((f"a{i}", "seen\x1b[31m", f"day{i % 3}") for i in range(30)),
    ("b1", "charge", "a1"),
    ("charge", "owl:equivalentProperty", "ward"),
    ("a1", "feeds", "b2"),
]
RULES = [f"keeps(?a, ?b) :- {body}" for body in ("ward(?b, ?a)", "charge(?b, ?a)", "feeds(?a, ?b)")]


def test_corrections_outlive_changes_and_reach_confidence(kb, api):
    def recursive():
        profile, catalog = current_profile(kb.store), kb.store.catalog()
        for term, predicate in catalog.by_term.items():
            whole = {catalog.predicates[member].term for member in profile.family(predicate.id)}
            assert families_of(kb.store, catalog, [term]) == {term: whole}
        return [result.recursive for result in kb.confidence(RULES).results]

    def patch(*corrections):
        return api.patch("/v1/predicates", json={"corrections": corrections})

    assert api.get("/v1/predicates").json()["predicates"] == []
    kb.change(add=FACTS)
    assert current_profile(kb.store) is current_profile(kb.store)
    assert recursive() == [True, True, False]
    first = api.get("/v1/predicates", params={"role": "knowledge", "limit": 3}).json()
    rest = kb.predicates.list(role="knowledge", cursor=first["next_cursor"])
    assert (first["total"], [info.predicate for info in rest.predicates]) == (5, ["charge", "feeds"])
    found = [kb.predicates.list(**fields).predicates for fields in ({"text": "AR"}, {"twins": "used"})]
    names = [[info.predicate for info in each] for each in found]
    assert names == [["ward", "charge"], ["keeps", "ward", "charge"]]

    assert patch({"predicate": "feeds", "role": "metadata", "equal": ["keeps"], "not_twins": ["ward"]}).ok
    kb.change(add=[("a2", "feeds", "b3")])
    assert recursive() == [False, False, True]
    for faulty, field in [
        ({"predicate": "feeds", "inverse": ["wart"]}, "corrections.1.inverse.0"),
        ({"predicate": "keeps", "inverse": ["ward"]}, "corrections"),
        ({"predicate": "keeps"}, "corrections.1"),
    ]:
        reply = patch({"predicate": "ward", "role": "label"}, faulty)
        assert (reply.status_code, reply.json()["field"]) == (422, field)
    assert kb.predicates.list().roles == {
        "knowledge": 4,
        "label": 0,
        "identifier": 0,
        "metadata": 1,
        "schema": 1,
    }

    [info] = kb.predicates.correct("feeds", reset=True).predicates
    assert (info.role, info.twins) == ("knowledge", [])
    assert recursive() == [True, True, False]


def test_the_command(kb, run_cli):
    kb.change(add=FACTS)
    shown = run_cli("profile", "feeds", "--role", "metadata", "--not-twin", "keeps").stdout
    assert "Role       metadata. Set by a user. It would be knowledge." in shown
    shown = run_cli("profile", env={"COLUMNS": "80"}).stdout
    assert "keeps is the inverse of ward. 29 of 30 facts are recorded both ways." in shown
    assert "* feeds" in shown
    assert "\x1b" not in shown
    assert max(map(len, shown.splitlines())) <= 80
    assert json.loads(run_cli("profile", "--json").stdout) == kb.predicates.list().model_dump()
