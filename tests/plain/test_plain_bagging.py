"""Bagging, against what is known of the bootstrap."""

import numpy as np
import pytest

from ga2m_ref.plain.bagging import bag, bootstrap_counts


def test_a_resample_has_n_draws_and_misses_one_row_in_e():
    counts = bootstrap_counts(100_000, np.random.default_rng(0))
    assert counts.sum() == len(counts) == 100_000
    assert (counts == 0).mean() == pytest.approx(1 / np.e, abs=0.005)


def test_the_spread_of_a_mean_is_its_standard_error():
    rng = np.random.default_rng(0)
    y = rng.exponential(size=200)
    (mean,), (spread,) = bag(lambda counts: [np.average(y, weights=counts)], 200, 2000, rng)
    assert mean == pytest.approx(y.mean(), abs=0.01)
    assert spread == pytest.approx(y.std() / np.sqrt(200), rel=0.05)


def test_tables_of_different_shapes_are_averaged_cell_by_cell():
    levels = iter([1.0, 5.0])

    def fit(counts):
        level = next(levels)
        return [level * np.array([1, 2, 3]), level * np.eye(2)]

    means, spreads = bag(fit, 10, 2, np.random.default_rng(0))
    assert [table.tolist() for table in means] == [[3, 6, 9], [[3, 0], [0, 3]]]
    assert [table.tolist() for table in spreads] == [[2, 4, 6], [[2, 0], [0, 2]]]


def test_one_bag_takes_every_row_once():
    (mean,), (spread,) = bag(lambda counts: [counts], 7, 1, np.random.default_rng(0))
    assert mean.tolist() == [1] * 7
    assert not spread.any()


def test_no_bags_is_refused():
    with pytest.raises(ValueError, match="at least 1"):
        bag(lambda counts: [counts], 7, 0, np.random.default_rng(0))
