"""H²: ask a fitted black box whether two features act as a sum (Friedman and Popescu 2008).

    F_u     the partial dependence on the features u: set them to one value in every row,
            and average the predictions. Here it is taken at each row's own value, and centred.
    H²      sum((F_ij - F_i - F_j)**2) / sum(F_ij**2): the share of F_ij that is not a sum

H² is a share and not a size: two features that hardly matter can score high, even above 1.
"""

from collections.abc import Callable
from itertools import combinations

import numpy as np

Predict = Callable[[np.ndarray], np.ndarray]
Fit = Callable[[np.ndarray, np.ndarray], Predict]


def partial_dependence(predict: Predict, X: np.ndarray, u: list[int]) -> np.ndarray:
    """F_u at each of the m rows of X, from m**2 predictions.

    >>> partial_dependence(lambda X: X[:, 0] * X[:, 1], np.array([[0, 1], [2, 5]]), [0]).tolist()
    [-3.0, 3.0]
    """
    m = len(X)
    mixed = np.tile(X, (m, 1))
    mixed[:, u] = np.repeat(X[:, u], m, axis=0)  # block k is all of X, with x_u from row k
    F_u = predict(mixed).reshape(m, m).mean(axis=1)
    return F_u - F_u.mean()


def h_squared(F_i: np.ndarray, F_j: np.ndarray, F_ij: np.ndarray) -> float:
    """0 if F_ij is the sum of F_i and F_j, or is flat; 1 if it has no main effects at all.

    >>> h_squared(np.zeros(2), np.zeros(2), np.array([-1.0, 1.0]))
    1.0
    """
    if F_ij.min() == F_ij.max():
        return 0.0
    return float(np.sum((F_ij - F_i - F_j) ** 2) / np.sum(F_ij**2))


def rank_pairs(
    X: np.ndarray, y: np.ndarray, fit: Fit, m: int = 80, seed: int = 0
) -> list[tuple[tuple[int, int], float]]:
    """Every pair with its H² on m random rows, strongest first.

    fit(X, y) trains the black box and returns its predict function.

    >>> X = np.random.default_rng(0).normal(size=(50, 3))
    >>> def truth(X):
    ...     return X[:, 0] * X[:, 2] + X[:, 1]
    >>> rank_pairs(X, truth(X), fit=lambda X, y: truth)[0][0]
    (0, 2)
    """
    predict = fit(X, y)
    sample = X[np.random.default_rng(seed).permutation(len(X))[:m]]
    F = [partial_dependence(predict, sample, [i]) for i in range(X.shape[1])]
    ranking = [
        ((i, j), h_squared(F[i], F[j], partial_dependence(predict, sample, [i, j])))
        for i, j in combinations(range(X.shape[1]), 2)
    ]
    return sorted(ranking, key=lambda entry: -entry[1])
