import json

import pytest

from lacuna.errors import InputError


def test_an_experiment_reads_the_kb_and_writes_a_report(kb, run_cli, tmp_path):
    facts = [(f"person{n}", "bornIn", f"town{n % 7}") for n in range(200)]
    facts += [(f"person{n}", "livesIn", f"town{n % 14}") for n in range(200)]
    kb.change(add=facts)
    before = kb.stats()

    mined = kb.experiments.run("q2", heads=["livesIn"], draws=2)
    assert (mined.predicates, mined.files) == (1, [])

    (tmp_path / "rules.txt").write_text("livesIn(?a, ?b) :- bornIn(?a, ?b)\n")
    done = run_cli("experiment", "q2", "--rules", "rules.txt", "--draws", 2, "--json")
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["table1"] == [row.model_dump() for row in mined.table1]
    assert (tmp_path / "experiment-q2.html").exists()
    assert (tmp_path / "experiment-q2.table1.csv").exists()
    assert kb.stats() == before

    for fields, reason in [
        ({"output": tmp_path / "report.pdf"}, "ends in .html"),
        ({"output": tmp_path / "missing" / "report.html"}, "no folder"),
        ({"draws": 0}, "greater than or equal to 1"),
        ({"heads": ["liveIn"]}, "livesIn"),
    ]:
        with pytest.raises(InputError, match=reason):
            kb.experiments.run("q1", **fields)
