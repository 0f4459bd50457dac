"""Intervals against a linear model's closed forms, sampled errors, and the truth."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy.special import logit

import ga2m_ref
from ga2m_ref import BoulevardRegressor, GA2MClassifier, GA2MRegressor, SplineRegressor
from ga2m_ref._covariance import Covariance
from tests.audit_models import random_estimator

pytestmark = pytest.mark.filterwarnings("ignore::ga2m_ref.DataWarning")

TINY = 1e-6  # an error so small that every function of it is linear


def with_errors(link):
    """A random estimator with a random covariance, and its twins that are off by each column."""
    estimator, X = random_estimator(link)
    model, rng = estimator.model_, np.random.default_rng(0)
    errors = [TINY * rng.normal(size=(*term.scores.shape, 3)) for term in model.terms]
    of_intercept = TINY * rng.normal(size=(*np.shape(model.intercept), 3))
    twins = []
    for r in range(3):
        terms = tuple(replace(t, scores=t.scores + e[..., r]) for t, e in zip(model.terms, errors))
        moved = replace(model, terms=terms, intercept=model.intercept + of_intercept[..., r])
        twins.append(estimator._with_model(moved))
    roots = {t.features: e.reshape(-1, *of_intercept.shape) for t, e in zip(model.terms, errors)}
    terms = tuple(
        replace(t, spread=np.linalg.norm(e, axis=-1)) for t, e in zip(model.terms, errors)
    )
    covariance = Covariance(roots | {(): of_intercept[None]}, dof=7)
    model = replace(model, terms=terms, spread_kind="standard_error", covariance=covariance)
    return estimator._with_model(model), twins, X


def half_width(estimator, twins, quantity):
    """Student's t for 7 degrees of freedom, times the standard error."""
    moves = [np.asarray(quantity(twin)) - np.asarray(quantity(estimator)) for twin in twins]
    return 2.364624 * np.linalg.norm(moves, axis=0)


@pytest.mark.parametrize("link", ["logit", "softmax"])
def test_every_interval_is_as_wide_as_the_errors_move_its_estimate(link):
    model, twins, X = with_errors(link)
    A = X.assign(town="Kyoto", size="S")

    def check(lower, upper, quantity):
        expected = half_width(model, twins, quantity)
        assert_allclose((upper - lower) / 2, expected, rtol=1e-3, atol=1e-14)
        assert_allclose((upper + lower) / 2, quantity(model), atol=1e-10)

    classes = slice(None) if link == "softmax" else 1
    ends = np.moveaxis(logit(model.predict_interval(X)), -1, 0)
    check(*ends, lambda m: logit(m.predict_proba(X)[:, classes]))
    ends = np.moveaxis(model.term_interval(("town", "x"), X[["town", "x"]].to_numpy()), -1, 0)
    check(*ends, lambda m: m.eval_terms(X)[:, 4])
    _, *ends = model.contrast(A, X)
    check(*ends, lambda m: np.mean(m.decision_function(A) - m.decision_function(X), axis=0))
    for name, reference in ("town", "Kyoto"), ("x", 0):  # the second and the first of their pairs
        table = np.log(model.ratios(name, reference))
        check(table.lower, table.upper, lambda m, n=name, r=reference: np.log(m.ratios(n, r).ratio))


def test_a_pair_takes_its_values_in_the_order_in_which_it_is_named():
    model, _, X = with_errors("identity")
    expected = model.term_interval(("x", "town"), X[["x", "town"]])
    assert_allclose(model.term_interval(("x", "town"), X), expected)
    assert_allclose(model.term_interval("town & x", X[["town", "x"]].to_numpy()), expected)
    assert_allclose(model.term_interval((0, 1), [X.x[0], X.town[0]]), expected[:1])
    with pytest.raises(ValueError, match="two columns"):
        model.term_interval(("x", "town"), X.x)


def test_categories_get_the_contrast_and_the_f_test_of_a_linear_model():
    rng = np.random.default_rng(1)
    X = pd.DataFrame({"a": rng.choice([*"pqrs"], 300, p=[0.6, 0.2, 0.15, 0.05])})
    X["b"] = np.where(rng.random(300) < 0.3 + 0.4 * (X.a == "p"), "yes", "no")
    y = 0.3 * (X.a == "q") + 0.2 * (X.b == "yes") + rng.normal(size=300)
    model, ols = SplineRegressor().fit(X, y), smf.ols("y ~ a + b", X.assign(y=y)).fit()
    expected = [ols.params["b[T.yes]"], *ols.conf_int().loc["b[T.yes]"]]
    assert model.contrast(X.assign(b="yes"), X.assign(b="no")) == pytest.approx(expected, abs=0.01)
    p = ols.wald_test_terms(scalar=True).table.pvalue[["a", "b"]].astype(float)
    assert model.summary().terms.p.tolist() == pytest.approx(p.tolist(), rel=0.1)


