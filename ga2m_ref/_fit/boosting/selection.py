"""Which pairs the data give evidence for. The plain twin of the test is plain.pair_test.

The test asks four questions of the purified residuals. Do they differ from cell to cell? Do they
follow a smooth surface, or one of its products alone? Do they have a corner, as FAST assumes?
Pairs are chosen one at a time, strongest first, and each is subtracted from the residuals before
the next is tested. So a feature that only resembles one in a true pair gets no pair of its own.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.special import log_ndtr, ndtri, ndtri_exp

from ga2m_ref._fit.boosting import ridge
from ga2m_ref._fit.boosting.axes import Axis
from ga2m_ref._fit.boosting.problem import Problem, noise_variance
from ga2m_ref._fit.boosting.settings import Pair
from ga2m_ref._fit.boosting.smooth import Surface, basis

_TESTED = 100  # of FAST's best at a time: all the pairs of 14 features
_BINS = 16  # on an ordered axis
_CORNER_BINS = 8  # enough for FAST, too
_FALSE_SHARE = 0.05  # of the pairs kept, at most; and so the chance of any, when none is true
_SMALLEST_GAIN = 1e-4  # of the loss, which is about z² / rows. A huge table proves any trifle


def select_pairs(
    test: "PairTest", candidates: Sequence[Pair], most: int
) -> tuple[list[Pair], dict[Pair, float]]:
    """The chosen pairs, and the z of each at its last test. Give the candidates in FAST's order."""
    chosen: list[Pair] = []
    z: dict[Pair, float] = {}
    noise = np.inf
    while len(chosen) < most and test.noise.sum() < 0.95 * noise:  # less noise may show more pairs
        noise, untaken = test.noise.sum(), [pair for pair in candidates if pair not in chosen]
        waiting = {pair: test.z(pair) for pair in untaken[:_TESTED]}
        z |= waiting
        up_to_date = set(waiting)
        while waiting and len(chosen) < most:
            pair = max(waiting, key=waiting.__getitem__)
            ranks = len(chosen) + 1 + np.arange(len(waiting))
            needed = needed_z(ranks, len(candidates), len(test.score))
            if np.all(np.sort([*waiting.values()])[::-1] < needed):
                break
            if pair in up_to_date:
                chosen.append(pair)
                test.subtract(pair)
                del waiting[pair]
                up_to_date.clear()
            else:
                z[pair] = waiting[pair] = test.z(pair)
                up_to_date.add(pair)
    return chosen, z


def needed_z(rank: np.ndarray, compared: int, rows: int) -> np.ndarray:
    """Benjamini and Hochberg's thresholds. If a pair passes, all stronger ones pass too."""
    return np.maximum(-ndtri(_FALSE_SHARE * rank / compared), (_SMALLEST_GAIN * rows) ** 0.5)


