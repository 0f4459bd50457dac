"""Odds ratios and relativities: exp(score at a value - score at the reference value)."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ga2m_ref._inference.intervals import drift, has_bands, standard_errors
from ga2m_ref._inputs.requests import known_values
from ga2m_ref.explain._frame import Frame
from ga2m_ref.model import AdditiveModel, Feature, indicators
from ga2m_ref.plots._wording import Words, usual_bin


def ratios(words: Words, i: int, reference: Any, level: float, values: Any) -> pd.DataFrame:
    """The estimators' method, for feature i."""
    model, classes = words.model, pd.Index(words.labels).tolist()
    if model.link == "identity":
        raise ValueError(
            "ratios needs a classifier or a log link, whose terms multiply. This model's terms "
            "add, in the units of y: use contrast() for a difference."
        )
    feature, w = model.features[i], model.bin_weights(i)
    x_base = np.nan if reference is None else known_values(feature, [reference])[0]
    base = usual_bin(model, i) if reference is None else feature.bins(np.array([x_base]))[0]
    if base == 0 and not w[0]:
        raise ValueError("The reference is a missing value, and training had none.")
    if values is None:
        bins = np.r_[1 : feature.n_bins - 1, 0]  # missing values come last
        bins = bins[(w[bins] > 0) | ((bins > 0) & (feature.kind != "continuous"))]
        x, index = np.full(len(bins), np.nan), _bin_index(feature)[bins]
    else:
        values = list(values) if pd.api.types.is_list_like(values) else [values]
        x, index = known_values(feature, values), pd.Index(values, name=feature.name)
        bins = feature.bins(x)

    logs = _log_ratios(model, i, bins, base, np.append(x, x_base), level)
    with np.errstate(over="ignore"):  # where the data say nothing, the upper end is infinite
        by_class = np.exp(np.stack(list(logs.values()), axis=-1)).swapaxes(0, 1)
    blocks = [Frame(block, index, list(logs)).assign(weight=w[bins]) for block in by_class]
    target = "y" if words.target_name is None else words.target_name
    if len(blocks) > 1:
        table = pd.concat(blocks, keys=classes[1:], names=["class"])
        return table.rename_axis(columns=f"odds against {target} = {classes[0]!r}")
    heading = f"odds that {target} = {classes[1]!r}" if classes else None
    return blocks[0].rename_axis(columns=heading)


def _log_ratios(
    model: AdditiveModel, i: int, bins: np.ndarray, base: int, x: np.ndarray, level: float
) -> dict[str, np.ndarray]:
    """The table's columns, as bins × scores. Of three or more, each score is against the first.

    x has the value in each bin and, last, that in the base bin; NaN where none was given.
    """
    feature, n_scores = model.features[i], np.size(model.intercept)
    against_first = np.eye(n_scores)[1:] - np.eye(n_scores)[0] if n_scores > 1 else np.eye(1)

    mean, lowest, highest = np.zeros((3, len(bins), len(against_first)))
    sums, bases = {}, np.full(len(bins), base)
    for k, axis in model.terms_of(i).items():
        term = model.terms[k]
        places = feature.bin_map(in_pair=len(term.features) == 2)
        partners = term.weights.sum(axis=axis).reshape(-1) / term.weights.sum()
        table = np.moveaxis(term.scores, axis, 0).reshape(-1, len(partners), n_scores)
        differences = (table[places[bins]] - table[places[base]]) @ against_first.T
        mean += partners @ differences
        lowest += differences[:, partners > 0].min(axis=1)
        highest += differences[:, partners > 0].max(axis=1)
        step = indicators(places[bins], len(table)) - indicators(places[bases], len(table))
        factors = (step, partners[None]) if axis == 0 else (partners[None], step)
        sums[k] = sparse.csr_array(sparse.kron(*factors, format="csr"))

    columns = {"ratio": mean}
    if has_bands(model, sums):
        moves = drift(model, i, x, sums)
        drifted = np.square(moves[:-1] - moves[-1]).sum(axis=1)
        errors = standard_errors(model, sums, drifted, against_first if n_scores > 1 else None)
        half_widths = model.t_quantile(level) * errors.reshape(mean.shape)
        columns |= {"lower": mean - half_widths, "upper": mean + half_widths}
    if any(len(model.terms[k].features) == 2 for k in sums):
        columns |= {"smallest": lowest, "largest": highest}
    return columns


def _bin_index(feature: Feature) -> pd.Index:
    """A label for each bin, in which `.loc` finds a value."""
    if feature.kind != "continuous":
        return pd.Index([np.nan, *feature.levels], dtype=object, name=feature.name)
    lower, upper = np.r_[np.nan, -np.inf, feature.cuts], np.r_[np.nan, feature.cuts, np.inf]
    return pd.IntervalIndex.from_arrays(lower, upper, name=feature.name)
