"""Python values as strict JSON and back, with a check of each type.

The annotations of a record say what its keys hold, so `to_json` writes them bare. A parameter can
hold anything, so `value_to_json` names each type that JSON lacks.
"""

import base64
import re
import reprlib
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass
from functools import partial
from math import prod
from types import NoneType
from typing import Any, Literal, get_args, get_origin

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ga2m_ref._covariance import Covariance
from ga2m_ref.model import Feature, Term, _require

_Integers = tuple[int, ...]
_DTYPE = re.compile(r"[<>|]([biuf]\d\d?|U[1-9]\d{0,5}|O)")


def to_json(value: Any) -> Any:
    """One of our records, with a key for each field. What prediction needs stays readable."""
    match value:
        case Covariance():
            roots = [
                {"features": to_json(u), "root": packed(root)}
                | ({"bases": [*map(packed, value.bases[u])]} if u in value.bases else {})
                for u, root in value.roots.items()
            ]
            return {"dof": value_to_json(value.dof), "roots": roots}
        case _ if is_dataclass(value):
            done: dict[str, Any] = {}  # the fields that have a form of their own
            if isinstance(value, Feature):
                done["pair_bins"] = value.bin_map(in_pair=True).tolist()
            if isinstance(value, Term):
                done["spread"] = None if value.spread is None else packed(value.spread)
                if not (value.weights % 1).any() and value.weights.max() < 2**53:
                    done["weights"] = value.weights.astype(np.int64).tolist()
            items = vars(value).items()
            return {name: done[name] if name in done else to_json(item) for name, item in items}
        case dict():
            return {name: value_to_json(item) for name, item in value.items()}
        case tuple():
            return [to_json(item) for item in value]
        case np.ndarray():
            return value.tolist()
    return value_to_json(value)


def from_json(kind: Any, saved: Any) -> Any:
    """The reverse of `to_json`, for a value with this annotation."""
    parts = get_args(kind)
    if kind is Covariance:
        entries = {from_json(_Integers, e["features"]): e for e in typed(saved["roots"], list)}
        roots = {u: finite(entry["root"]) for u, entry in entries.items()}
        bases = {u: [*map(finite, e["bases"])] for u, e in entries.items() if "bases" in e}
        return Covariance(roots, from_json(float, saved["dof"]), bases)
    if isinstance(kind, type) and is_dataclass(kind):
        return kind(**{f.name: from_json(f.type, saved[f.name]) for f in fields(kind)})
    if NoneType in parts:
        return None if saved is None else from_json(parts[0], saved)
    if get_origin(kind) is dict:
        return {name: value_from_json(item) for name, item in saved.items()}
    if get_origin(kind) is tuple:
        kinds = parts[:1] * len(saved) if ... in parts else parts
        return tuple(from_json(*pair) for pair in zip(kinds, typed(saved, list), strict=True))
    if kind == NDArray[np.intp]:
        return np.array(from_json(_Integers, saved), dtype=np.intp)
    if np.ndarray in (kind, *parts):
        return finite(saved)[()]
    if kind is float:
        return float(typed(value_from_json(saved), float, int))
    return typed(saved, str) if get_origin(kind) is Literal else typed(saved, *parts or [kind])


def packed(table: np.ndarray) -> dict[str, Any]:
    """Floats, compressed without loss. All their first bytes come first, and so on.

    >>> finite(packed(np.array([[1.5, -2]]))).tolist()
    [[1.5, -2.0]]
    """
    planes = np.ascontiguousarray(table.T, "<f8").view(np.uint8).reshape(-1, 8).T
    text = base64.b64encode(zlib.compress(planes.tobytes())).decode()
    return {"shape": list(table.shape), "packed": text}


def finite(saved: Any) -> np.ndarray:
    """An array of finite floats, from nested lists or from what `packed` wrote."""
    if isinstance(saved, dict):
        shape = from_json(_Integers, saved["shape"])
        raw = zlib.decompressobj().decompress(
            base64.b64decode(saved["packed"]), 8 * prod(shape) + 1
        )
        planes = np.frombuffer(raw, np.uint8).reshape(8, prod(shape))
        saved = planes.T.copy().view("<f8").reshape(shape[::-1]).T
    array = np.array(saved, dtype=float, order="C")
    _require(np.isfinite(array).all(), "A table holds something other than finite numbers")
    return array


def typed(value: Any, *kinds: type) -> Any:
    if type(value) not in kinds:
        raise ValueError(f"A {type(value).__name__} stands in place of a {kinds[0].__name__}.")
    return value


def value_to_json(value: Any) -> Any:
    """A parameter or a fitted attribute. What JSON lacks is an object that names its type.

    >>> value_to_json([("a", 1), np.inf])
    [{'type': 'tuple', 'items': ['a', 1]}, {'type': 'float', 'value': 'inf'}]
    """
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not np.isfinite(value):
        return {"type": "float", "value": repr(value)}
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, np.ndarray):
        items = value.ravel().tolist()
        if value.dtype.kind not in "biuf" or not np.isfinite(value).all():
            items = value_to_json(items)
        dtype = value.dtype.str if value.dtype.kind in "biufU" else "|O"
        return {"type": "array", "dtype": dtype, "shape": [*value.shape], "items": items}
    if isinstance(value, pd.DataFrame):
        columns = {name: column.to_numpy() for name, column in value.items()}
        return {"type": "frame", "columns": value_to_json(columns)}
    if isinstance(value, np.random.RandomState):
        return {"type": "random_state", "state": value_to_json(value.get_state())}
    if isinstance(value, Mapping | pd.Series):
        return {"type": "dict", "items": [value_to_json(list(item)) for item in value.items()]}
    if isinstance(value, tuple):
        return {"type": "tuple", "items": value_to_json(list(value))}
    if isinstance(value, Iterable):
        return [value_to_json(item) for item in value]
    return str(value)  # a level such as a pandas Interval, which the model knows by this text


def value_from_json(saved: Any, depth: int = 0) -> Any:
    """The reverse of `value_to_json`. No value may ask for far more memory than its text takes."""
    _require(depth < 50, "A value is nested too deeply")
    inner = partial(value_from_json, depth=depth + 1)
    match saved:
        case list():
            return [inner(item) for item in saved]
        case {"type": "float", "value": str(text)}:
            return float(text)
        case {"type": "array", "dtype": str(dtype), "shape": shape, "items": list(items)}:
            _require(bool(_DTYPE.fullmatch(dtype)), f"An array has the dtype {reprlib.repr(dtype)}")
            is_wide = np.dtype(dtype).itemsize > 400  # NumPy would pad every text to this size
            return np.fromiter(inner(items), object if is_wide else dtype).reshape(shape)
        case {"type": "frame", "columns": columns}:
            return pd.DataFrame(
                {k: typed(v, np.ndarray).ravel() for k, v in inner(columns).items()}
            )
        case {"type": "random_state", "state": state}:
            generator, state = np.random.RandomState(), typed(inner(state), tuple)
            _require(state[2] in range(625), "A random state points outside its key")
            generator.set_state(state)
            return generator
        case {"type": "dict", "items": list(items)}:
            return dict(inner(items))
        case {"type": "tuple", "items": list(items)}:
            return tuple(inner(items))
        case dict():
            raise ValueError("A value has an unknown type, or lacks a key of its type.")
    return saved
