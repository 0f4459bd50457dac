"""What an estimator keeps of a fit, and what it forgets before it is handed over."""

import copy
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from ga2m_ref._covariance import rounded
from ga2m_ref._fit.records import Fit, Rows
from ga2m_ref._inference.noise import Noise
from ga2m_ref._inference.quality import Facts, facts_of
from ga2m_ref._inference.significance import searched_p_values
from ga2m_ref._inputs.parameters import read_feature_types
from ga2m_ref.model import AdditiveModel

TABLES = {  # the boosted estimators' further attributes, and the columns that they must have
    "pair_ranking_": {"pair": object, "i": int, "j": int, "strength": float, "in_model": bool},
    "validation_curve_": {"stage": object, "round": int, "loss": float},
}


@dataclass(frozen=True)
class State:
    """All that a fitted estimator holds beside its parameters and its model.

    Attributes:
        by_name: Whether the columns had labels, by which later tables are then matched.
        noise: For prediction intervals.
        tables: The pair ranking and the validation curve of a boosted fit.
    """

    by_name: bool
    target_name: str | None = None
    classes: np.ndarray | None = None
    facts: Facts = Facts()
    noise: Noise | None = None
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)

    @classmethod
    def of(cls, fit: Fit, rows: Rows, by_name: bool, target_name: Any, classes: Any) -> "State":
        """What is kept of a fit, beside its model."""
        tables = {
            name: pd.DataFrame(fit.attributes[name]) for name in TABLES.keys() & fit.attributes
        }
        F = fit.held_out_scores if classes is None else None
        noise = None if F is None else Noise.measured(fit, rows)
        return cls(by_name, target_name, classes, facts_of(fit, rows), noise, tables)

    def table(self, name: str) -> pd.DataFrame:
        """One of the tables. If there was no such fit, it has no rows."""
        return self.tables.get(name, pd.DataFrame(columns=[*TABLES[name]]).astype(TABLES[name]))


def finished_model(fit: Fit, rows: Rows, error_bits: int) -> AdditiveModel:
    """The engine's model with all that describes its terms, to no more digits than are true."""
    terms, covariance, ranking = [], fit.model.covariance, fit.attributes.get("pair_ranking_")
    p_of = {} if ranking is None else searched_p_values(ranking)
    for term in fit.model.terms:
        u, spread = (
            term.features,
            None if term.spread is None else rounded(term.spread, 2 * error_bits),
        )
        terms.append(replace(term, spread=spread, unproven=u in fit.unproven, p=p_of.get(u)))
    if covariance is not None:
        roots = {u: rounded(root, error_bits) for u, root in covariance.roots.items()}
        covariance = replace(covariance, roots=roots)
    has_offset = rows.offset is not None and bool(rows.offset.any())
    return replace(fit.model, terms=tuple(terms), covariance=covariance, has_offset=has_offset)


def handed_over(estimator: Any, model: AdditiveModel) -> Any:
    """A shallow copy with this model, which knows only the name of a feature in no term."""
    names, state = [feature.name for feature in model.features], estimator._state
    gone = set(range(len(names))) - set(model.used_features)

    def kept(lines: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(line for line in lines if not any(repr(names[i]) in line for i in gone))

    facts = replace(state.facts, findings=kept(state.facts.findings), notes=kept(state.facts.notes))
    tables, twin = dict(state.tables), copy.copy(estimator)
    if (ranking := tables.get("pair_ranking_")) is not None:
        is_gone = ranking.i.isin(gone) | ranking.j.isin(gone)
        tables["pair_ranking_"] = ranking[~is_gone].reset_index(drop=True)
    types = read_feature_types(twin.feature_types, names) if gone else []
    if listed := [i for i in gone if isinstance(types[i], list)]:  # with their levels
        twin.feature_types = ["nominal" if i in listed else kind for i, kind in enumerate(types)]
    return twin._store(model, replace(state, facts=facts, tables=tables))
