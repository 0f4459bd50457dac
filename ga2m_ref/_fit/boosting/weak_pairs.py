"""Pairs that are too weak to prove one by one, if held-out rows show that they help as a whole.

Pairs that were picked by their residuals would seem to help even on noise, since the held-out rows
took part in picking them. So the trial is of other pairs: those of the strongest main effects.
"""

from dataclasses import replace

import numpy as np

from ga2m_ref._fit.boosting.axes import Axis
from ga2m_ref._fit.boosting.bags import held_out_score
from ga2m_ref._fit.boosting.boosting import Booster, Task
from ga2m_ref._fit.boosting.settings import Pair, Settings

_TRIED = 100  # pairs, at most
# Shares of the held-out loss that the trial gains beyond chance. The full fit usually gains more.
_SMALLEST_HELP = 0.003  # less is not worth the reading
_HELP_PER_PAIR = 0.002
# On noise, z has a spread of √2: two rows help to predict each other, so they count twice.
_CHANCE_Z = 2  # chance gives more in one fit of thirteen. A gain is in proportion to z²


def helpful_together(
    ranked: list[Pair],
    importances: dict[int, float],
    axes: list[Axis],
    task: Task,
    groups: np.ndarray | None,
    settings: Settings,
    rng: np.random.Generator,
) -> list[Pair]:
    """None of the pairs, or one for each feature, or more if they help much.

    `ranked` is in FAST's order. `task` has no terms yet. Its score holds the main effects and
    the proven pairs.
    """
    tried = [(i, j) for i, j in sorted(ranked) if axes[i].is_ordered or axes[j].is_ordered]
    tried.sort(key=lambda pair: -importances[pair[0]] * importances[pair[1]])
    tried = tried[: min(_TRIED, 4 * len(importances))]
    # Pairs that failed the test have z² below 5 on average, and each gains z² / rows of the loss.
    if 5 * len(tried) / len(task.score) < _SMALLEST_HELP or not settings.max_rounds:
        return []

    free = [replace(axis, direction=0) for axis in axes]
    booster = Booster(replace(task, terms=[[free[i], free[j]] for i, j in tried]), settings, rng)
    loss = booster.validation_deviance()
    # Pairs of one feature overlap, so each goes only a part of the way.
    gains = booster.run_ridge_round(rate=0.25, spares_edges=False)
    z, drop = _agreement(task, booster.score, groups)
    sure_help = drop / loss * (1 - (_CHANCE_Z / z) ** 2) if z > _CHANCE_Z else 0
    if sure_help < _SMALLEST_HELP:
        return []
    # The trial finds smooth pairs, and FAST those with a corner. Take from each in turn.
    smooth = [tried[k] for k in np.argsort(-gains, kind="stable")]
    in_turn = dict.fromkeys(pair for both in zip(smooth, ranked) for pair in both)
    return list(in_turn)[: max(len(importances), int(sure_help / _HELP_PER_PAIR))]


def _agreement(task: Task, score: np.ndarray, groups: np.ndarray | None) -> tuple[float, float]:
    """Regress the held-out residuals on the change of score: the slope's z, and the gain."""
    before, is_held = held_out_score(task.score, task.held_out), task.held_out.any(axis=1)
    change = (held_out_score(score, task.held_out) - before).T * is_held
    g, h = task.problem.tamed_derivatives(before)
    products = (g * change).sum(axis=0)
    by_group = products if groups is None else np.bincount(groups, products)
    z = products.sum() / np.sqrt(by_group @ by_group + 1e-100)
    drop = products.sum() ** 2 / ((h * change**2).sum() + 1e-100) / is_held.sum()
    return z, drop / 2 if task.problem.loss.is_for_classes else drop  # log loss is half a deviance
