"""Gaps, groups, uneven noise, short exposures, a growing basis and p-values."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy.special import expit

from benchmarks.splines import useless_feature
from benchmarks.truths import hits_and_width
from ga2m_ref import BoulevardRegressor, SplineClassifier, SplineRegressor
from ga2m_ref._fit.splines import solve

pytestmark = pytest.mark.filterwarnings("error")
both = pytest.mark.parametrize("make", [SplineRegressor, BoulevardRegressor])


def error_of(model, X, name, a, b):
    """The standard error of a difference between two values."""
    difference = model.contrast(X.assign(**{name: a}), X.assign(**{name: b}))
    return (difference.upper - difference.estimate) / model.model_.t_quantile(0.95)


def test_the_curve_runs_between_doses_and_is_less_sure_there():
    rng, doses = np.random.default_rng(0), np.array([0.0, 1, 2, 4, 8, 16])
    x, new = rng.choice(doses, 300), np.linspace(0, 16, 101)
    model = SplineRegressor().fit(x[:, None], np.log1p(x) + 0.05 * rng.normal(size=300))
    assert model.predict(new[:, None]) == pytest.approx(np.log1p(new), abs=0.1)  # steps miss by 0.3
    at_8, at_12 = np.diff(model.term_interval(0, [8, 12]))[:, 0]
    assert at_8 < 0.05 < at_12


@both
def test_rows_sorted_by_year_are_no_panel_and_the_band_holds_the_next_years(make):
    year = np.repeat(np.arange(2000.0, 2025), 20)[:, None]
    model = make().fit(year, 3 * (year[:, 0] - 2000) + np.random.default_rng(0).normal(size=500))
    last, beyond = model.predict_interval([[2024], [2026]], kind="confidence")
    assert np.ptp(last) < 1.5 and beyond[0] < 78 < beyond[1]


@both
def test_with_groups_the_error_is_that_of_leaving_each_group_out(make):
    rng, groups = np.random.default_rng(1), np.arange(40).repeat([1, 3, 9, 27] * 10)
    X = pd.DataFrame({"a": rng.choice([*"pq"], 40)[groups], "b": rng.choice([*"st"], 400)})
    data = X.assign(y=3 * rng.normal(size=40)[groups] + rng.normal(size=400))
    effects = [smf.ols("y ~ a + b", data[groups != g]).fit().params.iloc[1] for g in range(40)]
    got = error_of(make().fit(X, data["y"], groups=groups), X, "a", "q", "p")
    assert got == pytest.approx(np.std(effects) * 39**0.5, rel=0.03)


@pytest.mark.parametrize("family", ["binary", "poisson", "gamma"])
def test_with_many_groups_the_error_is_the_clustered_one_of_a_glm(family):
    rng, groups = np.random.default_rng(2), np.arange(300).repeat(8)
    X = pd.DataFrame({"a": rng.choice([*"pq"], 300)[groups], "x": rng.normal(size=2400)})
    F = 0.3 * X["x"] + 0.7 * rng.normal(size=300)[groups]
    y, reference = {
        "binary": (1 * (rng.random(2400) < expit(F)), sm.families.Binomial()),
        "poisson": (rng.poisson(np.exp(F)), sm.families.Poisson()),
        "gamma": (rng.gamma(4, np.exp(F)), sm.families.Gamma(sm.families.links.Log())),
    }[family]
    model = SplineRegressor(objective=f"{family}_deviance")
    model = (SplineClassifier() if family == "binary" else model).set_params(n_splines="linear")
    glm = smf.glm("y ~ a + x", X.assign(y=y), family=reference)
    glm = glm.fit(cov_type="cluster", cov_kwds={"groups": groups})
    got = error_of(model.fit(X, y, groups=groups), X, "a", "q", "p")
    assert got == pytest.approx(glm.bse.iloc[1], rel=0.03)


@pytest.mark.parametrize("many_rows", [10_000, 10])
@both
def test_with_uneven_noise_the_error_is_the_robust_one_of_statsmodels(make, many_rows, monkeypatch):
    monkeypatch.setattr(solve, "_MANY_ROWS", many_rows)
    rng = np.random.default_rng(3)
    X = pd.DataFrame({"a": rng.permutation(["p"] * 370 + ["q"] * 30)})
    y = rng.normal(size=400) * np.where(X["a"] == "q", 4, 1)
    ols = smf.ols("y ~ a", X.assign(y=y)).fit(cov_type="HC3")
    assert error_of(make().fit(X, y), X, "a", "q", "p") == pytest.approx(ols.bse.iloc[1], rel=0.02)


@both
def test_a_category_with_one_row_is_never_certain_in_a_large_table(make):
    rng = np.random.default_rng(4)
    X = pd.DataFrame({"x": rng.random(12_000), "a": ["once"] + ["often"] * 11_999})
    model = make().fit(X, rng.normal(size=12_000) * (1 + X["x"]))
    assert "larger in some rows" in model.summary().notes[0]
    assert error_of(model, X, "a", "once", "often") > 1


def test_a_line_and_categories_have_the_p_values_of_least_squares():
    rng = np.random.default_rng(5)
    X = pd.DataFrame({"x": rng.integers(20, size=80), "a": rng.choice([*"pqrs"], 80)})
    y = 0.04 * X["x"] + 0.5 * (X["a"] == "p") + rng.normal(size=80)
    ols = smf.ols("y ~ x + a", X.assign(y=y)).fit()
    summary = SplineRegressor(n_splines={"x": "linear"}).fit(X, y).summary()
    expected = sm.stats.anova_lm(ols, typ=2)["PR(>F)"][["x", "a"]]
    assert summary.terms["p"][["x", "a"]].tolist() == pytest.approx(expected.tolist(), rel=0.01)
    assert summary.dispersion == pytest.approx(ols.scale, rel=1e-3)
    left_out = ols.get_influence().resid_press
    assert summary.loss == pytest.approx(np.mean(left_out**2), rel=1e-3)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kind", ["uneven noise", "survey weights"])
@both
def test_a_useless_feature_is_seldom_significant(make, kind):
    # Errors that assume even noise give a sum over 0.3. `make splines` has the closer figures.
    result = useless_feature(make.__name__, kind, fits=30)
    assert result["number"] + result["category"] <= 0.2 and result["useful"] > 0.9


@both
def test_a_finding_goes_with_its_column_though_that_is_named_by_a_number(make):
    x, noise = np.random.default_rng(9).random((2, 300))
    with pytest.warns(UserWarning, match="'10', '20'"):
        model = make().fit(pd.DataFrame({10: x, 20: x}), x + noise)
    assert len(model.summary().findings) == 1
    assert model.without(20).summary().findings == ()


def test_one_event_in_a_very_short_exposure_does_not_inflate_the_dispersion():
    rng = np.random.default_rng(6)
    X, exposure = rng.random((2000, 1)), np.append(1e-5, np.ones(1999))
    y = np.append(1, rng.poisson(0.3, 1999))  # Pearson's estimate would be over 100
    model = SplineRegressor(objective="poisson_deviance").fit(X, y, init_score=np.log(exposure))
    assert model.summary().dispersion == pytest.approx(1, abs=0.1)


def test_a_basis_grows_until_it_follows_the_seasons_unless_its_size_is_given():
    rng, day = np.random.default_rng(0), np.arange(5000.0)
    season = np.cos(2 * np.pi * day / 365)
    X = pd.DataFrame({"day": day, "dust": season + rng.normal(size=5000)})
    y = season + 0.2 * X["dust"] + rng.normal(size=5000)
    grown, fixed = (
        SplineRegressor(n_splines={"day": size, "dust": "linear"}).fit(X, y) for size in (None, 20)
    )
    right, wrong = (m.contrast(X.assign(dust=1), X.assign(dust=0)) for m in (grown, fixed))
    knowing_the_season = np.linalg.lstsq(np.column_stack([X["dust"], season]), y)[0][0]
    assert right.lower < knowing_the_season < right.upper and wrong.lower > 0.4
    assert grown.edf_[0] > 40 and grown.edf_[1] == pytest.approx(1, abs=0.01)
    assert "more detail in 'day'" in fixed.summary().notes[-1]


def test_a_value_that_most_rows_share_may_lie_off_the_curve():
    rng = np.random.default_rng(7)
    x = rng.exponential(size=2000) * (rng.random(2000) < 0.4)
    f = np.where(x == 0, 1, x / 2)
    model = SplineRegressor().fit(x[:, None], f + 0.3 * rng.normal(size=2000))
    assert model.predict([[0], [0.05]]) == pytest.approx([1, 0.025], abs=0.06)
    assert hits_and_width(model.term_interval(0, x), f - f.mean())[1] < 0.06


@both
def test_a_model_with_many_coefficients_saves_in_under_four_bytes_for_each_two(make, tmp_path):
    rng = np.random.default_rng(8)
    X = pd.DataFrame(rng.integers(200, size=(1500, 2))).astype("category")
    make().fit(X, rng.normal(size=1500), groups=np.arange(1500)).save(tmp_path / "model.json")
    assert (tmp_path / "model.json").stat().st_size < 4 * 400**2 / 2
