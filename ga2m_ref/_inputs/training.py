"""Everything that a call of `fit` was given, checked and turned into plain arrays."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ga2m_ref._fit.losses import named_loss
from ga2m_ref._fit.records import Rows
from ga2m_ref._inputs import ambiguity, parameters
from ga2m_ref._inputs.columns import learn_feature
from ga2m_ref._inputs.vectors import read_vectors
from ga2m_ref._messages import quote
from ga2m_ref.model import Feature

_WEIGHT_KINDS = (None, "counts", "relative")


def read_training_rows(
    frame: pd.DataFrame, y: Any, *vectors: Any, given: Mapping[str, Any]
) -> tuple[Rows, np.ndarray | None]:
    """The rows for an engine, with their bins; and the sorted labels, if y holds classes.

    `vectors` are the weights, the offset and the groups. The `given` parameters say how to
    read them. The objective None is "rmse" that the user did not ask for.
    """
    names, objective = list(frame), given["objective"]
    max_bins = parameters.whole_number(given["max_bins"], "max_bins", 2, parameters.MAX_BINS)
    weight_kind = parameters.one_of(given["weight_kind"], "weight_kind", _WEIGHT_KINDS)
    types = parameters.read_feature_types(given["feature_types"], names)
    unused = parameters.read_exclude(given.get("exclude"), names)[0]
    loss = named_loss("rmse" if objective is None else objective)
    kept, y, classes, weights, offset, groups = read_vectors(frame, loss, y, *vectors)
    if classes is not None:
        loss = named_loss("log_loss" if len(classes) == 2 else "multinomial")
    are_counts = weight_kind == "counts" and weights is not None
    if are_counts:
        weights = _whole_counts(np.asarray(weights))

    features = [Feature(name) for name in names]
    X = np.full((len(y), len(names)), np.nan, order="F")
    for i, (_, column) in enumerate((frame.iloc[kept] if len(y) < len(frame) else frame).items()):
        if i not in unused:
            features[i], X[:, i] = learn_feature(column, types[i], max_bins, weights)
    rows = Rows(X, y, features, loss, weights, offset, groups, are_counts)
    if weight_kind is None:
        ambiguity.check_weights(rows)
    if objective is None:
        ambiguity.check_targets(rows)
    return rows, classes


def _whole_counts(weights: np.ndarray) -> np.ndarray:
    if (parts := weights[~np.isclose(weights, weights.round(), rtol=1e-6, atol=0)]).size:
        raise ValueError(
            "weight_kind='counts' needs whole numbers, but sample_weight holds "
            f"{quote(parts.tolist())}. Pass the counts themselves, or weight_kind='relative'."
        )
    return weights.round()
