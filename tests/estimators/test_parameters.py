"""Parameters, the stated limits, and what a fit leaves behind."""

import copy
import os
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.exceptions import NotFittedError

from ga2m_ref import GA2MClassifier, GA2MRegressor, measure_interactions
from ga2m_ref._estimators.ga2m import check_against_data, read_settings
from ga2m_ref._fit.boosting import pairs as engine
from ga2m_ref._inputs import parameters
from ga2m_ref._inputs.table import read_table
from ga2m_ref._inputs.training import read_training_rows

QUICK = {"outer_bags": 2, "max_rounds": 5}
rng = np.random.default_rng(0)
X = pd.DataFrame(rng.normal(size=(200, 3)), columns=["age", "b", "c"]).assign(d=list("pq") * 100)
y = X["age"] * X["b"] + X["c"]


@pytest.mark.parametrize(
    ("name", "value", "allowed"),
    [
        ("learning_rate", 0, "> 0"),
        ("learning_rate", -0.1, "> 0"),
        ("learning_rate", "0.1", "a number"),
        ("learning_rate", 50, "<= 1"),
        ("learning_rate", np.nan, "a number"),
        ("max_bins", 1, ">= 2"),
        ("max_bins", 10**9, "<= 65536"),
        ("max_bins", 32.0, "an integer"),
        ("max_interaction_bins", 1025, "<= 1024"),
        ("outer_bags", 0, ">= 1"),
        ("outer_bags", True, "an integer"),
        ("validation_size", 1, "< 1"),
        ("max_rounds", -1, ">= 0"),
        ("early_stopping_rounds", 2.5, "an integer"),
        ("min_samples_leaf", 0, ">= 1"),
        ("n_jobs", 0, "-1 for every core"),
        ("random_state", "42", "RandomState"),
        ("random_state", -1, ">= 0"),
        ("progress", "yes", "None, True, False"),
        ("objective", "poisson", "'poisson_deviance'"),
        ("objective", "log_loss", "GA2MClassifier"),
        ("objective", "tweedie_deviance:variance_power=3", "from 1 to 2"),
        ("interactions", -1, "'3x'"),
        ("interactions", 0.5, "'3x'"),
        ("interactions", "many", "'3x'"),
        ("interactions", [(0, 0)], "two different features"),
        ("interactions", [("age", 0)], "two different features"),
        ("interactions", [(0, 1, 2)], "two different features"),
        ("interactions", ("bc", "cd"), "two different features"),
        ("interactions", [(0, 4)], "from 0 to 3"),
        ("interactions", [("Age", "b")], "unknown feature 'Age'.*Did you mean 'age'"),
        ("exclude", "age", "a list"),
        ("exclude", ["z"], "unknown feature 'z'.*'age', 'b'"),
        ("exclude", [-1], "unknown feature -1"),
        ("exclude", list(X), "every feature"),
        ("feature_types", ["continuous"], "each of the 4 features"),
        ("feature_types", {"z": "nominal"}, "unknown feature 'z'"),
        ("feature_types", {"d": "uniform"}, "levels in order"),
        ("feature_types", {"d": {"p", "q"}}, "levels in order"),
        ("feature_types", {"d": ["p"]}, "does not list"),
        ("monotone_constraints", [1], "each of the 4 features"),
        ("monotone_constraints", {"b": 2}, "-1, 0, 1"),
        ("monotone_constraints", {"d": 1}, "'d', whose categories have no order"),
    ],
)
def test_bad_parameters_are_refused_by_fit_with_what_is_allowed(name, value, allowed):
    model = GA2MRegressor(**{name: value})
    with pytest.raises(ValueError, match=f"{name}.*{allowed}"):
        model.fit(X, y)


def test_parameters_that_contradict_each_other_are_refused():
    for exclude in ["b"], [("b", "age")]:
        with pytest.raises(ValueError, match=r"\('age', 'b'\), which exclude rules out"):
            GA2MRegressor(interactions=[(0, 1)], exclude=exclude).fit(X, y)
    with pytest.raises(ValueError, match="monotone_constraints cannot hold for 3 classes"):
        GA2MClassifier(monotone_constraints={"b": 1}).fit(X, np.arange(200) % 3)


@pytest.mark.parametrize(
    ("interactions", "expected"),
    [
        (np.int64(2), 2),
        (10**9, 6),
        ("1x", 4),
        ("0.3x", 2),
        ([("b", "age"), [0, 1], ("d", 2)], ((0, 1), (2, 3))),
        (np.array([[3, 1]]), ((1, 3),)),
        ([], ()),
        (None, 0),
    ],
)
def test_the_forms_of_interactions(interactions, expected):
    assert read_settings(GA2MRegressor(interactions=interactions), list(X)).interactions == expected


def test_the_classifier_and_the_regressor_share_their_defaults():
    assert GA2MRegressor().get_params() == GA2MClassifier().get_params() | {"objective": None}


@pytest.mark.parametrize(
    ("progress", "terminal", "shown"),
    [(None, True, True), (None, False, False), (True, False, True), (False, True, False)],
)
def test_by_default_only_a_terminal_gets_a_progress_bar(monkeypatch, progress, terminal, shown):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    assert read_settings(GA2MRegressor(progress=progress), "ab").progress is shown


def wide(columns, rows=4):
    return np.random.default_rng(0).normal(size=(rows, columns)), np.arange(rows) % 100


