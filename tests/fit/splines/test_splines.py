import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.utils.estimator_checks import parametrize_with_checks

import ga2m_ref
from benchmarks.truths import TRUTHS, hits_and_width, simulate
from ga2m_ref import BoulevardRegressor, DataWarning, SplineClassifier, SplineRegressor
from ga2m_ref._fit.splines import axes, bases, solve
from ga2m_ref.datasets import load_bike_sharing
from ga2m_ref.model import Feature
from ga2m_ref.plain import splines

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
no_warning = pytest.mark.filterwarnings("error")
quiet = pytest.mark.filterwarnings("ignore::UserWarning")
FAMILIES = {
    "normal": (SplineRegressor, lambda rng, F: F + rng.normal(size=len(F))),
    "binary": (SplineClassifier, lambda rng, F: 1.0 * (rng.random(len(F)) < expit(F))),
    "poisson": (
        lambda **given: SplineRegressor(objective="poisson_deviance", **given),
        lambda rng, F: rng.poisson(np.exp(F)),
    ),
    "gamma": (
        lambda **given: SplineRegressor(objective="gamma_deviance", **given),
        lambda rng, F: rng.gamma(2, np.exp(F) / 2),
    ),
}
each_family = pytest.mark.parametrize("family", FAMILIES)


def of_mean(model, X, **given):
    return model.predict_interval(X, kind="confidence", **given)


def width(intervals):
    return intervals[:, 1] - intervals[:, 0]


def shop(N, rng):
    """A messy data set, and its true score."""
    X = pd.DataFrame(
        {
            "age": np.where(rng.random(N) < 0.1, np.nan, rng.uniform(20, 70, N)),
            "income": rng.lognormal(10, 1, N),
            "都市": rng.choice(np.array(["東京", "Lima", "Oslo", None]), N),
            "size": pd.Categorical(rng.choice([*"SML"], N), [*"SML"], ordered=True),
            "member": rng.random(N) < 0.3,
        }
    )
    curve = np.sin(X["age"] / 10).fillna(0.5)
    F = curve * (1 - X["member"]) + np.log(X["income"]) / 3 - 3 + 0.5 * (X["都市"] == "Lima")
    return X, F.to_numpy()


@pytest.fixture(scope="module")
def fitted():
    rng = np.random.default_rng(0)
    X, F = shop(800, rng)
    y = F + rng.normal(size=800)
    return X, y, SplineRegressor(interactions=[("age", "member")]).fit(X, y)


