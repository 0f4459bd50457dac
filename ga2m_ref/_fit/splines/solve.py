"""Penalised IRLS and REML, as in `plain.splines`. Only the histograms ever touch the rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, combinations, pairwise, starmap

import numpy as np
from scipy.linalg import block_diag, lapack
from scipy.sparse import coo_array
from scipy.special import logit

from ga2m_ref._fit.losses import Loss
from ga2m_ref._fit.records import Rows
from ga2m_ref._fit.splines.bases import UNSEEN, Block, Key
from ga2m_ref._fit.splines.noise import Residuals

MAX_STEPS = 200
_MANY_ROWS = 10_000  # from here on, a row's exact leverage is not worth its time
_MAX_REML_UPDATES = 30  # in one step of IRLS; the next step goes on from there
# Besides its penalty, every coefficient has a prior of this deviation: on the link scale, or in
# ranges of y. It decides only what the data cannot, such as between two copies of a column.
_PRIOR_DEVIATION = 5.0
# With little data REML often takes a curve for an exactly straight line, whose band is then far
# too narrow. A prior of lambda ** (-LEAST_BEND / 2) leaves each penalty this much edf or more.
LEAST_BEND = 0.2


@dataclass(frozen=True)
class Target:
    """y at a size of about 1. The user's score is offset + shift + scale * (the score - start)."""

    y: np.ndarray
    w: np.ndarray  # counts, or with a mean of 1
    copies: np.ndarray  # how many rows each stands for
    loss: Loss
    start: np.ndarray  # each row's score before any term
    shift: float
    scale: float
    unit: float  # of the dispersion
    least_dispersion: float

    @classmethod
    def of(cls, rows: Rows) -> "Target":
        y, w = rows.y, np.ones(len(rows.y)) if rows.weights is None else rows.weights
        w = w if rows.are_counts else w / w.max() / (w / w.max()).mean()
        offset, scale, unit, least = np.zeros(len(y)), 1.0, 1.0, 1e-14
        offset = offset if rows.offset is None else rows.offset
        if rows.loss.link == "identity":
            y = y - offset
            shift, scale = float(y.mean().clip(y.min(), y.max())), float(np.ptp(y))
            y, start, unit = (y - shift) / (scale or 1), np.zeros(len(y)), scale**2
        elif rows.loss.link == "log":
            mean, start = np.average(y, weights=w), offset - offset.max()
            start -= np.log(np.average(np.exp(start), weights=w))
            if rows.loss.variance_power == 1 and not (y % 1).any():
                least = 1 / mean  # whole counts vary at least as a Poisson's do
            y, shift, unit = y / mean, np.log(mean) + (start - offset)[0], mean**rows.loss.degree
        else:
            shift = logit(np.average(y, weights=w)) - np.average(offset, weights=w)
            start = offset + shift
        return cls(y, w, w**rows.are_counts, rows.loss, start, shift, scale, unit, least)

    def dispersion(self, gradient: np.ndarray, h: np.ndarray, edf: float) -> float:
        """phi, from the squared Pearson residuals."""
        if self.loss.is_for_classes:
            return 1.0
        phi = (self.w * gradient) @ (gradient / h) / max(self.w.sum() - edf, 0.5)
        if self.loss.variance_power == 1:
            # Fletcher's estimator. One event where hardly any was expected inflates both parts.
            phi /= max(np.average(self.y / h, weights=self.copies), 0.1)
        return float(max(phi, self.least_dispersion))


