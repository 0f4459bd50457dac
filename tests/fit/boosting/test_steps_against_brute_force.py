"""The engine against the plain layer, brute force and closed forms."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.isotonic import IsotonicRegression

from ga2m_ref._fit.boosting.bags import hold_out
from ga2m_ref._fit.boosting.fit import fit_model
from ga2m_ref._fit.boosting.pair_steps import PairLearner
from ga2m_ref._fit.boosting.pairs import rank_pairs
from ga2m_ref._fit.boosting.problem import standardised_problem
from ga2m_ref._fit.boosting.settings import Accelerations, Settings
from ga2m_ref._fit.boosting.steps import Rules
from ga2m_ref._fit.losses import LOSSES
from ga2m_ref._fit.records import Rows
from ga2m_ref.model import Feature
from ga2m_ref.plain import binning, boosting, fast, pair_tree

seeds = st.integers(0, 2**32 - 1)


def fit(X, y, loss="rmse", max_bins=64, weights=None, **settings):
    features = [Feature.continuous(i, x, max_bins, weights) for i, x in enumerate(X.T)]
    return fit_model(Rows(X, y, features, LOSSES[loss], weights), Settings(**settings))


@given(seeds)
def test_the_ranking_is_plain_fast(seed):
    rng = np.random.default_rng(seed)
    X, y, w = rng.normal(size=(40, 4)).round(1), rng.normal(size=40), rng.uniform(1, 3, size=40)
    X[rng.random(X.shape) < 0.1] = np.nan
    features = [Feature.continuous(i, x, 5, w) for i, x in enumerate(X.T)]
    codes = np.column_stack([binning.bin_codes(x, f.cuts) for x, f in zip(X.T, features)])
    plain = fast.rank_pairs(codes, y - np.average(y, weights=w), w)

    quick = dict(rank_pairs(X, y, features, "rmse", 5, w))

    assert quick == pytest.approx({pair: drop / w.sum() for pair, drop in plain})


@given(seeds)
def test_the_quick_bin_search_is_the_plain_one(seed):
    rng = np.random.default_rng(seed)
    cuts = np.unique(rng.normal(size=rng.integers(40)).round(1))
    x = np.concatenate([rng.normal(size=50), cuts, [np.nan, np.inf, -np.inf]])
    assert Feature("x", cuts=cuts).bins(x).tolist() == binning.bin_codes(x, cuts).tolist()


def test_predicting_in_blocks_adds_up_the_same_terms():
    rng = np.random.default_rng(0)
    X = rng.random((20_000, 2))
    model = fit(X[:300], X[:300].prod(axis=1), interactions=((0, 1),), max_rounds=4).model
    assert model.predict(X) == pytest.approx(model.intercept + model.eval_terms(X).sum(axis=1))


@pytest.mark.parametrize("name", ["rmse", "log_loss", "poisson_deviance", "gamma_deviance"])
def test_each_gradient_is_the_slope_of_its_deviance(name):
    loss, F, step = LOSSES[name], np.linspace(-4, 4, 9), 1e-6
    y = np.arange(9) % 2 + (name == "gamma_deviance") * 0.5
    slope = (loss.deviance(y, F + step) - loss.deviance(y, F - step)) / (2 * step)
    z, h = loss.working_residual(y, F)
    assert h * z == pytest.approx(-slope if name == "log_loss" else -slope / 2, abs=1e-5)
    assert np.abs(z).max() <= loss.max_step


@given(seeds, st.booleans())
def test_no_leaf_of_a_pair_is_smaller_than_the_limit(seed, smooth):
    rng = np.random.default_rng(seed)
    N = rng.poisson(1.0, size=(7, 5, 3)).astype(float)
    learner = PairLearner(N, Rules(LOSSES["rmse"], 0, 4, 1, 4, rng))
    learner.weigh(N)
    tree = learner.step(N * rng.normal(size=N.shape), 1, smooth)
    for bag in range(3):
        leaves = np.unique(tree[..., bag], return_inverse=True)[1]
        assert np.bincount(leaves.ravel(), N[..., bag].ravel()).min() >= 4


def test_rounding_does_not_choose_between_equal_cuts_beside_an_empty_bin():
    """As with two correlated features, each half of a root has bins without rows."""
    rng = np.random.default_rng(0)
    is_near_the_diagonal = abs(np.subtract.outer(range(12), range(12))) < 4
    N = (is_near_the_diagonal[..., None] * rng.poisson(0.4, (12, 12, 100))).astype(np.float32)
    G, trees = N * rng.normal(size=N.shape), []
    for nudge in 0, 1e-7:
        learner = PairLearner(N, Rules(LOSSES["rmse"], 1, 1, 1, 1, np.random.default_rng(1)))
        learner.weigh(N)
        nudged = (G * (1 + nudge * rng.normal(size=G.shape))).astype(np.float32)
        trees.append([learner.step(nudged, 1, smooth=False) for _ in range(5)])
    np.testing.assert_allclose(*trees, atol=1e-4)


@given(seeds)
def test_a_tree_with_random_roots_is_the_plain_tree_of_one_root(seed):
    rng = np.random.default_rng(seed)
    H, G = rng.uniform(1, 3, size=(7, 5, 3)), rng.normal(size=(7, 5, 3))
    learner = PairLearner(np.ones_like(H), Rules(LOSSES["rmse"], 0, 1, 1, 4, rng))
    learner.weigh(H)
    trees = learner.step(G, 1, smooth=False)
    for t, w, tree in zip(G.T, H.T, trees.T):
        plain = [pair_tree.rooted_tree(t, w, c, boosting.stump) for c in range(4)]
        plain += [pair_tree.rooted_tree(t.T, w.T, c, boosting.stump).T for c in range(6)]
        assert any(np.allclose(tree, candidate) for candidate in plain)


def test_the_l2_penalty_shrinks_with_the_weight_of_the_rows():
    problem = standardised_problem(LOSSES["log_loss"], np.array([0.0, 1, 0, 1]), np.ones(4), None)
    sure = np.log(99) * (2 * problem.y - 1)  # each row's class gets p = 0.99
    assert problem.row_hessian(problem.start) == pytest.approx(0.5 * 0.5)
    assert problem.row_hessian(sure) == pytest.approx(0.99 * 0.01)


def test_no_step_of_a_shape_is_narrower_than_the_limit():
    x = np.arange(200.0)[:, None]
    y = np.where(x[:, 0] >= 180, 100.0, 0)
    shape = fit(x, y, max_bins=256, min_samples_leaf=30, validation_size=0, max_rounds=30)
    assert np.ptp(shape.model.predict(x[-30:])) == 0
    assert np.ptp(shape.model.predict(x)) > 1


def test_nearly_empty_halves_do_not_overflow():
    """In float32, a half's weight can cancel to nothing while its gradient does not."""
    rng = np.random.default_rng(0)
    X = rng.exponential(size=(1500, 6)) * (rng.random((1500, 6)) < 0.1)
    y = (X[:, 0] + X[:, 1] * X[:, 2] > 0).astype(float)
    with np.errstate(over="raise", invalid="raise"):
        model = fit(X, y, "log_loss", interactions=15, min_samples_leaf=1).model
    assert np.mean((model.predict(X) > 0.5) == y) > 0.99


