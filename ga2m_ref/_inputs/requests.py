"""Read what a user asks of a fitted model: which terms and which values."""

from typing import Any

import numpy as np
import pandas as pd

from ga2m_ref._inputs.columns import encode_column
from ga2m_ref._messages import quote, warn
from ga2m_ref.model import AdditiveModel, Feature, find_feature


def used_feature(model: AdditiveModel, feature: Any, caller: str) -> int:
    """The position of a feature that some term uses."""
    i = find_feature(feature, [f.name for f in model.features], caller)
    if not model.terms_of(i):
        raise ValueError(
            f"No term of this model uses {model.features[i].name!r}: it was left out or removed."
        )
    return i


def named_features(model: AdditiveModel, term: Any, caller: str) -> tuple[int, ...]:
    """The positions of a feature, or of a pair's two, in the order that the user named them.

    Here a lone number is the position of a feature. In `model.find_term` it is that of a term.
    """
    if isinstance(term, list | set | np.ndarray | pd.Index | pd.Series):
        raise ValueError(
            f"{caller} got the list [{quote(term)}]. Pass terms one by one, and a pair as a tuple, "
            "as in ('a', 'b')."
        )
    if isinstance(term, tuple):
        return tuple(used_feature(model, member, caller) for member in term)
    if " & " not in str(term) or any(term == feature.name for feature in model.features):
        return (used_feature(model, term, caller),)
    k = model.find_term(term)
    return model.terms[k].features[:: 1 if term == model.term_names[k] else -1]


def known_values(feature: Feature, values: list[Any]) -> np.ndarray:
    """The values as the model's floats. NaN is missing, and an unknown category an error."""
    x = encode_column(pd.Series(values, name=feature.name, dtype=object), feature, [])
    if feature.kind != "continuous" and (x < 0).any():
        raise ValueError(
            f"{feature.name!r} has no category {values[int(np.argmax(x < 0))]!r}. "
            f"It has {quote(feature.levels, 10)}."
        )
    return x


def term_values(model: AdditiveModel, term: Any, values: Any) -> tuple[int, np.ndarray]:
    """A term's position, and rows of the model's matrix that hold these values of its features."""
    u, names = named_features(model, term, "term_interval"), [f.name for f in model.features]
    k = model.find_term(tuple(names[i] for i in u))
    given = pd.DataFrame(values if pd.api.types.is_list_like(values) else [values])
    if len(u) == 2 and np.shape(values) == (2,):
        given = pd.DataFrame([list(values)])
    if isinstance(values, pd.DataFrame) and all(names[i] in given for i in u):
        given = given[[names[i] for i in u]]
    if given.shape[1] != len(u):
        wanted = "one column" if len(u) == 1 else "two columns"
        raise ValueError(f"values must be {wanted}, but has shape {given.shape}.")
    X, findings = np.full((len(given), len(names)), np.nan), list[str]()
    for i, (_, column) in zip(u, given.items()):
        X[:, i] = encode_column(column.rename(names[i]), model.features[i], findings)
    warn(findings)
    return k, X
