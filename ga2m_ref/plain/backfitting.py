"""The additive model E[y] = beta_0 + sum(f_i(x_i)), fitted by backfitting.

    shape      a function f_i of one feature
    smoother   takes one feature x and targets r, and returns a shape that follows them

Left out: links other than the identity, weights and missing values.
"""

from collections.abc import Callable, Sequence

import numpy as np

Shape = Callable[[np.ndarray], np.ndarray]
Smoother = Callable[[np.ndarray, np.ndarray], Shape]


def line(x: np.ndarray, r: np.ndarray) -> Shape:
    """The stiffest smoother: the least-squares line.

    >>> line(np.array([0.0, 1.0, 2.0]), np.array([1.0, 3.0, 5.0]))(np.array([10.0])).tolist()
    [21.0]
    """
    x_mean, r_mean = x.mean(), r.mean()
    slope = np.mean((x - x_mean) * (r - r_mean)) / x.var() if x.max() > x.min() else 0.0
    return lambda new_x: r_mean + slope * (new_x - x_mean)


def bin_means(x: np.ndarray, r: np.ndarray, b: int = 16) -> Shape:
    """A staircase: cut x at its quantiles into at most b bins, and take the mean of r in each.

    >>> shape = bin_means(np.array([1.0, 2, 3, 4]), np.array([0.0, 2, 10, 20]), b=2)
    >>> shape(np.array([-5, 2, 3, 99])).tolist()
    [1.0, 1.0, 15.0, 15.0]
    """
    # Each bin ends on a value of x, so none is empty. The last one runs on for ever.
    cuts = np.unique(np.quantile(x, np.arange(1, b + 1) / b, method="inverted_cdf"))[:-1]
    bins = np.searchsorted(cuts, x)
    means = np.bincount(bins, r) / np.bincount(bins)
    return lambda new_x: means[np.searchsorted(cuts, new_x)]


def backfit(
    X: np.ndarray, y: np.ndarray, smoother: Smoother, sweeps: int = 20
) -> tuple[float, list[Shape]]:
    """The intercept, and for each column a shape whose mean over the rows is 0.

    >>> X = np.array([[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]])
    >>> beta_0, (f_1, f_2) = backfit(X, np.array([1.0, 7.0, 3.0, 9.0]), bin_means)
    >>> beta_0, f_1(np.array([0, 1])).tolist(), f_2(np.array([0, 1])).tolist()
    (5.0, [-1.0, 1.0], [-3.0, 3.0])
    """
    beta_0 = float(y.mean())
    shapes: list[Shape] = [np.zeros_like] * X.shape[1]
    scores = np.zeros(X.shape)  # scores[k, i] is f_i at row k
    for _ in range(sweeps):
        for i, x_i in enumerate(X.T):
            others = scores.sum(axis=1) - scores[:, i]
            partial_residual = y - beta_0 - others
            shapes[i] = centred(smoother(x_i, partial_residual), x_i)
            scores[:, i] = shapes[i](x_i)
    return beta_0, shapes


def centred(shape: Shape, x: np.ndarray) -> Shape:
    """The shape, moved up or down until its mean over x is 0."""
    mean = shape(x).mean()
    return lambda new_x: shape(new_x) - mean


def predict(X: np.ndarray, beta_0: float, shapes: Sequence[Shape]) -> np.ndarray:
    """beta_0 + the sum of the shapes, for each row.

    >>> predict(np.array([[3.0, -2.0]]), 1.0, [np.square, np.abs]).tolist()
    [12.0]
    """
    return beta_0 + np.sum([f_i(x_i) for f_i, x_i in zip(shapes, X.T, strict=True)], axis=0)
