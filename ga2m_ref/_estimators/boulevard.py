"""An additive model with confidence intervals: `plain.boulevard`'s limit as an estimator."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from ga2m_ref._estimators.predicting import AdditiveRegressor
from ga2m_ref._fit.boulevard import auto_bins, fit_boulevard
from ga2m_ref._fit.records import Fit, Rows
from ga2m_ref._inputs.parameters import MAX_BINS, one_of, whole_number


@dataclass(kw_only=True, eq=False, repr=False)
class BoulevardRegressor(AdditiveRegressor):
    """Main effects with confidence intervals, after Fang, Tan, Pipping and Hooker (2026).

    Boulevard (Zhou and Hooker, 2022) averages its trees instead of summing them. With cuts that
    ignore y, it tends to a fit that is linear in y and so has a known variance. This estimator
    computes that limit.

    The intervals assume an additive truth. Each holds at one point, not along a whole curve. They
    allow for the width of a bin, for uneven noise and for ``groups``, and miss right beside a jump.
    For a smooth truth, `SplineRegressor` has much narrower bands.

    Columns that can stand in for each other get bands wide enough to show it, and near copies a
    warning. A category without training rows gets the deviation of y as its standard error. All
    features together may have at most 5,000 bins and categories.

    Args:
        max_bins: Equal-frequency bins for each numeric feature. "auto" is 5 N^0.4 for N rows,
            or fewer if they would total more than 2,560 or than half of the rows. A wide bin is
            stored in parts, which share its score and differ in their bands.
        n_leaves: The mean number of leaves in a tree. "auto" is 3/4 of `max_bins`. Fewer give
            smoother shapes and narrower bands, which miss more often. Missing values and
            unordered categories always have leaves of their own.
        feature_types, weight_kind: As in `GA2MRegressor`.
        objective: None or ``"rmse"``, which differ as they do in `GA2MRegressor`.
        random_state: Has no effect, because the limit averages over all random trees exactly.
            It lets this estimator replace another in code that passes a seed.
    """

    max_bins: int | Literal["auto"] = "auto"
    n_leaves: int | Literal["auto"] = "auto"
    feature_types: Any = None
    weight_kind: Literal["counts", "relative"] | None = None
    objective: str | None = None
    random_state: int | np.random.RandomState | None = 42

    @property
    def sigma_(self) -> float:
        """The estimated standard deviation of the noise."""
        return float(self._state.facts.dispersion or 0) ** 0.5

    def _reading(self, n_rows: int) -> Mapping[str, Any]:
        one_of(self.objective, "objective", (None, "rmse"))
        return vars(self) | {"max_bins": self._unless_auto("max_bins") or auto_bins(n_rows)}

    def _run_engine(self, rows: Rows) -> Fit:
        return fit_boulevard(rows, self._unless_auto("max_bins"), self._unless_auto("n_leaves"))

    def _unless_auto(self, name: str) -> int | None:
        value = whole_number(getattr(self, name), name, 2, MAX_BINS, unless=["auto"])
        return None if value == "auto" else value
