"""IRLS, against statsmodels."""

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st

from ga2m_ref.plain import glm

FAMILIES = {
    "identity": sm.families.Gaussian(),
    "logit": sm.families.Binomial(),
    "log": sm.families.Poisson(),
}


def sample(link, seed=0, N=300):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(N, 3))
    mu = FAMILIES[link].link.inverse(0.3 + X @ [0.8, -0.5, 0.0])
    if link == "identity":
        return X, rng.normal(mu)
    return X, rng.binomial(1, mu) if link == "logit" else rng.poisson(mu)


@pytest.mark.parametrize("link", FAMILIES)
@given(seed=st.integers(0, 10_000), weighted=st.booleans())
def test_irls_agrees_with_statsmodels(link, seed, weighted):
    X, y = sample(link, seed)
    w = np.random.default_rng(seed).uniform(0.1, 3, len(y)) if weighted else None
    oracle = sm.GLM(y, sm.add_constant(X), FAMILIES[link], var_weights=w).fit(tol=1e-12)
    beta = glm.irls(X, y, link, w)
    assert beta == pytest.approx(oracle.params, abs=1e-7)
    assert glm.predict(X, beta, link) == pytest.approx(oracle.fittedvalues, abs=1e-6)


@pytest.mark.parametrize("link", FAMILIES)
def test_the_units_of_a_column_change_only_its_coefficient(link):
    X, y = sample(link)
    units = np.array([1e-12, 1.0, 1e12])
    assert glm.irls(X * units, y, link) * [1, *units] == pytest.approx(glm.irls(X, y, link))


def test_repeated_and_empty_columns_leave_the_predictions_alone():
    X, y = sample("logit")
    padded = np.column_stack([X, X[:, 0], np.zeros(len(y))])
    assert glm.predict(padded, glm.irls(padded, y, "logit"), "logit") == pytest.approx(
        glm.predict(X, glm.irls(X, y, "logit"), "logit")
    )


def test_huge_counts_move_only_the_intercept():
    X, y = sample("log")
    expected = glm.irls(X, y, "log") + [np.log(1e9), 0, 0, 0]
    assert glm.irls(X, y * 1e9, "log") == pytest.approx(expected)


@pytest.mark.parametrize(
    ("link", "x", "y"),
    [
        ("logit", [1, 2, 3, 4], [0, 0, 1, 1]),
        ("logit", [1, 2, 2, 4000], [0, 0, 1, 1]),
        ("log", [0, 0, 1, 1], [0, 0, 3, 5]),
    ],
)
def test_a_coefficient_that_runs_to_infinity_is_reported(link, x, y):
    with pytest.raises(ValueError, match="perfectly"):
        glm.irls(np.array(x, dtype=float)[:, None], np.array(y), link)


@pytest.mark.parametrize(
    ("link", "y"),
    [
        ("logit", [0, 1.1, 0]),
        ("logit", [1, 1, 1]),
        ("log", [-1, 9, 9]),
        ("log", [0, 0, 0]),
        ("identity", [0, np.nan, 1]),
    ],
)
def test_targets_that_the_link_cannot_fit_are_refused(link, y):
    with pytest.raises(ValueError, match=f"{link} link's range"):
        glm.irls(np.array([[1.0], [2.0], [3.0]]), np.array(y), link)


def test_a_missing_feature_value_is_refused():
    with pytest.raises(ValueError, match="X must be finite"):
        glm.irls(np.array([[1.0], [np.nan], [3.0]]), np.array([1.0, 2.0, 3.0]))
