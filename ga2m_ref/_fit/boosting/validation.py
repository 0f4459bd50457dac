"""What the held-out rows say about a round: its loss, and how long its step should have been.

The line search is plain.refit.shape_factors, with the round's step as its only shape.
"""

import numpy as np

from ga2m_ref._fit.boosting import wild_rows
from ga2m_ref._fit.boosting.problem import Problem, noise_variance

_LENGTH_DEVIATION = 0.5  # a prior: on a large table, most rounds' best lengths are from 0 to 2


class Validation:
    """Each bag's held-out rows. The methods take the scores (rows, outputs, bags) of all rows."""

    def __init__(self, problem: Problem, held_out: np.ndarray, dtype: str) -> None:
        (rows, bags), self.loss = np.nonzero(held_out), problem.loss
        shape = *problem.y.shape[:2], held_out.shape[1]
        places = rows[:, None], np.arange(shape[1]), bags[:, None]
        self.places = np.ravel_multi_index(places, shape)
        # In float64 for a robust loss, where one row's deviance can be a billion times another's.
        self.y = problem.y[rows, :, 0].astype(float if self.loss.is_robust else dtype)
        self.w = problem.w[rows, None].astype(dtype)

    def deviance(self, score: np.ndarray) -> float:
        """The weighted mean."""
        total = (self.w * self.loss.deviance(self.y, score.take(self.places))).sum(dtype=float)
        return float(total / self.w.sum(dtype=float))

    def noise(self, score: np.ndarray) -> float:
        """What the ridge steps take for chance; see `ridge`."""
        return noise_variance(*self._derivatives(score.take(self.places)))

    def best_length(self, before: np.ndarray, after: np.ndarray) -> float:
        """The multiple of the step from `before` to `after` that gives the lowest loss.

        It is one Newton step from 1. A ridge penalty keeps it near 1 if the rows say little.
        """
        end = after.take(self.places)
        step, (g, h) = (end - before.take(self.places)).astype(float), self._derivatives(end)
        l2 = noise_variance(g, h) / _LENGTH_DEVIATION**2 + 1e-100
        return float(1 + np.vdot(g, step) / (np.vdot(h, step**2) + l2))

    def _derivatives(self, score: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        g, h = self.loss.derivatives(self.y, score)
        g, h = self.w * g, self.w * h / self.loss.hessian_factor + 1e-12
        return g if self.loss.is_for_classes else g - wild_rows.excess(g, h), h
