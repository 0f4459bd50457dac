"""Confidence intervals for a term, a prediction, a contrast or any other sum of scores.

An error has three parts, whose variances add:

    shared   the sum of the scores' rows of R (see `_covariance`), squared
    own      what each score's `spread` has beyond its row
    drift    beyond a feature's training range: how far the shape may have moved by there
"""

from collections.abc import Iterable, Mapping
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit, logsumexp, softmax

from ga2m_ref.model import AdditiveModel, indicators

# For term k, the factor of each cell's score in each of several sums: (sums, cells).
Sums = Mapping[int, sparse.csr_array]

_NUMBERS_AT_ONCE = 2**22
_SHORTEST_RUN = 0.1  # of the training range. A slope over less is mostly one step, or noise


class Contrast(NamedTuple):
    """A difference on the link scale, and the ends of its confidence interval."""

    estimate: Any
    lower: Any
    upper: Any


def has_bands(model: AdditiveModel, terms: Iterable[int] | None = None) -> bool:
    """Do these terms or, with None, the predictions have an honest interval?"""
    chosen = model.terms if terms is None else [model.terms[k] for k in terms]
    is_edited = any(term.spread is None for term in chosen) or (terms is None and model.edits)
    return model.covariance is not None and not is_edited


def why_no_bands(model: AdditiveModel, was_fitted_here: bool) -> str:
    """The refusal of an interval, with its cause and its remedy."""
    if model.covariance is not None:
        reason = "it was edited or purified, which its errors do not describe. Ask the original"
    elif was_fitted_here:
        reason = "its bags saw the same rows. Fit with outer_bags > 1 and validation_size > 0"
    else:
        reason = "it was imported, or read from an older file, without its errors. Fit it again"
    return f"The model has no such interval: {reason}."


def standard_errors(
    model: AdditiveModel, sums: Sums, drifted: Any, mix: np.ndarray | None = None, shared: Any = 0
) -> np.ndarray:
    """Of several sums of scores: (sums, [classes]).

    `drifted` is their variance from drift, and `shared` a further row of R that they all hold.
    `mix` asks for new scores, each a weighted sum of the classes': ([sums,] new, classes).
    """
    assert model.covariance is not None
    own = drifted
    for k, factors in sums.items():
        term, cells = model.terms[k], np.unique(factors.indices)
        rows, factors = model.covariance.rows(term.features, cells), factors[:, cells]
        spread = np.reshape(np.asarray(term.spread), (-1, *rows.shape[1:-1]))[cells]
        flat = rows.reshape(len(cells), np.prod(rows.shape[1:]))
        shared = shared + (factors @ flat).reshape(-1, *rows.shape[1:])
        own = own + factors.power(2) @ (spread**2 - np.square(rows).sum(axis=-1)).clip(0)
    if mix is not None:
        shared, own = mix @ shared, (mix**2 @ own[..., None])[..., 0]
    return np.sqrt(np.square(shared).sum(axis=-1) + own)


def drift(model: AdditiveModel, i: int, x: np.ndarray, terms: Iterable[int]) -> np.ndarray:
    """How far these terms may have moved at x, below and above the range: (rows, 2, [classes]).

    The tables stay flat out there, but the truth need not. So take its distance times `end_slopes`
    as one more standard error.
    """
    low, high = model.features[i].span
    distances = np.fmax(np.column_stack([low - x, x - high]), 0)
    if model.features[i].kind != "continuous" or not distances.any():
        return np.zeros((len(x), 2, *np.shape(model.intercept)))
    slopes = sum(end_slopes(model, k, i) for k in terms)
    return np.einsum("re,e...->re...", distances.clip(max=1e100), slopes)


def end_slopes(model: AdditiveModel, k: int, i: int) -> np.ndarray:
    """Term k's steepest slope from each end of feature i to a bin well inside: (2, [classes]).

    The rise includes the end's standard error. For a pair, it is the root mean square over the
    other feature.
    """
    feature, term = model.features[i], model.terms[k]
    axis, places = term.features.index(i), feature.bin_map(len(term.features) == 2)[1:-1]
    partners = term.weights.sum(axis=axis).reshape(-1) / term.weights.sum()
    shape = len(places), len(partners), -1
    scores = np.moveaxis(term.scores, axis, 0)[places].reshape(shape)
    spread = np.moveaxis(np.asarray(term.spread), axis, 0)[places].reshape(shape)
    edges = np.clip([-np.inf, *feature.cuts, np.inf], *feature.span)
    centres, slopes = edges[:-1] / 2 + edges[1:] / 2, []
    for end in 0, -1:
        runs = np.abs(centres - centres[end])
        is_far = runs > _SHORTEST_RUN * (edges[-1] - edges[0])
        rises = np.sqrt(partners @ ((scores[is_far] - scores[end]) ** 2 + spread[end] ** 2))
        slopes.append((rises / runs[is_far, None]).max(axis=0, initial=0))
    return np.reshape(slopes, (2, *np.shape(model.intercept)))


