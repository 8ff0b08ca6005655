import json

JOB = "http://example.org/?p=job"
POET = "http://example.org/?q=poet"
FACTS = [("a", JOB, POET), ("a", "wrote", "odes\x1b[2J"), ("b", JOB, POET), ("c", "home", "Oslo")]


def test_answers_may_hold_equals_signs(kb, run_cli):
    kb.change(add=FACTS)
    done = run_cli("questions", "--yes", f"<{JOB}>={POET}", "--no", "home", "--skip", "wrote", "--json")
    expected = kb.questions(
        yes=[{"predicate": JOB, "object": POET}],
        no=[{"predicate": "home"}],
        skipped=[{"predicate": "wrote"}],
        limit=5,
    )
    assert json.loads(done.stdout) == expected.model_dump()
    assert "wrote" not in [question.predicate for question in expected.questions]


def test_the_text_shows_how_to_answer_and_stays_text(kb, run_cli):
    kb.change(add=FACTS)
    shown = run_cli("questions", "c", "--kind", "fact", "--model", "naive_bayes").stdout
    assert shown.startswith("The KB has 1 fact about c.\n")
    assert f"[<{JOB}>={POET}]" in shown
    assert "\x1b" not in shown


def test_a_mistake_is_a_short_message(run_cli):
    done = run_cli("questions", "--yes", "home=")
    assert done.returncode == 2
    assert "Write PREDICATE or PREDICATE=OBJECT" in done.stderr