@quiet  # their data sets are tiny, and we say so
@parametrize_with_checks(
    [SplineRegressor(), SplineRegressor(objective="gamma_deviance"), SplineClassifier()],
    expected_failed_checks=lambda estimator: {
        "check_sample_weight_equivalence_on_dense_data": "Only the ratios of the weights matter, "
        "while copies of a row are more evidence, and so change the smoothing."
    },
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@settings(max_examples=10)
@given(st.integers(0, 1000))
def test_histograms_give_the_product_of_the_design_matrix(seed):
    rng = np.random.default_rng(seed)
    X, w = rng.choice([np.nan, 0, 1, 2, 3, 5, 8], size=(3, 60)), rng.random(60)
    features = [Feature.continuous(i, x, 4 + i) for i, x in enumerate(X)]
    on = [axes.narrow_axis(f, x, 0.1) for f, x in zip(features, X)]
    terms = (0, 1), (0,), (2,), (1, 2)
    blocks = {u: bases.block([on[i] for i in u], [6] * len(u), w) for u in terms}
    B = np.hstack([np.ones((60, 1)), *(block.basis[block.cells] for block in blocks.values())])
    assert solve.Design(blocks).gram(w) == pytest.approx(B.T * w @ B, abs=1e-9)
    assert w @ B[:, 1:] == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize(("family", "link"), [("normal", "identity"), ("binary", "logit")])
@no_warning
def test_the_quick_fit_is_the_plain_one(family, link, monkeypatch):
    monkeypatch.setattr(solve, "LEAST_BEND", 1e-4)
    rng, (make, draw) = np.random.default_rng(1), FAMILIES[family]
    X, terms, _ = simulate(TRUTHS["smooth"], 500, rng, rho=0.5)
    X, y = X.round(2), draw(rng, terms.sum(axis=1))
    X[:2] = [[0], [1]]  # the estimator rounds the range outward, which would move the knots
    model, plain = make().fit(X, y), splines.fit(X, y, link)
    score, error = splines.predict(plain, X)
    assert model.edf_ == pytest.approx(plain.edf, abs=0.05)
    expected = splines.LINKS[link][1](score[:, None] + np.outer(error, [-1.96, 1.96]))
    assert of_mean(model, X) == pytest.approx(expected, abs=0.005)


@each_family
@no_warning
def test_categories_and_an_offset_give_the_intervals_of_a_glm(family):
    rng, (make, draw) = np.random.default_rng(2), FAMILIES[family]
    X = pd.DataFrame({"a": rng.choice([*"pqr"], 2000), "b": rng.choice([*"stuv"], 2000)})
    offset = rng.normal(scale=0.5, size=2000)
    y = draw(rng, offset + (X["a"] == "p").to_numpy()) * (3 if family == "poisson" else 1)
    reference = {
        "normal": sm.families.Gaussian(),
        "binary": sm.families.Binomial(),
        "poisson": sm.families.Poisson(),
        "gamma": sm.families.Gamma(sm.families.links.Log()),
    }[family]
    glm = smf.glm("y ~ a * b", X.assign(y=y), family=reference, offset=offset)
    glm = glm.fit(scale=None if family == "binary" else "X2")
    model = make(interactions=[("a", "b")]).fit(X, y, init_score=offset)
    expected = glm.get_prediction(X, offset=offset).conf_int(alpha=0.1)
    got = of_mean(model, X, level=0.9, init_score=offset)
    assert got == pytest.approx(expected, rel=2e-3, abs=2e-3)
    assert model.edf_ == pytest.approx([2, 3, 6], rel=0.01)  # the weak prior takes a little


@pytest.mark.parametrize("make", [SplineRegressor, BoulevardRegressor])
def test_a_difference_between_categories_has_the_interval_of_least_squares(make):
    rng = np.random.default_rng(3)
    X = pd.DataFrame({"a": rng.choice([*"pqr"], 60), "b": rng.choice([*"stuv"], 60)})
    y = rng.normal(size=60)
    ols = smf.ols("y ~ a + C(b, Treatment('t'))", X.assign(y=y)).fit()
    s, u, v = width(ols.conf_int(0.2).to_numpy())[-3:] / 2
    model = make().fit(X, y)
    got = [model.contrast(X.assign(b=b), X.assign(b="t"), 0.8) for b in "suv"]
    assert [c.upper - c.estimate for c in got] == pytest.approx([s, u, v], rel=1e-3)


@each_family
@no_warning
def test_intervals_hold_on_a_messy_data_set_with_a_pair(family):
    rng, (make, draw), hits = np.random.default_rng(4), FAMILIES[family], []
    for _ in range(25):
        X, F = shop(600, rng)
        model = make(interactions=[("age", "member")]).fit(X, draw(rng, F))
        hits.append(hits_and_width(of_mean(model, X), model.model_.inverse_link(F))[0])
    assert 0.92 < np.mean(hits) < 0.98


@quiet  # some new rows lie beyond the training range
@pytest.mark.parametrize(
    ("draw_x", "f"),
    [
        (lambda rng, N: rng.lognormal(0, 2, N), np.log),
        (lambda rng, N: rng.lognormal(0, 1, N), lambda x: x / 2),
        (lambda rng, N: np.append(rng.random(N - 2), [-1e9, 1e12]), lambda x: np.sin(6 * x)),
        (lambda rng, N: rng.choice([0, 1, 2, 3, 1000], N), np.cos),
        (lambda rng, N: rng.exponential(size=N) * (rng.random(N) < 0.3), np.sqrt),
    ],
    ids=["log of a long tail", "line in a long tail", "outliers", "five values", "mostly zero"],
)
def test_bands_hold_and_stay_narrow_however_a_feature_is_spread(draw_x, f):
    rng, trials = np.random.default_rng(5), []
    for _ in range(30):
        x, x_new = draw_x(rng, 1000), draw_x(rng, 1000)
        model = SplineRegressor().fit(x[:, None], f(x) + rng.normal(size=1000))
        trials.append(hits_and_width(model.term_interval(0, x_new), f(x_new) - f(x).mean()))
    coverage, mean_width = np.mean(trials, axis=0)
    assert coverage > 0.9 and mean_width < 0.4


def test_with_little_noise_the_bands_allow_for_the_steps_of_the_table():
    rng = np.random.default_rng(6)
    x, x_new = rng.random((2, 3000))
    model = SplineRegressor(max_bins=64).fit(x[:, None], 5 * x + 0.001 * rng.normal(size=3000))
    coverage, mean_width = hits_and_width(model.term_interval(0, x_new), 5 * (x_new - x.mean()))
    assert coverage > 0.95 and mean_width < 0.12


@pytest.mark.parametrize("family", ["normal", "poisson", "gamma"])
def test_prediction_intervals_hold_new_targets(family):
    rng, (make, draw) = np.random.default_rng(7), FAMILIES[family]
    X = rng.random((4000, 1))
    F = 3 + np.sin(6 * X[:, 0]) - 3 * (family == "normal")
    times = 4 if family == "poisson" else 1  # four times as variable as a Poisson count
    intervals = make().fit(X, times * draw(rng, F)).predict_interval(X, 0.9, "prediction")
    assert hits_and_width(intervals, times * draw(rng, F))[0] == pytest.approx(0.9, abs=0.025)


@each_family
@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_only_the_ratios_of_the_weights_matter(family, scale):
    rng, (make, draw) = np.random.default_rng(8), FAMILIES[family]
    X = rng.random((200, 1))
    y, w = draw(rng, np.sin(6 * X[:, 0])), rng.integers(4, size=200)
    expected = make(weight_kind="relative").fit(X[w > 0], y[w > 0], w[w > 0]).predict_interval(X)
    assert make(weight_kind="relative").fit(X, y, scale * w).predict_interval(X) == pytest.approx(
        expected, rel=1e-6
    )


@pytest.mark.parametrize("meaning", ["precision", "survey", "survey of classes"])
def test_bands_hold_under_either_meaning_of_a_weight(meaning):
    rng, hits = np.random.default_rng(9), []
    make, draw = FAMILIES["binary" if "classes" in meaning else "normal"]
    for _ in range(40):
        x, w = rng.random(2000), rng.lognormal(size=2000)
        F = np.sin(6 * x)
        y = F + rng.normal(size=2000) / np.sqrt(w) if meaning == "precision" else draw(rng, F)
        band = make(weight_kind="relative").fit(x[:, None], y, w).term_interval(0, x)
        hits.append(hits_and_width(band, F - np.average(F, weights=w))[0])
    assert 0.92 < np.mean(hits) < 0.985


@settings(max_examples=6)
@given(st.sampled_from([1e-100, 1.0, 1e100]), st.sampled_from([0, 1e6]))
def test_intervals_follow_the_units_of_x_and_y(scale, shift):
    X, _, y = simulate(TRUTHS["smooth"], 100, np.random.default_rng(0))
    expected, moved = SplineRegressor().fit(X, y - 1).predict_interval(X), (X + shift) * scale
    model = SplineRegressor().fit(moved, (y - 1 + shift) * scale)
    assert model.predict_interval(moved) / scale - shift == pytest.approx(expected, abs=1e-4)


def test_terms_are_centred_and_lie_in_the_middle_of_their_bands(fitted):
    X, _, model = fitted
    assert model.eval_terms(X).mean(axis=0) == pytest.approx(0, abs=1e-9)
    for name, scores in zip(X, model.eval_terms(X).T):
        assert model.term_interval(name, X[name]).mean(axis=1) == pytest.approx(scores)
    assert "standard_error" in model.explain_global().to_frame("age & member")


def test_saved_and_pickled_models_keep_their_bands(fitted, tmp_path):
    X, y, regressor = fitted
    for model in regressor, SplineClassifier().fit(X, np.where(y > 0, "yes", "no")):
        model.save(tmp_path / "model.json")
        # As in a loaded model. Only some processors round differently in another memory order.
        assert all(root.flags.c_contiguous for root in model.model_.covariance.roots.values())
        for twin in ga2m_ref.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model)):
            assert np.array_equal(twin.predict(X), model.predict(X))
            assert np.array_equal(twin.predict_interval(X), model.predict_interval(X))
            assert np.array_equal(twin.edf_, model.edf_)


