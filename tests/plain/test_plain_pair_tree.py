"""The three-cut tree, against a search of every such tree on the raw rows."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ga2m_ref.plain.boosting import histogram, stump
from ga2m_ref.plain.pair_tree import three_cut_tree


def lowest_rss(x_i, x_j, y, w):
    candidates = []
    for root, other in (x_i, x_j), (x_j, x_i):
        for c, c_low, c_high in product(np.unique(root)[:-1], set(other), set(other)):
            leaf = np.where(root <= c, other > c_low, 2 + (other > c_high))
            means = {r: np.average(y[leaf == r], weights=w[leaf == r]) for r in set(leaf)}
            candidates.append(w @ (y - [means[r] for r in leaf]) ** 2)
    return min(candidates, default=w @ y**2)


@given(st.integers(0, 10_000), st.integers(1, 30), st.integers(1, 5), st.integers(1, 5))
def test_no_tree_with_three_cuts_has_a_lower_rss(seed, N, d_i, d_j):
    rng = np.random.default_rng(seed)
    cells = rng.integers(d_i, size=N), rng.integers(d_j, size=N)
    y, w = rng.normal(size=N), rng.uniform(0.1, 3, N)
    tree = three_cut_tree(histogram(cells, w * y), histogram(cells, w), stump)
    assert len(np.unique(tree)) <= 4
    assert w @ (y - tree[cells]) ** 2 == pytest.approx(lowest_rss(*cells, y, w), abs=1e-10)


@pytest.mark.parametrize("orient", [np.asarray, np.transpose])
def test_each_half_gets_its_own_cut(orient):
    truth = orient([[1.0, 5, 5, 5], [1, 5, 5, 5], [2, 2, 2, -3]])
    assert three_cut_tree(truth, np.ones(truth.shape), stump) == pytest.approx(truth)
