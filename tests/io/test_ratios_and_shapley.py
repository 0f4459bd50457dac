"""Ratios against statsmodels, and Shapley values against brute force."""

import itertools

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from sklearn.feature_selection import RFE, SelectFromModel

import ga2m_ref
from ga2m_ref import DataWarning, GA2MRegressor
from ga2m_ref.model import Feature
from tests.audit_models import LINKS, around, random_estimator, scores


def test_a_fault_of_the_background_is_not_blamed_on_the_rows():
    model, X = random_estimator()
    for background in None, X[:0], X.drop(columns="town"):
        with pytest.raises(ValueError, match="^background"):
            model.shapley_values(X, background)
    with pytest.raises(ValueError, match="^X"):
        model.shapley_values(X[:0], X)


def odds(model, X):
    if not hasattr(model, "classes_"):
        return model.predict(X)[:, None]
    p = model.predict_proba(X)
    return p[:, 1:] / p[:, :1]


@pytest.mark.parametrize("link", LINKS[1:])
@pytest.mark.parametrize(
    ("name", "reference", "value"),
    [("town", "Kyoto", "大阪"), ("x", 0.1, -1.0), ("size", "L", "S")],
)
def test_a_ratio_is_that_of_two_predictions(link, name, reference, value):
    for pairs in [], [(0, 1), (2, 3)]:
        model, X = random_estimator(link, pairs=pairs)
        table = model.ratios(name, reference)
        table = table.loc['c"'] if link == "softmax" else table
        by_row = odds(model, X.assign(**{name: value})) / odds(model, X.assign(**{name: reference}))
        assert table.loc[value, "ratio"] == pytest.approx(np.exp(np.log(by_row[:, -1]).mean()))
        assert table.loc[reference, "ratio"] == 1
        assert table.weight.sum() == len(X)
        assert list(table) == ["ratio", *["smallest", "largest"] * bool(pairs), "weight"]
        if pairs:
            extremes = table.loc[value, ["smallest", "largest"]].tolist()
            assert extremes == pytest.approx([by_row[:, -1].min(), by_row[:, -1].max()])


def test_the_usual_reference_is_the_commonest_category_or_the_median():
    model, X = random_estimator("logit", pairs=[])
    assert model.ratios("size").ratio[X["size"].mode()[0]] == 1
    assert model.ratios("count").loc[X["count"].median(), "ratio"] == 1
    last = model.ratios("x", np.nan).iloc[-1]
    assert (last.ratio, last.weight) == (1, X.x.isna().sum())


def test_the_heading_names_the_event_whose_odds_are_given():
    X = pd.DataFrame({"dose": np.arange(200) % 2})
    died = pd.Series(1 * (np.arange(200) % 6 < 3), name="died")
    model = ga2m_ref.SplineClassifier()
    assert model.fit(X, died).ratios("dose").columns.name == "odds that died = 1"
    assert model.fit(X, died.to_numpy()).ratios("dose").columns.name == "odds that y = 1"


def test_ratios_refuses_what_has_no_ratio():
    with pytest.raises(ValueError, match="log link"):
        random_estimator()[0].ratios("x")
    model, _ = random_estimator("log")
    with pytest.raises(ValueError, match="no category 'Nara'"):
        model.ratios("town", "Nara")
    with pytest.raises(ValueError, match="training had none"):
        model.ratios("count", np.nan)


def test_a_spline_models_odds_ratios_have_the_intervals_of_logistic_regression():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"dose": rng.choice([*"abc"], 6000), "sex": rng.choice([*"fm"], 6000)})
    y = rng.binomial(1, rows.dose.map({"a": 0.2, "b": 0.4, "c": 0.7}) + 0.1 * (rows.sex == "m"))
    model = ga2m_ref.SplineClassifier().fit(rows, y)
    fit = smf.logit("y ~ dose + sex", rows.assign(y=y)).fit(disp=False)
    ends = np.exp(fit.conf_int(alpha=0.1).loc["dose[T.c]"]).tolist()
    ours = model.ratios("dose", "a", level=0.9).loc["c", ["lower", "upper"]].tolist()
    assert ours == pytest.approx(ends, rel=0.01)
    assert model.without("sex").ratios("dose").equals(model.ratios("dose"))
    assert "lower" not in model.flattened("dose", ["a", "b"]).ratios("dose")


@pytest.mark.parametrize("link", ["identity", "softmax"])
def test_shapley_values_are_the_mean_gain_over_all_orders(link):
    model, X = random_estimator(link)
    rows, background = X.iloc[:4].assign(size=["S", "M", None, "unseen"]), X.iloc[10:30]
    with pytest.warns(DataWarning):
        ours = model.shapley_values(rows, background)
    orders = list(itertools.permutations(X.columns))
    for row, phi in zip(rows.to_dict("records"), ours):
        v = {
            frozenset(known): scores(model, background.assign(**{c: row[c] for c in known})).mean(0)
            for size in range(5)
            for known in itertools.combinations(X.columns, size)
        }
        for name, value in zip(X.columns, phi):
            earlier = [frozenset(order[: order.index(name)]) for order in orders]
            assert value == pytest.approx(np.mean([v[S | {name}] - v[S] for S in earlier], axis=0))


def test_shapley_values_are_those_of_shap():
    shap = pytest.importorskip("shap", reason="shap does not install on an Intel Mac")
    X = np.random.default_rng(0).normal(size=(200, 4))
    features = [Feature.continuous(f"x{i}", x, 6) for i, x in enumerate(X.T)]
    model = around(features, X, [(0, 1), (1, 2)], "logit")
    explainer = shap.KernelExplainer(lambda rows: model.decision_function(rows), X[:30])
    theirs = explainer.shap_values(X[30:35], l1_reg=False, silent=True)  # all 14 subsets: exact
    np.testing.assert_allclose(model.shapley_values(X[30:35], X[:30]), theirs, atol=1e-10)


def test_feature_importances_share_out_the_pairs():
    model, X = random_estimator(pairs=[(0, 2)])
    rms = np.sqrt((model.eval_terms(X) ** 2).mean(axis=0))
    assert model.feature_importances_ == pytest.approx(
        rms[:4] + rms[4] * np.array([0.5, 0, 0.5, 0])
    )
    assert not hasattr(GA2MRegressor(), "feature_importances_")


def test_scikit_learn_selects_features_that_matter_only_together():
    X = np.random.default_rng(0).integers(2, size=(400, 5))
    y, model = X[:, 1] ^ X[:, 3], GA2MRegressor(interactions=1, outer_bags=2, max_rounds=30)
    for selector in RFE(model, n_features_to_select=2, step=3), SelectFromModel(model):
        assert selector.fit(X, y).get_support(indices=True).tolist() == [1, 3]
