"""Backfitting, against the joint least-squares fit to which it must converge."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import OneHotEncoder

from ga2m_ref.plain.backfitting import backfit, bin_means, line, predict


def correlated(seed, N=200):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(N, 3)) + 0.7 * rng.normal(size=(N, 1))
    return X, 5 + np.sin(X[:, 0]) + X[:, 1] ** 2 + rng.normal(size=N)


@given(st.integers(0, 10_000))
def test_with_lines_it_is_linear_regression(seed):
    X, y = correlated(seed)
    new_X = 3 * X[::-1]
    expected = LinearRegression().fit(X, y).predict(new_X)
    assert predict(new_X, *backfit(X, y, line, sweeps=30)) == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("seed", range(3))
def test_with_bin_means_it_is_regression_on_indicators(seed):
    X, y = correlated(seed)
    Z = OneHotEncoder(sparse_output=False).fit_transform(
        np.column_stack([pd.qcut(x, 5, labels=False) for x in X.T])
    )
    expected = LinearRegression().fit(Z, y).predict(Z)
    assert predict(X, *backfit(X, y, partial(bin_means, b=5), 50)) == pytest.approx(expected)


def test_shapes_are_centred_even_when_the_smoother_is_not():
    X, y = correlated(0)
    beta_0, shapes = backfit(X, y, lambda x, r: lambda new_x: line(x, r)(new_x) + 7)
    assert beta_0 == pytest.approx(y.mean())
    assert [f(x).mean() for f, x in zip(shapes, X.T)] == pytest.approx([0, 0, 0], abs=1e-12)


@given(st.lists(st.integers(0, 5), min_size=1, max_size=30), st.integers(1, 8))
def test_bin_means_survives_ties(values, b):
    x = np.array(values, dtype=float)
    r = np.random.default_rng(0).normal(size=len(x))
    fitted = bin_means(x, r, b)(x)
    assert len(set(fitted)) <= b
    for level in set(fitted):
        assert r[fitted == level].mean() == pytest.approx(level)


@pytest.mark.parametrize("smoother", [line, bin_means])
def test_a_constant_feature_gets_a_flat_shape(smoother):
    X, y = correlated(0)
    X[:, 2] = 0.1
    assert backfit(X, y, smoother)[1][2](np.array([-9, 0.1, 9])) == pytest.approx(0, abs=1e-12)
