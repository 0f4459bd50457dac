"""Weights and targets that can be read in two ways are refused, and ordinary ones are not."""

import numpy as np
import pandas as pd
import pytest

from ga2m_ref import (
    BoulevardRegressor,
    ConformalRegressor,
    GA2MRegressor,
    SplineRegressor,
    measure_interactions,
)
from ga2m_ref._inputs.table import read_table
from ga2m_ref._inputs.training import read_training_rows

pytestmark = pytest.mark.filterwarnings("error")

N = 3000
rng = np.random.default_rng(0)
X = pd.DataFrame(rng.normal(size=(N, 2)), columns=["a", "b"])
y = np.sin(2 * X["a"]) + X["b"] + 0.5 * rng.normal(size=N)
CASES = pd.DataFrame(rng.integers(6, size=(N, 3)), columns=["a", "b", "c"])
FITS = [
    measure_interactions,
    GA2MRegressor().fit,
    SplineRegressor().fit,
    ConformalRegressor(GA2MRegressor()).fit,
]


def read(X, y, sample_weight=None, **more):
    init_score = more.pop("init_score", None)
    parameters = GA2MRegressor(max_bins=8, **more).get_params()
    return read_training_rows(read_table(X)[0], y, sample_weight, init_score, given=parameters)[0]


def tally(outcome, columns="abc", **more):
    table = CASES.assign(y=outcome).value_counts(**more).reset_index(name="n")
    return table[list(columns)], table["y"], table["n"]


@pytest.mark.parametrize(
    "table",
    [
        tally(rng.random(N) < 0.3),
        tally(rng.random(N) < 0.005),
        tally(rng.integers(5, size=N)),
        tally(rng.random(N) < 0.3, columns="a"),
        tally(rng.random(N) < 0.3, normalize=True),
        [pd.concat([part, part[:1]]) for part in tally(rng.random(N) < 0.3)],
    ],
    ids=["classes", "rare class", "ratings", "dropped columns", "shares", "one more line"],
)
def test_a_tally_is_refused_until_its_weights_are_declared(table):
    with pytest.raises(ValueError, match="weight_kind='counts'.*weight_kind='relative'"):
        read(*table)
    assert not read(*table, weight_kind="relative").are_counts


def test_counts_are_whole_numbers():
    assert read(*tally(y > 0), weight_kind="counts").are_counts
    with pytest.raises(ValueError, match="needs whole numbers"):
        read(*tally(y > 0, normalize=True), weight_kind="counts")


@pytest.mark.parametrize(
    "table",
    [
        (CASES, y > 0, 1 + 9 * (y > 0)),
        (CASES, y > 4, 1 + 999 * (y > 4)),
        (CASES, y > 0, np.full(N, 3)),
        (CASES, y > 0, rng.lognormal(size=N)),
        (CASES, y, rng.integers(500, 3000, N)),
        (X, y > 0, rng.integers(1, 366, N)),
        (X, y, rng.lognormal(0, 2, N)),
    ],
    ids=["classes", "rare class", "equal", "survey", "measured y", "days", "long tail"],
)
def test_ordinary_weights_need_no_argument(table):
    assert not read(*table).are_counts


@pytest.mark.parametrize("rows", [1, 20])
def test_a_few_huge_weights_are_refused_unless_declared(rows):
    weights = np.r_[[9999] * rows, rng.uniform(0.5, 2, N - rows)]
    with pytest.raises(ValueError, match=f"is 9999 where.*to {rows} rows? of 3,000.*weight_kind"):
        read(X, y, weights)
    read(X, y, weights, weight_kind="relative")


@pytest.mark.parametrize("size", [30, 300, N])
@pytest.mark.parametrize("wrong", [40.0, -999.0, 1e6, 1e300])
def test_one_mistyped_target_is_quoted_unless_the_objective_is_named(size, wrong):
    mistyped = y[:size].mask(y.index[:size] == 5, wrong)
    with pytest.raises(ValueError, match=f"in 1 row of {size:,}.*objective='rmse'") as refusal:
        read(X[:size], mistyped)
    assert repr(wrong) in str(refusal.value)
    read(X[:size], mistyped, objective="rmse")


@pytest.mark.parametrize(
    "mistyped",
    [
        y.mask(y.index % 30 == 0, -99),
        y.mask(y.index % 4 == 0, -999),
        y.mask(y.index % 100 == 0, y * 300),
    ],
)
def test_a_code_for_missing_and_a_wrong_unit_are_refused(mistyped):
    with pytest.raises(ValueError, match="would decide the fit"):
        read(X, mistyped)


def test_long_tails_are_seldom_refused():
    refused = 0
    for seed in range(40):
        draw = np.random.default_rng(seed)
        amounts = draw.lognormal(size=N)
        for target in amounts, amounts * (draw.random(N) < 0.05), draw.poisson(amounts / 20):
            try:
                read(X, target)
            except ValueError:
                refused += 1
    assert refused <= 2


def test_large_targets_pass_if_a_feature_an_offset_or_a_small_weight_explains_them():
    is_rare = y.index % 100 == 0
    read(X.assign(kind=np.where(is_rare, "hotel", "house")), y + 1000 * is_rare)
    read(X.assign(b=X["b"].mask(is_rare)), y + 1000 * is_rare)
    read(X, y + 1000 * is_rare, init_score=1000 * is_rare)
    read(X, y * np.where(is_rare, 100, 1), np.where(is_rare, 1e-4, 1))
    read(X, 1.0 * is_rare)


@pytest.mark.parametrize("fit", [*FITS, BoulevardRegressor().fit])
def test_every_estimator_refuses_wild_targets_and_ids(fit):
    with pytest.raises(ValueError, match="y is 1000.0"):
        fit(X, y.mask(y.index % 500 == 0, 1000))
    with pytest.raises(ValueError, match="like an ID"):
        fit(X.assign(key=[f"C{k}" for k in range(N)]), y)


@pytest.mark.parametrize("fit", FITS)
def test_every_estimator_refuses_an_undeclared_tally(fit):
    features, ratings, counts = tally(np.arange(N) % 5)
    with pytest.raises(ValueError, match="weight_kind"):
        fit(features, ratings, sample_weight=counts)
