import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import expit

from lacuna.confidence.modelling.logistic import fit_logistic

RANDOM = np.random.default_rng(0)
DESIGN = np.column_stack([np.ones(3000), RANDOM.normal(size=3000), RANDOM.random(3000) < 0.3])
TRUE = np.array([-0.5, 1, 1.5])
PRIOR_SD = np.array([2.0, 1, 1])


@pytest.mark.parametrize("layout", [np.asarray, csr_array])
@pytest.mark.parametrize(("floor", "scale"), [(0, 1), (0, RANDOM.uniform(0.1, 0.9, 3000)), (0.05, 0.9)])
def test_the_fit_is_the_mode_that_a_general_optimizer_finds(layout, floor, scale):
    def chance(coefficients):
        return floor + scale * expit(0.2 + DESIGN @ coefficients)

    def loss(coefficients):
        return ((coefficients / PRIOR_SD) ** 2).sum() / 2 - np.log(abs(chance(coefficients) - ~seen)).sum()

    seen = np.random.default_rng(1).random(3000) < chance(TRUE)
    fit = fit_logistic(layout(DESIGN), seen, PRIOR_SD, offset=0.2, floor=floor, scale=scale)
    assert fit.coefficients == pytest.approx(minimize(loss, np.zeros(3)).x, abs=0.01)
    assert (abs(fit.coefficients - TRUE) < 3 * np.sqrt(np.diag(fit.covariance))).all()


def test_a_weighted_row_stands_for_equal_rows():
    rows = fit_logistic(np.ones((10, 1)), np.arange(10) < 3, np.ones(1))
    merged = fit_logistic(np.ones((1, 1)), np.array([0.3]), np.ones(1), weights=np.array([10.0]))
    assert merged.coefficients == pytest.approx(rows.coefficients)
    assert merged.covariance == pytest.approx(rows.covariance)


def test_without_rows_the_fit_is_the_prior():
    fit = fit_logistic(np.empty((0, 3)), np.empty(0, bool), PRIOR_SD)
    assert fit.coefficients.tolist() == [0, 0, 0]
    assert fit.covariance == pytest.approx(np.diag(PRIOR_SD**2))