@given(seeds, st.booleans())
def test_bags_split_no_group_and_train_on_every_class(seed, grouped):
    rng = np.random.default_rng(seed)
    classes = np.append(rng.integers(2, size=40), [2, 3, 3])
    groups = np.append(rng.integers(8, size=41), [0, 0]) if grouped else None
    held = hold_out(classes, groups, 8, 0.25, rng)
    assert held.any()
    for label in np.unique(classes):
        assert not held[classes == label].all(axis=0).any()
    for group in np.unique(groups) if grouped else []:
        assert len(np.unique(held[groups == group], axis=0)) == 1


def test_by_default_each_row_is_held_out_once():
    bags, share = Settings.outer_bags, Settings.validation_size
    held = hold_out(np.zeros(800, int), None, bags, share, np.random.default_rng(0))
    assert held.sum(axis=1).tolist() == [1] * 800


def test_the_pair_that_is_real_is_kept_and_dwarfs_the_rest():
    rng = np.random.default_rng(1)
    X = rng.random((2000, 5))
    y = np.sin(6 * X[:, 0]) + 4 * (X[:, 1] - 0.5) * (X[:, 3] - 0.5) + rng.normal(0, 0.5, 2000)
    model = fit(X, y, interactions=10).model
    pairs = dict(zip([term.features for term in model.terms[5:]], model.term_importances()[5:]))
    assert pairs.pop((1, 3)) == pytest.approx(4 / 12, rel=0.15)  # 4 sd(x_1) sd(x_3)
    assert len(pairs) < 9
    assert max(pairs.values(), default=0) < 0.05