def drift_variance(model: AdditiveModel, X: np.ndarray) -> np.ndarray:
    """What extrapolation adds to the variance of each row's score."""
    return reduce(np.add, (np.square(moves).sum(axis=1) for moves in _drifts(model, X)))


def term_interval(model: AdditiveModel, k: int, X: np.ndarray, level: float) -> np.ndarray:
    """For term k at each row: (rows, [classes,] 2)."""
    term, bins = model.terms[k], model._bins(X)
    variance = model._look_up(term, bins, term.spread) ** 2
    for i in term.features:
        variance += np.square(drift(model, i, X[:, i], [k])).sum(axis=1)
    return ends(model._look_up(term, bins), model.t_quantile(level) * np.sqrt(variance))


def mean_interval(model: AdditiveModel, X: np.ndarray, F: np.ndarray, reach: float) -> np.ndarray:
    """For E[y] at each row with the score F, to `reach` standard errors: (rows, [classes,] 2).

    With three or more classes, it is built on each one's log-odds against all the others.
    """
    half_widths = reach * score_deviation(model, X, F)
    if F.ndim == 1:
        with np.errstate(over="ignore"):  # far beyond the data, an upper end is infinite
            return model.inverse_link(ends(F, half_widths))
    others = [logsumexp(np.delete(F, c, axis=1), axis=1) for c in range(F.shape[1])]
    return expit(ends(F - np.column_stack(others), half_widths))


def score_deviation(model: AdditiveModel, X: np.ndarray, F: np.ndarray) -> np.ndarray:
    """The standard error of each row's score or, with more classes, of each one's log-odds."""
    assert model.covariance is not None
    intercept, drifted = model.covariance.roots[()], drift_variance(model, X)
    step, deviation = 1 + _NUMBERS_AT_ONCE // (intercept.size * F[0].size), np.empty(F.shape)
    for rows in (slice(first, first + step) for first in range(0, len(X), step)):
        mix = None
        if F.ndim == 2:  # the slope of a class's log-odds is 1 in its own score
            is_own = np.eye(F.shape[1], dtype=bool)
            mix = is_own - softmax(np.where(is_own, -np.inf, F[rows, None]), axis=-1)
        sums = _sums_of_rows(model, X[rows])
        deviation[rows] = standard_errors(model, sums, drifted[rows], mix, intercept)
    return deviation


def contrast(model: AdditiveModel, A: np.ndarray, B: np.ndarray, level: float) -> Contrast:
    """The mean score of the rows A less that of the rows B."""
    in_a, in_b = _sums_of_rows(model, A), _sums_of_rows(model, B)
    sums = {k: sparse.csr_array([in_a[k].sum(0) / len(A) - in_b[k].sum(0) / len(B)]) for k in in_a}
    moves = (a.mean(axis=0) - b.mean(axis=0) for a, b in zip(_drifts(model, A), _drifts(model, B)))
    drifted = sum(np.square(move).sum(axis=0) for move in moves)
    estimate = model.decision_function(A).mean(axis=0) - model.decision_function(B).mean(axis=0)
    half_width = model.t_quantile(level) * standard_errors(model, sums, drifted)[0]
    return Contrast(estimate, estimate - half_width, estimate + half_width)


def ends(centre: np.ndarray, half_width: np.ndarray) -> np.ndarray:
    """The lower and the upper end, on a new last axis."""
    return np.stack([centre - half_width, centre + half_width], axis=-1)


def _sums_of_rows(model: AdditiveModel, X: np.ndarray) -> Sums:
    bins = model._bins(X)
    return {k: indicators(t.cells(bins), t.weights.size) for k, t in enumerate(model.terms)}


def _drifts(model: AdditiveModel, X: np.ndarray) -> Iterable[np.ndarray]:
    return (drift(model, i, X[:, i], model.terms_of(i)) for i in model.used_features)
