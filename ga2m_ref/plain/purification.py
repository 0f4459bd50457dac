"""Purification: move the main effects out of a pair's table (Lengerich et al. 2020).

    table[p, q] = intercept + f_i[p] + f_j[q] + pure[p, q]

with every weighted row mean and column mean of `pure` zero, and f_i and f_j centred.
w[p, q] is the weight of a cell: usually, how many training rows fall in it.

Where the occupied cells form islands that share no row or column, the data cannot say whether
an island's level belongs to f_i or to f_j, and the two functions below may divide it differently.
"""

import numpy as np

Parts = tuple[float, np.ndarray, np.ndarray, np.ndarray]


def row_shares(w: np.ndarray) -> np.ndarray:
    """Each cell's share of its row's weight; 0 throughout an empty row."""
    totals = w.sum(axis=1, keepdims=True)
    return w / np.where(totals > 0, totals, 1)


def row_means(table: np.ndarray, w: np.ndarray) -> np.ndarray:
    """The weighted mean of each row. For the columns, pass table.T and w.T.

    >>> row_means(np.array([[0.0, 4.0], [7.0, 7.0]]), np.array([[3, 1], [0, 0]])).tolist()
    [1.0, 0.0]
    """
    return (row_shares(w) * table).sum(axis=1)


def purify_by_sweeps(table: np.ndarray, w: np.ndarray, sweeps: int = 100) -> Parts:
    """(intercept, f_i, f_j, pure), by moving out the row means and column means in turn.

    Moving the column means disturbs the row means, hence the repeats. Equal weights need one
    sweep; weights that crowd along a diagonal can need thousands.

    >>> purify_by_sweeps(np.array([[0.0, 0.0], [0.0, 1.0]]), np.ones((2, 2)), 1)[3].tolist()
    [[0.25, -0.25], [-0.25, 0.25]]
    """
    f_i, f_j = np.zeros(table.shape[0]), np.zeros(table.shape[1])
    for _ in range(sweeps):
        f_i += row_means(table - f_i[:, None] - f_j, w)
        f_j += row_means((table - f_i[:, None] - f_j).T, w.T)
    return centred_parts(table, w, f_i, f_j)


def purify(table: np.ndarray, w: np.ndarray) -> Parts:
    """(intercept, f_i, f_j, pure), by solving for the point at which the sweeps would stop.

    "This row of table - f_i - f_j has mean zero" is a linear equation in f_i and f_j, and so is
    the same for a column. That makes as many equations as unknowns.

    >>> intercept, f_i, f_j, pure = purify(np.array([[0.0, 0.0], [0.0, 1.0]]), np.ones((2, 2)))
    >>> round(intercept, 2), f_i.round(2).tolist(), pure.round(2).tolist()
    (0.25, [-0.25, 0.25], [[0.25, -0.25], [-0.25, 0.25]])
    """
    d_i, d_j = table.shape
    equations = np.block([[np.eye(d_i), row_shares(w)], [row_shares(w.T), np.eye(d_j)]])
    means = np.concatenate([row_means(table, w), row_means(table.T, w.T)])
    # Not solve(): a constant can pass from f_i to f_j, so there are many solutions.
    f = np.linalg.lstsq(equations, means)[0]
    return centred_parts(table, w, f[:d_i], f[d_i:])


def centred_parts(table: np.ndarray, w: np.ndarray, f_i: np.ndarray, f_j: np.ndarray) -> Parts:
    """Hand the means of f_i and f_j to the intercept. A bin without data gets no main effect."""
    w_i, w_j = w.sum(axis=1), w.sum(axis=0)
    mean_i, mean_j = np.average(f_i, weights=w_i), np.average(f_j, weights=w_j)
    f_i, f_j = np.where(w_i > 0, f_i - mean_i, 0), np.where(w_j > 0, f_j - mean_j, 0)
    intercept = float(mean_i + mean_j)
    return intercept, f_i, f_j, table - intercept - f_i[:, None] - f_j