@pytest.mark.parametrize("make", [GA2MRegressor, SplineRegressor, BoulevardRegressor])
def test_beyond_the_training_range_an_interval_widens_enough_to_hold_a_trend(make):
    year = np.repeat(np.arange(2000.0, 2025), 20)
    y = 3 * (year - 2000) + np.random.default_rng(0).normal(size=500)
    model, later = make().fit(year[:, None], y), np.array([[2024.0], [2026], [2030], [1990]])
    truth, term = 3 * (later[:, 0] - 2000), model.term_interval(0, later) + model.intercept_
    for ends in (
        term,
        *(model.predict_interval(later, kind=k) for k in ("confidence", "prediction")),
    ):
        assert ((ends[:, 0] < truth) & (truth < ends[:, 1]))[1:].all()
        assert (np.diff(np.diff(ends).ravel()) > 0).all() and np.diff(ends[1]) < 40
    _, lower, upper = model.contrast([[2030]], [[2026]])
    assert lower < 12 < upper


def claims(rng, mean):
    """Tweedie amounts of variance power 1.5, most of them 0."""
    number = rng.poisson(np.sqrt(mean) / 4)
    return (number > 0) * rng.gamma(np.maximum(number, 1), 4 * np.sqrt(mean))


@pytest.mark.parametrize(
    ("objective", "draw"),
    [
        ("rmse", lambda rng, f: f + np.exp(f) * rng.normal(size=len(f))),
        ("pseudo_huber", lambda rng, f: f + rng.standard_t(2, len(f))),
        ("poisson_deviance", lambda rng, f: rng.poisson(np.exp(f))),
        ("gamma_deviance", lambda rng, f: rng.gamma(1, 1e-6 * np.exp(f))),
        ("tweedie_deviance", lambda rng, f: claims(rng, np.exp(f))),
    ],
)
def test_a_prediction_interval_holds_its_share_of_new_rows_at_high_and_low_predictions(
    objective, draw
):
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, size=(26_000, 2))
    f = X[:, 0] + np.sin(3 * X[:, 1]) / 2
    y = draw(rng, f)
    model = GA2MRegressor(objective=objective, interactions=0).fit(X[:6000], y[:6000])
    lower, upper = model.predict_interval(X[6000:]).T
    is_inside = (lower <= y[6000:]) & (y[6000:] <= upper)
    assert 0.94 < is_inside.mean() < 0.96
    assert min(is_inside[f[6000:] > 0.7].mean(), is_inside[f[6000:] < -0.7].mean()) > 0.9
    assert objective in ("rmse", "pseudo_huber") or lower.min() >= 0


@pytest.mark.parametrize("make", [GA2MRegressor, SplineRegressor, BoulevardRegressor])
def test_with_few_distinct_predictions_each_gets_the_width_of_its_own_noise(make):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.choice([*"pq"], 4000)})
    y = np.where(X.a == "p", rng.normal(0, 1, 4000), rng.normal(1, 3, 4000))
    ends = make().fit(X, y).predict_interval(pd.DataFrame({"a": [*"pq"]}))
    assert np.diff(ends).ravel() == pytest.approx([2 * 1.96, 6 * 1.96], rel=0.08)


def test_counted_rows_give_the_prediction_interval_of_the_rows_themselves():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"a": rng.choice([*"pq"], 4000), "y": rng.normal(0, 5, 4000).round()})
    tally = rows.value_counts().reset_index()
    model = SplineRegressor(weight_kind="counts").fit(tally[["a"]], tally.y, tally["count"])
    assert model.predict_interval(rows[["a"]][:1])[0] == pytest.approx([-9.8, 9.8], abs=0.8)
    assert model.summary().rows == 4000


def test_where_there_is_no_honest_band_the_refusal_says_why():
    truth, X = random_estimator()
    y = truth.predict(X) > 0
    model = GA2MClassifier(interactions=0).fit(X, y)
    edited = model.monotonized("x", 1).flattened("x", 0, 1)
    older = ga2m_ref.load("tests/saved_models/binary.json")
    one_bag = GA2MClassifier(outer_bags=1, interactions=0).fit(X, y)
    for refusing, reason in (edited, "edited"), (one_bag, "outer_bags"), (older, "older file"):
        for call in "predict_interval(X)", "contrast(X, X)", "term_interval(0, [0])":
            with pytest.raises(ValueError, match=reason):
                eval(f"m.{call}", {"m": refusing, "X": X})
        assert "lower" not in refusing.ratios(0) and refusing.model_.half_widths(0) is None
    pd.testing.assert_frame_equal(edited.ratios("town"), model.ratios("town"))
    with pytest.raises(ValueError, match="confidence"):
        model.predict_interval(X, kind="prediction")


def test_ratios_name_the_class_and_take_values():
    model, _, _ = with_errors("logit")
    chosen = model.ratios("count", 2, values=[5, 0])
    assert chosen.columns.name == "odds that y = 'b'" and chosen.index.tolist() == [5, 0]
    assert_allclose(chosen, model.ratios("count", 2).loc[[5, 0]])
    assert with_errors("softmax")[0].ratios("town").columns.name == "odds against y = 'a'"
