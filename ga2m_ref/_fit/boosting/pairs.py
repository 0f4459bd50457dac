"""Stage 2: rank the pairs, test them, boost those that pass, and then perhaps some weak ones."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from ga2m_ref._fit.boosting.axes import PAIR_LEVELS, Axis, occupied_axis
from ga2m_ref._fit.boosting.bags import boost_in_teams
from ga2m_ref._fit.boosting.boosting import Stage, Task
from ga2m_ref._fit.boosting.monotone import make_monotone
from ga2m_ref._fit.boosting.problem import Problem, standardised_problem
from ga2m_ref._fit.boosting.ranking import rank_by_fast
from ga2m_ref._fit.boosting.selection import PairTest, select_pairs
from ga2m_ref._fit.boosting.settings import Pair, Settings
from ga2m_ref._fit.boosting.weak_pairs import helpful_together
from ga2m_ref._fit.losses import Loss, named_loss
from ga2m_ref.model import Feature

# Weak pairs were picked for their residuals, so at full size their surfaces would be too large.
_WEAK_SURFACE_RATE = 0.5


@dataclass(frozen=True)
class Pairs:
    """What stage 2 leaves behind."""

    tables: dict[Pair, np.ndarray]  # each (bins, bins, outputs, bags)
    stage: Stage
    ranking: list[tuple[Pair, float]]  # every candidate with its FAST strength, strongest first
    z: dict[Pair, float]  # of each pair that was tested
    unproven: frozenset[Pair] = frozenset()  # kept, though they did not pass the test


def fit_pairs(
    importances: dict[int, float],
    axes: list[Axis],
    allowances_for: Callable[[list[Pair], list[Pair]], list[np.ndarray]],
    problem: Problem,
    score: np.ndarray,
    held_out: np.ndarray,
    groups: np.ndarray | None,
    settings: Settings,
    rng: np.random.Generator,
) -> Pairs:
    """Fit pairs to what the main effects' `score` leaves.

    `importances` has the size of the main effect of each feature that may be in a pair.
    """
    wanted, quick, validates = settings.interactions, settings.accelerations, held_out.any()
    candidates = [pair for pair in combinations(importances, 2) if pair not in settings.exclude]
    ranking: list[tuple[Pair, float]] = []
    tables: dict[Pair, np.ndarray] = {}

    def add(pairs: list[Pair], score: np.ndarray, surface_rate: float = 1) -> Stage:
        """Boost these pairs into `tables`. Those that are there already stay frozen."""
        terms, allowances = [[axes[i], axes[j]] for i, j in pairs], allowances_for(pairs, [*tables])
        task = Task(terms, allowances, problem, score, held_out, surface_rate)
        stage = boost_in_teams(task, settings, rng)
        for pair, table, term, allowance in zip(pairs, stage.tables, terms, allowances):
            if table.any() or not ranking or not validates:  # all 0: no round helped validation
                # Once more in float64, so that rounding cannot break a constraint.
                tables[pair] = make_monotone(table.astype(float), term, allowance)
        return stage

    if not (isinstance(wanted, int) and wanted and candidates):
        listed = () if isinstance(wanted, int) else wanted
        stage = add([pair for pair in listed if set(pair) <= set(importances)], score)
        return Pairs(tables, stage, ranking, {})

    l2 = quick.l2_rows * problem.row_hessian(score)
    limits = {"limit_steps": quick.limit_steps, "tames": quick.limit_steps}
    ranking = rank_by_fast(
        candidates, axes, quick.fast_bins, problem, score, l2, settings.n_jobs, **limits
    )
    best, test = [pair for pair, _ in ranking], PairTest(axes, problem, score, l2, groups)
    proven, z = select_pairs(test, best, wanted)
    others = [pair for pair in best if pair not in proven]
    pairs = proven + others if settings.keep_weak_pairs else proven
    pairs = sorted(pairs[:wanted], key=best.index) if validates else best[:wanted]
    stage = add(pairs, score)
    if room := min(wanted, len(best)) - len(pairs):
        rest = Task([], [], problem, stage.score, held_out)
        if weak := helpful_together(others, importances, test.axes, rest, groups, settings, rng):
            more = add(sorted(weak[:room], key=best.index), stage.score, _WEAK_SURFACE_RATE)
            curve = stage.curve + more.curve[1:] if stage.curve else more.curve
            stage = replace(more, curve=curve, visits=stage.visits + more.visits)
    return Pairs(tables, stage, ranking, z, frozenset(tables).difference(proven))


def rank_pairs(
    X: np.ndarray,
    y: np.ndarray,
    features: Sequence[Feature],
    loss: Loss | str,
    max_bins: int,
    weights: np.ndarray | None = None,
    offset: np.ndarray | None = None,
    n_jobs: int | None = None,
) -> list[tuple[Pair, float]]:
    """FAST alone, for all pairs, on the residuals that the offset and a constant leave."""
    loss = named_loss(loss) if isinstance(loss, str) else loss
    problem = standardised_problem(loss, y, np.ones(len(X)) if weights is None else weights, offset)
    axes = [occupied_axis(*column) for column in zip(features, X.T)]
    axes = [axis if axis.is_ordered else axis.merged(problem.w, PAIR_LEVELS) for axis in axes]
    pairs = list(combinations([i for i, axis in enumerate(axes) if axis.size > 1], 2))
    return rank_by_fast(pairs, axes, max_bins, problem, problem.start, 0, n_jobs)
