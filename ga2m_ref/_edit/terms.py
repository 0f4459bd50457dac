"""What all edits share, and the two simplest: to remove terms, and to move the intercept."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ga2m_ref._fit.losses import calibrating_shift
from ga2m_ref._fit.records import Rows
from ga2m_ref._inputs.requests import named_features
from ga2m_ref._messages import count
from ga2m_ref.model import AdditiveModel, Feature, unvisited_edges

# An empty cell gets this share of the mean weight: enough to define a mean, too little to move one.
EMPTY_CELL = 1e-9


def without(model: AdditiveModel, names: Sequence[Any]) -> AdditiveModel:
    """The model without these features and pairs. The intercept takes over their means."""
    if not names:
        raise ValueError("without needs at least one term, as in without('age').")
    removed: set[int] = set()
    for name in names:
        u = named_features(model, name, "without")
        removed.update(model.terms_of(u[0]) if len(u) == 1 else [model.find_term(name)])
    kept = tuple(term for k, term in enumerate(model.terms) if k not in removed)
    if not kept:
        raise ValueError("That would remove every term of the model. Keep at least one.")
    intercept = model.intercept + sum(model.terms[k].mean for k in sorted(removed))
    listed = ", ".join(repr(model.term_names[k]) for k in sorted(removed))
    return model.logged(f"Removed {listed}.", terms=kept, intercept=intercept)


def recalibrated(model: AdditiveModel, rows: Rows) -> AdditiveModel:
    """The model with the intercept by which its predictions sum to the targets."""
    F = model.decision_function(rows.X) + np.asarray(rows.offset)
    shift = calibrating_shift(model.link, F, rows.y, np.asarray(rows.weights))
    moved = ", ".join(f"{c:+.4g}" for c in np.ravel(shift))
    sentence = f"Recalibrated on {count(len(F), 'row')}: the intercept moved by {moved}."
    return model.logged(sentence, intercept=model.intercept + shift)


def tidied(model: AdditiveModel) -> AdditiveModel:
    """The model without what describes no term any more. Of an unused feature, the name is left."""
    used, edits, features = set(model.used_features), model.edits, list(model.features)
    for i, feature in enumerate(features):
        if i not in used:
            features[i], start = Feature(feature.name), f"Flattened {feature.name!r}"
            edits = tuple(f"{start}." if line.startswith(f"{start} ") else line for line in edits)
    banded = [term.features for term in model.terms if term.spread is not None]
    covariance = model.covariance and model.covariance.of_terms(banded)
    return replace(model, features=tuple(features), edits=edits, covariance=covariance)


def with_scores(
    model: AdditiveModel, scores: dict[int, np.ndarray], keep_unvisited: bool = True
) -> AdditiveModel:
    """The model with new tables for the terms at these positions, centred and without bands.

    A missing or unseen bin without training rows adds 0. With `keep_unvisited` it goes on adding
    0. Without, it is centred like the other bins, so that centring changes no prediction.
    """
    terms, intercept = list(model.terms), model.intercept
    for k, table in scores.items():
        term, centred = terms[k].edited(table), table.copy()
        centred[~(keep_unvisited & unvisited_edges(term.weights))] -= term.mean
        terms[k], intercept = term.edited(centred), intercept + term.mean
    return replace(model, terms=tuple(terms), intercept=intercept)


def runs(changes: np.ndarray) -> np.ndarray:
    """Number an axis's bins, given where one differs from the next. The two end bins stay alone.

    >>> runs(np.array([False, False, True, False, False])).tolist()
    [0, 1, 1, 2, 2, 3]
    """
    return np.concatenate([[0, 1], changes[1:-1], [1]]).cumsum()[: len(changes) + 1]


def starts(groups: np.ndarray) -> np.ndarray:
    """The first bin of each run."""
    return np.flatnonzero(np.diff(groups, prepend=-1))
