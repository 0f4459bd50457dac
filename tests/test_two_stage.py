"""The plain GA2M, against planted truths and against its own definition."""

from functools import partial

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import OneHotEncoder

from ga2m_ref.two_stage import fit_ga2m

fit = partial(fit_ga2m, max_bins=16, max_pair_bins=4, rounds=30, pair_rounds=15, rate=0.5)


def truth(X):
    """The main effects are larger than the pair, so FAST on y itself would choose (0, 2)."""
    return 3 + 4 * np.sign(X[:, 0]) + 2 * (X[:, 2] > 0.5) + np.sign(X[:, 1] * X[:, 3])


def sample(N=600, seed=0, noise=0.3):
    rng = np.random.default_rng(seed)
    X = rng.choice([-0.9, -0.3, 0.3, 0.9], size=(N, 4))
    return X, truth(X) + noise * rng.normal(size=N)


def test_a_planted_model_is_recovered():
    X, y = sample(N=4000)
    model = fit(X, y, n_pairs=1, names=list("abcd"))
    assert model.term_names == ["a", "b", "c", "d", "b & d"]
    new_X, _ = sample(seed=1)
    assert model.predict(new_X) == pytest.approx(truth(new_X), abs=0.15)
    assert model.term_importances() == pytest.approx([4, 0, np.sqrt(3) / 2, 0, 1], abs=0.06)


def test_stage_two_leaves_the_main_effects_frozen():
    X, y = sample()
    gam, ga2m = fit(X, y, n_pairs=0), fit(X, y, n_pairs=2)
    assert (len(gam.terms), len(ga2m.terms)) == (4, 6)
    assert ga2m.eval_terms(X)[:, :4] == pytest.approx(gam.eval_terms(X))


@pytest.mark.parametrize("bags", [1, 3])
def test_terms_are_centred_and_hold_the_training_weight(bags):
    X, y = sample()
    w = np.random.default_rng(0).uniform(0.1, 3, len(y))
    model = fit(X, y, n_pairs=2, w=w, bags=bags)
    assert w @ model.eval_terms(X) == pytest.approx(0, abs=1e-9)
    assert [term.weights.sum() for term in model.terms] == pytest.approx([w.sum()] * 6)
    assert model.intercept == pytest.approx(np.average(y, weights=w), abs=0.05)


def test_whole_weights_act_as_repeated_rows():
    X, y = sample()
    rng = np.random.default_rng(0)
    X += rng.normal(0, 0.05, X.shape)
    w = rng.integers(3, size=len(y))
    repeated = fit(X.repeat(w, axis=0), y.repeat(w), n_pairs=1)
    assert fit(X, y, n_pairs=1, w=w).predict(X) == pytest.approx(repeated.predict(X))


def test_pair_bins_merge_neighbouring_main_bins():
    rng = np.random.default_rng(0)
    model = fit(rng.normal(size=(160, 2)), rng.normal(size=160))
    assert model.features[0].pair_bins.tolist() == [0, *np.repeat([1, 2, 3, 4], 4), 5]
    assert [term.scores.shape for term in model.terms] == [(18,), (18,), (6, 6)]


def test_fast_sees_only_what_its_bins_resolve():
    X = np.random.default_rng(0).uniform(size=(4000, 4))
    corners = np.select([X < 1 / 8, X < 2 / 8], [1, -1])  # averages to 0 within a half
    y = 10 * corners[:, 0] * corners[:, 1] + np.sign((X[:, 2] - 0.5) * (X[:, 3] - 0.5)) / 2
    first = {b: fit(X, y, n_pairs=1, fast_bins=b).terms[-1].features for b in (2, 8)}
    assert first == {2: (2, 3), 8: (0, 1)}


def test_a_logit_gam_converges_to_logistic_regression_on_indicators():
    X, y = sample()
    y = np.random.default_rng(0).binomial(1, expit((y - 3) / 4))
    Z = OneHotEncoder(drop="first", sparse_output=False).fit_transform(X)
    oracle = LogisticRegression(C=1e12, solver="newton-cholesky", tol=1e-12).fit(Z, y)
    model = fit(X, y, n_pairs=0, link="logit", rounds=200, rate=1.0)
    assert model.predict(X) == pytest.approx(oracle.predict_proba(Z)[:, 1], abs=1e-6)


def test_a_logit_pair_is_recovered():
    X, _ = sample(N=4000)
    p = expit(np.sign(X[:, 0]) + 1.5 * np.sign(X[:, 1] * X[:, 3]))
    model = fit(X, np.random.default_rng(0).binomial(1, p), n_pairs=1, link="logit")
    assert model.terms[-1].features == (1, 3)
    assert np.abs(model.predict(X) - p).mean() < 0.06


def test_the_spread_over_bags_of_a_group_mean_is_its_standard_error():
    rng = np.random.default_rng(0)
    x = np.arange(400) % 2
    model = fit(x[:, None], x + rng.normal(size=400), bags=300, rounds=1, rate=1.0)
    # Each centred score is half the difference between two means of 200 rows.
    assert model.terms[0].spread == pytest.approx([0, 0.05, 0.05, 0], rel=0.15)


def test_the_seed_matters_only_with_several_bags():
    X, y = sample()

    def predictions(bags, seed):
        return fit(X, y, n_pairs=0, bags=bags, seed=seed).predict(X).tolist()

    assert predictions(1, seed=0) == predictions(1, seed=1)
    assert predictions(2, seed=0) == predictions(2, seed=0) != predictions(2, seed=1)
    assert fit(X, y, n_pairs=0).terms[0].spread is None


def test_missing_values_get_a_score_of_their_own():
    X, y = sample()
    X[:200, 0], y[:200] = np.nan, truth(X[:200] * [0, 1, 1, 1]) + 20
    assert fit(X, y, n_pairs=1).predict(X) == pytest.approx(y, abs=1.5)


@pytest.mark.parametrize("value", [np.nan, np.inf, 7.0])
def test_a_column_without_information_scores_zero(value):
    X, y = sample()
    X = np.column_stack([X, np.full(len(y), value)])
    model = fit(X, y, n_pairs=10, pair_rounds=2)
    assert model.eval_terms(X)[:, 4] == pytest.approx(0)
    assert np.isfinite(model.predict(X)).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"link": "log"}, "link must be"),
        ({"link": "logit"}, "both 0 and 1"),
        ({"n_pairs": -1}, "n_pairs"),
        ({"bags": 0}, "bags"),
        ({"y": [1, 2]}, "one value for each row"),
        ({"y": [1, 2, np.nan]}, "missing"),
        ({"w": [1, 1, -1]}, "negative"),
        ({"w": [0, 0, 0]}, "some row"),
    ],
)
def test_bad_input_is_refused_by_name(change, message):
    with pytest.raises(ValueError, match=message):
        fit_ga2m(**{"X": [[1], [2], [3]], "y": [1, 2, 3], **change})
