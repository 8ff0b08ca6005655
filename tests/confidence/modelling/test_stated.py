"""Worlds with a known truth are recorded at random, and the estimates are held against that truth."""

import numpy as np
import pytest

from lacuna.confidence.modelling.pool import Pool, Predictions, unite
from lacuna.confidence.modelling.stated import estimate_with_propensities
from lacuna.confidence.propensities import Propensities
from lacuna.experiments import selection
from lacuna.kb.relation import Relation, among

MECHANISMS = {
    "constant 0.3": lambda truth, _: selection.constant(truth, 0.3),
    "constant 0.7": lambda truth, _: selection.constant(truth, 0.7),
    "group": lambda truth, fame: selection.by_group(truth, np.flatnonzero(fame > 10), 0.5, 0.3),
    "popularity 0.01": lambda truth, fame: selection.by_popularity(truth, fame, 0.01),
    "popularity 0.1": lambda truth, fame: selection.by_popularity(truth, fame, 0.1),
    "by subject": lambda truth, _: selection.constant(truth, 0.5, by_subject=True),
}


def some(pairs, kept):
    return Relation(pairs.subjects[kept], pairs.objects[kept])


def pool_of(predicted, facts, fame=None, recursive=None):
    pairs, members = unite(predicted)
    ends = np.column_stack([pairs.subjects, pairs.objects])
    flags = np.array(recursive or [False] * len(predicted))
    popularity = 0 * ends if fame is None else fame[ends]
    return Pool.of(Predictions(pairs, members, flags, popularity, np.zeros((len(pairs), 0), bool)), facts)


def world(random, num_subjects=300, num_rules=6, values=3):
    """A pool that records the whole truth, and each term's popularity. Rules differ in size and quality."""
    subjects = np.repeat(np.arange(num_subjects), random.integers(1, values + 1, num_subjects))
    truth = Relation.of(subjects, random.integers(0, 50, len(subjects)))
    predicted = []
    for _ in range(num_rules):
        right = some(truth, random.random(len(truth)) < 10 ** random.uniform(-1.7, -0.3))
        size = int(len(right) * (1 / random.uniform(0.1, 0.9) - 1)) + 1
        wrong = random.integers(0, num_subjects, size), random.integers(0, 50, size)
        predicted.append(Relation.of(np.append(right.subjects, wrong[0]), np.append(right.objects, wrong[1])))
    fame = random.lognormal(2.5, 1, num_subjects).astype(np.int64)
    return pool_of(predicted, truth, fame), fame


def estimates(pool, propensities):
    return np.array([(c.value, c.low, c.high) for c in estimate_with_propensities(pool, propensities)]).T


def true_confidences(whole):
    return whole.total(whole.recorded) / whole.sizes


@pytest.mark.parametrize("values", [1, 3])
@pytest.mark.parametrize("mechanism", MECHANISMS)
def test_the_estimate_beats_ipw_and_its_interval_covers(mechanism, values):
    random, scores = np.random.default_rng(0), []
    for _ in range(50):
        whole, fame = world(random, values=values)
        kept = selection.select(MECHANISMS[mechanism](whole.head, fame), random)
        pool, true = whole.recording(kept.head), true_confidences(whole)
        value, low, high = estimates(pool, kept)
        ipw = pool.total(pool.recorded / kept.lowest(pool.pairs.subjects)) / pool.sizes
        assert (np.diff([true_confidences(pool), low, value, high, 1 + 0 * high], axis=0) >= 0).all()
        scores.append([(value - true) ** 2, (ipw - true) ** 2, (low <= true) & (true <= high)])
    error, ipw_error, covered = np.mean(scores, axis=(0, 2))
    assert error < ipw_error / 1.5
    assert covered >= 0.92


def test_with_nothing_hidden_the_recorded_share_is_exact():
    whole, _ = world(np.random.default_rng(0))
    assert (estimates(whole, selection.complete(whole.head)) == true_confidences(whole)).all()


