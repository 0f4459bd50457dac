"""A problem whose interacting pairs are known, and a score for a ranking of pairs."""

from collections.abc import Collection, Sequence

import numpy as np
from scipy.special import ndtr

__all__ = ["HOOKER_PAIRS", "average_precision", "hooker_function", "make_hooker"]

#: The 11 pairs that interact in `hooker_function`, as column positions: (0, 1) is x1 and x2.
HOOKER_PAIRS = frozenset(
    [(0, 1), (0, 2), (1, 2), (2, 4), (1, 6), (6, 7), (6, 8), (6, 9), (7, 8), (7, 9), (8, 9)]
)


def hooker_function(X: np.ndarray) -> np.ndarray:
    """The test function of Hooker (2004), for a matrix of ten columns. It ignores x6."""
    x1, x2, x3, x4, x5, _, x7, x8, x9, x10 = X.T
    return (
        np.pi ** (x1 * x2) * np.sqrt(2 * x3)
        - np.arcsin(x4)
        + np.log(x3 + x5)
        - x9 / x10 * np.sqrt(x7 / x8)
        - x2 * x7
    )


def make_hooker(
    n_rows: int = 10_000, *, correlation: float = 0.0, random_state: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Draw rows for `hooker_function`.

    Args:
        n_rows: How many rows to draw.
        correlation: Pearson's r between x1 and the unused x6. All else is independent.
        random_state: The seed. Changing only ``correlation`` changes only x6.

    Returns:
        X, uniform on [0.6, 1] for x4, x5, x8 and x10 and on [0, 1] for the rest; and y, which
        has no noise.
    """
    if not -1 <= correlation <= 1:
        raise ValueError(f"correlation must lie between -1 and 1, not {correlation}.")
    Z = np.random.default_rng(random_state).normal(size=(n_rows, 10))
    # Normals with this correlation have the wanted one after they are mapped to uniforms.
    rho = 2 * np.sin(np.pi * correlation / 6)
    Z[:, 5] = rho * Z[:, 0] + np.sqrt(max(0, 1 - rho**2)) * Z[:, 5]
    X = ndtr(Z)
    X[:, [3, 4, 7, 9]] = 0.6 + 0.4 * X[:, [3, 4, 7, 9]]
    return X, hooker_function(X)


def average_precision(
    ranking: Sequence[tuple[tuple[int, int], float]], true_pairs: Collection[tuple[int, int]]
) -> float:
    """At each true pair, the share of true pairs in the ranking so far; then the mean of those.

    Args:
        ranking: ``((i, j), strength)`` for each pair, strongest first. Only the order counts.
        true_pairs: The pairs that interact. One that the ranking lacks scores 0.

    Example:
        >>> ranking = [((0, 1), 9.0), ((0, 2), 5.0), ((1, 2), 1.0)]
        >>> round(average_precision(ranking, {(0, 1), (1, 2)}), 3)  # (1/1 + 2/3) / 2
        0.833
    """
    truth = {frozenset(pair) for pair in true_pairs}
    ranked = [frozenset(pair) for pair, _ in ranking]
    if not truth or len(set(ranked)) < len(ranked):
        raise ValueError("Average precision needs a true pair, and no pair may be ranked twice.")
    hits = np.array([pair in truth for pair in ranked], dtype=bool)
    precision = hits.cumsum() / np.arange(1, len(hits) + 1)
    return float(precision[hits].sum() / len(truth))