class Design:
    """The matrix B, which is never built whole: a column of ones, and then each term's block."""

    def __init__(self, blocks: Mapping[Key, Block]) -> None:
        ends = accumulate((block.basis.shape[1] for block in blocks.values()), initial=1)
        places = starmap(slice, pairwise(ends))  # where each block's coefficients lie in beta
        self.terms = dict(zip(blocks, zip(blocks.values(), places)))
        self.blocks = list(blocks.values())
        # Lambdas × coefficients.
        self.penalties = block_diag(np.zeros((0, 1)), *(b.penalties for b in self.blocks))

    def times(self, beta: np.ndarray) -> np.ndarray:
        """B @ beta: make each term's table, and look the rows up in it."""
        scores = np.full(len(self.blocks[0].cells), beta[0])
        for block, place in self.terms.values():
            scores += (block.basis @ beta[place]).take(block.cells)
        return scores

    def rows(self, rows: np.ndarray) -> np.ndarray:
        """These rows of B."""
        return np.hstack([np.ones((len(rows), 1)), *(b.basis[b.cells[rows]] for b in self.blocks)])

    def gram(self, w: np.ndarray) -> np.ndarray:
        """B'WB. For two terms it is basis_s' H basis_t, where H is their histogram."""
        width = self.penalties.shape[1]
        G = np.full((width, width), w.sum())
        for block, place in self.terms.values():
            weighted = block.basis.T * np.bincount(block.cells, w, len(block.basis))
            G[place, place] = weighted @ block.basis
            G[0, place] = G[place, 0] = weighted.sum(axis=1)
        narrow_first = sorted(self.terms.values(), key=lambda term: term[0].basis.shape[1])
        for (t, of_t), (s, of_s) in combinations(narrow_first, 2):
            G[of_s, of_t] = s.basis.T @ (_histogram(s, t, w) @ t.basis)
            G[of_t, of_s] = G[of_s, of_t].T
        return G


def _histogram(s: Block, t: Block, w: np.ndarray) -> np.ndarray | coo_array:
    """The sum of w for each cell of s and cell of t: sparse, if most of those are empty."""
    shape = len(s.basis), len(t.basis)
    if shape[0] * shape[1] > 4 * len(w):
        return coo_array((w, (s.cells, t.cells)), shape=shape)
    return np.bincount(s.cells * shape[1] + t.cells, w, shape[0] * shape[1]).reshape(shape)


@dataclass(frozen=True)
class Solution:
    """The fit of a design to a target. Its Hessian is G + diag(S), where all is divided by phi."""

    design: Design
    target: Target
    beta: np.ndarray
    G: np.ndarray
    S: np.ndarray
    lam: np.ndarray
    root: np.ndarray  # R, such that R R' is the inverse of the Hessian
    freedom: np.ndarray  # each coefficient's share of the edf
    scores: np.ndarray  # of each row
    pull: np.ndarray  # as in `Residuals`
    precision: np.ndarray
    dispersion: float
    converged: bool

    def alone(self, place: slice) -> np.ndarray:
        """The covariance of a term's coefficients, were only the intercept beside it."""
        return np.linalg.inv(self.centred(place) + np.diag(self.S[place]))

    def centred(self, place: slice) -> np.ndarray:
        """A term's block of G, less what the intercept explains."""
        return self.G[place, place] - np.outer(self.G[0, place], self.G[0, place]) / self.G[0, 0]

    @cached_property
    def residuals(self) -> Residuals:
        """With each row's leverage, which only the final design needs."""
        precision, N = self.precision / self.target.copies, len(self.scores)
        if N < _MANY_ROWS:
            leverage = precision * np.square(self.design.rows(np.arange(N)) @ self.root).sum(axis=1)
        else:  # as if the terms were independent
            free = np.ones(N)
            for block, place in self.design.terms.values():
                variances = np.einsum("ij,ij->i", block.basis @ self.alone(place), block.basis)
                free *= 1 - precision * variances.take(block.cells)
            leverage = 1 - free
        return Residuals(self.pull, self.precision, self.target.copies, leverage)


