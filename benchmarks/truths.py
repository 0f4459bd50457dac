"""Additive truths with known terms, and how often an estimator's intervals hold them."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import ndtr, ndtri

from ga2m_ref import BoulevardRegressor

Shapes = Sequence[Callable[[np.ndarray], np.ndarray]]

# Every feature is uniform on (0, 1). The last one of each truth has no effect.
TRUTHS: dict[str, Shapes] = {
    "smooth": [lambda x: np.sin(2 * np.pi * x), lambda x: 2 * x**2, np.zeros_like],
    "kinked": [lambda x: 3 * abs(x - 0.4), lambda x: 5 * np.maximum(x - 0.7, 0), np.zeros_like],
    "stepped": [lambda x: 1.0 * (x > 0.6), lambda x: np.floor(3 * x) * 0.75, np.zeros_like],
    "null": [np.zeros_like] * 3,
    "mixed": [
        lambda x: 2 * np.exp(-40 * (x - 0.3) ** 2),
        lambda x: 0.5 * ndtri(x),  # a straight line in a normal feature: steep in both tails
        lambda x: -1.0 * (x > 0.45),
        lambda x: 2 * np.sqrt(x),
        np.zeros_like,
    ],
}
KINDS = ["term", "confidence", "prediction", "reproduction"]


def simulate(
    shapes: Shapes, N: int, rng: np.random.Generator, rho: float = 0.0, sigma: float = 1.0
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """X, the true terms and y. The features come from normals with correlation rho."""
    shared, own = rng.normal(size=(N, 1)), rng.normal(size=(N, len(shapes)))
    X = ndtr(np.sqrt(rho) * shared + np.sqrt(1 - rho) * own)
    terms = np.column_stack([f(x) for f, x in zip(shapes, X.T)])
    return X, terms, terms.sum(axis=1) + sigma * rng.normal(size=N)


def hits_and_width(intervals: np.ndarray, target: np.ndarray) -> tuple[float, float]:
    """The share of the intervals that hold their target, and their mean width."""
    low, high = np.moveaxis(intervals, -1, 0)
    return float(np.mean((low <= target) & (target <= high))), float(np.mean(high - low))


def summarise(trials: Sequence[tuple[float, float]]) -> dict[str, float]:
    """Mean coverage and width over independent fits, with the coverage's standard error."""
    hits, widths = np.transpose(trials)
    error = hits.std(ddof=1) / np.sqrt(len(hits))
    figures = {"coverage": hits.mean(), "standard_error": error, "width": widths.mean()}
    return {name: round(float(value), 4) for name, value in figures.items()}


def boulevard_coverage(
    truth: str, N: int, rho: float, fits: int, sigma: float = 1.0, **parameters: int
) -> dict[str, dict[str, float]]:
    """Each kind of 95% interval at 1,000 new rows, over fits to new training sets."""
    shapes = TRUTHS[truth]
    rng = np.random.default_rng([list(TRUTHS).index(truth), N, round(100 * rho)])

    def fit() -> tuple[BoulevardRegressor, np.ndarray]:
        X, terms, y = simulate(shapes, N, rng, rho, sigma)
        return BoulevardRegressor(**parameters).fit(X, y), terms.mean(axis=0)

    trials: dict[str, list] = {kind: [] for kind in KINDS}
    previous, _ = fit()
    for _ in range(fits):
        model, centre = fit()
        X, terms, y = simulate(shapes, 1000, rng, rho, sigma)
        bands = np.stack([model.term_interval(i, x) for i, x in enumerate(X.T)], axis=1)
        trials["term"].append(hits_and_width(bands, terms - centre))
        for kind, target in zip(KINDS[1:], [terms.sum(axis=1), y, previous.predict(X)]):
            trials[kind].append(hits_and_width(model.predict_interval(X, kind=kind), target))
        previous = model
    return {kind: summarise(trials[kind]) for kind in KINDS}