@pytest.mark.parametrize(
    ("model", "shape", "cause"),
    [
        (GA2MRegressor(), (2001, 4), "the limit is"),
        (GA2MRegressor(interactions=5), (2001, 4), "2,001,000 pairs to rank"),
        (GA2MRegressor(interactions=10_001), (200, 4), "10,001 pairs; the limit is 10,000"),
        (GA2MClassifier(outer_bags=1000), (1, 5000), "rows × class scores × outer_bags"),
        (GA2MClassifier(interactions=190, max_interaction_bins=1024), (20, 1000), "table cells"),
    ],
)
def test_past_a_limit_the_refusal_comes_before_the_memory_is_taken(model, shape, cause):
    data = wide(*shape)
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=cause):
            model.fit(*data)
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()


def test_the_defaults_stay_within_the_limits_on_a_wide_table():
    X_wide, y_wide = wide(300, 2000)
    parameters = GA2MClassifier().get_params() | {"objective": "log_loss"}
    rows, _ = read_training_rows(read_table(X_wide)[0], y_wide % 3, None, None, given=parameters)
    settings = read_settings(GA2MClassifier(), range(300))
    assert settings.interactions >= 300
    check_against_data(settings, rows)


def test_the_limits_on_classes_categories_and_candidates(monkeypatch):
    with pytest.raises(ValueError, match="200 classes; the limit is 100.*GA2MRegressor"):
        GA2MClassifier().fit(X, np.arange(200))
    with pytest.raises(ValueError, match="2,001,000 pairs to rank"):
        measure_interactions(*wide(2001))
    monkeypatch.setattr(parameters, "MAX_CATEGORIES", 199)
    with pytest.raises(ValueError, match="'b' has 200 categories; the limit is 199"):
        GA2MRegressor(feature_types={"b": "nominal"}).fit(X, y)


def test_every_kind_of_random_state_works():
    def predictions(random_state):
        return GA2MRegressor(**QUICK, random_state=random_state).fit(X, y).predict(X)

    assert_array_equal(predictions(1), predictions(np.int64(1)))
    assert_array_equal(*(predictions(np.random.RandomState(1)) for _ in range(2)))
    assert (predictions(1) != predictions(2)).any()
    assert (predictions(None) != predictions(None)).any()


def test_no_state_survives_a_fit():
    model = GA2MClassifier(**QUICK, interactions=[(1, 0)], feature_types={0: "continuous"})
    parameters = copy.deepcopy(model.get_params())
    assert_array_equal(model.fit(X, y > 0).eval_terms(X), model.fit(X, y > 0).eval_terms(X))
    model.fit(X[["b", "c"]].set_axis(["u", "v"], axis=1), X["d"])
    assert model.term_names_ == ["u", "v", "u & v"]
    assert model.classes_.tolist() == ["p", "q"]
    assert model.get_params() == parameters
    assert not hasattr(model.fit(X.to_numpy(), y > 0), "feature_names_in_")


@pytest.mark.parametrize("estimator", [GA2MRegressor, GA2MClassifier])
@pytest.mark.parametrize(
    "use",
    [
        lambda model: model.predict(X),
        lambda model: model.eval_terms(X),
        lambda model: model.explain_global(),
        lambda model: model.explain_local(X),
        lambda model: model.term_importances(),
        lambda model: model.term_names_,
        lambda model: model.purified(),
        lambda model: model.save("never_written.json"),
    ],
)
def test_use_before_fit(estimator, use):
    with pytest.raises(NotFittedError):
        use(estimator())


@pytest.mark.parametrize("fault", [KeyboardInterrupt, MemoryError])
def test_an_interrupted_fit_changes_nothing(monkeypatch, fault):
    def fail(*arguments, **options):
        raise fault

    new, used = GA2MClassifier(**QUICK), GA2MClassifier(**QUICK).fit(X, y > 0)
    before = used.predict_proba(X)
    with monkeypatch.context() as patch:
        patch.setattr(engine, "rank_by_fast", fail)  # after the main effects are boosted
        for model in new, used:
            with pytest.raises(fault):
                model.fit(X[["b", "c"]], X["d"])
    assert vars(new) == vars(GA2MClassifier(**QUICK))
    assert used.classes_.tolist() == [False, True]
    assert_array_equal(used.predict_proba(X), before)
    assert_array_equal(new.fit(X, y > 0).predict_proba(X), before)


FIT_ON_TEXT = """
import numpy as np
from ga2m_ref import GA2MRegressor

X = np.random.default_rng(0).choice(list("abcdefg"), (300, 3))
y = X[:, 0] < X[:, 1]
model = GA2MRegressor(max_rounds=5).fit(X, y)
print(model.term_names_, [scores.tolist() for scores in model.term_scores_])
"""

CTRL_C = """
import _thread, signal, threading

signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts deaf to it
endless = GA2MRegressor(max_rounds=10**8, early_stopping_rounds=0)
try:
    threading.Timer(0.2, _thread.interrupt_main).start()
    endless.fit(X, y)
except KeyboardInterrupt:
    print(hasattr(endless, "model_"), hasattr(endless.set_params(max_rounds=1).fit(X, y), "model_"))
"""


def test_another_process_gets_the_same_model_and_stops_at_ctrl_c(capsys):
    other_seed = "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"
    there = subprocess.check_output(
        [sys.executable, "-c", FIT_ON_TEXT + CTRL_C],
        env=os.environ | {"PYTHONHASHSEED": other_seed},
        text=True,
        timeout=600,
    )
    exec(FIT_ON_TEXT, {})
    assert there == capsys.readouterr().out + "False True\n"