def test_a_large_pool_with_many_rules_is_fitted_on_a_sample():
    random = np.random.default_rng(0)
    whole, _ = world(random, num_subjects=4000, num_rules=100)
    kept = selection.select(selection.constant(whole.head, 0.4), random)
    value, low, high = estimates(whole.recording(kept.head), kept)
    true = true_confidences(whole)
    assert len(whole) > 50_000
    assert abs(value - true).mean() < 0.02
    assert ((low <= true) & (true <= high)).mean() > 0.9


def test_a_recursive_or_empty_rule_gets_nothing_and_changes_nothing():
    random = np.random.default_rng(0)
    whole, _ = world(random)
    kept = selection.select(selection.constant(whole.head, 0.4), random)
    [alone] = estimate_with_propensities(pool_of([whole.pairs], kept.head), kept)
    mixed = pool_of([kept.head, whole.pairs, Relation.of()], kept.head, recursive=[True, False, False])
    assert estimate_with_propensities(mixed, kept) == [None, alone, None]
    assert estimate_with_propensities(pool_of([Relation.of()], kept.head), kept) == [None]


@pytest.mark.parametrize("by_subject", [False, True])
def test_prompted_facts_are_true_but_stand_for_no_others(by_subject):
    random = np.random.default_rng(0)
    whole, _ = world(random, num_subjects=3000)
    kept = selection.select(selection.constant(whole.head, 0.3, by_subject=by_subject), random)
    missing = some(whole.head, ~among(whole.head.keys, kept.head.keys))
    prompted = some(missing, random.random(len(missing)) < 0.5)
    facts = Relation.from_keys(np.union1d(kept.head.keys, prompted.keys))
    before = estimates(whole.recording(kept.head), kept)
    assert estimates(whole.recording(facts, true=prompted), kept) == pytest.approx(before)

    wrong = some(whole.pairs, ~whole.recorded)
    settled = whole.recording(whole.head, true=missing, false=wrong)
    assert (estimates(settled, kept) == true_confidences(whole)).all()


def test_ruling_out_the_rivals_of_a_recorded_value_does_not_leak_into_the_fit():
    random, shifts = np.random.default_rng(0), []
    for _ in range(15):
        whole, _ = world(random, num_subjects=1000, values=1)
        kept = selection.select(selection.constant(whole.head, 0.4), random)
        rivals = some(whole.pairs, among(whole.pairs.subjects, kept.head.subjects))
        plain, ruled = whole.recording(kept.head), whole.recording(kept.head, false=rivals)
        shifts.append(estimates(ruled, kept)[0] - estimates(plain, kept)[0])
    assert abs(np.mean(shifts)) < 0.01


def test_facts_with_their_own_propensities_are_not_all_taken_at_the_lowest():
    random = np.random.default_rng(0)
    whole, _ = world(random, num_subjects=3000)
    chances = random.choice([0.3, 0.9], len(whole.head))
    kept = selection.select(Propensities(whole.head, chances, lambda ids: np.full(len(ids), 0.3)), random)
    assert abs(estimates(whole.recording(kept.head), kept)[0] - true_confidences(whole)).mean() < 0.03


@pytest.mark.parametrize("by_subject", [False, True])
@pytest.mark.parametrize("chance", [1e-100, 0.01, 1 - 1e-16])
@pytest.mark.parametrize("num_recorded", [0, 1, 19])
def test_extreme_propensities_give_a_possible_confidence(num_recorded, chance, by_subject):
    pairs = Relation.of(np.arange(20), np.zeros(20))
    facts = some(pairs, np.arange(num_recorded))
    value, low, high = estimates(
        pool_of([pairs], facts), selection.constant(facts, chance, by_subject=by_subject)
    )
    assert num_recorded / 20 <= low <= value <= high <= 1
    assert high - low > 0.5 or num_recorded or chance > 0.5
