"""One stage of boosting for one team of bags: the order of the visits, the rate, and when to stop.

A visit is one pass over the rows: sum the residuals into a term's cells, take a step on that
histogram, and subtract the step from the residuals. Its plain twin is plain.boosting.boost.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ga2m_ref._engine.axes import Axis
from ga2m_ref._engine.histograms import Cells
from ga2m_ref._engine.losses import Problem
from ga2m_ref._engine.monotone import make_monotone
from ga2m_ref._engine.settings import Settings
from ga2m_ref._engine.steps import CategoryLearner, PairLearner, Rules, StumpLearner

T = dict(first=0.03, grow=1.3, tol=1e-3, psmooth=20, after=4, pfirst=0.03, pgreedy=3, cdamp=0.25, pdamp=1, over=0)


@dataclass(frozen=True)
class Stage:
    """What a stage leaves behind."""

    tables: list[np.ndarray]  # each (*table shape, outputs, bags)
    score: np.ndarray  # (rows, outputs, bags)
    curve: list[float]  # the validation deviance at the start and after each round
    visits: int


class Booster:
    """The tables, scores and residuals of a team of bags."""

    def __init__(
        self,
        terms: Sequence[Sequence[Axis]],
        allowances: Sequence[np.ndarray],
        problem: Problem,
        score: np.ndarray,
        held_out: np.ndarray,
        settings: Settings,
        rng: np.random.Generator,
    ) -> None:
        quick = settings.accelerations
        rows, outputs, bags = score.shape
        self.terms, self.loss, self.quick = terms, problem.loss, quick
        self.allowances = [a.reshape(*a.shape[:-2], -1).astype(quick.dtype) for a in allowances]
        self.y, self.score = problem.y.astype(quick.dtype), score.astype(quick.dtype, order="C")
        self.trains = np.tile(~held_out, outputs).astype(quick.dtype)  # (rows, columns)
        self.w = problem.w.astype(quick.dtype)[:, None]
        self.held = np.nonzero(held_out)
        self.buffer = np.empty_like(self.trains)
        ones, pointers = np.ones(rows, quick.dtype), np.arange(rows + 1, dtype=np.int32)
        self.cells = [Cells(axes, ones, pointers) for axes in terms]
        self.counts = [cells.histogram(self.trains) for cells in self.cells]
        self.tables = [np.zeros_like(counts) for counts in self.counts]
        damping = quick.damping * (1 if self.loss.link in ("identity", "log") else T["cdamp"]) * (T["pdamp"] if len(terms[0]) == 2 else 1)
        self.rules = Rules(
            damping, settings.min_samples_leaf, quick.stumps_per_visit, quick.root_candidates, rng
        )
        self.learners: dict[int, CategoryLearner | StumpLearner | PairLearner] = {}
        self.visits = 0
        self._linearise()

    def _linearise(self) -> None:
        z, h = self.loss.working_residual(self.y, self.score)
        self.z_start, self.z = z, z.reshape(self.trains.shape).copy()
        self.h = h.reshape(self.trains.shape) * self.trains * self.w
        if self.loss.link != "identity":  # squared loss always has the same curvature
            self.learners.clear()

    def settle(self) -> None:
        """Add the steps taken so far to the scores, and take the derivatives there afresh."""
        self.score = self.score + (self.z_start - self.z.reshape(self.score.shape))
        self._linearise()

    def validation_deviance(self) -> float:
        rows, bags = self.held
        deviance = self.loss.deviance(self.y[rows, :, 0], self.score[rows, :, bags]).sum(axis=1)
        return float(np.average(deviance.astype(float), weights=self.w[rows, 0]))

    def _learner(self, k: int) -> CategoryLearner | StumpLearner | PairLearner:
        if k not in self.learners:
            axes, H, N = self.terms[k], self.cells[k].histogram(self.h), self.counts[k]
            if len(axes) == 2:
                self.learners[k] = PairLearner(H, N, self.rules)
            elif axes[0].is_ordered:
                self.learners[k] = StumpLearner(H, N, self.rules, axes[0].has_missing)
            else:
                self.learners[k] = CategoryLearner(H, N, self.rules)
        return self.learners[k]

    def visit(self, k: int, rate: float, smooth: bool) -> float:
        """Take one step on term k, and return how much that gained on the training rows."""
        cells, table = self.cells[k], self.tables[k]
        G = cells.histogram(np.multiply(self.z, self.h, out=self.buffer))
        step = self._learner(k).step(G, rate, smooth)
        if any(axis.direction for axis in self.terms[k]):
            step = make_monotone(table + step, self.terms[k], self.allowances[k]) - table
        step = np.ascontiguousarray(step)
        table += step
        self.z -= cells.look_up(step, out=self.buffer)
        self.visits += 1
        if not self.quick.newton_step_per_round:
            self.settle()
        return float((G * step).sum())

    def run_round(self, rate: float, smooth: bool) -> None:
        """Visit every term in turn, then again and again the one whose last visit gained most."""
        gains = np.array([self.visit(k, rate, smooth) for k in range(len(self.terms))])
        for _ in range(0 if smooth else int(self.quick.greedy_ratio * len(self.terms))):
            k = int(gains.argmax())
            gains[k] = self.visit(k, rate, smooth)
        self.settle()


def boost(
    terms: Sequence[Sequence[Axis]],
    allowances: Sequence[np.ndarray],
    problem: Problem,
    score: np.ndarray,
    held_out: np.ndarray,
    settings: Settings,
    rng: np.random.Generator,
    tick: Callable[[], object] | None = None,
) -> Stage:
    """Boost until validation stops improving, and return the best round."""
    booster = Booster(terms, allowances, problem, score, held_out, settings, rng)
    quick, validates = settings.accelerations, bool(held_out.any())
    stops_early = validates and settings.early_stopping_rounds > 0
    curve = [booster.validation_deviance()] if validates else []
    kept = [table.copy() for table in booster.tables], booster.score
    rate = min(T["first"], settings.learning_rate) if quick.warm_up else settings.learning_rate
    smoothing, stale = min(quick.smoothing_rounds, settings.max_rounds // 2), 0
    for round_ in range(settings.max_rounds):
        smooth = round_ < smoothing
        booster.run_round(rate, smooth)
        if tick:
            tick()
        best = min(curve, default=np.inf)
        if validates:
            curve.append(booster.validation_deviance())
        if not stops_early or curve[-1] < best:
            kept = [table.copy() for table in booster.tables], booster.score
        improved = not stops_early or curve[-1] < best * (1 - T["tol"]) - 1e-6 * curve[0]
        stale = 0 if smooth or improved else stale + 1
        if stops_early and stale >= settings.early_stopping_rounds:
            break
        if smooth and (round_ + 1 == smoothing or stops_early and curve[-1] > best):
            smoothing, rate = 0, rate / T["after"] if quick.warm_up else rate
        elif not stale:
            rate = min(settings.learning_rate, rate * T["grow"])
    tables = [table.reshape(*table.shape[:-1], *score.shape[1:]) for table in kept[0]]
    return Stage(tables, kept[1], curve, booster.visits)