def test_purifying_refuses_the_bands_that_it_changed(fitted):
    X, _, model = fitted
    pure = model.purified()
    for ask in lambda: pure.term_interval("age", [30]), lambda: pure.predict_interval(X):
        with pytest.raises(ValueError, match="edited|no term|removed"):
            ask()
    assert pure.term_interval("income", 2e4) == pytest.approx(model.term_interval("income", 2e4))
    assert np.isnan(pure.edf_).tolist() == [True, False, False, False, True, True]


@pytest.mark.parametrize("make", [SplineRegressor, BoulevardRegressor])
def test_removing_a_term_leaves_the_others_their_own_bands(fitted, make, tmp_path):
    X, y, _ = fitted
    model = make().fit(X, y)
    model.without("age").save(tmp_path / "edited.json")
    edited = ga2m_ref.load(tmp_path / "edited.json")
    for ask in lambda: edited.term_interval("age", [30]), lambda: edited.predict_interval(X):
        with pytest.raises(ValueError, match="edited|no term|removed"):
            ask()
    assert np.array_equal(*(m.term_interval("size", ["S"]) for m in (edited, model)))
    assert np.array_equal(getattr(edited, "edf_", []), getattr(model, "edf_", [0])[1:])


def test_a_category_that_training_never_saw_gets_a_wide_band(fitted):
    X, y, model = fitted
    with pytest.warns(DataWarning, match="Paris"):
        assert (width(of_mean(model, X[:5].assign(都市="Paris"))) > 3.9 * y.std()).all()


