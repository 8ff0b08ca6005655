import numpy as np
import pytest

from lacuna.experiments import selection
from lacuna.kb.relation import Relation
from lacuna.predict.truth import Audited, Context, Pairs, Stated, recording_odds

SHARE = 0.1
FIRST = np.array([0], np.int32)


def perfect(true, propensity):
    """What a perfect ranker gives to a pair that is true with this chance."""
    recorded = true * propensity
    return recorded * SHARE / (1 - recorded + recorded * SHARE)


def stated(true, propensity, facts=(), **options):
    correction = Stated(SHARE, selection.constant(Relation.of(*facts), propensity, **options))
    return correction(Pairs(FIRST, FIRST + 1, np.array([perfect(true, propensity)]))).item()


@pytest.mark.parametrize("propensity", [0.1, 0.5, 0.9])
@pytest.mark.parametrize("true", [0.01, 0.05])
def test_stated_propensities_give_the_chance_of_being_true_though_unrecorded(true, propensity):
    assert stated(true, propensity) == pytest.approx(true * (1 - propensity) / (1 - true * propensity), 0.1)


def test_nothing_is_missing_where_all_is_recorded():
    assert stated(0.9, 1) == 0
    assert stated(0.9, 0.5, ([0], [2]), by_subject=True) == 0
    assert stated(0.9, 0.5, ([5], [2]), by_subject=True) > 0.5


def test_an_audit_finds_a_bias_towards_the_famous():
    rng, size = np.random.default_rng(0), 20_000
    popularity, chances = rng.integers(1, 60, size), rng.beta(1, 2, size)
    propensities = popularity / (popularity + 20)
    true = rng.random(size) < chances
    subjects = np.flatnonzero(~true | (rng.random(size) > propensities)).astype(np.int32)
    pairs = Pairs(subjects, np.zeros_like(subjects), perfect(chances, propensities)[subjects])
    context = Context(SHARE, Relation.of(), popularity, Relation.of(), np.empty(0))
    drawn = Pairs(*(column[:400] for column in pairs))

    found = Audited.fit(context, drawn, np.where(true[drawn.subjects], 1.0, 0.0))(pairs)
    for part in (popularity[subjects] < 15, popularity[subjects] > 40, found > 0.5):
        assert found[part].mean() == pytest.approx(true[subjects][part].mean(), abs=0.06)


@pytest.mark.parametrize("likelihood", [0.0, 0.02, 0.98, 1.0])
def test_answers_that_all_agree_give_sound_probabilities(likelihood):
    terms = np.arange(30, dtype=np.int32)
    pairs = Pairs(terms, terms, np.linspace(0, 0.2, 30))
    context = Context(SHARE, Relation.of(), np.zeros(30, int), Relation.of(), np.empty(0))
    found = Audited.fit(context, pairs, np.full(30, likelihood))(pairs)
    assert ((found >= 0) & (found <= 1)).all()
    assert found[1:].mean() == pytest.approx(likelihood, abs=0.15)


def audit_of(true_share, size, num_facts=10**9):
    """Of pairs that the ranker finds equally likely. The pool has only those that were drawn."""
    terms = np.arange(size, dtype=np.int32)
    pool, odds = Relation(terms, terms), recording_odds(np.full(size, 0.03), SHARE)
    context = Context(SHARE, Relation.of(), np.zeros(1, int), pool, odds, num_facts)
    return Audited.fit(context, Pairs(terms, terms, np.full(size, 0.03)), 1.0 * (terms < true_share * size))


def test_other_audits_count_where_a_predicate_has_few_answers_of_its_own():
    pair, others = Pairs(FIRST, FIRST, np.array([0.03])), [audit_of(0.8, 200)] * 4
    few, many = audit_of(0.3, 10), audit_of(0.3, 300)
    assert few.beside(others)(pair) > few(pair) + 0.02
    assert many.beside(others)(pair).item() == pytest.approx(0.3, abs=0.03)


def test_in_a_small_kb_nothing_that_the_audit_could_not_draw_is_near_certain():
    inside, outside = (Pairs(FIRST, FIRST + n, np.array([0.2])) for n in (0, 1))
    small, large = audit_of(0.95, 100, 2000), audit_of(0.95, 100, 200_000)
    assert small(outside) <= 0.5
    assert min(small(inside), large(outside)) > 0.85
