"""The ridge step, the refit and the test of a pair, against other libraries and the engine."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.linear_model import Ridge

from ga2m_ref._fit.boosting import ridge as quick_ridge
from ga2m_ref._fit.boosting import selection
from ga2m_ref.plain import pair_test, refit, ridge

seeds = st.integers(0, 2**32 - 1)


def levels(seed):
    rng = np.random.default_rng(seed)
    level = np.repeat(np.arange(40), rng.geometric(0.15, 40))
    y = 3 + rng.normal(size=40)[level] + rng.normal(size=len(level))
    return level, y, np.bincount(level, y), np.bincount(level).astype(float)


def cells(seed, rows=300):
    rng = np.random.default_rng(seed)
    a = rng.integers(4, size=rows)
    b = (a + rng.integers(4, size=rows)) % 5  # some cells stay empty
    y = a + np.sin(b) + (a == b) + rng.normal(size=rows)
    G, H = (np.histogram2d(a, b, [range(5), range(6)], weights=w)[0] for w in (y, None))
    return pd.DataFrame({"a": a, "b": b, "y": y}), G, H


def test_shrunk_means_are_ridge_regression_on_indicators():
    level, y, G, H = levels(0)
    expected = Ridge(2.5).fit(np.eye(40)[level], y).predict(np.eye(40))
    assert ridge.shrunk_means(G, H, 2.5) == pytest.approx(expected)


def test_the_ridge_step_is_a_mixed_model():
    level, y, G, H = levels(1)
    mixed = sm.MixedLM(y, np.ones(len(y)), level).fit()
    expected = mixed.fe_params[0] + np.ravel(list(mixed.random_effects.values()))
    assert ridge.level_variance(G, H, mixed.scale) == pytest.approx(mixed.cov_re[0, 0], rel=0.01)
    assert ridge.ridge_step(G, H, mixed.scale) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("seed", range(4))
def test_the_engines_ridge_step_is_the_plain_one(seed):
    *_, G, H = levels(seed)
    quick = quick_ridge.shrunk_means(G, H, quick_ridge.penalty(G, H, 1.0))
    assert quick == pytest.approx(ridge.ridge_step(G, H, 1.0), abs=0.01)


def test_the_factors_are_ridge_regression_towards_one():
    rng = np.random.default_rng(0)
    shapes = rng.normal(1, 1, (60, 3))
    y = 5 + shapes @ [1.5, 1, 0] + rng.normal(size=60)
    left = y - shapes.sum(axis=1)
    expected = 1 + Ridge(left.var() / 0.2**2).fit(shapes, left).coef_
    assert refit.shape_factors(shapes, y, deviation=0.2) == pytest.approx(expected)


def test_the_sum_of_squares_is_that_of_a_two_way_analysis_of_variance():
    rows, G, H = cells(0)
    additive = smf.ols("y ~ C(a) + C(b)", rows).fit()
    within = ((rows["y"] - rows.groupby(["a", "b"])["y"].transform("mean")) ** 2).sum()
    drop, degrees = pair_test.interaction_sum_of_squares(G, H)
    assert drop == pytest.approx(additive.ssr - within)
    assert degrees == np.count_nonzero(H) - additive.df_model - 1


@given(seeds)
def test_with_even_noise_and_many_rows_the_engines_test_is_the_plain_one(seed):
    _, G, H = cells(seed)
    drop, degrees = pair_test.interaction_sum_of_squares(G, H)
    pure, leverage = selection._purified(G[None], H[None])
    test = SimpleNamespace(l2=0, noise=1.3, overlap=1)
    z = selection.PairTest._z_of_cells(test, pure, H[None], 1.3 * H[None], 1e9 * H, leverage)
    assert z == pytest.approx(pair_test.z_score(drop / 1.3, degrees), abs=1e-3)


def test_without_an_interaction_z_is_standard_normal():
    rng = np.random.default_rng(0)
    z = [
        pair_test.pair_z(*rng.integers(4, size=(2, 400)), rng.normal(size=400)) for _ in range(500)
    ]
    assert stats.kstest(z, "norm").pvalue > 0.01


@given(seeds)
def test_the_discoveries_are_scipys(seed):
    z = np.random.default_rng(seed).normal(1, 1.2, 12)
    expected = stats.false_discovery_control(stats.norm.sf(z)) <= 0.05
    assert pair_test.discoveries(z).tolist() == expected.tolist()


@pytest.mark.parametrize("degree", [1, 3])
def test_the_surface_is_the_gain_of_a_polynomial_regression(degree):
    rng = np.random.default_rng(0)
    a, b = rng.permutation(300), rng.permutation(300)  # their own ranks
    y = np.sin(a / 50) * b / 100 + rng.normal(size=300)
    columns = {(k, m): (a / 300) ** k * (b / 300) ** m for k, m in np.ndindex(*[degree + 1] * 2)}
    full, additive = (
        sm.OLS(y, np.transpose([x for (k, m), x in columns.items() if pairs or k * m == 0])).fit()
        for pairs in (True, False)
    )
    gain = full.fittedvalues - additive.fittedvalues
    assert pair_test.surface(a, b, y, degree) == pytest.approx(gain, abs=1e-6)


def test_the_smooth_tests_are_standard_normal_on_noise():
    samples = np.random.default_rng(0).normal(size=(400, 3, 200))
    for z in (
        [pair_test.surface_z(*sample, degree=2) for sample in samples],
        [pair_test.agreement_z(*sample[:2]) for sample in samples],
    ):
        assert (np.mean(z), np.std(z)) == pytest.approx((0, 1), abs=0.15)


def test_one_product_is_the_gain_of_a_regression_on_it():
    u, v, y = np.random.default_rng(0).normal(size=(3, 200)) + [[1], [2], [0]]
    gain = sm.OLS(y, (u - u.mean()) * (v - v.mean())).fit().ess
    assert pair_test.product_z(u, v, y) == pytest.approx(pair_test.z_score(gain / y.var(), 1))


def test_joined_tests_keep_their_level_on_noise():
    """Eight tests that partly repeat each other. The best of them would pass far too often."""
    rng = np.random.default_rng(0)
    z = 0.8 * rng.normal(size=(10_000, 8)) + 0.6 * rng.normal(size=(10_000, 1))
    joined = np.array([pair_test.joined_z(row) for row in z])
    assert np.mean(joined > stats.norm.isf(0.01)) == pytest.approx(0.01, abs=0.004)


@given(seeds)
def test_the_engine_joins_tests_as_the_plain_layer_does(seed):
    z = np.random.default_rng(seed).normal(2, 4, 5)
    assert selection._joined(z, np.ones(5)) == pytest.approx(pair_test.joined_z(z), abs=1e-3)


def test_taming_keeps_the_mean_and_leaves_normal_noise_alone():
    noise = np.random.default_rng(0).normal(size=1000)
    wild = np.append(noise, 60)
    assert pair_test.tamed(noise) == pytest.approx(noise)
    assert pair_test.tamed(wild).mean() == pytest.approx(wild.mean())
    assert pair_test.tamed(wild).max() < 7
