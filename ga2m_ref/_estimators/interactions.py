"""FAST on a user's table, without fitting a model."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

from ga2m_ref._fit.boosting.pairs import rank_pairs
from ga2m_ref._inputs import parameters
from ga2m_ref._inputs.parameters import MAX_INTERACTION_BINS, whole_number
from ga2m_ref._inputs.table import read_table
from ga2m_ref._inputs.training import read_training_rows


def measure_interactions(
    X: Any,
    y: Any,
    init_score: Any = None,
    max_interaction_bins: int = 64,
    *,
    interactions: int | Sequence[Sequence[str | int]] | None = None,
    sample_weight: Any = None,
    weight_kind: str | None = None,
    feature_types: Any = None,
    objective: str | None = None,
    n_jobs: int | None = None,
) -> list[tuple[tuple[int, int], float]]:
    """Rank every pair of features with FAST (Lou et al. 2013) on the residuals y - init_score.

    FAST credits a pair with all that one cut on each axis explains, main effects included. So
    pass the predictions of a model without pairs as `init_score`, or the strongest main effects
    will head the list. A nominal feature has no order to cut, so it is split into all its
    levels, and the gain that so many leaves would have by chance is taken off.

    Args:
        X: A DataFrame or a 2-D array, read as the estimators read it.
        y: One target for each row.
        init_score: Each row's prediction so far, on the link scale. None is the best constant.
        max_interaction_bins: The most bins of each feature; cuts lie between bins.
        interactions: How many pairs to return, or a list of the pairs wanted. None is all.
        sample_weight: Each row's weight.
        weight_kind, feature_types, n_jobs: As for :class:`~ga2m_ref.GA2MRegressor`.
        objective: As for the regressor, or ``"log_loss"`` if y holds classes.

    Returns:
        ``((i, j), strength)`` for each pair of column positions i < j, strongest first. With
        "rmse", the strength is the fall in the mean squared residual. A pair with a constant
        column has strength 0.

    Example:
        >>> import numpy as np
        >>> X = np.random.default_rng(0).normal(size=(500, 4))
        >>> measure_interactions(X, X[:, 1] * X[:, 3])[0][0]
        (1, 3)
    """
    bins = whole_number(max_interaction_bins, "max_interaction_bins", 2, MAX_INTERACTION_BINS)
    frame = read_table(X)[0]
    n_features = frame.shape[1]
    parameters.check_candidate_count(n_features, "rank them in several smaller sets")
    wanted = None if interactions is None else parameters.read_interactions(interactions, [*frame])
    given = {"objective": objective, "max_bins": bins}
    given |= {"feature_types": feature_types, "weight_kind": weight_kind}
    rows, _ = read_training_rows(frame, y, sample_weight, init_score, given=given)
    workers = parameters.read_workers(n_jobs)
    ranking = rank_pairs(
        rows.X, rows.y, rows.features, rows.loss, bins, rows.weights, rows.offset, workers
    )
    strengths = {pair: float(strength) for pair, strength in ranking}
    strengths |= {pair: 0.0 for pair in combinations(range(n_features), 2) if pair not in strengths}
    if isinstance(wanted, tuple):
        listed = set(wanted)
        return [entry for entry in strengths.items() if entry[0] in listed]
    return list(strengths.items())[:wanted]
