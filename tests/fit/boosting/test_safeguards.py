"""Each step of the engine that keeps a reader from a false finding, on a case that needs it."""

import numpy as np
import pytest
from scipy.stats import norm

from ga2m_ref._fit.boosting import bags
from ga2m_ref._fit.boosting.fit import fit_model
from ga2m_ref._fit.boosting.pairs import rank_pairs
from ga2m_ref._fit.boosting.selection import needed_z
from ga2m_ref._fit.boosting.settings import Accelerations, Settings
from ga2m_ref._fit.losses import LOSSES
from ga2m_ref._fit.records import Rows
from ga2m_ref.model import Feature
from tests.fit.boosting import ranking


def fit(X, y, groups=None, **settings):
    features = [Feature.continuous(i, x, 256) for i, x in enumerate(X.T)]
    return fit_model(Rows(X, y, features, LOSSES["rmse"], groups=groups), Settings(**settings))


def category(name, levels):
    return Feature(name, "nominal", levels=tuple(map(str, range(levels))))


def pairs_of(model):
    return [term.features for term in model.terms if len(term.features) == 2]


def test_a_feature_that_only_resembles_one_of_a_true_pair_gets_no_pair():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 3))
    X[:, 2] += X[:, 0]  # a correlation of 0.7
    y = np.sign(X[:, 0]) * np.sign(X[:, 1]) + rng.normal(size=2000)
    result = fit(X, y, interactions=3)
    assert list(ranking(result).index[:2]) == [(0, 1), (1, 2)]
    assert pairs_of(result.model) == [(0, 1)]
    assert ranking(result).z[1, 2] < 3


@pytest.mark.parametrize("false_pairs", [1, 45, 5000])
def test_the_first_false_pair_passes_in_one_fit_of_twenty_however_many_are_compared(false_pairs):
    assert false_pairs * norm.sf(needed_z(1, false_pairs, rows=1000)) == pytest.approx(0.05)


def test_the_rows_of_a_group_are_one_piece_of_evidence_for_a_pair():
    """Each of 100 subjects has 10 rows. Their own levels look like a pair, row by row."""
    rng, subject, z = np.random.default_rng(0), np.arange(1000) // 10, []
    for _ in range(8):
        X = rng.integers(4, size=(100, 2)).astype(float)[subject]
        y = rng.normal(size=100)[subject] + rng.normal(0, 0.1, 1000)
        fits = (fit(X, y, g, interactions=1, max_rounds=3) for g in (np.arange(1000), subject))
        z.append([ranking(result).z[0, 1] for result in fits])
    by_row, by_group = np.mean(z, axis=0)
    assert by_row > 5
    assert by_group < 0.7 + 3 / np.sqrt(8)  # with no pair, z is about 0.7, give or take 1


def test_a_faint_treatment_gets_the_difference_of_the_means():
    rng = np.random.default_rng(0)
    treated, noise = np.arange(400) % 2, rng.normal(size=400)
    noise -= (np.bincount(treated, noise) / 200)[treated]
    y = 0.15 * treated + noise  # 1.5 standard errors
    model = fit_model(
        Rows(treated[:, None] * 1.0, y, [category(0, 2)], LOSSES["rmse"]), Settings()
    ).model
    assert np.diff(model.predict(np.array([[0.0], [1.0]]))) == pytest.approx(0.15, rel=0.02)


@pytest.mark.parametrize("weights", [[3, 1, 40], [3e5, 1, 4e6], [0.2, 0.1, 0.7]])
def test_the_copies_of_a_counted_row_share_its_weight(weights):
    table = Rows(np.eye(3), np.arange(3), [], LOSSES["rmse"], np.array(weights, dtype=float))
    cases, first = bags.repeated_rows(table)
    assert len(cases.y) >= min(sum(weights), bags.MOST_CASES)
    assert np.bincount(cases.y, cases.weights) == pytest.approx(weights)
    assert cases.X[first].tolist() == table.X.tolist()


def test_the_refit_does_not_enlarge_shapes_of_pure_noise():
    """Overfitted on purpose: the shapes fit their own rows, and no other rows."""
    rng = np.random.default_rng(0)
    X, y = rng.random((400, 3)), rng.normal(size=400)
    sizes = []
    for refit in False, True:
        settings = {"max_rounds": 30, "early_stopping_rounds": 0}
        model = fit(X, y, accelerations=Accelerations(refit=refit), **settings).model
        sizes.append(model.term_importances().sum())
    assert sizes[1] < 0.7 * sizes[0]


def test_two_pairs_together_fall_no_more_than_their_main_effect_rises():
    """Each pair alone could use up the rise of x_0. Where x_1 and x_2 are low, the truth falls."""
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(1000, 3)).astype(float)
    y = X[:, 0] * (4 * X[:, 1] + 4 * X[:, 2] - 3) + rng.normal(0, 0.1, 1000)
    model = fit(X, y, interactions=((0, 1), (0, 2)), monotone=(1, 0, 0)).model
    low, high = (model.predict(np.column_stack([np.full(1000, x), X[:, 1:]])) for x in (0, 1))
    assert model.term_importances()[3:].min() > 0.1
    assert (high - low).min() > -1e-9


def test_many_levels_alone_do_not_put_a_pair_first():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.random((2000, 2)), rng.integers(60, size=2000)])
    y = 0.15 * np.sign(X[:, 0] - 0.5) * np.sign(X[:, 1] - 0.5) + rng.normal(size=2000)
    features = [*(Feature.continuous(i, X[:, i], 16) for i in range(2)), category(2, 60)]
    assert rank_pairs(X, y, features, "rmse", 16)[0][0] == (0, 1)
