"""The formulas against hand-worked cases, and against simulation."""

import numpy as np
import pytest

from lacuna.confidence.theory import expected_estimates, guess_helps, helpful_range, pca_bias
from lacuna.experiments import selection
from lacuna.experiments.simulation import ESTIMATORS, Simulation
from lacuna.kb.relation import Relation
from lacuna.rules.coverage import Coverage

SIZE = 1500
MEMBERS = np.arange(0, SIZE, 2, dtype=np.int32)
DRAWS = 300


@pytest.fixture(scope="module")
def coverage():
    """A third of the subjects have no value, and the rule is right more often for the members."""
    rng = np.random.default_rng(1)
    truth = Relation.of(rng.integers(SIZE * 2 // 3, size=3000), rng.integers(SIZE, size=3000))
    right = rng.random(len(truth)) < np.where(truth.subjects % 2, 0.2, 0.9)
    wrong = rng.integers(SIZE, size=(2, 2000))
    pairs = Relation.of(np.r_[truth.subjects[right], wrong[0]], np.r_[truth.objects[right], wrong[1]])
    return Coverage.from_pairs(pairs, truth)


def mechanism_of(name, coverage, by_subject):
    truth = coverage.head
    return {
        "cwa": lambda: selection.complete(truth),
        "scar": lambda: selection.constant(truth, 0.3, by_subject=by_subject),
        "rule": lambda: selection.per_rule(truth, [(coverage.recorded, 0.7)], 0.3, by_subject=by_subject),
        "group": lambda: selection.by_group(truth, MEMBERS, 0.8, 0.2, by_subject=by_subject),
        "popularity": lambda: selection.by_popularity(
            truth, np.arange(SIZE) % 20 + 3, 0.1, by_subject=by_subject
        ),
    }[name]()


@pytest.mark.parametrize("by_subject", [False, True])
@pytest.mark.parametrize("name", ["cwa", "scar", "rule", "group", "popularity"])
def test_expected_values_and_bias_factors_match_simulation(coverage, name, by_subject):
    true = mechanism_of(name, coverage, by_subject)
    guess = selection.by_group(coverage.head, MEMBERS, 0.6, 0.4, by_subject=by_subject)
    columns = [(estimator, told) for told in (true, guess) for estimator in ESTIMATORS]
    estimates = Simulation([coverage]).run(true, columns, DRAWS, np.random.default_rng(0))[:, 0]
    margins = 4 * estimates.std(axis=0) / DRAWS**0.5 + 1e-9
    confidence = coverage.support / coverage.predictions
    for (estimator, told), mean, margin in zip(columns, estimates.mean(axis=0), margins, strict=True):
        assert getattr(expected_estimates(coverage, true, told), estimator) == pytest.approx(mean, abs=margin)
        if "pca" in estimator:
            side = estimator.rpartition("_")[2]
            bias = pca_bias(coverage, true, side, told if estimator.startswith("ipw") else None)
            assert confidence * bias.product == pytest.approx(mean, abs=margin)


def test_each_factor_has_its_own_cause(coverage):
    by_fact, by_subject = (mechanism_of("group", coverage, unit) for unit in (False, True))
    partial, valueless, uneven = pca_bias(coverage, by_fact)
    assert partial < 0.9
    assert valueless > 1.1
    assert uneven > 1.05
    assert pca_bias(coverage, by_subject).partial == pytest.approx(1)
    assert pca_bias(coverage, by_subject, guess=by_subject) == pytest.approx((1, valueless, 1))
    assert pca_bias(coverage, mechanism_of("scar", coverage, True)) == pytest.approx((1, valueless, 1))


def test_factors_by_hand():
    # Subject 0 has two values, 1 has one that the rule misses, and 2 has none.
    truth = Relation.of([0, 0, 1], [5, 6, 7])
    coverage = Coverage.from_pairs(Relation.of([0, 0, 1, 2], [5, 6, 5, 5]), truth)
    bias = pca_bias(coverage, selection.constant(truth, 0.5))
    assert bias == pytest.approx((0.5 / 0.75, 4 / 3, 0.75 / (2 / 3)))


def test_undefined_values_are_none():
    truth = Relation.of([0], [1])
    true = selection.constant(truth, 0.5)
    wrong = Coverage.from_pairs(Relation.of([2], [1]), truth)
    assert pca_bias(wrong, true) is None
    expected = expected_estimates(wrong, true)
    assert (expected.cwa, expected.ipw, expected.pca_subject, expected.pca_object) == (0, 0, None, 0)
    assert expected_estimates(Coverage.from_pairs(Relation.of(), truth), true).cwa is None


def test_the_helpful_range_by_hand():
    low, high = helpful_range(np.array([0.2, 0.4, 0.6, 0.9]), 0.4)
    assert low == pytest.approx([0.2 / 1.5, 0.4, 0.4, 0.4])
    assert high == pytest.approx([0.4, 0.4, 1.2, np.inf])


@pytest.mark.parametrize("on_rule", [False, True])
def test_a_guess_helps_just_where_its_error_is_smaller(coverage, on_rule):
    rng, truth = np.random.default_rng(2), coverage.head
    true, guess = (selection.by_popularity(truth, rng.integers(1, 40, SIZE), k) for k in (0.1, 0.02))
    facts = coverage.recorded if on_rule else truth
    chances = true.of_facts(facts)
    weights = chances / guess.of_facts(facts)
    smaller = abs(weights / weights.mean() - 1) <= abs(chances / chances.mean() - 1)
    assert 0 < smaller.mean() < 1
    assert (guess_helps(true, guess, facts) == smaller).all()
    assert guess_helps(true, true).all()
