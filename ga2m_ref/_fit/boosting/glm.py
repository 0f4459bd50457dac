"""The penalised GLM of `refit`: a few dense columns, and a column for each level of a category."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from ga2m_ref._fit.boosting import ridge
from ga2m_ref._fit.boosting.problem import Problem, noise_variance

_NEWTON_STEPS = 6  # at most; boosting has brought it close, and the penalties settle in three
_HUGE_PENALTY = 1e6  # times the data's weight: the coefficient is then 0 for every purpose
_ROWS_AT_ONCE = 25_000  # a Hessian takes three copies of their columns
_SETTLED = 1e-3  # a change of the scores, in deviations of the noise, too small to see


@dataclass(frozen=True)
class Design:
    """The GLM's columns for one output: first the dense ones, then the categories' levels."""

    dense: np.ndarray  # (columns, rows). The first is a constant
    levels: sparse.csr_array  # (rows, levels)

    def times(self, coefficients: np.ndarray) -> np.ndarray:
        width = len(self.dense)
        return coefficients[:width] @ self.dense + self.levels @ coefficients[width:]

    def sums(self, g: np.ndarray) -> np.ndarray:
        return np.concatenate([self.dense @ g, self.levels.T @ g])

    def hessian(self, h: np.ndarray, rows: np.ndarray | None = None) -> "Hessian":
        """Of these rows, or of all."""
        rows = np.arange(len(h)) if rows is None else rows
        if len(rows) > _ROWS_AT_ONCE:
            first, second = (self.hessian(h, half) for half in np.array_split(rows, 2))
            return first.mixed(1, second, 1)
        dense, levels, h = self.dense.take(rows, axis=1), self.levels[rows], h[rows]
        weighted, by_level = dense * h, levels.T.tocsr()
        across = by_level @ weighted.T
        by_level.data *= h[by_level.indices]
        return Hessian(weighted @ dense.T, across, by_level @ levels)


@dataclass(frozen=True)
class Hessian:
    """A symmetric matrix in three blocks."""

    dense: np.ndarray  # (columns, columns)
    across: np.ndarray  # (levels, columns)
    levels: sparse.csr_array  # (levels, levels)

    @cached_property
    def diagonal(self) -> np.ndarray:
        return np.concatenate([self.dense.diagonal(), self.levels.diagonal()])

    def times(self, x: np.ndarray) -> np.ndarray:
        top, rest = x[: len(self.dense)], x[len(self.dense) :]
        return np.concatenate(
            [self.dense @ top + self.across.T @ rest, self.across @ top + self.levels @ rest]
        )

    def solve(self, G: np.ndarray, l2: np.ndarray) -> np.ndarray:
        """x in (Hessian + l2) x = G, by conjugate gradients."""
        # A quick solution guides the search. It is exact if there are no categories.
        width, diagonal = len(self.dense), self.diagonal + l2
        unit = np.outer(diagonal[:width], diagonal[:width]) ** -0.5
        inverse = unit * np.linalg.inv(unit * (self.dense + np.diag(l2[:width])))

        def guess(x: np.ndarray) -> np.ndarray:
            return np.concatenate([inverse @ x[:width], x[width:] / diagonal[width:]])

        exact, quick = (
            LinearOperator((len(G), len(G)), f, dtype=float)
            for f in (lambda x: self.times(x) + l2 * x, guess)
        )
        return cg(exact, G, rtol=1e-6, maxiter=500, M=quick)[0]

    def mixed(self, share: float, other: "Hessian", of_other: float) -> "Hessian":
        blocks = zip(*((h.dense, h.across, h.levels) for h in (self, other)))
        return Hessian(*(share * ours + of_other * theirs for ours, theirs in blocks))


@dataclass(frozen=True)
class Solution:
    beta: np.ndarray  # (coefficients, outputs)
    l2: np.ndarray  # the penalty of each
    noise: np.ndarray  # (outputs,)
    g: np.ndarray  # (outputs, rows): the gradients that are left
    h: np.ndarray  # (outputs, rows): each row's weight in the Hessians
    hessians: list[Hessian]  # for each output, that of the coefficients


def penalised_glm(
    problem: Problem,
    offset: np.ndarray,
    designs: list[Design],
    beta: np.ndarray,
    deviations: np.ndarray,
    places: list[slice],
) -> Solution:
    """Newton's method, one output at a time. Each category's penalty is estimated on the way.

    The coefficients start at beta. The dense columns have these prior deviations, and the
    categories have these places among the coefficients.
    """
    loss, (rows, levels) = problem.loss, designs[0].levels.shape
    score = offset + np.transpose([design.times(b) for design, b in zip(designs, beta.T)])
    spare_rows = rows - (levels - len(places)) - 1  # degrees of freedom left for the noise
    noise = np.array([noise_variance(*d) for d in zip(*problem.derivatives(score))]) + 1e-12
    l2, weights, hessians = np.full(beta.shape, 1e-9), np.empty(score.T.shape), {}
    for _ in range(_NEWTON_STEPS):
        is_settled = True
        for c, design in enumerate(designs):
            g, h = (d[c] for d in problem.derivatives(score))
            if spare_rows > 0:  # ridge uses fewer degrees of freedom, so correct at most 3-fold
                noise[c] = noise_variance(g, h) * rows / max(spare_rows, rows / 3) + 1e-12
            if c not in hessians or not loss.has_constant_hessian:
                hessians[c], weights[c] = design.hessian(h), h
            G, H = design.sums(g), hessians[c].diagonal
            l2[1 : len(deviations), c] = noise[c] / (deviations[1:, c] ** 2 + 1e-30)
            for at in places:
                partial = G[at] + H[at] * beta[at, c]
                l2[at, c] = ridge.category_penalty(partial, H[at], noise[c], len(places), loss)
            step = newton_step(hessians[c], G, l2[:, c], beta[:, c])
            change = design.times(step)
            length = min(1, loss.max_step / (np.abs(change).max() + 1e-12))
            beta[:, c] += length * step
            score[:, c] += length * change
            is_settled &= np.mean(h * change**2) < _SETTLED**2 * noise[c]
        if is_settled:
            break
    left = problem.derivatives(score)[0]
    return Solution(beta, l2, noise, left, weights, list(hessians.values()))


def newton_step(hessian: Hessian, G: np.ndarray, l2: np.ndarray, now: np.ndarray) -> np.ndarray:
    """The step of the penalised loss from the coefficients `now`."""
    # A category with no effect has an almost infinite penalty. Its part of the gradient would
    # hide all the rest from the solver's stopping rule, so go to 0 there first, and then solve.
    is_zero = l2 > _HUGE_PENALTY * hessian.diagonal
    to_zero = np.where(is_zero, -now, 0)
    G = G - hessian.times(to_zero) - l2 * (now + to_zero)
    return np.where(is_zero, to_zero, hessian.solve(G, l2))
