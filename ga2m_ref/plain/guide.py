"""GUIDE's test: do the residuals' signs depend on the quadrant? (Loh 2002)

Both features are cut at their medians, and of each residual only the sign is kept.

Left out: the regression tree that GUIDE grows with this test, categories and missing values.
"""

from itertools import combinations

import numpy as np


def upper_half(x: np.ndarray) -> np.ndarray:
    """True above the median or, if ties leave nothing above it, at the median.

    >>> upper_half(np.array([1, 2, 3, 4])).tolist(), upper_half(np.array([0, 1, 1])).tolist()
    ([False, False, True, True], [False, True, True])
    """
    median = np.median(x)
    return x > median if x.max() > median else x == median


def sign_table(x_i: np.ndarray, x_j: np.ndarray, residual: np.ndarray) -> np.ndarray:
    """Counts of residuals <= 0 (first row) and > 0 (second row) in the quadrants a, b, c, d.

    >>> sign_table(np.array([0, 0, 1, 1]), np.array([0, 1, 0, 1]), np.array([1, -1, -1, 1]))
    array([[0, 1, 1, 0],
           [1, 0, 0, 1]])
    """
    quadrant = 2 * upper_half(x_i) + upper_half(x_j)
    return np.bincount(4 * (residual > 0) + quadrant, minlength=8).reshape(2, 4)


def chi_squared(counts: np.ndarray) -> tuple[float, int]:
    """Pearson's χ² and its degrees of freedom, without the empty rows and columns.

    >>> chi_squared(np.array([[0, 10, 10, 0], [10, 0, 0, 10]]))
    (40.0, 3)
    """
    counts = counts[np.ix_(counts.any(axis=1), counts.any(axis=0))]
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    freedom = (counts.shape[0] - 1) * (counts.shape[1] - 1)
    return float(np.sum((counts - expected) ** 2 / expected)), freedom


def on_one_degree(chi2: float, freedom: int) -> float:
    """The χ² with one degree of freedom that has about the same p-value.

    This puts tables with and without an empty quadrant on one scale, as p-values would if they
    did not underflow. It rests on the cube root of χ² being nearly normal (Wilson and Hilferty).

    >>> round(on_one_degree(7.81, 3), 1)  # both have p = 0.05
    3.8
    """
    if freedom == 0:
        return 0.0
    root = 7 / 9 + freedom**0.5 * ((chi2 / freedom) ** (1 / 3) - 1 + 2 / (9 * freedom))
    return max(0.0, root) ** 3


def rank_pairs(X: np.ndarray, residual: np.ndarray) -> list[tuple[tuple[int, int], float]]:
    """Every pair with its χ² on one degree of freedom, strongest first.

    >>> X = np.random.default_rng(0).normal(size=(200, 3))
    >>> rank_pairs(X, residual=X[:, 0] * X[:, 2])[0][0]
    (0, 2)
    """
    if np.isnan(X).any() or np.isnan(residual).any():
        raise ValueError("X and the residuals must not hold NaN.")
    ranking = [
        ((i, j), on_one_degree(*chi_squared(sign_table(X[:, i], X[:, j], residual))))
        for i, j in combinations(range(X.shape[1]), 2)
    ]
    return sorted(ranking, key=lambda entry: -entry[1])
