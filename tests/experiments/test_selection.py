import numpy as np
import pytest

from lacuna.confidence.estimators import estimate
from lacuna.errors import InputError
from lacuna.experiments import selection
from lacuna.experiments.simulation import ESTIMATORS, Simulation
from lacuna.kb.relation import Relation
from lacuna.rules.coverage import Coverage

TRUTH = Relation.of([0, 0, 1, 2], [5, 6, 5, 7])


def test_propensities_at_each_level():
    assert selection.complete(TRUTH).facts.tolist() == [1, 1, 1, 1]
    by_predicate = selection.per_predicate({"p": TRUTH, "q": TRUTH}, {"p": 0.3})
    assert (by_predicate["p"].mean, by_predicate["q"].mean) == (0.3, 1)
    rule = [(Relation.of([0, 1], [5, 9]), 0.7)]
    assert selection.per_rule(TRUTH, rule, 0.2).facts.tolist() == [0.7, 0.2, 0.2, 0.2]
    assert selection.per_rule(TRUTH, rule, 0.2, by_subject=True).facts.tolist() == [0.7, 0.7, 0.7, 0.2]
    assert selection.by_group(TRUTH, np.array([1]), 0.5, 0.3).facts.tolist() == [0.3, 0.3, 0.5, 0.3]
    popular = selection.by_popularity(TRUTH, np.array([0, 10, 10_000]), 0.1)
    assert popular.facts == pytest.approx([0.01, 0.01, 2 / (1 + np.exp(-1)) - 1, 1])


def test_impossible_mechanisms_are_refused():
    rules = [(Relation.of([0], [5]), 0.7), (Relation.of([0], [6]), 0.3)]
    assert selection.per_rule(TRUTH, rules).facts.tolist() == [0.7, 0.3, 1, 1]
    with pytest.raises(InputError, match="share a subject"):
        selection.per_rule(TRUTH, rules, by_subject=True)
    for chance in (0, 1.1, float("nan")):
        with pytest.raises(InputError, match="above 0 and at most 1"):
            selection.constant(TRUTH, chance)


@pytest.mark.parametrize("by_subject", [False, True])
def test_facts_are_kept_with_their_propensity(by_subject):
    mechanism, rng = (
        selection.by_group(TRUTH, np.array([0]), 0.6, 0.2, by_subject=by_subject),
        np.random.default_rng(0),
    )
    kept = np.array([selection.draw(mechanism, rng) for _ in range(3000)])
    assert kept.mean(axis=0) == pytest.approx(mechanism.facts, abs=0.03)
    assert (kept[:, 0] == kept[:, 1]).all() == by_subject


def test_a_subjects_propensity_runs_over_its_true_facts():
    (seen,) = selection.restrict(selection.constant(TRUTH, 0.5), np.array([True, False, False, False]))
    assert len(seen.head) == 1
    assert seen.of_known("subject", np.array([0])) == pytest.approx([0.75])


@pytest.mark.parametrize("by_subject", [False, True])
def test_simulation_equals_a_recount_of_each_draw(by_subject):
    rng = np.random.default_rng(0)
    truth, *rules = (Relation.of(*rng.integers(size, size=(2, 60))) for size in (12, 15, 20))
    mechanism = selection.by_popularity(truth, np.arange(20), 0.05, by_subject=by_subject)
    simulation = Simulation([Coverage.from_pairs(pairs, truth) for pairs in rules])
    rng = np.random.default_rng(1)
    for estimates in simulation.run(mechanism, list(ESTIMATORS), 20, np.random.default_rng(1)):
        seen = selection.select(mechanism, rng)
        recounted = [estimate(Coverage.from_pairs(pairs, seen.head), seen) for pairs in rules]
        expected = [[getattr(each, name) or 0 for name in ESTIMATORS] for each in recounted]
        assert estimates == pytest.approx(np.array(expected))
