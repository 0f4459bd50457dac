"""One stage of boosting for one team of bags: the order of the visits, the rate, and when to stop.

A visit is one pass over the rows: sum the residuals into a term's cells, take a step on that
histogram, and subtract the step from the residuals. The plain twin is plain.boosting.boost.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ga2m_ref._fit.boosting import wild_rows
from ga2m_ref._fit.boosting.axes import Axis
from ga2m_ref._fit.boosting.category_steps import (
    CategoryLearner,
    CategoryPairLearner,
    LevelStumpLearner,
)
from ga2m_ref._fit.boosting.histograms import Cells
from ga2m_ref._fit.boosting.monotone import make_monotone
from ga2m_ref._fit.boosting.pair_steps import PairLearner
from ga2m_ref._fit.boosting.problem import Problem
from ga2m_ref._fit.boosting.progress import round_counter
from ga2m_ref._fit.boosting.schedule import Schedule
from ga2m_ref._fit.boosting.settings import Settings
from ga2m_ref._fit.boosting.smooth import basis, ridge_step
from ga2m_ref._fit.boosting.steps import Rules, StumpLearner
from ga2m_ref._fit.boosting.validation import Validation

Learner = CategoryLearner | StumpLearner | PairLearner | LevelStumpLearner
Snapshot = tuple[list[np.ndarray], np.ndarray]  # the tables, and the scores that they give

_LONGEST_STEP = 2  # times a round's own. A longer one would undo the warm-up


@dataclass(frozen=True)
class Task:
    """What a stage is given."""

    terms: Sequence[Sequence[Axis]]
    allowances: Sequence[np.ndarray]  # for each term; see `monotone`
    problem: Problem
    score: np.ndarray  # (rows, outputs, bags), before this stage
    held_out: np.ndarray  # (rows, bags)
    surface_rate: float = 1  # how much of its smooth surface a pair starts from

    @property
    def is_for_pairs(self) -> bool:
        return len(self.terms[0]) == 2

    def for_bags(self, bags: slice) -> "Task":
        return replace(
            self,
            allowances=[allowance[..., bags] for allowance in self.allowances],
            score=self.score[..., bags],
            held_out=self.held_out[:, bags],
        )


@dataclass(frozen=True)
class Stage:
    """What a stage leaves behind."""

    tables: list[np.ndarray]  # each (*table shape, outputs, bags)
    score: np.ndarray  # (rows, outputs, bags)
    curve: list[float]  # the validation deviance at the start and after each round
    visits: int


def boost(task: Task, settings: Settings, rng: np.random.Generator) -> Stage:
    """Boost until validation stops improving, and return the best round."""
    booster, quick = Booster(task, settings, rng), settings.accelerations
    validates = bool(task.held_out.any())
    curve = [booster.validation_deviance()] if validates else []
    if task.is_for_pairs and quick.ridge_steps and validates and settings.max_rounds:
        start = booster.snapshot()
        booster.run_ridge_round(task.surface_rate)
        curve.append(booster.validation_deviance())
        if curve[1] >= curve[0]:  # the trees do better to start afresh
            booster.scale_step(start, 0)
            curve[1] = booster.validation_deviance()
    kept = start = booster.snapshot()

    is_constrained = any(axis.direction for term in task.terms for axis in term)
    longest = 1 if is_constrained else _LONGEST_STEP  # past 1, a constraint may break
    schedule = Schedule(settings, validates, starts_gently=is_constrained or not task.is_for_pairs)
    with round_counter("pairs" if task.is_for_pairs else "shapes", settings.progress) as line:
        while not schedule.is_over:
            booster.run_round(schedule.rate, schedule.is_smoothing)
            if quick.line_search and schedule.patience:
                length = booster.validation.best_length(start[1], booster.score)
                booster.scale_step(start, min(max(length, 0), longest))
            if validates:
                curve.append(booster.validation_deviance())
            start = booster.snapshot()
            if schedule.advance(curve):
                kept = start
            line.update()
    return Stage(*kept, curve, booster.visits)


class Booster:
    """The tables, scores and residuals of a team of bags. See `histograms` for the shapes."""

    def __init__(self, task: Task, settings: Settings, rng: np.random.Generator) -> None:
        self.terms, self.loss = task.terms, task.problem.loss
        self.quick = quick = settings.accelerations
        self.rules = Rules(
            self.loss,
            quick.l2_rows * task.problem.row_hessian(task.score),
            settings.min_samples_leaf,
            quick.stumps_per_visit,
            quick.root_candidates,
            rng,
        )
        rows, outputs, _ = task.score.shape
        self.y = task.problem.y.astype(quick.dtype)
        self.w = task.problem.w.astype(quick.dtype)[:, None]
        self.score = task.score.astype(quick.dtype, order="C")
        self.validation = Validation(task.problem, task.held_out, quick.dtype)
        self.trains = np.tile(~task.held_out, outputs).astype(quick.dtype)
        self.buffer = np.empty_like(self.trains)
        self.allowances = [a.reshape(*a.shape[:-2], -1) for a in task.allowances]

        ones, pointers = np.ones(rows, quick.dtype), np.arange(rows + 1, dtype=np.int32)
        self.cells = [Cells(axes, ones, pointers) for axes in task.terms]
        self.tables = [np.zeros((*c.shape, self.trains.shape[1]), quick.dtype) for c in self.cells]
        self.weighed: set[int] = set()  # the terms whose learners know the present Hessians
        # Pairs are many, and do as well with half the greedy visits.
        self.greedy_visits = int(quick.greedy_ratio * len(self.terms) / len(self.terms[0]))
        self.tames = quick.limit_steps and not self.loss.is_for_classes
        self.visits = 0

    @cached_property
    def learners(self) -> list[Learner]:
        return [self._learner(k) for k in range(len(self.terms))]

    def run_round(self, rate: float, smooth: bool) -> None:
        """Visit every term in turn, then again and again the one whose last visit gained most."""
        self._linearise()
        gains = np.array([self.visit(k, rate, smooth) for k in range(len(self.terms))])
        for _ in range(self.greedy_visits):
            k = int(gains.argmax())
            gains[k] = self.visit(k, rate, smooth)
        self._settle()

    def run_ridge_round(self, rate: float, spares_edges: bool = True) -> np.ndarray:
        """Draw each pair as a smooth surface, and return what each gained."""
        self._linearise()
        axes = {id(axis): axis for pair in self.terms for axis in pair}
        bases = {key: basis(axis, self.w[:, 0].astype(float)) for key, axis in axes.items()}
        gains = np.zeros(len(self.terms))
        for k, (a, b) in enumerate(self.terms):
            if a.is_ordered or b.is_ordered:  # two categories get ridge steps from their learner
                G, H = self._gradients(k), self.cells[k].histogram(self.h)
                step = ridge_step(
                    bases[id(a)], bases[id(b)], G, H, self.score.shape[1], self.rules, spares_edges
                )
                gains[k] = self._add(k, self._within_constraints(k, rate * step), G)
        self._settle()
        return gains

    def visit(self, k: int, rate: float, smooth: bool) -> float:
        """Take one step on term k, and return how much that gained on the training rows."""
        learner, G = self.learners[k], self._gradients(k)
        if k not in self.weighed:
            learner.weigh(self.cells[k].histogram(self.h))
            self.weighed.add(k)
        # The best cut may point the wrong way for ever, so every other visit draws its cuts.
        smooth = smooth or (self._is_constrained_pair(k) and self.rules.rng.random() < 0.5)
        return self._add(k, self._within_constraints(k, learner.step(G, rate, smooth)), G)

    def scale_step(self, start: Snapshot, length: float) -> None:
        """Go back to a snapshot, and from there this multiple of the way that was taken."""
        tables, score = start
        self.score = score + length * (self.score - score)
        for table, old in zip(self.tables, tables):
            table -= old.reshape(table.shape)  # in place, because the learners hold the table
            table *= length
            table += old.reshape(table.shape)

    def validation_deviance(self) -> float:
        """The weighted mean over the held-out rows. The ridge steps get the noise there too."""
        if self.quick.ridge_steps:
            self.rules.noise = self.validation.noise(self.score)
        return self.validation.deviance(self.score)

    def snapshot(self) -> Snapshot:
        """The tables, with outputs and bags apart again, and the scores that they give."""
        columns = self.score.shape[1:]
        return [t.reshape(*t.shape[:-1], *columns).copy() for t in self.tables], self.score

    def _gradients(self, k: int) -> np.ndarray:
        return self.cells[k].histogram(np.multiply(self.z, self.h, out=self.buffer))

    def _is_constrained_pair(self, k: int) -> bool:
        return len(self.terms[k]) == 2 and any(axis.direction for axis in self.terms[k])

    def _within_constraints(self, k: int, step: np.ndarray) -> np.ndarray:
        if not self._is_constrained_pair(k):  # a shape's learner sees to its own constraint
            return step
        table = self.tables[k]
        return make_monotone(table + step, self.terms[k], self.allowances[k]) - table

    def _add(self, k: int, step: np.ndarray, G: np.ndarray) -> float:
        step = np.ascontiguousarray(step, dtype=self.z.dtype)
        self.tables[k] += step
        self.z -= self.cells[k].look_up(step, out=self.buffer)
        self.visits += 1
        if not self.quick.newton_step_per_round:
            self._settle()
            self._linearise()
        return float(np.einsum("i,i", G.ravel(), step.ravel()))

    def _settle(self) -> None:
        """Add the steps taken so far to the scores."""
        self.score = self.score + (self.z_start - self.z).reshape(self.score.shape)

    def _linearise(self) -> None:
        """z is the residual left to fit, and h its weight: 0 where a bag holds the row out."""
        z, h = self.loss.working_residual(self.y, self.score, self.quick.limit_steps)
        self.z_start = z.reshape(self.trains.shape)
        self.h = h.reshape(self.trains.shape) * self.trains * self.w
        if self.tames:
            self.z_start -= wild_rows.excess(self.z_start * self.h, self.h) / (self.h + 1e-20)
        self.z = self.z_start.copy()
        if not self.loss.has_constant_hessian:
            self.weighed.clear()

    def _learner(self, k: int) -> Learner:
        axes, table, N = self.terms[k], self.tables[k], self.cells[k].histogram(self.trains)
        ordered = [place for place, axis in enumerate(axes) if axis.is_ordered]
        if len(axes) == 2:
            if len(ordered) == 2:
                return PairLearner(N, self.rules)
            if len(ordered) == 1:
                return LevelStumpLearner(N, self.rules, ordered[0])
            return CategoryPairLearner(self.rules, table, 1)
        if axes[0].is_category and (self.quick.ridge_steps or not ordered):
            return CategoryLearner(self.rules, table, sum(u[0].is_category for u in self.terms))
        first = int(axes[0].has_missing and self.quick.missing_leaf)
        return StumpLearner(N, self.rules, axes[0], table, first)
