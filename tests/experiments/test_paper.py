import csv

import numpy as np
import pytest

from lacuna.cli.experiment import render_experiment
from lacuna.errors import InputError
from lacuna.experiments.paper.claims import check_claims
from lacuna.experiments.paper.models import ExperimentRequest
from lacuna.experiments.paper.published import TABLE_1
from lacuna.experiments.paper.report import write_report
from lacuna.experiments.paper.running import experiment_on
from lacuna.experiments.testbed import build_testbed
from lacuna.kb.snapshot import Snapshot
from lacuna.profile.building import profile_of
from lacuna_cypher import Atom, Rule, Variable

A, B = Variable("a"), Variable("b")
LIVES = "=lives<i>In"


def rule(head, body):
    return Rule(Atom(head, A, B), (Atom(body, A, B),))


@pytest.fixture(scope="module")
def profile():
    """Actors, who have more facts, mostly stay where they were born. Others mostly move."""
    rng, facts = np.random.default_rng(0), []
    for number in range(2000):
        person, is_actor, town = f"person{number}", number % 2, int(rng.integers(30))
        stays = rng.random() < (0.9 if is_actor else 0.2)
        facts += [(person, "bornIn", f"town{town}"), (person, LIVES, f"town{town + (not stays)}")]
        facts += [(person, "actedIn", f"film{n}") for n in range(12 * is_actor)]
    return profile_of(Snapshot.from_triples(facts))


@pytest.fixture(scope="module")
def reply(profile):
    return experiment_on(profile, ExperimentRequest(draws=20), [rule(LIVES, "bornIn")])


def test_the_papers_pattern_shows(reply):
    assert [row.mechanism for row in reply.table1] == list(TABLE_1)
    far_below, equal, _, too_low, _, under_pca = reply.claims
    assert all(claim.holds for claim in (far_below, equal, too_low, under_pca))
    assert all(row.icw > 3 * row.ipw for row in reply.table1 if row.mechanism.startswith("group"))
    confidence = reply.figures[0].confidence
    assert reply.table1[0].cwa == pytest.approx(1e4 * (0.7 * confidence) ** 2, rel=0.03)
    assert [(row.outside, row.ipw_pca < row.pca / 3) for row in reply.table2] == [(0.3, True), (0.7, True)]


def test_a_failing_row_is_named(reply):
    swapped = [row.model_copy(update={"icw": 0}) for row in reply.table1[4:5]]
    (failed,) = [c for c in check_claims(reply.model_copy(update={"table1": swapped})) if not c.holds]
    assert failed.text == "ICW is worse than IPW under SAR"
    assert "This fails under popularity 0.01." in failed.detail


def test_rules_with_little_support_are_set_apart(profile, reply):
    rare = Rule(Atom(LIVES, "person1", B), (Atom("bornIn", "person1", B),))
    both = experiment_on(profile, ExperimentRequest(name="q2", draws=20), [rule(LIVES, "bornIn"), rare])
    assert {row.rules for row in both.table1} == {2}
    assert np.allclose([row.figures for row in both.table1_supported], [row.figures for row in reply.table1])
    assert reply.table1_supported == []


def test_a_result_depends_only_on_the_seed(profile, reply):
    rules = [rule("bornIn", LIVES), rule(LIVES, "bornIn")]

    def rows(seed):
        found = experiment_on(profile, ExperimentRequest(name="q2", draws=20, seed=seed), rules)
        return [row for row in found.table1_by_predicate if row.predicate == LIVES]

    assert rows(0) == reply.table1_by_predicate != rows(1)


def test_the_report_and_its_csv(reply, tmp_path):
    page, *sheets = write_report(reply, tmp_path / "report.html")
    text = page.read_text(encoding="utf-8")
    assert all(part in text for part in ("Table 1", "Table 2", "Figure 5", "Figure 6", "Figure 7", "292.5"))
    assert text.count("<svg") == 8
    assert "<i>" not in text
    assert len(sheets) == 6
    with (tmp_path / "report.table2.csv").open(encoding="utf-8") as file:
        first = next(csv.DictReader(file))
    assert (first["predicate"], float(first["pca"])) == (f"'{LIVES}", reply.table2[0].pca)
    assert "in the paper 47 292.5 192.7 4.6 4.6 154.2 40.9" in " ".join(render_experiment(reply).split())


def test_the_testbed_keeps_what_can_be_scored(profile):
    empty = Rule(Atom(LIVES, A, B), (Atom("bornIn", A, B), Atom("actedIn", A, B)))
    rules = [rule(LIVES, "bornIn"), rule(LIVES, "bornIn"), rule(LIVES, LIVES), rule("new", "bornIn"), empty]
    (head,), left_out = build_testbed(profile, rules)
    assert left_out == {"recursive": 1, "for a predicate without facts": 1, "without predictions": 1}
    assert (len(head.rules), [group.predicate for group in head.groups]) == (1, ["actedIn"])
    assert head.popularity()[[profile.snapshot.find(f"person{n}") for n in (0, 1)]].tolist() == [1, 13]
    with pytest.raises(InputError, match=r"no rule to experiment on.*1 recursive"):
        experiment_on(profile, ExperimentRequest(), [rule(LIVES, LIVES)])


def test_a_tiny_kb_says_what_is_missing(tmp_path):
    tiny = profile_of(Snapshot.from_triples([("a", "p", "b"), ("c", "q", "d")]))
    reply = experiment_on(tiny, ExperimentRequest(draws=1), [rule("p", "q")])
    assert (len(reply.table1), reply.table2, len(reply.notes)) == (4, [], 2)
    assert "Table 2 and Figure 7 are left out" in write_report(reply, tmp_path / "r.html")[0].read_text(
        "utf-8"
    )
