"""FAST, against sums and means taken from the raw rows."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ga2m_ref.plain import fast

BUILDERS = [fast.lookup_table, fast.lookup_table_cumsum]


@st.composite
def rows(draw):
    """Few rows on a grid that is seldom square, so that many cells and quadrants are empty."""
    rng = np.random.default_rng(draw(st.integers(0, 10_000)))
    N, d_i, d_j = draw(st.integers(1, 30)), draw(st.integers(1, 6)), draw(st.integers(1, 6))
    w = rng.uniform(0.1, 3, N) * (rng.random(N) > 0.2)
    return rng.integers(d_i, size=N), rng.integers(d_j, size=N), rng.normal(size=N), w


def tables(build, x_i, x_j, y, w):
    return build(fast.histogram(x_i, x_j, w * y)), build(fast.histogram(x_i, x_j, w))


@given(rows())
def test_histogram_agrees_with_numpy(data):
    x_i, x_j, y, _ = data
    edges = [range(x_i.max() + 2), range(x_j.max() + 2)]
    assert fast.histogram(x_i, x_j, y) == pytest.approx(
        np.histogram2d(x_i, x_j, edges, weights=y)[0]
    )


def test_one_byte_codes_do_not_overflow():
    x = np.array([255, 200], dtype=np.uint8)
    H = fast.histogram(x, x, np.array([1.0, 2.0]))
    assert (H[255, 255], H[200, 200], H.sum()) == (1, 2, 3)


@given(rows())
def test_cumulative_histograms_sum_the_rows_on_each_side(data):
    x, _, y, _ = data
    below, above = fast.cumulative_histograms(np.bincount(x, y))
    assert below == pytest.approx([y[x <= p].sum() for p in range(x.max() + 1)])
    assert above == pytest.approx([y[x > p].sum() for p in range(x.max() + 1)])


@pytest.mark.parametrize("build", BUILDERS)
@given(rows())
def test_lookup_table_holds_the_sum_of_each_quadrant(build, data):
    x_i, x_j, y, _ = data
    L = build(fast.histogram(x_i, x_j, y))
    for p, q in np.ndindex(L.shape[:2]):
        low_i, low_j = x_i <= p, x_j <= q
        quadrants = [low_i & low_j, low_i & ~low_j, ~low_i & low_j, ~low_i & ~low_j]
        assert L[p, q] == pytest.approx([y[inside].sum() for inside in quadrants])


@pytest.mark.parametrize("build", BUILDERS)
@given(rows())
def test_naive_full_and_reduced_rss_are_equal(build, data):
    _, _, y, w = data
    L_t, L_w = tables(build, *data)
    naive = fast.naive_rss(*data)
    assert fast.rss(L_t, L_w, w @ y**2) == pytest.approx(naive, abs=1e-10)
    assert fast.rss_reduced(L_t, L_w) + w @ y**2 == pytest.approx(naive, abs=1e-10)


def test_an_empty_quadrant_predicts_zero_despite_rounding():
    rng = np.random.default_rng(0)
    x_i, x_j = np.sort(rng.integers(20, size=(2, 500)), axis=0)  # nothing below the diagonal
    L_t, L_w = tables(fast.lookup_table_cumsum, x_i, x_j, rng.normal(size=500), rng.random(500))
    empty = fast.lookup_table(fast.histogram(x_i, x_j, np.ones(500))) == 0
    assert (L_w[empty] > 0).any(), "this case no longer has the rounding errors it is about"
    assert not fast.quadrant_means(L_t, L_w)[empty].any()


@given(rows())
def test_strength_is_the_best_drop_over_cuts_with_rows_on_both_sides(data):
    x_i, x_j, y, w = data
    RSS = fast.naive_rss(*data)
    drops = [
        w @ y**2 - RSS[p, q] for p in np.unique(x_i[w > 0])[:-1] for q in np.unique(x_j[w > 0])[:-1]
    ]
    [(pair, strength)] = fast.rank_pairs(np.column_stack([x_i, x_j]), y, w)
    assert pair == (0, 1)
    assert strength == pytest.approx(max(drops, default=0), abs=1e-10)


def test_whole_weights_act_as_repeated_rows():
    rng = np.random.default_rng(1)
    codes, y, w = rng.integers(5, size=(60, 4)), rng.normal(size=60), rng.integers(4, size=60)
    repeated = fast.rank_pairs(codes.repeat(w, axis=0), y.repeat(w))
    assert dict(fast.rank_pairs(codes, y, w)) == pytest.approx(dict(repeated))


def test_planted_pairs_come_first_in_order_of_size():
    rng = np.random.default_rng(2)
    codes = rng.integers(8, size=(2000, 6))
    sign = np.where(codes > 3, 1, -1)
    y = 2 * sign[:, 1] * sign[:, 4] + sign[:, 0] * sign[:, 5] + rng.normal(size=2000)
    pairs = [pair for pair, _ in fast.rank_pairs(codes, y)]
    assert pairs[:2] == [(1, 4), (0, 5)]
    assert sorted(pairs) == list(combinations(range(6), 2))


def test_rows_without_weight_give_no_strength():
    assert fast.rank_pairs(np.eye(2, dtype=int), np.ones(2), np.zeros(2)) == [((0, 1), 0)]


def test_one_feature_has_no_pairs():
    assert fast.rank_pairs(np.array([[0], [1]]), np.array([1.0, -1.0])) == []


def test_raw_values_are_not_mistaken_for_bin_codes():
    with pytest.raises(TypeError, match="int"):
        fast.rank_pairs(np.array([[0.2, 0.7], [1.5, 0.1]]), np.array([1.0, -1.0]))
