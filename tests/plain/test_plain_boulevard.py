from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import block_diag

from ga2m_ref.plain.boulevard import boulevard, kernel, limit, shared_rows


def table(seed, N=120, sizes=(4, 6, 3)):
    """Mildly dependent features with unequal numbers of bins."""
    rng = np.random.default_rng(seed)
    z = rng.normal(size=(N, len(sizes))) + 0.5 * rng.normal(size=(N, 1))
    codes = z.argsort(axis=0).argsort(axis=0) * np.array(sizes) // N
    y = np.sin(codes[:, 0]) + 0.3 * codes[:, 1] + rng.normal(size=N)
    return codes, y, [rng.uniform(0.2, 0.9, b - 1) for b in sizes]


def one_hot(codes):
    return np.hstack([np.eye(bins.max() + 1)[bins] for bins in codes.T])


@given(st.lists(st.tuples(st.integers(1, 30), st.floats(0, 1)), min_size=1, max_size=6))
def test_kernel_is_the_average_over_every_possible_tree(bins):
    counts, p_cut = np.array([n for n, _ in bins]), np.array([p for _, p in bins[1:]])
    expected = -1 / counts.sum()
    for cuts in product([False, True], repeat=len(p_cut)):
        leaf = np.cumsum([0, *cuts])
        together = leaf[:, None] == leaf
        expected += np.where(cuts, p_cut, 1 - p_cut).prod() * together / (together @ counts)
    assert kernel(counts, p_cut) == pytest.approx(expected, abs=1e-12)


def test_shared_rows_is_the_gram_matrix_of_the_one_hot_rows():
    codes = table(0)[0]
    assert np.array_equal(shared_rows(codes), one_hot(codes).T @ one_hot(codes))


def test_loop_converges_to_the_closed_form():
    codes, y, p_cuts = table(1)
    tables, _, V, _ = limit(codes, y, p_cuts)

    def gap(rounds):
        looped = boulevard(codes, y, p_cuts, rounds, np.random.default_rng(0))
        in_errors = (np.concatenate(looped) - np.concatenate(tables)) / np.sqrt(V.diagonal())
        return np.sqrt(np.mean(in_errors**2))

    assert gap(5000) < 0.03
    assert gap(5000) < gap(50) / 4


@given(st.integers(0, 1000))
def test_trees_that_cut_everywhere_give_least_squares(seed):
    codes, y, p_cuts = table(seed)
    tables, _, _, dof = limit(codes, y, [np.ones_like(p) for p in p_cuts])
    Z = one_hot(codes)
    fitted = y.mean() + Z @ np.concatenate(tables)
    assert fitted == pytest.approx(Z @ np.linalg.lstsq(Z, y)[0])
    assert dof == pytest.approx(len(y) - np.linalg.matrix_rank(Z))


def test_limit_is_a_kernel_ridge_regression_on_the_rows():
    codes, y, p_cuts = table(2)
    Z, priors = one_hot(codes), []
    for bins, p_cut in zip(codes.T, p_cuts):
        K = kernel(np.bincount(bins), p_cut)
        priors.append(np.linalg.solve(np.eye(len(K)) - K * np.bincount(bins), K))
    prior = block_diag(*priors)
    dual = np.linalg.solve(Z @ prior @ Z.T + np.eye(len(y)), y - y.mean())
    assert np.concatenate(limit(codes, y, p_cuts)[0]) == pytest.approx(prior @ Z.T @ dual)


def test_covariance_and_dof_match_the_response_to_each_single_row():
    codes, y, p_cuts = table(3, N=60)
    R = np.column_stack([np.concatenate(limit(codes, e, p_cuts)[0]) for e in np.eye(60)])
    _, _, V, dof = limit(codes, y, p_cuts)
    assert pytest.approx(R @ R.T) == V
    assert dof == pytest.approx(np.sum((np.eye(60) - 1 / 60 - one_hot(codes) @ R) ** 2))
