"""The plain GA2M: the files of `plain/`, joined in the two stages of Lou et al. (2013).

This is the version to read. It has numeric features only, no early stopping and no haste;
`GA2MRegressor` and `GA2MClassifier` are the ones to use.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np

from ga2m_ref.model import AdditiveModel, Feature, Term
from ga2m_ref.plain.bagging import bag
from ga2m_ref.plain.binning import equal_weight_groups
from ga2m_ref.plain.boosting import boost, histogram, log_loss, squared_loss, stump
from ga2m_ref.plain.fast import rank_pairs
from ga2m_ref.plain.glm import LINKS
from ga2m_ref.plain.importance import centre
from ga2m_ref.plain.pair_tree import three_cut_tree

__all__ = ["fit_ga2m"]

_DERIVATIVES = {"identity": squared_loss, "logit": log_loss}


def fit_ga2m(
    X: np.ndarray,
    y: np.ndarray,
    n_pairs: int = 10,
    *,
    w: np.ndarray | None = None,
    link: Literal["identity", "logit"] = "identity",
    max_bins: int = 256,
    max_pair_bins: int = 32,
    fast_bins: int = 8,
    rounds: int = 100,
    pair_rounds: int = 50,
    rate: float = 0.2,
    bags: int = 1,
    seed: int = 0,
    names: Sequence[str] | None = None,
) -> AdditiveModel:
    """Fit the main effects, freeze them, rank all pairs on the residuals, and boost the best.

    Args:
        X: A matrix of numbers, in which NaN is missing.
        y: The targets: 0 or 1 with the logit link.
        n_pairs: K, the number of pairs to keep. 0 gives a GAM.
        w: A weight for each row.
        link: "identity" for squared loss, "logit" for log loss.
        max_bins: Equal-frequency bins for a main effect.
        max_pair_bins: Bins on each axis of a pair, made by merging the main effect's bins.
        fast_bins: Bins on each axis while FAST ranks the pairs, made in the same way.
        rounds: Boosting rounds for the main effects.
        pair_rounds: Boosting rounds for the pairs.
        rate: The learning rate of both stages.
        bags: Bootstrap samples to average in each stage. 1 takes all rows, with no resampling.
        seed: Seeds the bootstrap.
        names: One for each column; by default, its position.

    Returns:
        The model, with centred terms: main effects in column order, then pairs, strongest first.

    Example:
        >>> X = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
        >>> model = fit_ga2m(X, y=np.array([1, 3, 3, 1]), n_pairs=1, names=["a", "b"])
        >>> model.term_names, model.predict(X).round(2).tolist()
        (['a', 'b', 'a & b'], [1.0, 3.0, 3.0, 1.0])
    """
    X, y = np.asarray(X, dtype=float), np.asarray(y, dtype=float)
    w = np.ones(len(y)) if w is None else np.asarray(w, dtype=float)
    _check(X, y, w, link, n_pairs)
    X, y, w = X[w > 0], y[w > 0], w[w > 0]
    labels: Sequence[str | int] = range(X.shape[1]) if names is None else names
    features = []
    for name, x in zip(labels, X.T, strict=True):
        feature = Feature.continuous(name, x, max_bins, w)
        features.append(replace(feature, pair_bins=_merge_bins(feature, x, w, max_pair_bins)))
    intercept = float(LINKS[link].g(np.average(y, weights=w)))
    model = AdditiveModel(tuple(features), (), intercept, link)
    rng = np.random.default_rng(seed)
    add_terms = partial(_add_terms, X=X, y=y, w=w, rate=rate, bags=bags, rng=rng)
    rank_by_fast = partial(_rank_by_fast, X=X, y=y, w=w, b=fast_bins)
    return _two_stages(model, add_terms, rank_by_fast, n_pairs, rounds, pair_rounds)


def _two_stages(
    model: AdditiveModel,
    add_terms: Callable[..., AdditiveModel],
    rank_by_fast: Callable[[AdditiveModel], list[tuple[int, int]]],
    K: int,
    rounds: int,
    pair_rounds: int,
) -> AdditiveModel:
    # Stage 1: the best additive model.
    main_effects = [(i,) for i in range(len(model.features))]
    model = add_terms(model, main_effects, rounds=rounds)
    # Stage 2: the best K pairs for what it leaves over.
    if K > 0:
        pairs = rank_by_fast(model)[:K]
        model = add_terms(model, pairs, rounds=pair_rounds)
    return model.centred()


def _add_terms(
    model: AdditiveModel,
    new_terms: Sequence[tuple[int, ...]],
    *,
    X: np.ndarray,
    y: np.ndarray,
    w: np.ndarray,
    rounds: int,
    rate: float,
    bags: int,
    rng: np.random.Generator,
) -> AdditiveModel:
    """One stage: freeze the model, and boost new main effects or new pairs on top of it."""
    frozen = model.decision_function(X)
    in_pair = any(len(u) == 2 for u in new_terms)
    fit_tree = partial(three_cut_tree, stump=stump) if in_pair else stump
    maps = [feature.bin_map(in_pair) for feature in model.features]
    bins = [bin_map[f.bins(x)] for bin_map, f, x in zip(maps, model.features, X.T)]
    cells = [tuple(bins[i] for i in u) for u in new_terms]
    weights = [histogram(term_cells, w) for term_cells in cells]

    def fit_one_bag(counts: np.ndarray) -> list[np.ndarray]:
        derivatives = _DERIVATIVES[model.link]
        tables = boost(cells, y, frozen, rounds, rate, w * counts, fit_tree, derivatives)
        # Centred bag by bag, or the spread would count shifts that change no prediction.
        parts = [centre(table, H_w) for table, H_w in zip(tables, weights)]
        return [np.array(sum(mean for _, mean in parts)), *(table for table, _ in parts)]

    (shift, *scores), (_, *spreads) = bag(fit_one_bag, len(y), bags, rng)
    terms = list(model.terms)
    for u, f_u, H_w, spread in zip(new_terms, scores, weights, spreads):
        # Boosting's tables end at the last occupied bin; the model's also have an unseen bin.
        pad = partial(np.pad, pad_width=[(0, maps[i][-1] + 1 - d) for i, d in zip(u, f_u.shape)])
        terms.append(Term(u, pad(f_u), pad(H_w), pad(spread) if bags > 1 else None))
    return replace(model, terms=tuple(terms), intercept=model.intercept + float(shift))


def _rank_by_fast(
    model: AdditiveModel, X: np.ndarray, y: np.ndarray, w: np.ndarray, b: int
) -> list[tuple[int, int]]:
    """All pairs, in the order in which FAST ranks them on the model's residuals."""
    codes = [_merge_bins(f, x, w, b)[f.bins(x)] for f, x in zip(model.features, X.T)]
    residual, curvature = _DERIVATIVES[model.link](y, model.decision_function(X))
    # Each quadrant takes a Newton step, as a leaf does. With squared loss the curvature is 1.
    curvature = np.maximum(curvature, 1e-12)
    ranking = rank_pairs(np.column_stack(codes), residual / curvature, w * curvature)
    return [pair for pair, _ in ranking]


