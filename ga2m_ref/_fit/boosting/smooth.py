"""A pair as a smooth surface: the test's view of it, and a ridge step that draws it at full size.

The surface is a sum of products, with one polynomial of each feature. The first product is line
times line, which most real pairs resemble. A prior says how quickly the products of higher degree
fade. The plain twin is plain.pair_test.
"""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial.legendre import legvander

from ga2m_ref._fit.boosting.axes import Axis
from ga2m_ref._fit.boosting.ranking import best_quadrants
from ga2m_ref._fit.boosting.steps import Rules

_DEGREE = 5  # enough for two full waves along an axis
_LEVELS = 12  # of a category; rarer ones share a column
# A product of degrees k and l has a prior variance in proportion to (k l)**-decay. The first
# prior leaves little but line times line, and the last allows several turns.
_DECAYS = np.array([6, 2, 0])
_CUT_CHANCE = 6  # in units of noise: about what the search for the best two cuts gains on noise
_SIZES = 10 ** np.arange(-1, 7.5, 0.5)  # prior variances to try, in units of noise / weight


@dataclass(frozen=True)
class Basis:
    """Functions of one feature. The first is the constant."""

    values: np.ndarray  # (places, functions)
    products: np.ndarray  # (places, functions²): each function times each
    degrees: np.ndarray  # (functions,)
    is_ordered: bool


def basis(axis: Axis, w: np.ndarray) -> Basis:
    """Polynomials and a column for missing values, or a column for each level."""
    if axis.is_ordered and axis.size > 1:
        first = int(axis.has_missing)
        weights = np.bincount(axis.codes, w)[first:]
        ranks = (weights.cumsum() - weights / 2) / weights.sum()
        degrees = np.arange(min(_DEGREE + 1, len(ranks)))
        values = np.zeros((axis.size, len(degrees) + first))
        values[first:, : len(degrees)] = legvander(_spread(ranks, axis.values[first:]), degrees[-1])
        degrees = np.append(degrees, [1] * first)
        values[:first, [0, -1]] = 1
        values *= np.sqrt(2 * degrees + 1)  # to a mean square of 1
    else:
        groups = axis.groups(w, _LEVELS)
        values = np.column_stack([np.ones(axis.size), 2 * np.eye(groups.max() + 1)[groups]])
        degrees = np.arange(values.shape[1]).clip(max=1)
    products = values[:, :, None] * values[:, None]
    return Basis(values, products.reshape(axis.size, -1), degrees, axis.is_ordered)


def _spread(ranks: np.ndarray, x: np.ndarray) -> np.ndarray:
    """From -1 to 1, halfway between x and its rank. A product of two features is then close to
    line times line, and yet a long tail has little leverage."""
    x = x / (np.abs(x).max() or 1)
    x = x.clip(*np.interp([0.01, 0.99], ranks, x))
    return ranks + (x - x[0]) / (np.ptp(x) or 1) - 1