@pytest.mark.parametrize("value", [7.0, np.nan, "same"])
@no_warning
def test_a_constant_column_changes_nothing(fitted, value):
    X, y, model = fitted
    padded = SplineRegressor(interactions=[("age", "member"), ("age", "c")])
    padded.fit(X.assign(c=value), y)
    assert padded.predict_interval(X.assign(c=value)) == pytest.approx(model.predict_interval(X))
    assert padded.edf_[[5, 7]].tolist() == [0, 0]


@pytest.mark.parametrize("slope", [0, 2])
@no_warning
def test_a_target_without_noise_is_fitted_exactly(slope):
    X = np.arange(200.0)[:, None] % 10
    y = 3 + slope * X
    intervals = SplineRegressor().fit(X, y[:, 0]).predict_interval(X)
    assert intervals == pytest.approx(np.hstack([y, y]), abs=1e-4)


@quiet
@each_family
@pytest.mark.filterwarnings("ignore:overflow encountered in exp")  # an upper end may be infinite
@settings(max_examples=20)
@given(st.integers(2, 30), st.integers(2, 5), st.integers(0, 100))
def test_tiny_data_sets_are_refused_or_get_sound_intervals(family, N, n, seed):
    rng, (make, draw) = np.random.default_rng(seed), FAMILIES[family]
    X = rng.choice([0, 1, 2, 3, 7, 1e300, -np.inf, np.nan], size=(N, n))
    y = np.append(draw(rng, np.zeros(N - 2)), [1, family == "gamma"])
    try:
        model = make(interactions=[(0, 1)]).fit(X, y)
    except ValueError as error:
        assert "Bring more rows" in str(error)
    else:
        mean = model.model_.predict(X)
        low, high = of_mean(model, X).T
        assert np.isfinite(mean).all() and (low <= mean).all() and (mean <= high).all()


