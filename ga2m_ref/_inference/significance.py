"""The p-value of a term: could its scores be only error?"""

from functools import reduce

import numpy as np
from scipy.special import eval_legendre, fdtrc, stdtr
from scipy.stats import hmean

from ga2m_ref.model import AdditiveModel, Term


def p_value(model: AdditiveModel, term: Term) -> float:
    """For the hypothesis that the true term is 0 everywhere. NaN if the term has no band.

    Weigh each cell by its share of the training rows. The error of the table then has independent
    directions, with the variances `sizes`, and the table has a coordinate along each.
    """
    if term.p is not None:
        return term.p
    if model.covariance is None or term.spread is None:
        return np.nan
    cells, dof = np.flatnonzero(term.weights), min(model.covariance.dof, 1e9)
    w = term.weights.ravel()[cells, None] / term.weights.sum()
    scores, spread = (t.reshape(term.weights.size, -1)[cells] for t in (term.scores, term.spread))
    errors = model.covariance.rows(term.features, cells).reshape(*scores.shape, -1)
    if not model.covariance.bases and scores.any():
        # Boosting's rows hold in their mean what shrinkage held back. Without it, a term whose
        # effect went partly to correlated ones would seem to be noise.
        scores = scores + errors.sum(axis=-1) / errors.shape[-1] ** 0.5
    f, rows = (w**0.5 * scores).ravel(), (w[..., None] ** 0.5 * errors).reshape(scores.size, -1)
    if not (f.any() and rows.any()):
        return np.nan if f.any() else 1.0
    unit = np.abs(rows).max()  # so that no square overflows
    f, rows = f / unit, rows[:, rows.any(axis=0)] / unit
    directions, deviations, _ = np.linalg.svd(rows, full_matrices=False)
    sizes = deviations**2

    if term.edf is not None:
        # Wald's test, on as many directions as the penalty left free (Wood 2013). For a line or a
        # category, this is the F-test of a linear model.
        r = int(np.clip(np.ceil(term.edf - 0.05), 1, np.sum(sizes > 1e-12 * sizes[0])))
        if r <= max(1, dof / 10):  # with few groups, the smaller variances are too unsure
            return float(fdtrc(r, dof, np.mean((f @ directions[:, :r]) ** 2 / sizes[:r])))
    # The squared importance over what error alone would give. It is a weighted sum of squared
    # normal numbers, which is about a chi-squared with Satterthwaite's degrees of freedom.
    expected = np.sum(w * (spread / unit) ** 2)
    k = sizes.sum() ** 2 / np.sum(sizes**2)
    p = float(fdtrc(k, k * dof, f @ f / expected))  # `expected` pools k estimated variances
    if len(cells) == 2 or any(model.features[i].kind == "nominal" for i in term.features):
        return p
    # That test looks in all directions, so it is weak in each. Most real effects rise, fall or
    # turn once. A weighted harmonic mean of p-values is itself a p-value, where it is small.
    trends = [_p_of_trend(_trend(term, degree)[cells], scores, errors, dof) for degree in (1, 2)]
    return float(hmean([p, *trends], weights=[1, 2, 1]))


def _trend(term: Term, degree: int) -> np.ndarray:
    """A line or a parabola in each feature's ranks, times each cell's weight."""
    shares = [term.marginal(axis) / term.weights.sum() for axis in range(term.weights.ndim)]
    curves = [eval_legendre(degree, 2 * w.cumsum() - w - 1) for w in shares]
    return (term.weights * reduce(np.multiply.outer, curves)).ravel()


def _p_of_trend(trend: np.ndarray, scores: np.ndarray, errors: np.ndarray, dof: float) -> float:
    """Student's test of the scores' likeness to the trend, for each class."""
    size, error = trend @ scores, np.hypot.reduce(np.tensordot(trend, errors, 1), axis=-1)
    t = np.divide(size, error, out=np.zeros_like(size), where=error != 0)
    return float(hmean(2 * stdtr(dof, -np.abs(t))))
