import json

FORM = {"Content-Type": "application/x-www-form-urlencoded"}


def items():
    for number in range(100, 200):
        yield f"Q{number}", "P31", "Q5" if number < 170 else "Q515"
        properties = ["P21", "P19", "P27", "P106"] if number < 170 else ["P17"]
        yield from (
            (f"Q{number}", p, f"Q{10 * place + 10 + number % 3}") for place, p in enumerate(properties)
        )


def test_a_wikibase_is_answered_before_and_after_the_fit(kb, api, run_cli):
    kb.change(add=list(items()))
    city = json.dumps({"Properties": ["P31", "P999"], "Types": ["Q515"]})

    cold = api.post("/recommender", data=city, headers=FORM)
    assert cold.status_code == 200
    assert {each["property"] for each in cold.json()["recommendations"]} == {
        "P17",
        "P19",
        "P21",
        "P27",
        "P106",
    }

    fitted = kb.recommend(["P31"], ["Q515"])
    assert fitted.recommendations[0].property == "P17"
    assert api.post("/recommender", data=city, headers=FORM).json() == fitted.model_dump()
    assert (
        api.post("/recommender", json={"properties": ["P31"], "types": ["Q515"]}).json()
        == fitted.model_dump()
    )
    assert run_cli("recommend", "P31", "--type", "Q515", "--limit", 1).stdout.split()[1:] == ["P17"]

    assert api.post("/recommender", data="{", headers=FORM).status_code == 400
    assert api.post("/recommender", json={"properties": "P31"}).status_code == 422
    assert api.post("/recommender", json={}, headers={"Origin": "https://example.org"}).status_code == 403


def test_the_interview_experiment_only_reads_the_kb(kb, run_cli, tmp_path):
    kb.change(add=list(items()))
    before = kb.stats()
    done = run_cli(
        "experiment", "interview", "--model", "oracle", "--start", "new", "--questions", 6, "--json"
    )
    assert done.returncode == 0, done.stderr
    assert [curve["facts"] for curve in json.loads(done.stdout)["curves"]] == [[1, 2, 3, 4, 5, 5]]
    assert (tmp_path / "experiment-interview.html").exists()
    assert kb.stats() == before