class PairTest:
    """The residuals of the model so far, and what they say about each pair."""

    def __init__(
        self,
        axes: Sequence[Axis],
        problem: Problem,
        score: np.ndarray,
        l2: float,
        groups: np.ndarray | None,
    ) -> None:
        self.problem, self.l2 = problem, l2
        self.score = score.mean(axis=2, dtype=float)
        self.axes = [a.merged(problem.w, _BINS) if a.is_ordered else a for a in axes]
        self.bases = [basis(axis, problem.w) for axis in self.axes]
        self.sides = [_sides(axis, problem.w) for axis in self.axes]
        self.codes = [axis.codes.astype(np.intp) for axis in self.axes]
        # Most groups are often single rows, which need no sum by group.
        groups = np.arange(len(score)) if groups is None else groups
        self.shared = np.flatnonzero(np.bincount(groups)[groups] > 1)
        self.groups = np.unique(groups[self.shared], return_inverse=True)[1]
        self._update()

    def z(self, pair: Pair) -> float:
        """Standard normal, or lower, if the pair has no interaction."""
        cells, shape = self._cells(pair)
        N = np.bincount(cells, None, shape[0] * shape[1]).reshape(shape)
        G, H, S = (_histograms(cells, shape, values) for values in (self.g, self.h, self.g2))
        by_group, S_of_groups = [], np.zeros_like(S)
        if len(self.shared):  # the rows of a group count as one
            at, size = (self.groups, cells[self.shared]), (self.groups.max() + 1, N.size)
            by_group = [sparse.csr_array((g[self.shared], at), size) for g in self.g]
            S_of_groups = np.reshape(
                [np.bincount(s.indices, s.data**2, N.size) for s in by_group], G.shape
            )
        G, leverage = _purified(G, H)
        z = [self._z_of_cells(G, H, S + S_of_groups, N, leverage)]
        if any(self.axes[i].is_ordered for i in pair):
            z += self._z_of_surface(pair, G, H, S, by_group)
            z.append(self._z_of_corners(pair, G, H, S, by_group))
        return _joined(np.array(z), np.ones(len(z)))

    def subtract(self, pair: Pair) -> None:
        """Fit the pair roughly, as a surface and then cell by cell, and update the score."""
        cells, shape = self._cells(pair)
        G, H = (_histograms(cells, shape, values) for values in (self.g, self.h))
        surface = Surface(self.bases[pair[0]], self.bases[pair[1]], H)
        step = surface.table(surface.ridge(surface.sums(G), self.noise))
        G, H, step = (table.reshape(len(G), -1).T for table in (G - H * step, H, step))
        step = step + ridge.shrunk_means(
            G, H, ridge.penalty(G, H, self.noise.ravel()) + self.l2 / 6
        )
        loss = self.problem.loss
        self.score += step.clip(-loss.max_step / 2, loss.max_step / 2)[cells] / loss.hessian_factor
        self._update()

    def _z_of_cells(
        self, G: np.ndarray, H: np.ndarray, S: np.ndarray, N: np.ndarray, leverage: np.ndarray
    ) -> float:
        """The two-way analysis of variance. N counts the rows, and S sums the squared gradients.

        S gives each cell its own noise, so uneven noise is no evidence.
        """
        inverse = 1 / (H + self.l2 + 1e-20)  # l2 keeps nearly empty cells from deciding the test
        # A cell's share of the degrees of freedom. The divisor corrects S: the main effects were
        # fitted to these same rows.
        free = (N > 0) * (1 - leverage).clip(min=0) / (1 - leverage / N.clip(min=1)).clip(min=1e-6)
        if free.sum() < 0.01:
            return -1.0
        # A cell in which a rare class did not turn up has a small S, but is no surer for that.
        variance = np.maximum(S, self.noise * H) * inverse
        mean, spread = (free * variance).sum(), (free * variance**2).sum() * self.overlap
        excess = ((G**2 - free * S) * inverse).sum()
        return float(_z_score(excess / mean, np.maximum(mean**2 / spread, 1)))

    def _z_of_surface(
        self, pair: Pair, G: np.ndarray, H: np.ndarray, S: np.ndarray, by_group: list
    ) -> list[float]:
        """The score tests of the whole surface and of its products: weighted sums of squares."""
        a, b = (self.bases[i] for i in pair)
        surface = Surface(a, b, H)
        covariance = surface.covariance(S)
        if by_group:
            products = np.kron(a.values, b.values) @ surface.pure
            sums = np.array([by @ values for by, values in zip(by_group, products)])
            covariance += sums.mT @ sums
        # Products of the same two degrees, such as a slope for each level, are tested together.
        kinds, first = np.unique(surface.kinds, return_index=True)
        prior = surface.deviations[1] ** 2  # the middle one: mostly line times line, and some turns
        weights = np.vstack([prior, kinds[:, None] == surface.kinds])  # (tests, products)
        squares = weights @ (surface.sums(G) ** 2).sum(axis=(0, 1))
        seen, expected = (
            weights @ c.diagonal(axis1=1, axis2=2).sum(axis=0)
            for c in (covariance, self.noise * surface.gram)
        )
        spread = ((weights @ (covariance**2).sum(axis=0)) * weights).sum(axis=1)
        z = self._z_of_squares(squares, seen, expected, spread, H)
        return [z[0], _joined(z[1:], prior[first])]

    def _z_of_corners(
        self, pair: Pair, G: np.ndarray, H: np.ndarray, S: np.ndarray, by_group: list
    ) -> float:
        """For each two cuts, the product of their sides. Cuts near the middle count most.

        The products are not purified, so for correlated features this test is cautious.
        """
        A, B = (self.sides[i] for i in pair)
        seen, expected = (A.T**2 @ W @ B**2 for W in (S, self.noise * H))  # (outputs, cuts, cuts)
        for variance, by in zip(seen, by_group):
            variance += ((by @ np.kron(A, B)) ** 2).sum(axis=0).reshape(variance.shape)
        parts = (A.T @ G @ B) ** 2, seen, expected, seen**2
        squares, seen, expected, spread = (part.sum(axis=0).ravel() for part in parts)
        return _joined(self._z_of_squares(squares, seen, expected, spread, H), expected)

    def _z_of_squares(
        self,
        squares: np.ndarray,
        seen: np.ndarray,
        expected: np.ndarray,
        spread: np.ndarray,
        H: np.ndarray,
    ) -> np.ndarray:
        """Sums of squares, each as a χ² with the same mean and variance (`spread` is half of it).

        As for a cell, the mean is the larger of the noise that was seen and that was expected.
        """
        tiny = 1e-6 * (self.noise * H).sum() + 1e-100  # if the main effects leave nothing
        degrees = (seen**2 / (spread * self.overlap + tiny**2)).clip(min=1)
        return _z_score(squares / (np.maximum(seen, expected) + tiny) - 1, degrees)

    def _update(self) -> None:
        self.g, self.h = self.problem.tamed_derivatives(self.score)
        self.g2 = self.g**2
        self.g2[:, self.shared] = 0
        noise = [noise_variance(g, h) + 1e-20 for g, h in zip(self.g, self.h)]
        self.noise = np.reshape(noise, (-1, 1, 1))
        # The classes' residuals add up to 0, so the outputs partly repeat each other.
        shared = (self.g @ self.g.T) ** 2 + 1e-100
        self.overlap = shared.sum() / shared.trace()

    def _cells(self, pair: Pair) -> tuple[np.ndarray, tuple[int, int]]:
        i, j = pair
        shape = len(self.bases[i].values), len(self.bases[j].values)
        return self.codes[i] * shape[1] + self.codes[j], shape


