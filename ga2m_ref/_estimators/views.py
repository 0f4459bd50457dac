"""Fitted attributes that are lists made on request, so that a plain write would be lost."""

from dataclasses import replace
from typing import Any, NoReturn

import numpy as np

from ga2m_ref._inputs.vectors import finite_numbers
from ga2m_ref.model import AdditiveModel


class ReadOnlyList(list):
    """A list that refuses to change. Its copies are ordinary lists."""

    def _refuse(self, *arguments: Any, **options: Any) -> NoReturn:
        raise TypeError(
            "This list describes the fitted model, and changing it would not change the model. "
            "Take a copy with list(...), or edit the model with a method such as without()."
        )

    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse
    append = extend = insert = pop = remove = clear = sort = reverse = _refuse

    def __reduce__(self) -> tuple[type, tuple[list]]:
        return list, (list(self),)


class TermScores(ReadOnlyList):
    """The terms' tables. To assign one of them changes the estimator's model."""

    def __init__(self, estimator: Any) -> None:
        super().__init__(term.scores for term in estimator.model_.terms)
        self._estimator = estimator

    def __setitem__(self, key: Any, value: Any) -> None:  # type: ignore[override]
        tables = list(self._estimator.term_scores_)
        tables[key] = value
        self._estimator.term_scores_ = tables
        list.__setitem__(self, slice(None), self._estimator.term_scores_)


def in_place_of(old: Any, new: Any, name: str) -> np.ndarray:
    """A copy of the new numbers, if they can stand where the old ones stood."""
    if np.shape(new) != np.shape(old):
        raise ValueError(f"{name} needs shape {np.shape(old)}, not {np.shape(new)}.")
    return finite_numbers(np.ravel(new), name).reshape(np.shape(old))


def with_tables(model: AdditiveModel, tables: Any) -> AdditiveModel:
    """The model with these scores. Each table that is not the term's own counts as an edit."""
    if len(tables) != len(model.terms):
        raise ValueError(f"term_scores_ needs {len(model.terms)} tables, not {len(tables)}.")
    terms = list(model.terms)
    for k, (name, table) in enumerate(zip(model.term_names, tables)):
        if table is not terms[k].scores:
            terms[k] = terms[k].edited(in_place_of(terms[k].scores, table, f"term_scores_[{k}]"))
            model = model.logged(f"The scores of {name} were set by hand.")
    return replace(model, terms=tuple(terms))
