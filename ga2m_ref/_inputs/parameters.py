"""Check the estimators' parameters, and turn the names in them into column positions."""

import re
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from ga2m_ref._inputs.table import is_integer
from ga2m_ref._messages import count, quote
from ga2m_ref.model import Feature, find_feature

Names = Sequence[str | int]
Pair = tuple[int, int]
FeatureType = str | Sequence[object] | None

# The stated limits. Input past one of them is refused before any table is allocated.
MAX_BINS = 65_536  # of one main effect
MAX_INTERACTION_BINS = 1_024  # along one axis of a pair
MAX_CATEGORIES = 100_000  # of one feature
MAX_CLASSES = 100
MAX_PAIRS = 10_000  # in one model
MAX_BAGS = 1_000
MAX_CANDIDATE_PAIRS = 2_000_000  # for FAST to rank: all the pairs of 2,000 features

# Each limit above can be met while their product still exhausts the memory.
MAX_TABLE_SCORES = 200_000_000  # cells of all tables × classes × bags
MAX_ROW_SCORES = 400_000_000  # rows × classes × bags

_TYPES: dict[Any, FeatureType] = {kind: kind for kind in ("continuous", "nominal", "ordinal")}
_TYPES |= {"auto": None, "quantile": "continuous"}  # as InterpretML spells them


def whole_number(
    value: Any, name: str, lowest: int, highest: float = np.inf, unless: Sequence[Any] = ()
) -> Any:
    """The value, if it is an integer within the bounds, or is among the exceptions in `unless`."""
    if isinstance(value, str | None) and value in unless:
        return value
    if not (is_integer(value) and lowest <= value <= highest):
        bounds = f">= {lowest}" + (f" and <= {highest}" if highest < np.inf else "")
        others = "".join(f" or {other!r}" for other in unless)
        raise ValueError(f"{name} must be an integer {bounds}{others}, not {value!r}.")
    return int(value)


def share(value: Any, name: str, ends: Sequence[int] = ()) -> float:
    """The value, if it lies between 0 and 1, or is among the `ends` that are allowed too."""
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_number and (0 < value < 1 or value in ends)):
        above, below = ">=" if 0 in ends else ">", "<=" if 1 in ends else "<"
        raise ValueError(f"{name} must be a number {above} 0 and {below} 1, not {value!r}.")
    return float(value)


def one_of(value: Any, name: str, allowed: Sequence[Any]) -> Any:
    """The value, if it is among those allowed."""
    if not (value is None or np.isscalar(value)) or value not in allowed:
        raise ValueError(f"{name} must be one of {quote(allowed, len(allowed))}, not {value!r}.")
    return value


def read_seed(random_state: Any) -> int:
    """One seed, from any `random_state` that scikit-learn accepts."""
    if random_state is None or isinstance(random_state, np.random.RandomState):
        return int(check_random_state(random_state).randint(2**31 - 1))
    return whole_number(random_state, "random_state (unless None or a RandomState)", 0)


def read_workers(n_jobs: Any) -> int | None:
    """The number of workers, as joblib counts them."""
    if n_jobs is not None and (not is_integer(n_jobs) or n_jobs == 0):
        raise ValueError(
            f"n_jobs must be None, a positive integer, or -1 for every core, not {n_jobs!r}."
        )
    return n_jobs


def read_feature_types(feature_types: Any, names: Names) -> list[FeatureType]:
    """Each column's declared type, or None where it is to be inferred."""
    types: list[FeatureType] = []
    for name, kind in zip(names, per_feature(feature_types, names, "feature_types")):
        if kind is None or (isinstance(kind, str) and kind in _TYPES):
            types.append(_TYPES.get(kind))
        elif _is_list(kind) and len(kind) > 0:
            types.append(list(kind))
        else:
            raise ValueError(
                f"feature_types gives {kind!r} for {name!r}. Allowed are 'continuous', 'nominal', "
                "'ordinal', a list of the levels in order, and None to infer the type."
            )
    return types


def read_monotone(constraints: Any, names: Names) -> tuple[int, ...]:
    """Each column's direction: -1, 0 or 1."""
    directions = per_feature(constraints, names, "monotone_constraints")
    return tuple(
        0 if way is None else int(one_of(way, f"monotone_constraints for {name!r}", (-1, 0, 1)))
        for name, way in zip(names, directions)
    )


