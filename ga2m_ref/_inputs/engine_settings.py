"""From an estimator's parameters to the engine's `Settings`, refusing what cannot be fitted."""

from typing import Any

import numpy as np

from ga2m_ref._fit.boosting.progress import is_watched
from ga2m_ref._fit.boosting.settings import Settings
from ga2m_ref._fit.records import Rows
from ga2m_ref._inputs import parameters
from ga2m_ref._inputs.parameters import MAX_BAGS, MAX_INTERACTION_BINS, one_of, share, whole_number


def read_settings(given: Any, names: parameters.Names) -> Settings:
    """The settings of the given estimator, for a table with these columns."""
    features, pairs = parameters.read_exclude(given.exclude, names)
    interactions = parameters.read_interactions(given.interactions, names)
    if isinstance(interactions, tuple):
        for i, j in interactions:
            if (i, j) in pairs or features & {i, j}:
                raise ValueError(
                    f"interactions asks for the pair {(names[i], names[j])!r}, which exclude "
                    "rules out (excluding a feature excludes its pairs). Remove it from one."
                )
    elif interactions:
        check_candidate_count(len(names) - len(features), "pass interactions=0 or a list of pairs")

    progress = one_of(given.progress, "progress", (None, True, False))
    return Settings(
        interactions=interactions,
        keep_weak_pairs=one_of(given.keep_weak_pairs, "keep_weak_pairs", (True, False)),
        exclude=frozenset([*((i,) for i in features), *pairs]),
        monotone=parameters.read_monotone(given.monotone_constraints, names),
        max_interaction_bins=whole_number(
            given.max_interaction_bins, "max_interaction_bins", 2, MAX_INTERACTION_BINS, [None]
        ),
        outer_bags=whole_number(given.outer_bags, "outer_bags", 1, MAX_BAGS),
        validation_size=share(given.validation_size, "validation_size", ends=[0]),
        learning_rate=share(given.learning_rate, "learning_rate", ends=[1]),  # more can diverge
        max_rounds=whole_number(given.max_rounds, "max_rounds", 0),
        early_stopping_rounds=whole_number(given.early_stopping_rounds, "early_stopping_rounds", 0),
        min_samples_leaf=whole_number(given.min_samples_leaf, "min_samples_leaf", 1),
        seed=parameters.read_seed(given.random_state),
        n_jobs=parameters.read_workers(given.n_jobs),
        progress=is_watched() if progress is None else progress,
    )


def check_candidate_count(n_features: int, remedy: str) -> None:
    """FAST's work grows with the square of the number of features."""
    candidates = n_features * (n_features - 1) // 2
    if candidates > parameters.MAX_CANDIDATE_PAIRS:
        raise ValueError(
            f"{n_features:,} features make {candidates:,} pairs to rank; the limit is "
            f"{parameters.MAX_CANDIDATE_PAIRS:,}. Drop some features, or {remedy}."
        )


def check_against_data(settings: Settings, rows: Rows) -> None:
    """The refusals that need to know the features' kinds, the classes or the groups."""
    outputs = int(rows.y.max()) + 1 if rows.loss.link == "softmax" else 1
    for feature, direction in zip(rows.features, settings.monotone):
        if direction:
            parameters.check_can_be_monotone(feature, outputs, "monotone_constraints")
    if rows.groups is not None and settings.validation_size and rows.groups.max() == 0:
        raise ValueError(
            "groups puts every row in one group, so none can be held out for validation. "
            "Pass at least two groups, or no groups."
        )

    copies = outputs * settings.outer_bags
    if len(rows.X) * copies > parameters.MAX_ROW_SCORES:
        raise ValueError(
            f"rows × class scores × outer_bags is {len(rows.X):,} × {outputs} × "
            f"{settings.outer_bags}; the limit is {parameters.MAX_ROW_SCORES:,}. "
            "Lower outer_bags, or fit a sample of the rows."
        )
    bins = np.array([feature.n_bins for feature in rows.features])
    sides = np.minimum(bins, settings.pair_bins(len(rows.X)) + 2)
    cells = int(bins.sum()) + settings.most_pair_cells(sides)
    if cells * copies > parameters.MAX_TABLE_SCORES:
        raise ValueError(
            f"table cells × class scores × outer_bags is {cells:,} × {outputs} × "
            f"{settings.outer_bags}; the limit is {parameters.MAX_TABLE_SCORES:,}. "
            "Lower interactions, max_interaction_bins, max_bins or outer_bags."
        )
