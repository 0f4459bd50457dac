"""Real pairs are found and have their true size. `make pairs` measures the rates."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from benchmarks import small_tables
from ga2m_ref import GA2MRegressor
from ga2m_ref._fit.boosting import wild_rows
from ga2m_ref._fit.boosting.axes import occupied_axis
from ga2m_ref._fit.boosting.problem import standardised_problem
from ga2m_ref._fit.boosting.selection import PairTest, select_pairs
from ga2m_ref._fit.boosting.smooth import Surface, basis
from ga2m_ref._fit.losses import LOSSES
from ga2m_ref.model import Feature
from ga2m_ref.plain import pair_test


def normal(rows, columns, seed=0):
    rng = np.random.default_rng(seed)
    return rng, pd.DataFrame(rng.normal(size=(rows, columns)), columns=[*"abcdefghijkl"][:columns])


def pairs(model):
    return [name for name in model.term_names_ if " & " in name]


def test_the_engine_tames_rows_as_the_plain_layer_does():
    g = np.random.default_rng(0).standard_cauchy((500, 2))
    tamed = g - wild_rows.excess(g, np.ones_like(g))
    assert tamed.T == pytest.approx(np.array([pair_test.tamed(column) for column in g.T]))


def test_with_almost_no_noise_the_ridge_surface_is_the_plain_one():
    rng = np.random.default_rng(0)
    a, b = (rng.permutation(np.arange(2000) % 10) for _ in range(2))
    residuals = np.sin(a) * b + a
    axes = (occupied_axis(Feature.continuous(0, x, 10), x) for x in (a, b))
    bases = [basis(replace(axis, values=np.arange(10.0)), np.ones(2000)) for axis in axes]
    G, H = (np.bincount(10 * a + b, values).reshape(1, 10, 10) for values in (residuals, None))
    surface = Surface(*bases, H * 1.0)
    table = surface.table(surface.ridge(surface.sums(G), noise=1e-4))[0]
    assert table[a, b] == pytest.approx(pair_test.surface(a, b, residuals, degree=5), abs=0.05)


def test_a_faint_product_is_found():
    found = 0
    for seed in range(8):
        rng, X = normal(600, 6, seed)
        y = X["a"] + 4.5 * X["c"] * X["d"] / np.sqrt(600) + rng.normal(size=600)
        found += "c & d" in pairs(GA2MRegressor().fit(X, y))
    assert found >= 6


def z_of_pair(a, b, y, groups=None):
    """The engine's test, where there are no main effects to fit."""
    axes = [occupied_axis(Feature.continuous(0, x, 32), x) for x in (a, b)]
    problem = standardised_problem(LOSSES["rmse"], y, np.ones(len(y)), None)
    return PairTest(axes, problem, problem.start, 0, groups).z((0, 1))


@pytest.mark.parametrize(
    "form",
    [lambda a, b: (a**2 - 1 / 3) * b, lambda a, b: ((a > 0.5) - 0.25) * ((b > -0.5) - 0.75)],
    ids=["curved", "corner"],
)
def test_a_faint_pair_that_is_no_straight_product_is_often_found(form):
    """The powers are 0.6 and 0.5. Without the test of each form, they are 0.1 and 0.3."""
    rng, z = np.random.default_rng(0), []
    for _ in range(200):
        a, b = rng.uniform(-1, 1, (2, 1000))
        y = 4.5 * form(a, b) / np.linalg.norm(form(a, b)) + rng.normal(size=1000)
        z.append(z_of_pair(a, b, y))
    assert np.mean(np.greater(z, norm.isf(0.05 / 15))) > 0.4


@pytest.mark.parametrize("trouble", ["none", "uneven noise", "correlated features", "groups"])
def test_without_a_pair_the_test_keeps_its_level(trouble):
    rng, z = np.random.default_rng(0), []
    groups = np.arange(600) // 6 if trouble == "groups" else np.arange(600)
    for _ in range(400):
        a, b, y = rng.normal(size=(3, 600))[:, groups]
        b = b + 2 * a if trouble == "correlated features" else b
        y = y * np.exp((a + b) / 2) if trouble == "uneven noise" else y
        z.append(z_of_pair(a, b, y, groups))
    assert np.mean(np.greater(z, norm.isf(0.01))) <= 0.025


