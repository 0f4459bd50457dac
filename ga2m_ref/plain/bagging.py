"""Bagging: fit the same model to several resamples of the rows, and average the fits.

A resample is given as a count for each row, to be used as its weight. Every bag then has the
same rows and bins, so its tables have the same shapes and can be averaged cell by cell.
"""

from collections.abc import Callable, Sequence

import numpy as np


def bootstrap_counts(N: int, rng: np.random.Generator) -> np.ndarray:
    """How often each of N rows comes up in N draws with replacement.

    >>> int(bootstrap_counts(10, np.random.default_rng(0)).sum())
    10
    """
    return np.bincount(rng.integers(N, size=N), minlength=N)


def bag(
    fit: Callable[[np.ndarray], Sequence[np.ndarray]], N: int, bags: int, rng: np.random.Generator
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """The mean over bags of each table that fit(counts) returns, and its standard deviation.

    One bag has nothing to be averaged with, so it takes every row once.

    >>> y = np.arange(100.0)
    >>> def fit(counts):
    ...     return [np.average(y, weights=counts)]
    >>> (mean,), (spread,) = bag(fit, len(y), bags=500, rng=np.random.default_rng(0))
    >>> bool(abs(mean - y.mean()) < 0.5), round(spread), round(y.std() / np.sqrt(len(y)))
    (True, 3, 3)
    """
    if bags < 1:
        raise ValueError(f"bags must be at least 1, not {bags}.")
    fits = [fit(bootstrap_counts(N, rng) if bags > 1 else np.ones(N)) for _ in range(bags)]
    by_table = list(zip(*fits))
    return [np.mean(t, axis=0) for t in by_table], [np.std(t, axis=0) for t in by_table]
