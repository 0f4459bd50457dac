"""What an estimator keeps of a fit, and what it forgets before it is handed over."""

import copy
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from ga2m_ref._inference.noise import Noise
from ga2m_ref._inference.quality import Facts
from ga2m_ref._inputs.parameters import read_feature_types
from ga2m_ref.model import AdditiveModel

TABLES = {  # the boosted estimators' further attributes, and the columns that they must have
    "pair_ranking_": {"pair": object, "i": int, "j": int, "strength": float, "in_model": bool},
    "validation_curve_": {"stage": object, "round": int, "loss": float},
}


@dataclass(frozen=True, kw_only=True)
class State:
    """All that a fitted estimator holds beside its parameters. Each field is a key of its file.

    Attributes:
        by_name: Whether the columns had labels, by which later tables are then matched.
        attributes: A classifier's "classes_", and the `TABLES` of a boosted fit.
        noise: For prediction intervals.
    """

    by_name: bool
    target_name: str | None = None
    attributes: dict[str, Any] = field(default_factory=dict)
    facts: Facts = Facts()
    noise: Noise | None = None
    model: AdditiveModel

    @property
    def classes(self) -> np.ndarray | None:
        return self.attributes.get("classes_")

    def table(self, name: str) -> pd.DataFrame:
        """One of the tables. If there was no such fit, it has no rows."""
        empty = pd.DataFrame(columns=[*TABLES[name]]).astype(TABLES[name])
        return pd.DataFrame(self.attributes.get(name, empty))


def handed_over(estimator: Any, model: AdditiveModel) -> Any:
    """A shallow copy with this model, which knows only the name of a feature in no term."""
    names, state = [feature.name for feature in model.features], estimator._state
    gone = set(range(len(names))) - set(model.used_features)
    quoted = [repr(str(names[i])) for i in gone]  # as text, or the column 6 would match "6 rows"

    def kept(lines: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(line for line in lines if not any(name in line for name in quoted))

    facts = replace(state.facts, findings=kept(state.facts.findings), notes=kept(state.facts.notes))
    ranking, twin = state.table("pair_ranking_"), copy.copy(estimator)
    ranking = ranking[~ranking.i.isin(gone) & ~ranking.j.isin(gone)].reset_index(drop=True)
    types = read_feature_types(twin.feature_types, names) if gone else []
    if listed := [i for i in gone if isinstance(types[i], list)]:  # with their levels
        twin.feature_types = ["nominal" if i in listed else kind for i, kind in enumerate(types)]
    attributes = state.attributes | {"pair_ranking_": ranking}
    return twin._store(replace(state, model=model, facts=facts, attributes=attributes))