def check_can_be_monotone(feature: Feature, n_scores: int, caller: str) -> None:
    """Refuse a feature without an order, and three or more classes."""
    if n_scores > 1:
        raise ValueError(
            f"{caller} cannot hold for {n_scores} classes, whose probabilities cannot all rise "
            "together. It needs a regressor or two classes: fit one binary model for each class."
        )
    if feature.kind == "nominal":
        raise ValueError(
            f"{caller} names {feature.name!r}, whose categories have no order. "
            f"Give one with feature_types={{{feature.name!r}: [lowest, ..., highest]}}."
        )


def read_exclude(exclude: Any, names: Names) -> tuple[set[int], set[Pair]]:
    """The features and the pairs to leave out."""
    features: set[int] = set()
    pairs: set[Pair] = set()
    if exclude is not None and not (_is_list(exclude) or isinstance(exclude, set | frozenset)):
        raise ValueError(
            f"exclude must be a list of features or pairs, such as ['a', ('b', 'c')], "
            f"not {exclude!r}."
        )
    for entry in () if exclude is None else exclude:
        members = list(entry) if _is_list(entry) else [entry]
        if len(members) == 1:
            features.add(find_feature(members[0], names, "exclude"))
        else:
            pairs.add(_pair(entry, names, "exclude"))
    if len(features) == len(names):
        raise ValueError("exclude leaves out every feature. Keep at least one.")
    return features, pairs


def read_interactions(interactions: Any, names: Names) -> int | tuple[Pair, ...]:
    """How many pairs FAST may choose, or else the pairs that the user chose.

    >>> read_interactions("1.5x", "abcde"), read_interactions([("c", "a")], "abcde")
    (8, ((0, 2),))
    """
    if _is_list(interactions):
        _check_pair_count(len(interactions))
        return tuple(dict.fromkeys(_pair(entry, names, "interactions") for entry in interactions))
    if isinstance(interactions, str) and re.fullmatch(r"(\d+\.?\d*|\.\d+)x", interactions):
        wanted = np.ceil(round(float(interactions[:-1]) * len(names), 9))
    elif interactions is None or (is_integer(interactions) and interactions >= 0):
        wanted = interactions or 0
    else:
        raise ValueError(
            "interactions must be a count of 0 or more, a multiple of the feature count such as "
            f"'3x', or a list of pairs such as [('a', 'b')], not {interactions!r}."
        )
    wanted = int(min(wanted, len(names) * (len(names) - 1) // 2))
    _check_pair_count(wanted)
    return wanted


def check_candidate_count(n_features: int, remedy: str) -> None:
    """FAST's work grows with the square of the number of features."""
    candidates = n_features * (n_features - 1) // 2
    if candidates > MAX_CANDIDATE_PAIRS:
        raise ValueError(
            f"{n_features:,} features make {candidates:,} pairs to rank; the limit is "
            f"{MAX_CANDIDATE_PAIRS:,}. Drop some features, or {remedy}."
        )


def _check_pair_count(n_pairs: int) -> None:
    if n_pairs > MAX_PAIRS:
        raise ValueError(f"interactions asks for {n_pairs:,} pairs; the limit is {MAX_PAIRS:,}.")


def _pair(entry: Any, names: Names, parameter: str) -> Pair:
    if _is_list(entry) and len(entry) == 2:
        i, j = sorted(find_feature(feature, names, parameter) for feature in entry)
        if i != j:
            return i, j
    raise ValueError(
        f"{parameter} holds {entry!r}, but a pair must be two different features, "
        f"as in {parameter}=[('a', 'b')]."
    )


def per_feature(given: Any, names: Names, parameter: str) -> list[Any]:
    """A list with an entry for each column, from such a list or from a dict by name."""
    values: list[Any] = [None] * len(names)
    if isinstance(given, Mapping) or hasattr(given, "items"):  # a Series goes by its labels
        for feature, value in given.items():
            values[find_feature(feature, names, parameter)] = value
    elif _is_list(given) and len(given) == len(names):
        values = list(given)
    elif given is not None:
        raise ValueError(
            f"{parameter} must be a dict by name, or a list with one entry for each of the "
            f"{count(len(names), 'feature')}, not {quote([given])}."
        )
    return values


def _is_list(value: Any) -> bool:
    """Ordered and of known length, so not a string, a set, a dict or a generator."""
    unordered = isinstance(value, str | bytes | set | frozenset | Mapping)
    return isinstance(value, Iterable) and hasattr(value, "__len__") and not unordered
