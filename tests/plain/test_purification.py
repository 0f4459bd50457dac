import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from interpret.utils import purify as interpret_purify
from numpy.testing import assert_allclose

from ga2m_ref.plain.purification import purify, purify_by_sweeps

BOTH = pytest.mark.parametrize("method", [purify, purify_by_sweeps])


def largest_mean(table, w):
    rows = [np.average(t, weights=v) for t, v in [*zip(table, w), *zip(table.T, w.T)] if v.any()]
    return np.abs(rows).max()


@BOTH
@pytest.mark.parametrize(
    ("table", "intercept", "main", "corner"),
    [
        ([[0, 0], [0, 1]], 0.25, 0.25, 0.25),  # AND
        ([[0, 1], [1, 1]], 0.75, 0.25, -0.25),  # OR
        ([[0, 1], [1, 0]], 0.5, 0.0, -0.5),  # XOR
    ],
)
def test_logic_gates_by_hand(method, table, intercept, main, corner):
    expected = intercept, [-main, main], [-main, main], [[corner, -corner], [-corner, corner]]
    for part, truth in zip(method(np.array(table), np.ones((2, 2))), expected):
        assert_allclose(part, truth, atol=1e-12)


@BOTH
@pytest.mark.parametrize("seed", range(5))
def test_agrees_with_interpretml(method, seed):
    rng = np.random.default_rng(seed)
    table, w = rng.normal(size=(5, 7)), rng.poisson(2.0, size=(5, 7)).astype(float)
    their_pure, impurities, their_intercept = interpret_purify(table, w)
    theirs = their_intercept[0], dict(impurities)[(0,)], dict(impurities)[(1,)], their_pure
    for ours, expected in zip(method(table, w), theirs):
        assert_allclose(ours, expected, atol=1e-9)


@given(
    seed=st.integers(0, 10**6),
    shape=st.tuples(st.integers(1, 9), st.integers(1, 9)),
    occupied=st.sampled_from([0.1, 0.4, 1.0]),
    decades=st.sampled_from([0, 3, 12]),
    scale=st.sampled_from([1e-12, 1.0, 1e30]),
)
def test_parts_add_up_and_means_vanish(seed, shape, occupied, decades, scale):
    rng = np.random.default_rng(seed)
    table = scale * rng.normal(size=shape)
    w = (rng.random(shape) < occupied) * 10 ** rng.uniform(-decades, 0, shape)
    w[0, 0] = 1
    intercept, f_i, f_j, pure = purify(table, w)
    assert_allclose(intercept + f_i[:, None] + f_j + pure, table, atol=1e-11 * scale)
    assert largest_mean(pure, w) < 1e-11 * scale
    assert abs(f_i @ w.sum(axis=1)) + abs(f_j @ w.sum(axis=0)) < 1e-10 * scale
    assert not f_i[~w.any(axis=1)].any() and not f_j[~w.any(axis=0)].any()


def test_solving_succeeds_on_a_diagonal_band_where_sweeps_crawl():
    w = np.eye(60) * 100 + np.eye(60, k=1)
    table = np.linspace(-1, 1, 60) * np.ones((60, 1))  # a main effect and nothing else
    assert np.abs(purify(table, w)[3]).max() < 1e-9
    assert np.abs(purify_by_sweeps(table, w, sweeps=1000)[3]).max() > 0.5