def test_unrelated_pairs_are_chosen_by_the_plain_layers_rule():
    """Several pairs may pass together, though the best of them would fail alone."""
    for z in np.random.default_rng(0).normal(1, 1, (200, 10)):
        test = SimpleNamespace(z=z.item, subtract=id, noise=np.ones(1), score=np.zeros(100))
        chosen, _ = select_pairs(test, range(10), most=10)
        assert sorted(chosen) == np.flatnonzero(pair_test.discoveries(z)).tolist()


def test_a_pair_with_several_turns_has_most_of_its_size():
    rng, X = normal(2500, 2)
    truth = 0.35 * np.sin(2 * X["a"]) * np.sin(2 * X["b"])
    model = GA2MRegressor(interactions=[("a", "b")]).fit(X, truth + rng.normal(size=2500))
    assert 0.7 < model.eval_terms(X)[:, -1] @ truth / (truth @ truth) < 1.15


def test_a_wilder_row_bends_a_tail_no_further_and_hides_no_pair():
    rng, X = normal(1500, 4)
    y = X["a"] + 0.2 * X["c"] * X["d"] + rng.normal(size=1500)
    is_wild = X["b"].rank() == 1498
    large, wild = (GA2MRegressor(objective="rmse").fit(X, y + k * is_wild) for k in (15, 100))
    assert pairs(wild) == ["c & d"]
    assert np.ptp(wild.term_scores_[1]) < 1.2 * np.ptp(large.term_scores_[1])
    assert wild.predict(X).mean() == pytest.approx(y.mean() + 100 / 1500, abs=0.01)


def test_many_weak_pairs_are_kept_as_unproven_and_help():
    X, X_test, y, y_test = next(small_tables.splits("concrete"))
    model = GA2MRegressor().fit(X, y)
    proven = model.pair_ranking_.query("in_model and z > 2.3")["pair"]
    strict = GA2MRegressor(interactions=[tuple(name.split(" & ")) for name in proven]).fit(X, y)
    assert str(model.summary()).count("unproven") > X.shape[1]  # many, as they help much
    assert 1 - model.score(X_test, y_test) < 0.95 * (1 - strict.score(X_test, y_test))


def test_a_surface_stays_small_where_there_are_no_rows():
    rng, X = normal(1000, 2)
    X["b"] = X["a"] + 0.1 * X["b"]
    y = X["a"] + X["a"] * np.sin(20 * (X["b"] - X["a"])) + rng.normal(size=1000)
    model = GA2MRegressor(interactions=[("a", "b")]).fit(X, y)
    assert abs(model.term_scores_[-1]).max() < abs(y).max()


def one_clear_pair_and_many_weak_ones():
    rng, X = normal(800, 8, seed=3)
    X = X.clip(-2, 2)
    weak = (X.sum(axis=1) ** 2 - (X**2).sum(axis=1)) / 2  # the sum of all 28 products
    return X, X.sum(axis=1) + 0.6 * X["a"] * X["b"] + 0.09 * weak + rng.normal(size=800)


def test_weak_pairs_come_last_and_leave_the_proven_ones_as_they_are():
    X, y = one_clear_pair_and_many_weak_ones()
    model = GA2MRegressor().fit(X, y)
    unproven = [term.unproven for term in model.model_.terms[8:]]
    assert unproven == sorted(unproven) and unproven[-1] and not unproven[0]
    without_room = GA2MRegressor(interactions=unproven.count(False)).fit(X, y)
    for alone, beside_weak_ones in zip(without_room.term_scores_, model.term_scores_):
        assert alone == pytest.approx(beside_weak_ones)


def test_weak_pairs_that_help_a_little_are_few():
    X, y = small_tables.load("windsor_houses")
    unproven = sum(term.unproven for term in GA2MRegressor().fit(X, y).model_.terms)
    assert 0 < unproven <= 2 * X.shape[1]  # of 55 pairs


def test_proven_and_weak_pairs_together_keep_a_constraint():
    X, y = one_clear_pair_and_many_weak_ones()
    model = GA2MRegressor(monotone_constraints={"a": 1, "c": 1}).fit(X, y)
    assert {term.unproven for term in model.model_.terms[8:] if 0 in term.features} == {True, False}
    for name in "ac":
        along = [model.predict(X.assign(**{name: x})) for x in np.linspace(-2, 2, 120)]
        assert np.diff(along, axis=0).min() > -1e-9
