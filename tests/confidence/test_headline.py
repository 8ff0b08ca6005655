"""Worlds with a known truth are recorded many times over, and the estimates are held against that truth."""

import numpy as np
import pytest

from lacuna.confidence.estimators import cwa, ipw
from lacuna.confidence.headline import headline
from lacuna.confidence.propensities import Propensities
from lacuna.kb.relation import Relation
from lacuna.rules.coverage import Coverage

CHANCES = {
    "constant 0.3": lambda fame: np.full(len(fame), 0.3),
    "constant 0.95": lambda fame: np.full(len(fame), 0.95),
    "group": lambda fame: np.where(fame > 10, 0.5, 0.1),
    "popularity 0.1": lambda fame: np.maximum(np.tanh(0.05 * fame), 0.01),
    "popularity 0.01": lambda fame: np.maximum(np.tanh(0.005 * fame), 0.01),
}
TRUTHS = {
    "rare": lambda fame: np.full(len(fame), 0.05),
    "half": lambda fame: np.full(len(fame), 0.5),
    "perfect": lambda fame: np.ones(len(fame)),
    "better for the famous": lambda fame: np.where(fame > 10, 0.8, 0.2),
    "better for the obscure": lambda fame: np.where(fame > 10, 0.2, 0.8),
}


def simulate(mechanism, truth, by_subject, num_subjects, draws):
    """Yield the true confidence, the coverage and the propensities of each draw. Some subjects are hubs."""
    random = np.random.default_rng(0)
    for _ in range(draws):
        fame = random.lognormal(2, 1, num_subjects).round()
        subjects = np.repeat(np.arange(num_subjects), np.minimum(random.zipf(2.2, num_subjects), 50))
        predicted = Relation.of(subjects, np.arange(len(subjects)))
        true = random.random(len(subjects)) < TRUTHS[truth](fame)[subjects]
        chances = CHANCES[mechanism](fame)
        luck = random.random(num_subjects)[subjects] if by_subject else random.random(len(subjects))
        kept = true & (luck < chances[subjects])
        facts = Relation(predicted.subjects[kept], predicted.objects[kept])
        propensities = Propensities.of_subjects(facts, chances.take, by_subject)
        yield true.mean(), Coverage.from_pairs(predicted, facts), propensities


def summarise(num_predicted, num_recorded, chance, by_subject=False):
    predicted = Relation.of(np.arange(num_predicted), np.zeros(num_predicted))
    facts = Relation.of(np.arange(num_recorded), np.zeros(num_recorded))
    propensities = Propensities.of_subjects(facts, lambda ids: np.full(len(ids), chance), by_subject)
    return headline(Coverage.from_pairs(predicted, facts), propensities if chance else None)


@pytest.mark.parametrize("by_subject", [False, True])
@pytest.mark.parametrize("mechanism", ["constant 0.3", "group", "popularity 0.1"])
def test_ipw_is_unbiased_where_cwa_is_not(mechanism, by_subject):
    draws = list(simulate(mechanism, "better for the famous", by_subject, 300, 400))
    errors = np.array([ipw(coverage, propensities) - true for true, coverage, propensities in draws])
    assert abs(errors.mean()) < 3 * errors.std() / 400**0.5 < 0.02
    assert np.mean([cwa(coverage) - true for true, coverage, _ in draws]) < -0.1


@pytest.mark.parametrize("by_subject", [False, True])
@pytest.mark.parametrize("mechanism", CHANCES)
def test_intervals_hold_the_truth(mechanism, by_subject):
    shares = []
    for truth in TRUTHS:
        held = []
        for num_subjects in (20, 300):
            for true, coverage, propensities in simulate(mechanism, truth, by_subject, num_subjects, 100):
                found = headline(coverage, propensities).confidence
                assert cwa(coverage) <= found.low <= found.value <= found.high <= 1
                held.append(found.low <= true <= found.high)
        shares.append(np.mean(held))
    assert min(shares) >= 0.9
    assert np.mean(shares) >= 0.95


@pytest.mark.parametrize("by_subject", [False, True])
def test_a_large_sample_gets_the_normal_interval(by_subject):
    found = summarise(10_000, 2_500, 0.5, by_subject).confidence
    half = 1.96 * 5_000**0.5 / 10_000
    assert (found.low, found.value, found.high) == pytest.approx((0.5 - half, 0.5, 0.5 + half), abs=5e-4)


@pytest.mark.parametrize("by_subject", [False, True])
@pytest.mark.parametrize("chance", [0.01, 0.1, 0.5, 0.9])
def test_zero_support_leaves_room_for_what_could_have_been_missed(chance, by_subject):
    found = summarise(1000, 0, chance, by_subject).confidence
    assert (found.low, found.value) == (0, 0)
    assert (1 - chance) ** (found.high * 1000 + 1) < 0.05
    assert found.high < 0.005 / chance


@pytest.mark.parametrize("by_subject", [False, True])
@pytest.mark.parametrize("support", [0, 3, 10])
def test_a_complete_kb_leaves_no_doubt(support, by_subject):
    found = summarise(10, support, 1.0, by_subject).confidence
    assert (found.low, found.value, found.high) == (support / 10,) * 3


def test_without_propensities_cwa_is_a_lower_bound():
    found = summarise(4, 3, None).confidence
    assert found.model_dump() == {"value": 0.75, "low": 0.75, "high": 1, "basis": "bounds"}


def test_a_rule_without_predictions_has_no_value():
    found = summarise(0, 0, 0.5).confidence
    assert found.model_dump() == {"value": None, "low": 0, "high": 1, "basis": "bounds"}


def test_too_low_a_propensity_is_clipped_and_noticed():
    clipped = summarise(100, 90, 0.3)
    assert (clipped.confidence.value, clipped.confidence.high, clipped.contradicted) == (1, 1, True)
    assert not summarise(100, 33, 0.3).contradicted


def test_by_subject_the_other_values_of_a_recorded_subject_are_false():
    facts = Relation.of([0], [5])
    coverage = Coverage.from_pairs(Relation.of([0, 0, 0, 1], [5, 6, 7, 5]), facts)
    propensities = Propensities.of_subjects(facts, lambda ids: np.full(len(ids), 0.2), by_subject=True)
    assert headline(coverage, propensities).confidence.high == 0.5


def test_the_smallest_propensity_stays_finite():
    found = summarise(10, 1, 1e-100).confidence
    assert (found.low, found.value, found.high) == (0.1, 1, 1)