@pytest.mark.parametrize("family", ["binary", "poisson"])
def test_a_category_without_events_is_named_as_separation(family):
    rng, (make, draw) = np.random.default_rng(10), FAMILIES[family]
    X = pd.DataFrame({"x": rng.random(300), "kind": ["rare"] * 5 + ["common"] * 295})
    with pytest.warns(DataWarning, match="Separation.* of 'kind'\\."):
        model = make().fit(X, draw(rng, np.zeros(300)) * (X["kind"] == "common"))
    low, high = of_mean(model, X[:1])[0]
    assert 0 <= low < 0.01 and high > 0.3


@pytest.mark.parametrize("slopes", [(1, 0), (1, 1), (1, -0.5)])
def test_separation_is_named_when_a_bin_holds_both_classes(slopes):
    X = np.random.default_rng(7).random((2000, 2))
    with pytest.warns(UserWarning, match="Separation"):
        SplineClassifier().fit(X, (X - 0.5) @ slopes > 0.01)


def test_a_threshold_that_parts_the_classes_is_named_as_separation():
    X = pd.DataFrame(np.random.default_rng(11).random((300, 2)), columns=["a", "b"])
    with pytest.warns(DataWarning, match="Separation.* of 'b'\\.") as caught:
        assert SplineClassifier().fit(X, X["b"] > 0.5).score(X, X["b"] > 0.5) > 0.98
    assert "converge" not in str(caught[0].message)


@pytest.mark.parametrize("copy", [lambda x: x, lambda x: -np.exp(x), lambda x: x.round(2)])
def test_a_copied_column_is_named_as_concurvity(copy):
    X, terms, y = simulate(TRUTHS["smooth"], 600, np.random.default_rng(12))
    frame = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "twin": copy(X[:, 0])})
    with pytest.warns(DataWarning, match="concurvity.* for 'a', 'twin'\\."):
        model = SplineRegressor().fit(frame, y)
    assert width(of_mean(model, frame)).mean() < 0.7


@pytest.mark.parametrize("objective", ["poisson_deviance", "gamma_deviance"])
@no_warning
def test_the_felt_temperature_is_noted_as_concurvity_and_the_season_is_not(objective):
    bikes = load_bike_sharing().frame.query("hour == 17 and workingday == 1")
    X = bikes[["temp", "feels_like", "humidity"]].assign(day=np.arange(len(bikes)))
    both, one = (
        " ".join(SplineRegressor(objective=objective).fit(table, bikes["count"]).summary().notes)
        for table in (X, X.drop(columns="feels_like"))
    )
    assert "stand in for 'temp', 'feels_like'." in both and "Concurvity" not in one


@pytest.mark.parametrize("family", ["binary", "poisson"])
@no_warning
def test_one_steep_curve_is_no_concurvity(family):
    rng, (make, draw) = np.random.default_rng(13), FAMILIES[family]
    x = rng.random((2000, 1))
    assert "oncurvity" not in repr(make().fit(x, draw(rng, 14 * x[:, 0] - 11)).summary())


def test_a_fit_that_is_stopped_early_says_so(fitted, monkeypatch):
    monkeypatch.setattr(solve, "MAX_STEPS", 2)
    with pytest.warns(DataWarning, match="did not converge"):
        SplineClassifier().fit(fitted[0], fitted[1] > 0)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (SplineRegressor(interactions=3), "does not search for pairs"),
        (SplineRegressor(objective="tweedie_deviance"), "objective.*not 'tweedie_deviance'"),
        (SplineRegressor(n_splines=3), "n_splines.*must be"),
        (SplineRegressor(n_splines={"a": "line"}), "'linear'.*not 'line'"),
        (SplineRegressor(n_splines={"c": 5}), "n_splines refers to the unknown feature 'c'"),
        (SplineRegressor(feature_types={"a": "nominal"}), "49,999 for 'a'.*limit is 2,000"),
        (SplineRegressor(interactions=[(0, 1)], n_interaction_splines=50), "for 'a & b'"),
        (SplineClassifier(), "Only binary"),
    ],
)
@quiet
def test_what_cannot_be_fitted_is_refused_by_name(model, message):
    X = pd.DataFrame({"a": np.arange(50_000), "b": np.arange(50_000) % 999})
    with pytest.raises(ValueError, match=message):
        model.fit(X, X["a"] % 3)
