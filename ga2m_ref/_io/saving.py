"""Saving and loading: strict, versioned JSON with a checksum. book/file_format.md describes it."""

import hashlib
import json
import os
import reprlib
import zlib
from dataclasses import replace
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier

from ga2m_ref._files import write_text
from ga2m_ref._io import older_formats
from ga2m_ref._io.state import TABLES, State
from ga2m_ref._io.values import from_json, to_json, typed
from ga2m_ref.model import LINKS, _require

FORMAT = "ga2m_ref"
FORMAT_VERSION = 3
_MIGRATIONS = older_formats.from_version_1, older_formats.from_version_2

_FAULTS = ArithmeticError, AttributeError, LookupError, TypeError, ValueError, zlib.error

# A file can only choose among these, so loading one imports and runs nothing of its own.
_ESTIMATORS = "BoulevardRegressor GA2MClassifier GA2MRegressor SplineClassifier SplineRegressor"
_ATTRIBUTES = {"classes_": np.ndarray} | dict.fromkeys(TABLES, pd.DataFrame)


def save(estimator: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted estimator. A user's subclass is saved as the class of ours that it extends."""
    ours: Any = next(c for c in type(estimator).__mro__ if c.__module__.startswith("ga2m_ref."))
    parameters = {name: getattr(estimator, name) for name in ours().get_params()}
    attributes = {name: getattr(estimator, name) for name in _ATTRIBUTES if hasattr(ours, name)}
    document = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "written_by": version("ga2m-ref"),
        "estimator": ours.__name__,
        "parameters": to_json(parameters),
        **to_json(replace(estimator._state, attributes=attributes)),
    }
    document["sha256"] = checksum(document)
    text = json.dumps(document, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    write_text(path, text + "\n")


def load(path: str | os.PathLike[str]) -> Any:
    """Read an estimator that ``save`` wrote. It predicts bit for bit as the original did.

    The file is plain JSON, and loading it runs no code from it.

    Raises:
        ValueError: If the file is truncated, edited, of a newer format, or not a model.
    """
    saved = _read(path)
    try:
        for migrate in _MIGRATIONS[saved["format_version"] - 1 :]:
            saved = migrate(saved)
        name = saved["estimator"]
        _require(name in _ESTIMATORS.split(), f"The estimator {reprlib.repr(name)} is unknown")
        cls = getattr(import_module("ga2m_ref"), name)
        estimator = cls(**from_json(dict[str, Any], saved["parameters"]))
        state = from_json(State, saved)
        wanted = {name: kind for name, kind in _ATTRIBUTES.items() if hasattr(cls, name)}
        attributes = {name: typed(state.attributes[name], kind) for name, kind in wanted.items()}
        state = replace(state, attributes=attributes)
        _check(state, estimator)
    except _FAULTS as error:
        fault = f"{error} is absent or unknown." if isinstance(error, KeyError) else error
        raise ValueError(f"{path} does not hold a valid model. {fault}") from error
    return estimator._store(state)


def _read(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The content of a file that is complete, unchanged and of a version that we know."""
    raw = Path(path).expanduser().read_bytes()
    try:
        document = json.loads(raw)
        digest = checksum(document) if isinstance(document, dict) else None
    except (ValueError, RecursionError) as error:
        if raw.lstrip()[:1] in (b"{", b""):
            raise ValueError(
                f"{path} is truncated or damaged: it is not complete JSON ({error}). "
                "Copy or save it again."
            ) from None
        document = None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(
            f"{path} is not a ga2m_ref model file, which is the JSON that an estimator's "
            "save() writes. (A pickle is read with pickle.load.)"
        )
    found = document.get("format_version")
    if found not in range(1, FORMAT_VERSION + 1):
        is_newer = isinstance(found, int) and found > FORMAT_VERSION
        raise ValueError(
            f"{path} has format version {reprlib.repr(found)}, and this release reads versions 1 "
            f"to {FORMAT_VERSION}. "
            + ("A newer release saved it: upgrade ga2m_ref." if is_newer else "It is damaged.")
        )
    if document.get("sha256") != digest:
        raise ValueError(
            f"{path} was edited or damaged after it was saved: its content does not match its "
            "checksum. Use the original file, or save the model again."
        )
    return document


def checksum(document: dict[str, Any]) -> str:
    """A digest of the content, which indenting the file or reordering its keys does not change."""
    content = {key: value for key, value in document.items() if key != "sha256"}
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def _check(state: State, estimator: Any) -> None:
    """What a fit would ensure. The model has checked that its tables fit its bins."""
    model, noise = state.model, state.noise
    n_classes, terms = max(2, np.size(model.intercept)), model.terms
    class_axis = (n_classes,) if model.link == "softmax" else ()
    names, classes = {str(f.name) for f in model.features}, state.classes
    largest = [np.abs(table).max() for table in (model.intercept, *(t.scores for t in terms))]
    covariance, banded = model.covariance, [term for term in terms if term.spread is not None]
    conditions = {
        f"The link or the intercept does not suit a {type(estimator).__name__}": (
            LINKS[model.link].is_for_classes == is_classifier(estimator)
            and np.shape(model.intercept) == class_axis
        ),
        f"classes_ must be an array of {n_classes} different labels": (
            classes is None or classes.shape == (len(set(classes.flat)),) == (n_classes,)
        ),
        "The features need distinct names": 0 < len(names) == len(model.features),
        "A feature's span or cuts are not finite and rising": all(
            -np.inf < f.span[0] <= f.span[1] < np.inf and (f.cuts[:-1] < f.cuts[1:]).all()
            for f in model.features
        ),
        "There is no term, or one repeats": 0 < len({t.features for t in terms}) == len(terms),
        "The scores' sum overflows": sum(map(float, largest)) < np.inf,
        "A term has no usable total weight": all(0 < t.weights.sum() < np.inf for t in terms),
        "A term has a negative spread": all(t.spread is None or t.spread.min() >= 0 for t in terms),
        "The covariance does not fit the terms": covariance is None
        or (
            covariance.dof > 0
            and covariance.fits((), (1,), class_axis)
            and all(covariance.fits(t.features, t.weights.shape, class_axis) for t in banded)
        ),
        "The description of the noise is not sound": noise is None or noise.fits(model),
        "A table of the fit lacks a column": all(
            set(columns) <= set(state.table(name)) for name, columns in TABLES.items()
        ),
    }
    for fault, condition in conditions.items():
        _require(condition, fault)