def solve(
    design: Design, target: Target, effects: np.ndarray | float = 1, earlier: Solution | None = None
) -> Solution:
    """Fit all the terms together, going on from an earlier solution for the same design.

    `effects` says for each lambda how much noisier groups make its bends than the model expects.
    """
    y, w, loss, penalties = target.y, target.w, target.loss, design.penalties
    seen = np.where(penalties < UNSEEN, penalties, 0)
    prior = np.append(0, np.full(penalties.shape[1] - 1, _PRIOR_DEVIATION**-2))
    beta, F, lam, edf = np.zeros(len(prior)), target.start, np.empty(0), 1.0
    if earlier:
        beta, F, lam, edf = earlier.beta, earlier.scores, earlier.lam, earlier.freedom.sum()
    G, h_of_G, phi, converged = np.empty(0), np.zeros(len(y)), np.inf, False
    for step in range(MAX_STEPS):
        gradient, h = loss.derivatives(y, F)
        h = np.maximum(h, 1e-12)
        if (np.abs(h - h_of_G) > 0.02 * h).any():  # so only once for the squared and gamma losses
            G, h_of_G = design.gram(w * h), h
        previous_phi, phi = phi, target.dispersion(gradient, h, edf)
        pull = w * gradient
        sums = [np.bincount(b.cells, pull, len(b.basis)) @ b.basis for b in design.blocks]
        BWz = np.concatenate([[pull.sum()], *sums]) + G @ beta

        ridge = np.maximum(prior, 1e-11 * G.diagonal() / phi)  # above rounding, for exact copies
        if is_first := not (step or earlier):  # leave half of the bends free, and wait for a phi
            lam = np.array([G[0, 0] / phi / _typical(p) for p in penalties])
        for _ in range(_MAX_REML_UPDATES):
            S = lam @ penalties + ridge
            root = _inverse_root(G / phi + np.diag(S))
            best = root @ (BWz / phi @ root)
            freedom = 1 - S * np.einsum("ij,ij->i", root, root)  # the diagonal of V G / phi
            updated, is_settled = _reml_update(lam, seen, S, freedom, best, effects)
            if is_settled or is_first:
                break
            lam = updated
        edf, move = freedom.sum(), best - beta
        change = design.times(move)
        squared_errors_moved = move @ G @ move / phi + S @ move**2
        length, may_overshoot = 1.0, loss.link != "identity" and squared_errors_moved > 1e-2
        while may_overshoot and length > 1e-9:  # halve a move that goes far past the best point
            pull_there = w * loss.derivatives(y, F + length * change)[0] / phi
            downhill = change @ pull_there - (S * move) @ (beta + length * move)
            if downhill >= -squared_errors_moved / 2:
                break
            length /= 2
        beta, F = beta + length * move, F + length * change
        if is_settled and squared_errors_moved < 1e-4 and abs(phi / previous_phi - 1) < 1e-3:
            converged = True
            break
    pull, precision = w * (gradient - h_of_G * change) / phi, w * h_of_G / phi
    return Solution(
        design, target, beta, G / phi, S, lam, root, freedom, F, pull, precision, phi, converged
    )


def _typical(penalty: np.ndarray) -> float:
    """The middle one of the bends that the rows show."""
    bends = np.sort(penalty[penalty > 0])
    return bends[np.sum(bends < UNSEEN) // 2]


def _inverse_root(A: np.ndarray) -> np.ndarray:
    """An R with R R' = A^-1, at a third of the cost of the inverse."""
    U, failed_at = lapack.dpotrf(A.T, overwrite_a=True)
    if failed_at:
        raise np.linalg.LinAlgError("The splines' equations are singular.")
    return lapack.dtrtri(U, overwrite_c=True)[0]


def _reml_update(
    lam: np.ndarray,
    penalties: np.ndarray,
    S: np.ndarray,
    freedom: np.ndarray,
    beta: np.ndarray,
    effects: np.ndarray | float,
) -> tuple[np.ndarray, bool]:
    """`plain.splines.reml_update`, where two penalties may share a coefficient; and is it done?"""
    edf = (lam * (penalties @ (freedom / S))).clip(1e-12)
    factor = (edf / (lam * (penalties @ beta**2) / effects + LEAST_BEND)).clip(1e-3, 1e3)
    is_free = lam * (penalties / S).max(axis=1, initial=0) < 1e-3  # only the prior is left
    factor[(factor < 1) & is_free] = 1
    # A nearly straight term creeps towards its lambda, which matters little, so it steps further.
    is_settled = (np.abs(factor - 1) * edf.clip(max=1) < 1e-2).all()
    return lam * factor ** (1 + 1 / (1 + edf)), bool(is_settled)
