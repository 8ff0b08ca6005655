import numpy as np
import pytest

from lacuna.confidence.estimators import (
    cwa,
    estimate,
    head_coverage,
    icw,
    ipw,
    ipw_pca,
    pca,
    pca_body_size,
    pca_side,
)
from lacuna.confidence.propensities import Propensities
from lacuna.kb.relation import Relation
from lacuna.rules.coverage import Coverage
from lacuna_cypher import Atom, Variable

ANN, BOB, CY, DEE, X, Y, Z = range(7)
CHANCES = np.array([0.5, 0.25, 0.1, 1.0])


def pairs(*rows):
    return Relation.of([s for s, _ in rows], [o for _, o in rows])


def weights(coverage, chances=CHANCES, by_subject=False):
    return Propensities.of_subjects(coverage.head, chances.take, by_subject)


FACTS = pairs((ANN, X), (ANN, Y), (BOB, X), (DEE, X))
WORKED = Coverage.from_pairs(pairs((ANN, X), (ANN, Z), (BOB, X), (BOB, Y), (BOB, Z), (CY, Z)), FACTS)
"""Six predictions, of which (Ann, x) and (Bob, x) are recorded. Cy and z have no facts."""


def test_cwa_by_hand():
    assert cwa(WORKED) == 2 / 6
    assert head_coverage(WORKED) == 2 / 4


def test_pca_by_hand():
    assert (pca_body_size(WORKED, "subject"), pca(WORKED, "subject")) == (5, 2 / 5)
    assert (pca_body_size(WORKED, "object"), pca(WORKED, "object")) == (3, 2 / 3)


def test_icw_by_hand():
    assert icw(WORKED, weights(WORKED)) == pytest.approx(2 / 6 / ((0.5 + 0.5 + 0.25 + 1) / 4))


def test_ipw_by_hand():
    assert ipw(WORKED, weights(WORKED)) == pytest.approx((2 + 4) / 6)


def test_ipw_pca_by_hand_when_subjects_are_selected():
    assert ipw_pca(WORKED, weights(WORKED, by_subject=True), "subject") == pytest.approx(6 / (2 * 2 + 3 * 4))


def test_ipw_pca_by_hand_when_facts_are_selected():
    ann = 1 - 0.5 * 0.5
    assert ipw_pca(WORKED, weights(WORKED), "subject") == pytest.approx((1 / ann + 4) / (2 / ann + 3 * 4))


@pytest.mark.parametrize("by_subject", [False, True])
def test_ipw_pca_by_hand_on_the_object_side(by_subject):
    # x is sure to be known through Dee. y hangs on Ann's 0.5.
    assert ipw_pca(WORKED, weights(WORKED, by_subject=by_subject), "object") == pytest.approx(2 / (2 + 2))


def test_estimates_are_not_clipped():
    estimates = estimate(WORKED, weights(WORKED, np.full(4, 0.1)))
    assert (estimates.icw, estimates.ipw) == pytest.approx((10 / 3, 10 / 3))


@pytest.mark.parametrize(
    ("facts", "side"),
    [
        (pairs((ANN, X), (BOB, X)), "subject"),
        (pairs((ANN, X), (BOB, Y)), "subject"),
        (pairs((ANN, X), (ANN, Y)), "object"),
    ],
)
def test_pca_takes_the_more_functional_side(facts, side):
    coverage = Coverage.from_pairs(pairs((ANN, X), (ANN, Z), (CY, X), (DEE, X)), facts)
    estimates = estimate(coverage, weights(coverage)).model_dump()
    assert pca_side(facts) == side
    assert estimates["pca_subject"] != estimates["pca_object"]
    assert (estimates["pca"], estimates["ipw_pca"]) == (
        estimates[f"pca_{side}"],
        estimates[f"ipw_pca_{side}"],
    )


def test_weighted_estimates_need_propensities():
    given = estimate(WORKED).model_dump(exclude_none=True)
    assert set(given) == {"cwa", "pca", "pca_subject", "pca_object"}


def test_a_head_without_facts():
    coverage = Coverage.from_pairs(pairs((ANN, X)), pairs())
    assert estimate(coverage, weights(coverage)).model_dump(exclude_none=True) == {"cwa": 0, "ipw": 0}
    assert head_coverage(coverage) is None


@pytest.mark.parametrize("by_subject", [False, True])
@pytest.mark.parametrize("name", list(estimate(WORKED).model_dump()))
class TestEveryEstimator:
    @pytest.fixture
    def score(self, name, by_subject):
        def score(predicted, facts, chances=CHANCES):
            coverage = Coverage.from_pairs(predicted, facts)
            return getattr(estimate(coverage, weights(coverage, chances, by_subject)), name)

        return score

    def test_is_undefined_without_predictions(self, score):
        assert score(pairs(), FACTS) is None

    def test_gives_one_to_a_perfect_rule_in_a_complete_kb(self, score):
        assert score(FACTS, FACTS, np.ones(4)) == 1

    def test_gives_zero_without_support(self, score):
        assert score(pairs((BOB, Y)), FACTS) == 0

    def test_falls_with_a_wrong_prediction(self, score):
        assert score(pairs((ANN, X), (BOB, Y)), FACTS) < score(pairs((ANN, X)), FACTS)

    def test_is_the_plain_share_when_all_is_recorded_and_every_term_is_known(self, score):
        assert score(pairs((ANN, X), (BOB, X), (BOB, Y), (DEE, Y)), FACTS, np.ones(4)) == 0.5

    def test_ignores_how_terms_are_numbered(self, score):
        predicted = pairs((ANN, X), (ANN, Z), (BOB, X), (BOB, Y), (CY, Z))
        mirrored = (Relation.of(3 - old.subjects, 10 - old.objects) for old in (predicted, FACTS))
        assert score(*mirrored, CHANCES[::-1]) == pytest.approx(score(predicted, FACTS))


@pytest.mark.parametrize("facts", [pairs((ANN, X), (BOB, X)), pairs((ANN, X), (ANN, Y))])
def test_pca_takes_the_side_of_the_only_variable(facts):
    assert pca_side(facts, Atom("p", Variable("a"), "X")) == "subject"
    assert pca_side(facts, Atom("p", "Ann", Variable("b"))) == "object"
    assert pca_side(facts, Atom("p", "Ann", "X")) == pca_side(facts)
