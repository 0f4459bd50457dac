"""Grove: forbid a pair, refit, and see how much the error rises (Sorokina et al. 2008).

    grove       a sum of trees, fitted by backfitting and averaged over bootstrap samples
    restricted  no tree may use both x_i and x_j, so the sum cannot hold their interaction
    stRMSE      the RMSE on held-out rows, divided by the standard deviation of y
    I_ij        stRMSE of the restricted grove - stRMSE of the unrestricted one

fit_tree(X, r, depth) grows one regression tree on the targets r and returns its predict function.

Left out: tuning the size and number of the trees, backfitting to convergence at each size,
and removing redundant features first.
"""

from collections.abc import Callable, Iterable
from itertools import combinations

import numpy as np

Predict = Callable[[np.ndarray], np.ndarray]
Fit = Callable[[np.ndarray, np.ndarray, int], Predict]
Pair = tuple[int, int]


def restricted(fit_tree: Fit, pair: Pair) -> Fit:
    """A learner that grows one tree without x_i and one without x_j, and keeps the better."""

    def fit_without(column: int, X: np.ndarray, r: np.ndarray, depth: int) -> Predict:
        tree = fit_tree(np.delete(X, column, axis=1), r, depth)
        return lambda new_X: tree(np.delete(new_X, column, axis=1))

    def fit(X: np.ndarray, r: np.ndarray, depth: int) -> Predict:
        trees = [fit_without(column, X, r, depth) for column in pair]
        return min(trees, key=lambda tree: np.sum((r - tree(X)) ** 2))

    return fit


def backfit_trees(
    X: np.ndarray, y: np.ndarray, fit_tree: Fit, n_trees: int, depth: int
) -> list[Predict]:
    """Trees whose sum fits y. Each in turn is thrown away and regrown on what the others miss.

    The trees gain a level with each sweep. Grown to full depth at once, the first would take
    a crude bite of everything, and the rest would be spent on mending its steps.
    """
    trees: dict[int, Predict] = {}
    scores = np.zeros((n_trees, len(y)))
    for levels in range(1, depth + 1):
        for k in range(n_trees):
            trees[k] = fit_tree(X, y - scores.sum(axis=0) + scores[k], levels)
            scores[k] = trees[k](X)
    return list(trees.values())


def fit_grove(
    X: np.ndarray,
    y: np.ndarray,
    fit_tree: Fit,
    n_trees: int = 8,
    depth: int = 6,
    bags: int = 8,
    seed: int = 0,
) -> Predict:
    """The mean of `bags` sums of trees, each backfitted to a bootstrap sample of the rows."""
    trees = []
    for rows in np.random.default_rng(seed).integers(len(y), size=(bags, len(y))):
        trees += backfit_trees(X[rows], y[rows], fit_tree, n_trees, depth)
    return lambda new_X: np.sum([tree(new_X) for tree in trees], axis=0) / bags


def standardised_rmse(
    X: np.ndarray, y: np.ndarray, fit_tree: Fit, seed: int = 0, **size: int
) -> float:
    """stRMSE of a grove on a quarter of the rows. The seed changes the bags, not the quarter."""
    if y.min() == y.max():
        raise ValueError("stRMSE is undefined: y is constant.")
    test, train = np.split(np.random.default_rng(0).permutation(len(y)), [len(y) // 4])
    grove = fit_grove(X[train], y[train], fit_tree, seed=seed, **size)
    return float(np.sqrt(np.mean((y[test] - grove(X[test])) ** 2)) / y.std())


def threshold(X: np.ndarray, y: np.ndarray, fit_tree: Fit, repeats: int = 10, **size: int) -> float:
    """The smallest significant I_ij: three standard deviations of stRMSE over fresh bags."""
    errors = [standardised_rmse(X, y, fit_tree, seed, **size) for seed in range(repeats)]
    return 3 * float(np.std(errors, ddof=1))


def rank_pairs(
    X: np.ndarray,
    y: np.ndarray,
    fit_tree: Fit,
    pairs: Iterable[Pair] | None = None,
    seed: int = 0,
    **size: int,
) -> list[tuple[Pair, float]]:
    """Every pair, or those in `pairs`, with its I_ij, strongest first. Each costs a new grove.

    `size` takes n_trees, depth and bags, as in `fit_grove`.

    >>> def full_tree(X, r, depth):  # a leaf for every combination of values
    ...     return lambda new_X: np.array([r[(X == x).all(axis=1)].mean() for x in new_X])
    >>> X = np.random.default_rng(0).integers(2, size=(200, 3))
    >>> y = X[:, 0] * X[:, 2] + X[:, 1]
    >>> rank_pairs(X, y, full_tree, n_trees=2, depth=2, bags=1)[0][0]
    (0, 2)
    """
    unrestricted = standardised_rmse(X, y, fit_tree, seed, **size)
    ranking = [
        (pair, standardised_rmse(X, y, restricted(fit_tree, pair), seed, **size) - unrestricted)
        for pair in (combinations(range(X.shape[1]), 2) if pairs is None else pairs)
    ]
    return sorted(ranking, key=lambda entry: -entry[1])