def _merge_bins(feature: Feature, x: np.ndarray, w: np.ndarray, b: int) -> np.ndarray:
    """For each of the feature's bins, one of b coarser bins. Missing and unseen stay apart."""
    weights = np.bincount(feature.bins(x), w, minlength=feature.n_bins)
    groups = 1 + equal_weight_groups(weights[1:-1], b)
    return np.concatenate([[0], groups, [groups[-1] + 1]])


def _check(X: np.ndarray, y: np.ndarray, w: np.ndarray, link: str, n_pairs: int) -> None:
    if link not in _DERIVATIVES:
        raise ValueError(f"link must be 'identity' or 'logit', not {link!r}.")
    if n_pairs < 0:
        raise ValueError(f"n_pairs must be at least 0, not {n_pairs}.")
    if X.ndim != 2 or not y.shape == w.shape == (len(X),):
        raise ValueError("X must be a matrix, and y and w must have one value for each row.")
    if not np.isfinite(y).all():
        raise ValueError("y has missing or infinite values.")
    if not (np.isfinite(w).all() and (w >= 0).all() and w.any()):
        raise ValueError("w must be finite and not negative, and some row must have weight.")
    if link == "logit" and set(y[w > 0]) != {0, 1}:
        raise ValueError("With the logit link, y must hold both 0 and 1, and nothing else.")
