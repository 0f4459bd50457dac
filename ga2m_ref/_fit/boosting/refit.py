"""After the main effects are boosted: one penalised GLM on all rows, which undoes their shrinkage.

Early stopping shrinks every effect. That helps prediction but misleads a reader: a treatment
looks weaker than it is, and takes the blame for a confounder whose shape was shrunk. The GLM has

    for each category   a coefficient for each level, with the penalty of `ridge`;
    for each shape      a straight line to add to it, and a factor on the rest of it, its bend.

A row sees each shape as drawn by a bag that held the row out. Otherwise a shape of pure noise
would seem to fit, and would be enlarged. The plain twin of the factors is plain.refit.

The bags must stay a jackknife of the whole fit, so each then takes one more Newton step without
the rows that it holds out. But shrunk estimates agree even where the data cannot decide, as
between two correlated features. So the bands come from a second step, in which each shape may
also add any polynomial of a low degree, with almost no penalty. How that step differs between the
bags adds to the variance. The same step on all rows is what shrinkage held back: the bias.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ga2m_ref._fit.boosting import ridge, wild_rows
from ga2m_ref._fit.boosting.axes import Axis
from ga2m_ref._fit.boosting.glm import Design, Solution, penalised_glm
from ga2m_ref._fit.boosting.problem import Problem
from ga2m_ref.model import indicators

_CORRECTION = 0.6  # prior deviation of the factor, and of the line as a share of the shape's size
_ANY_SIZE = 0.5  # prior deviation in the free step: that of a large effect, in the engine's units
_DEGREE = 3  # with less, the bands miss the top of a weak bump; with more, they only grow wider


@dataclass(frozen=True)
class Doubt:
    """What the bags of a table do not show of its error."""

    by_bag: np.ndarray  # (bins, outputs, bags): to add to the table, with a mean of 0 over bags
    bias: np.ndarray  # (bins, outputs, 1). It may cancel against another term's
    variance: np.ndarray  # (bins, outputs): of each bin alone

    def at(self, places: np.ndarray) -> "Doubt":
        return Doubt(self.by_bag[places], self.bias[places], self.variance[places])


def refit(
    tables: Sequence[np.ndarray],
    axes: Sequence[Axis],
    problem: Problem,
    held_out: np.ndarray,
    rng: np.random.Generator,
) -> tuple[list[np.ndarray], list[Doubt]]:
    """New tables, each (bins, outputs, bags), and the doubt about each."""
    columns = _Columns(tables, axes, problem, held_out)
    # Wild rows are found by their held-out scores, since a rare level would hide one.
    tamed = _tamed(problem, columns.offset + columns.held_out_sum(columns.categories))
    levels = [columns.places[k] for k in columns.categories]
    glm = penalised_glm(
        tamed, columns.offset, columns.designs, columns.start, columns.deviations, levels
    )

    new = columns.tables_for(glm.beta[..., None])
    scores = problem.start + sum(t.astype(np.float32)[a.codes] for t, a in zip(new, axes))
    g = [p.loss.derivatives(p.y, scores)[0] * p.w[:, None, None] for p in (tamed, problem)]
    steps, free_steps, missed = _further_steps(glm, columns, g, held_out, rng)
    mean_bends = {k: bend.mean(axis=-1, keepdims=True) for k, bend in columns.bends.items()}
    by_bag, biases = (columns.changes(beta, mean_bends) for beta in (free_steps - steps, missed))
    variances = [np.zeros(table.shape[:2]) for table in tables]
    H = np.transpose([hessian.diagonal for hessian in glm.hessians])
    for k, at in zip(columns.categories, levels):
        variances[k] = ridge.squared_bias(H[at], glm.l2[at], glm.noise)
    doubts = list(map(Doubt, by_bag, biases, variances))
    return columns.tables_for(glm.beta[..., None] + steps), doubts


def _tamed(problem: Problem, score: np.ndarray) -> Problem:
    """The problem with the targets whose gradients at this score obey `wild_rows`."""
    if problem.loss.is_for_classes or problem.loss.is_robust:
        return problem
    g, h = problem.derivatives(score)
    slope = replace(problem, y=problem.y + 1).derivatives(score)[0] - g  # g is linear in y
    return replace(problem, y=problem.y - (wild_rows.excess(g.T, h.T) / slope.T)[..., None])


def _further_steps(
    glm: Solution,
    columns: "_Columns",
    gradients: list[np.ndarray],
    held_out: np.ndarray,
    rng: np.random.Generator,
) -> tuple[np.ndarray, ...]:
    """Each bag's penalised step, each bag's free step, and the free step on all rows.

    Each is (coefficients, outputs, bags or 1). The gradients are the tamed ones and the true ones.
    The bags' free steps follow the true ones, since a wild row is a true reason for doubt.
    """
    width, trains = len(columns.deviations), ~held_out
    steps, free = np.zeros((2, *glm.beta.shape, held_out.shape[1]))
    common = np.zeros((*glm.beta.shape, 1))
    for c, (design, hessian) in enumerate(zip(columns.designs, glm.hessians)):
        sums = np.array([design.sums(g[:, c] * trains) for g in gradients])
        tamed, G = sums - sums.mean(axis=-1, keepdims=True)
        l2, has_data = glm.l2[:, c].copy(), hessian.diagonal[:width, None] > 0
        l2[:width] = glm.noise[c] / _ANY_SIZE**2 + 1e-9 * hessian.diagonal[:width]
        # Where the data say nothing, as between a feature and its copy, only that weak prior
        # decides, and the bags would agree. So each gets a prior with another, random centre.
        centres = rng.normal(0, _ANY_SIZE / max(G.shape[1] - 1, 1) ** 0.5, G[:width].shape)
        G[:width] += has_data * l2[:width, None] * centres
        for b, held in enumerate(held_out.T):
            of_held = design.hessian(glm.h[c], np.flatnonzero(held))
            steps[:, c, b] = hessian.mixed(1, of_held, -1).solve(tamed[:, b], glm.l2[:, c])
            # Halfway to an average bag's, or a column that rests on held-out rows would explode.
            halfway = hessian.mixed(1 - held.mean() / 2, of_held, -1 / 2)
            free[:, c, b] = halfway.solve(G[:, b], l2)

        left = design.sums(glm.g[c])  # what the penalties held back
        left[width:] = 0  # the levels keep theirs
        common[:, c, 0] = hessian.solve(left, l2)
    steps[glm.beta == 0] = 0  # what is shrunk to nothing stays exactly 0
    return steps - steps.mean(-1, keepdims=True), free - free.mean(-1, keepdims=True), common


class _Columns:
    """The GLM's columns, and the way from its coefficients back to tables.

    Term k has the coefficients `places[k]`. The constant comes first, then each shape's factor
    and polynomials, and last the categories' levels.
    """

    def __init__(
        self,
        tables: Sequence[np.ndarray],
        axes: Sequence[Axis],
        problem: Problem,
        held_out: np.ndarray,
    ) -> None:
        rows, outputs, _ = problem.y.shape
        self.axes, self.categories = axes, [k for k, axis in enumerate(axes) if axis.is_category]
        shapes = [k for k, axis in enumerate(axes) if not axis.is_category]
        shares = [np.bincount(axis.codes, problem.w) / rows for axis in axes]
        means = [np.tensordot(w, table, 1) for w, table in zip(shares, tables)]
        self.tables = [table - mean for table, mean in zip(tables, means)]
        self.constant = np.sum(means, axis=0).mean(axis=-1)
        # With few bags, some rows were never held out. The factors cannot be judged then.
        self.is_fair, self.bag = held_out.any(axis=1).mean() > 0.99, held_out.argmax(axis=1)
        self.offset = problem.start[..., 0] + self.constant + self.held_out_sum(shapes)

        widths = dict.fromkeys(shapes, 1 + _DEGREE) | {k: axes[k].size for k in self.categories}
        edges = np.cumsum([1, *widths.values()])
        self.places = dict(zip(widths, map(slice, edges[:-1], edges[1:])))
        self.factors, width = edges[: len(shapes)], edges[len(shapes)]
        dense, self.deviations = np.ones((outputs, width, rows)), np.zeros((width, outputs))
        self.curves, self.bends = {k: _polynomials(axes[k], shares[k]) for k in shapes}, {}
        for k, at in zip(shapes, self.factors):
            table, may_tilt = self.tables[k], not axes[k].direction
            line = may_tilt * self.curves[k][:, :1, None]
            self.bends[k] = table - line * np.tensordot(shares[k], line * table, 1)
            dense[:, at] = self.is_fair * self._as_held_out(self.bends[k], k).T
            dense[:, at + 1 : at + 1 + _DEGREE] = self.curves[k].T.take(axes[k].codes, axis=1)
            self.deviations[at] = _CORRECTION
            size = np.sqrt(shares[k] @ table.mean(axis=-1) ** 2)
            self.deviations[at + 1] = may_tilt * _CORRECTION * size
        codes = [axes[k].codes + self.places[k].start - width for k in self.categories]
        levels = indicators(np.reshape(codes, (-1, rows)).T, edges[-1] - width)
        self.designs = [Design(columns, levels) for columns in dense]
        boosted = (self.tables[k].mean(axis=-1) for k in self.categories)
        self.start = np.vstack([np.zeros((width, outputs)), *boosted])

    def held_out_sum(self, terms: list[int]) -> np.ndarray:
        return np.asarray(sum(self._as_held_out(self.tables[k], k) for k in terms))

    def tables_for(self, beta: np.ndarray) -> list[np.ndarray]:
        """From the coefficients, as (coefficients, outputs, bags or 1)."""
        beta = beta.copy()
        beta[0] += self.constant[:, None]
        beta[self.factors] = beta[self.factors].clip(min=-1)  # a bend may vanish, but not turn over
        changes = self.changes(beta, self.bends)
        return [(k in self.bends) * self.tables[k] + change for k, change in enumerate(changes)]

    def changes(self, beta: np.ndarray, bends: dict[int, np.ndarray]) -> list[np.ndarray]:
        """What these coefficients make of each term's columns. The constant joins the first."""
        parts = {k: beta[at] for k, at in self.places.items()}
        for k, bend in bends.items():
            parts[k] = bend * parts[k][0] + np.tensordot(self.curves[k], parts[k][1:], 1)
        return [parts[k] + (k == 0) * beta[0] for k in range(len(parts))]

    def _as_held_out(self, table: np.ndarray, k: int) -> np.ndarray:
        codes = self.axes[k].codes
        return table[codes, :, self.bag] if self.is_fair else table.mean(axis=-1)[codes]


def _polynomials(axis: Axis, shares: np.ndarray) -> np.ndarray:
    """(bins, degrees): a line, a parabola and so on, uncorrelated and with variance 1.

    The last 1% at each end is cut off, so that no outlier tilts them. Missing gets their mean, 0.
    """
    first = int(axis.has_missing)
    curves, x, w = np.zeros((axis.size, _DEGREE)), axis.values[first:], shares[first:]
    low, high = np.searchsorted(w.cumsum() / w.sum(), [0.01 + 1e-9, 0.99 - 1e-9])
    x = x.clip(x[low], x[high])
    x = x / (np.abs(x).max() or 1)
    done = [np.ones(len(x)) / np.sqrt(w.sum())]
    for degree in range(min(_DEGREE, high - low)):  # Gram and Schmidt's method
        curve = (x - x[low]) * done[-1]
        curve = curve - sum(other * (w @ (other * curve)) for other in done)
        done.append(curve / (np.sqrt(w @ curve**2) or 1))
        curves[first:, degree] = done[-1]
    return curves