class Surface:
    """The products of two bases, each less what the two main effects can fit of it.

    Histograms are (outputs, bins, bins) here, or have further axes in front.
    """

    def __init__(self, a: Basis, b: Basis, H: np.ndarray) -> None:
        self.a, self.b = a, b
        degrees = np.outer(a.degrees, b.degrees).ravel()
        mains, products = np.flatnonzero(degrees == 0), np.flatnonzero(degrees)
        self.deviations = degrees[products] ** (-_DECAYS[:, None] / 2)  # (priors, products)
        # One number for each two degrees.
        self.kinds = np.add.outer((_DEGREE + 1) * a.degrees, b.degrees).ravel()[products]
        self.weight = H.sum(axis=(-2, -1), keepdims=True) + 1e-100
        gram = self._gram(H)
        of_mains = gram[:, mains]
        # Without this, a function that few rows tell apart could be huge in the empty cells.
        jitter = 1e-3 * self.weight * np.diag(mains > 0) + 1e-9 * self.weight * np.eye(len(mains))
        self.pure = np.tile(np.eye(len(degrees))[:, products], (len(H), 1, 1))
        self.pure[:, mains] = -np.linalg.solve(
            of_mains[..., mains] + jitter, of_mains[..., products]
        )
        self.gram = self.pure.mT @ gram @ self.pure

    def sums(self, G: np.ndarray) -> np.ndarray:
        """(..., outputs, 1, products): the sum of each product times G."""
        sums = self.a.values.T @ G @ self.b.values
        return sums.reshape(*G.shape[:-2], 1, -1) @ self.pure

    def covariance(self, S: np.ndarray) -> np.ndarray:
        """That of `sums`, for independent cells with the variances S."""
        return self.pure.mT @ self._gram(S) @ self.pure

    def table(self, coefficients: np.ndarray) -> np.ndarray:
        """The surface with these coefficients, which are shaped like `sums`."""
        A, B = self.a.values, self.b.values
        shape = *coefficients.shape[:-2], A.shape[1], B.shape[1]
        return A @ (coefficients @ self.pure.mT).reshape(shape) @ B.T

    def ridge(self, sums: np.ndarray, noise: np.ndarray | float) -> np.ndarray:
        """The coefficients: the mean of many ridge solutions, weighted by their likelihoods.

        Each prior is tried at each size. In the eigenvectors of its scaled Gram matrix, a ridge
        solution is a division. The axes are (..., priors, outputs, sizes, products).
        """
        deviations = self.deviations[:, None, :, None]
        H, vectors = np.linalg.eigh(self.gram * deviations * deviations.mT)
        H, vectors = H[:, :, None].clip(min=0), vectors * deviations
        G, l2 = sums[..., None, :, :, :] @ vectors, self.weight / _SIZES[:, None]
        log_likelihood = (
            G**2 @ (1 / (H + l2)).mT / noise - np.log1p(H / l2).sum(axis=-1)[:, :, None]
        )
        odds = np.exp((log_likelihood - log_likelihood.max(axis=(-4, -1), keepdims=True)) / 2)
        odds /= odds.sum(axis=(-4, -1), keepdims=True)
        # A third of the best penalty adds little error, and takes away much of the shrinkage.
        return ((G * (odds @ (1 / (H + l2 / 3)))) @ vectors.mT).sum(axis=-4)

    def _gram(self, W: np.ndarray) -> np.ndarray:
        """The sum of W times each product times each, with no table of cells by products."""
        k, m = len(self.a.degrees), len(self.b.degrees)
        sums = (self.a.products.T @ W @ self.b.products).reshape(-1, k, k, m, m)
        return sums.swapaxes(2, 3).reshape(-1, k * m, k * m)


def ridge_step(
    a: Basis, b: Basis, G: np.ndarray, H: np.ndarray, outputs: int, rules: Rules, spares_edges: bool
) -> np.ndarray:
    """Each bag's ridge solution, from histograms of the shape (bins, bins, columns).

    With `spares_edges`, it is 0 for a pair that one cut on each axis fits better. The trees will
    draw that edge.
    """
    loss, noise, shape = rules.loss, (rules.noise or 0) + 1e-20, G.shape
    # The bags share a Gram matrix, since it hardly depends on y. Each has its own gradients.
    bags = shape[-1] // outputs
    mean_G, H = (
        (T.reshape(-1, bags) @ np.full(bags, 1 / bags, T.dtype)).reshape(*shape[:2], -1)
        for T in (G, H / loss.hessian_factor)
    )
    mean_G, H = (T.transpose(2, 0, 1).astype(float) for T in (mean_G, H))
    surface = Surface(a, b, H)
    by_bag = G.reshape(*shape[:2], outputs, bags).transpose(3, 2, 0, 1)
    sums = surface.sums(np.ascontiguousarray(by_bag))
    coefficients = surface.ridge(sums, noise)
    if spares_edges and a.is_ordered and b.is_ordered:
        gain = (coefficients * (2 * sums - coefficients @ surface.gram)).sum() / bags
        if best_quadrants(mean_G, H, rules.l2) > gain + _CUT_CHANCE * outputs * noise:
            return np.zeros_like(G)
    table = surface.table(coefficients / loss.hessian_factor)
    # A polynomial grows quickly where there are no rows, so it keeps to its range over the rows.
    seen = table[..., H.any(axis=0)][..., None]
    low, high = seen.min(axis=-2, keepdims=True), seen.max(axis=-2, keepdims=True)
    table = table.clip(low.clip(min=-loss.max_step / 2), high.clip(max=loss.max_step / 2))
    return table.transpose(2, 3, 1, 0).reshape(shape)
