"""Boosting on histograms, against scikit-learn's trees on the raw rows."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeRegressor

from ga2m_ref.plain.boosting import best_cut, boost, histogram, log_loss, stump


def sklearn_stump(x, y, w):
    return DecisionTreeRegressor(max_depth=1).fit(x[:, None], y, w).predict(x[:, None])


@given(st.integers(0, 10_000), st.integers(1, 40), st.integers(1, 12))
def test_stump_is_the_best_tree_of_depth_one(seed, N, b):
    rng = np.random.default_rng(seed)
    x, y, w = rng.integers(b, size=N), rng.normal(size=N), rng.uniform(0.1, 3, N)
    tree = stump(histogram((x,), w * y), histogram((x,), w))
    assert tree[x] == pytest.approx(sklearn_stump(x, y, w))


def test_no_cut_leaves_a_side_without_weight():
    H_t, H_w = np.array([0.0, 6.0, 0.0]), np.array([0.0, 2.0, 0.0])
    assert best_cut(H_t, H_w) is None
    assert stump(H_t, H_w).tolist() == [3, 3, 3]
    assert stump(np.zeros(3), np.zeros(3)).tolist() == [0, 0, 0]


def test_boost_adds_one_shrunken_stump_for_each_feature_in_turn():
    rng = np.random.default_rng(0)
    X, w, start = rng.integers(10, size=(200, 3)), rng.uniform(0.1, 3, 200), rng.normal(size=200)
    y = np.sin(X[:, 0]) + 0.3 * X[:, 1] + rng.normal(size=200)
    expected = np.zeros(X.shape)
    for _ in range(15):
        for i, x in enumerate(X.T):
            expected[:, i] += 0.3 * sklearn_stump(x, y - start - expected.sum(axis=1), w)
    tables = boost([(x,) for x in X.T], y, start, rounds=15, rate=0.3, w=w)
    assert np.column_stack([f[x] for f, x in zip(tables, X.T)]) == pytest.approx(expected)


def test_boosting_for_long_enough_reaches_least_squares():
    rng = np.random.default_rng(1)
    X, y = rng.integers(4, size=(100, 2)), rng.normal(size=100)
    Z = OneHotEncoder(sparse_output=False).fit_transform(X)
    f_1, f_2 = boost([(x,) for x in X.T], y, rounds=300, rate=1.0)
    assert f_1[X[:, 0]] + f_2[X[:, 1]] == pytest.approx(LinearRegression().fit(Z, y).predict(Z))


def test_log_loss_takes_the_newton_steps_of_scikit_learn():
    rng = np.random.default_rng(2)
    x = rng.integers(2, size=200)  # one possible cut, as scikit-learn picks cuts by another rule
    y = rng.binomial(1, 0.2 + 0.5 * x)
    oracle = GradientBoostingClassifier(n_estimators=4, learning_rate=0.5, init="zero")
    (f,) = boost([(x,)], y, rounds=4, rate=0.5, derivatives=log_loss)
    assert f == pytest.approx(oracle.fit(x[:, None], y).decision_function([[0], [1]]))


def test_log_loss_does_not_overflow():
    F = np.array([-1e4, -2, 0, 3, 1e4])
    with np.errstate(all="raise"):
        residual, curvature = log_loss(np.ones(5), F)
    assert residual == pytest.approx(expit(-F))
    assert curvature == pytest.approx(expit(F) * expit(-F))


def test_boost_leaves_its_input_alone():
    y, start = np.array([1.0, 5.0]), np.array([2.0, 2.0])
    boost([(np.array([0, 1]),)], y, start)
    assert (y.tolist(), start.tolist()) == ([1, 5], [2, 2])


def test_one_byte_codes_do_not_overflow():
    H = histogram((np.array([255, 3], dtype=np.uint8),), np.array([1.0, 2.0]))
    assert (len(H), H[255], H[3]) == (256, 1, 2)
