"""The line search after each round, against the plain ridge regression and a search by hand."""

import numpy as np
import pytest
from scipy.special import expit

from ga2m_ref._fit.boosting.bags import hold_out
from ga2m_ref._fit.boosting.fit import fit_model
from ga2m_ref._fit.boosting.problem import standardised_problem
from ga2m_ref._fit.boosting.settings import Accelerations, Settings
from ga2m_ref._fit.boosting.validation import Validation
from ga2m_ref._fit.losses import LOSSES
from ga2m_ref._fit.records import Rows
from ga2m_ref.model import Feature
from ga2m_ref.plain.refit import shape_factors


def best_length(problem, step):
    """Of a step from the best constant. A bag's step on its own training rows is nonsense."""
    held_out = hold_out(np.zeros(len(step)), None, 8, 0.125, np.random.default_rng(0))
    before = problem.start + np.zeros((1, 1, 8))
    after = before + np.where(held_out, step[:, None], 99)[:, None]
    return Validation(problem, held_out, "float64").best_length(before, after)


@pytest.mark.parametrize("rows", [200, 5000])
def test_the_length_is_the_plain_factor_on_the_held_out_step(rows):
    rng = np.random.default_rng(rows)
    x = np.linspace(-1, 1, rows)
    problem = standardised_problem(LOSSES["rmse"], x + rng.uniform(-2, 2, rows), x * 0 + 1, None)
    expected = shape_factors(x[:, None] / 4, problem.y.ravel(), deviation=0.5)[0]
    assert best_length(problem, x / 4) == pytest.approx(expected)


@pytest.mark.parametrize("name", ["rmse", "log_loss", "poisson_deviance"])
def test_with_many_weighted_rows_the_length_has_the_lowest_loss(name):
    rng = np.random.default_rng(0)
    x, w = rng.uniform(-1, 1, 40_000), rng.uniform(0.1, 2, 40_000)
    F = x * (w < 1)  # the light rows have an effect, and the heavy ones none
    draws = {"rmse": rng.normal(F), "log_loss": rng.binomial(1, expit(F))}
    y = draws.get(name, rng.poisson(np.exp(F))).astype(float)
    problem, step = standardised_problem(LOSSES[name], y, w, None), x / 2
    lengths = np.linspace(0, 2, 101)
    losses = w @ problem.loss.deviance(
        problem.y[:, 0], problem.start[:, 0] + step[:, None] * lengths
    )
    assert best_length(problem, step) == pytest.approx(lengths[losses.argmin()], abs=0.04)


def test_one_wild_row_does_not_choose_the_length():
    rng = np.random.default_rng(0)
    x = np.linspace(-1, 1, 2000)
    y = x + rng.normal(size=2000) - 1000 * (x == 1)  # least squares would give a slope below 0
    problem = standardised_problem(LOSSES["rmse"], y, np.ones(2000), None)
    assert best_length(problem, x / problem.scale) == pytest.approx(1, abs=0.15)


def test_it_lengthens_short_steps_and_shortens_long_ones():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4000, 1))
    rows = Rows(
        X, X[:, 0] + rng.normal(size=4000), [Feature.continuous(0, X[:, 0], 256)], LOSSES["rmse"]
    )

    def curve(line_search, **settings):
        quick = Accelerations(line_search=line_search, warm_up=False)
        fit = fit_model(rows, Settings(accelerations=quick, **settings))
        return fit.attributes["validation_curve_"]["loss"]

    searched, plain = (curve(on, learning_rate=0.005, max_rounds=4) for on in (True, False))
    assert searched[0] - searched[-1] > 1.5 * (plain[0] - plain[-1])
    searched, plain = (curve(on, learning_rate=1, early_stopping_rounds=9) for on in (True, False))
    assert searched[-1] - searched.min() < 0.5 * (plain[-1] - plain.min())
