"""A regression tree on several features, grown a level at a time from histograms.

codes holds a whole-number bin for each row and feature. The nodes of one level are numbered
from 0, and node k sends its rows to the nodes 2k (bin <= cut) and 2k + 1 (bin > cut) of the next.

Left out: weights and pruning. Every level has 2**level nodes, so keep the depth below about 12.
"""

from collections.abc import Callable

import numpy as np


def best_splits(
    codes: np.ndarray, r: np.ndarray, node: np.ndarray, n_nodes: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each node, the feature and the cut that lower the RSS of its rows the most."""
    n, b = codes.shape[1], int(codes.max()) + 1
    cell = (codes + np.arange(n) * b + node[:, None] * (n * b)).ravel()
    t_low, w_low = (
        np.bincount(cell, values, n_nodes * n * b).reshape(n_nodes, n, b).cumsum(axis=2)
        for values in (np.repeat(r, n), None)
    )
    t_high, w_high = t_low[..., -1:] - t_low, w_low[..., -1:] - w_low
    gain = t_low**2 / np.maximum(w_low, 1) + t_high**2 / np.maximum(w_high, 1)
    splits = (w_low > 0) & (w_high > 0)
    feature, cut = np.divmod(np.where(splits, gain, -1).reshape(n_nodes, -1).argmax(axis=1), b)
    # A node that cannot be split sends every row, old or new, to its first child.
    return feature, np.where(splits.any(axis=(1, 2)), cut, np.inf)


def descend(
    codes: np.ndarray, node: np.ndarray, feature: np.ndarray, cut: np.ndarray
) -> np.ndarray:
    """Each row's node on the next level."""
    return 2 * node + (codes[np.arange(len(codes)), feature[node]] > cut[node])


def fit_tree(codes: np.ndarray, r: np.ndarray, depth: int) -> Callable[[np.ndarray], np.ndarray]:
    """The predict function of a tree whose leaves hold the mean of r.

    >>> codes = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    >>> r = np.array([0.0, 2.0, 10.0, 20.0])
    >>> fit_tree(codes, r, depth=1)(codes).tolist(), fit_tree(codes, r, depth=2)(codes).tolist()
    ([1.0, 1.0, 15.0, 15.0], [0.0, 2.0, 10.0, 20.0])
    """
    levels, node = [], np.zeros(len(r), dtype=int)
    for level in range(depth):
        levels.append(best_splits(codes, r, node, 2**level))
        node = descend(codes, node, *levels[-1])
    leaf_means = np.bincount(node, r) / np.maximum(np.bincount(node), 1)

    def predict(new_codes: np.ndarray) -> np.ndarray:
        node = np.zeros(len(new_codes), dtype=int)
        for feature, cut in levels:
            node = descend(new_codes, node, feature, cut)
        return leaf_means[node]

    return predict