def _sides(axis: Axis, w: np.ndarray) -> np.ndarray:
    """(places, cuts): 1 above a cut, or at one level of a category, less the mean of that."""
    groups = axis.groups(w, _CORNER_BINS)[:, None]
    cuts = np.arange(groups.max() + 1)
    sides = groups > cuts[:-1] if axis.is_ordered else groups == cuts
    return sides - np.bincount(axis.codes, w) @ sides / w.sum()


def _joined(z: np.ndarray, weights: np.ndarray) -> float:
    """Many tests as one: a harmonic mean of p-values is itself a p-value, where it is small."""
    log_p = -np.logaddexp.reduce(np.log(weights / weights.sum()) - log_ndtr(-z))
    return -float(ndtri_exp(min(log_p, -1e-12)))


def _histograms(cells: np.ndarray, shape: tuple[int, int], values: np.ndarray) -> np.ndarray:
    return np.array([np.bincount(cells, v, shape[0] * shape[1]).reshape(shape) for v in values])


def _z_score(excess: np.ndarray, degrees: np.ndarray) -> np.ndarray:
    """For a χ² that passes its mean by this share. Wilson and Hilferty's cannot underflow."""
    variance = 2 / (9 * degrees)
    return (np.cbrt(np.maximum(1 + excess, 0)) - 1 + variance) / np.sqrt(variance)


def _purified(G: np.ndarray, H: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """G less its best fit by row and column effects, and each cell's leverage in that fit."""
    if G.shape[1] < G.shape[2]:  # the system to solve is as large as the last axis
        G, leverage = _purified(G.mT, H.mT)
        return G.mT, leverage.mT
    P = H / (H.sum(axis=2, keepdims=True) + 1e-20)
    G = G - P * G.sum(axis=2, keepdims=True)  # row effects are gone
    totals = H.sum(axis=1, keepdims=True)
    diagonal = totals * (1 + 1e-8) + 1e-14 * totals.max() + 1e-100  # adding a constant is free
    inverse = np.linalg.inv(np.eye(H.shape[2]) * diagonal - H.mT @ P)
    effects = G.sum(axis=1, keepdims=True) @ inverse
    G = G - H * (effects - (P * effects).sum(axis=2, keepdims=True))
    Q = P @ inverse
    own = inverse.diagonal(axis1=1, axis2=2)[:, None]
    return G, P + H * (own - 2 * Q + (Q * P).sum(axis=2, keepdims=True))
