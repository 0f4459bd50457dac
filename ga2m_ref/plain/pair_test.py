"""The test of a pair: do the residuals in its cells differ by more than main effects and chance?

    H_t, H_w  histograms of a pair: each cell's sum of residuals, and its number of rows
    z         the evidence: a standard normal number if the pair has no interaction

`pair_z` is the test for interaction in a two-way analysis of variance. `surface_z` asks a narrower
question, and so needs fewer rows: do the residuals follow a smooth surface? `product_z` asks the
narrowest. Nobody knows the right question in advance, so `joined_z` makes one test of them all.

Left out: the engine gives less weight to high degrees and to outer cuts, lets each cell have its
own noise, and subtracts each chosen pair from the residuals before it tests the next.
"""

from math import erfc
from statistics import NormalDist

import numpy as np


def pair_z(x_i: np.ndarray, x_j: np.ndarray, residuals: np.ndarray) -> float:
    """The evidence for a pair, from each row's two bins, counted from 0, and its residual."""
    H_t, H_w = np.zeros((2, x_i.max() + 1, x_j.max() + 1))
    np.add.at(H_t, (x_i, x_j), residuals)
    np.add.at(H_w, (x_i, x_j), 1)
    drop, degrees = interaction_sum_of_squares(H_t, H_w)
    if degrees == 0 or drop == 0:
        return 0.0
    return z_score(drop / residuals.var(), degrees)


def interaction_sum_of_squares(H_t: np.ndarray, H_w: np.ndarray) -> tuple[float, int]:
    """How much better the cell means fit than two main effects do, and the degrees of freedom.

    >>> H_t, H_w = np.array([[8, 0], [0, 8]]), np.full((2, 2), 4)
    >>> drop, degrees = interaction_sum_of_squares(H_t, H_w)
    >>> round(drop, 6), degrees
    (16.0, 1)
    """
    p, q = np.nonzero(H_w)  # the cells that hold rows
    means, root_weight = H_t[p, q] / H_w[p, q], np.sqrt(H_w[p, q])
    main_effects = np.hstack([np.eye(H_w.shape[0])[p], np.eye(H_w.shape[1])[q]])
    effects, _, rank, _ = np.linalg.lstsq(main_effects * root_weight[:, None], means * root_weight)
    pure = means - main_effects @ effects
    return float(H_w[p, q] @ pure**2), len(means) - int(rank)


def surface(x_i: np.ndarray, x_j: np.ndarray, residuals: np.ndarray, degree: int) -> np.ndarray:
    """The pair on each row, as a sum of products: a polynomial of each feature's rank.

    >>> x_i, x_j = np.array([[0, 0, 1, 1], [0, 1, 0, 1]])
    >>> surface(x_i, x_j, np.array([0, 0, 0, 4]), degree=1).round(6).tolist()
    [1.0, -1.0, -1.0, 1.0]
    """
    ranks = (np.searchsorted(np.sort(x), x) / len(x) for x in (x_i, x_j))
    A, B = (np.polynomial.legendre.legvander(2 * rank - 1, degree) for rank in ranks)
    main_effects = np.hstack([A, B[:, 1:]])  # column 0 is the constant
    products = (A[:, 1:, None] * B[:, None, 1:]).reshape(len(A), -1)
    pure = products - main_effects @ np.linalg.lstsq(main_effects, products)[0]
    return pure @ np.linalg.lstsq(pure, residuals)[0]


def surface_z(x_i: np.ndarray, x_j: np.ndarray, residuals: np.ndarray, degree: int) -> float:
    """The evidence for that surface. Each of its products is one degree of freedom."""
    drop = np.sum(surface(x_i, x_j, residuals, degree) ** 2)
    return z_score(drop / residuals.var(), degree**2)


def product_z(u: np.ndarray, v: np.ndarray, residuals: np.ndarray) -> float:
    """The evidence for one product. On each row, u is a function of x_i, and v one of x_j.

    For a corner, each function is 1 above a cut and 0 below it.
    """
    product = (u - u.mean()) * (v - v.mean())
    drop = (product @ residuals) ** 2 / (product @ product)
    return z_score(drop / residuals.var(), 1)


def joined_z(z: list[float]) -> float:
    """Several tests as one: the harmonic mean of their p-values. It holds where it is small.

    >>> round(joined_z([4.0, 0.0, 0.0]), 1)  # the best p-value, times about 3
    3.7
    """
    return -NormalDist().inv_cdf(1 / np.mean(1 / p_values(z)))


def p_values(z: np.ndarray | list[float]) -> np.ndarray:
    """The chance of a larger z, kept away from 0 and 1."""
    return np.clip([erfc(value / 2**0.5) / 2 for value in z], 1e-300, 1 - 1e-12)


def tamed(residuals: np.ndarray) -> np.ndarray:
    """No row keeps more than 1 / √rows of the sum of squares. All rows share what is cut off."""
    kept = residuals
    for _ in range(3):  # a wild row inflates the first limit
        limit = np.sqrt(kept @ kept / np.sqrt(len(kept)))
        kept = residuals.clip(-limit, limit)
    return kept + np.mean(residuals - kept)


def agreement_z(residuals: np.ndarray, predicted: np.ndarray) -> float:
    """Do held-out residuals go the way that some pairs predict? Near 0 if the pairs are noise."""
    products = residuals * predicted
    return float(products.sum() / np.sqrt(products @ products))


def z_score(chi_square: float, degrees: int) -> float:
    """The normal number that is as surprising as this χ², by Wilson and Hilferty's cube root.

    >>> round(z_score(18.31, degrees=10), 2)  # both have 5% above them
    1.65
    """
    variance = 2 / (9 * degrees)
    return ((chi_square / degrees) ** (1 / 3) - (1 - variance)) / variance**0.5


def discoveries(z: np.ndarray, false_share: float = 0.05) -> np.ndarray:
    """Which tests pass, by Benjamini and Hochberg's rule. At most this share is false on average.

    Of m tests, the k-th strongest needs a p-value of at most false_share * k / m.

    >>> discoveries(np.array([0.3, 4.0, 2.1, -1.0])).tolist()
    [False, True, True, False]
    """
    p = p_values(z)
    ordered, k = np.sort(p), np.arange(1, len(p) + 1)
    passing = ordered[ordered <= false_share * k / len(p)]
    return p <= passing.max(initial=-1)
