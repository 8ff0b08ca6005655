import json
import time

import pytest

TRAIN = "a\tp\tb\nc\tp\td\na\tr\tb\n"
RULE = "r(X,Y) <= p(X,Y)"
PRINTED = "r(?a, ?b) :- p(?a, ?b), ?a != ?b"  # AnyBURL's variables never bind one term.
PERFECT = {"queries": 2, "mrr": 1, "hits_at_1": 1, "hits_at_3": 1, "hits_at_10": 1, "ties": "mean rank"}


@pytest.fixture
def trained(kb, tmp_path):
    for name, text in {"train.tsv": TRAIN, "test.tsv": "c\tr\td\n", "rules.txt": RULE}.items():
        (tmp_path / name).write_text(text)
    kb.import_files(tmp_path / "train.tsv")
    return kb


def rows_of(path):
    return [line.split("\t") for line in path.read_text().splitlines()]


def test_the_command_scores_a_rule_file_and_writes_its_predictions(trained, run_cli, tmp_path):
    done = run_cli("evaluate", "test.tsv", "--rules", "rules.txt", "--json")
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout).items() >= PERFECT.items()

    shown = run_cli("evaluate", "test.tsv", "--rules", "rules.txt", "--output", "ranked.tsv").stdout
    assert "ties get their mean rank" in " ".join(shown.split())
    assert "2 1.000 1.000 1.000 1.000 All" in " ".join(shown.split())
    assert rows_of(tmp_path / "ranked.tsv") == [
        ["subject", "predicate", "object", "asked", "rank", "score", "test", "rule"],
        ["c", "r", "d", "object", "1", "0.142857", "yes", PRINTED],
        ["c", "r", "d", "subject", "1", "0.142857", "yes", PRINTED],
    ]

    leaked = run_cli("evaluate", "train.tsv")
    assert (leaked.returncode, leaked.stdout) == (2, "")
    assert "already records 3 of these 3 facts" in leaked.stderr


def test_the_ranker_uses_stored_rules_and_names_them(trained, tmp_path):
    trained.rules.add(RULE)
    (tmp_path / "test.csv").write_bytes(b"\xef\xbb\xbfsubject;predicate;object\r\n\r\nc;r;d\r\n")
    reply = trained.evaluations.run(tmp_path / "test.csv", output=tmp_path / "ranked.tsv", top=0)
    assert dict(reply).items() >= (PERFECT | {"method": "ranker", "rules": 1}).items()
    assert [(*row[:3], row[-1]) for row in rows_of(tmp_path / "ranked.tsv")[1:]] == 2 * [
        ("c", "r", "d", PRINTED)
    ]


def test_over_http_it_is_a_job_that_reads_no_files(trained, api, tmp_path):
    assert api.post("/v1/evaluations", json={"test": str(tmp_path / "test.tsv")}).status_code == 422
    body = {"test": [["c", "r", "d"]], "rule_file": RULE, "aggregation": "noisy-or"}
    started = api.post("/v1/evaluations", json=body)
    assert started.status_code == 202
    while (job := api.get(f"/v1/jobs/{started.json()['id']}").json())["state"] in ("queued", "running"):
        time.sleep(0.05)
    assert job["result"].items() >= (PERFECT | {"method": "noisy-or"}).items()