def test_a_faint_pair_is_not_given_up_while_the_rate_is_still_low():
    """Its gain in a round is small then, and must be judged against that rate."""
    rng = np.random.default_rng(0)
    X = rng.random((30_000, 5))
    pair = 1.68 * (X[:, 1] - 0.5) * (X[:, 2] - 0.5)
    y = (np.sin(5 * X[:, 0]) + pair + rng.logistic(size=len(X)) > 0).astype(float)
    fitted = fit(X, y, "log_loss", interactions=10).model.eval_terms(X)[:, 5:].sum(axis=1)
    assert fitted @ pair / (pair @ pair) > 0.7


def test_many_weak_pairs_that_are_real_are_all_kept():
    rng = np.random.default_rng(0)
    X, real = rng.random((4000, 10)), [(i, i + 1) for i in range(9)]
    y = sum(2 * (X[:, i] - 0.5) * (X[:, j] - 0.5) for i, j in real) + rng.normal(0, 0.7, 4000)
    kept = {term.features for term in fit(X, y, interactions=45).model.terms[10:]}
    assert set(real) <= kept
    assert len(kept) < 30


def test_many_rare_levels_do_not_make_pairs_look_useful():
    """Lined up by their scores, the levels would carry the held-out targets into the pairs."""
    rng = np.random.default_rng(0)
    X = rng.integers(300, size=(2000, 4)).astype(float)
    y = rng.normal(size=300)[X[:, 0].astype(int)] + rng.normal(size=2000)
    features = [Feature(i, "nominal", levels=tuple(map(str, range(300)))) for i in range(4)]
    assert (
        len(fit_model(Rows(X, y, features, LOSSES["rmse"]), Settings(interactions=6)).model.terms)
        == 4
    )


@pytest.mark.parametrize("directions", [(1, 0, 0), (1, -1, 0), (0, -1, 1)])
def test_constraints_hold_for_the_prediction_even_against_the_data(directions):
    rng = np.random.default_rng(0)
    X = rng.random((1500, 3))
    y = X[:, 0] + np.sin(9 * X[:, 0] * X[:, 1]) + X[:, 2] * X[:, 1] + rng.normal(0, 0.2, 1500)
    X[rng.random(X.shape) < 0.05] = np.nan
    model = fit(X, y, interactions=((0, 1), (0, 2), (1, 2)), monotone=directions).model
    assert model.term_importances()[3:].max() > 0.02
    for i in np.flatnonzero(directions):
        grid = np.repeat(X[:200, None], 150, axis=1)
        grid[..., i] = np.linspace(-0.1, 1.1, 150)
        steps = np.diff(model.predict(grid.reshape(-1, 3)).reshape(200, 150))
        assert (directions[i] * steps).min() > -1e-12


def test_a_true_constraint_costs_no_accuracy():
    """The pair in x_0 * x_1 falls along x_0 for low x_1, so it must lean on the main effect."""
    rng = np.random.default_rng(0)
    X = rng.random((5000, 2))
    truth = 4 * X[:, 0] * X[:, 1] + (X[:, 0] > 0.7)
    y = truth + rng.normal(0, 0.5, 5000)
    errors = [
        np.std(
            fit(
                X[:3000], y[:3000], interactions=1, max_interaction_bins=64, monotone=m
            ).model.predict(X)
            - truth
        )
        for m in [(), (1, 1)]
    ]
    assert errors[1] < 1.15 * errors[0]


def test_a_constrained_shape_is_close_to_isotonic_regression():
    rng = np.random.default_rng(0)
    x = rng.random((3000, 1))
    y = x[:, 0] + np.sin(9 * x[:, 0]) + rng.normal(0, 0.2, 3000)
    best = IsotonicRegression().fit_transform(x[:, 0], y)
    ours = fit(x, y, monotone=(1,)).model.predict(x)
    assert np.mean((y - ours) ** 2) < 1.03 * np.mean((y - best) ** 2)


@pytest.mark.parametrize("switch", vars(Accelerations()))
def test_each_acceleration_can_be_switched_off_alone(switch):
    rng = np.random.default_rng(0)
    X = rng.random((800, 3))
    truth = np.sin(5 * X[:, 0]) + 4 * (X[:, 1] - 0.5) * (X[:, 2] - 0.5)
    quick = replace(Accelerations(), **{switch: getattr(Accelerations.off(), switch)})
    y = truth + rng.normal(0, 0.2, 800)
    model = fit(X, y, interactions=1, max_interaction_bins=12, accelerations=quick).model
    assert np.std(model.predict(X) - truth) < 0.15  # without the pair it would be 0.33
