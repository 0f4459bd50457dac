"""A GA2M of penalised splines, with confidence bands for every link, as estimators."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np
from sklearn.utils import Tags

from ga2m_ref._estimators.predicting import AdditiveClassifier, AdditiveRegressor
from ga2m_ref._fit.records import Fit, Rows
from ga2m_ref._fit.splines.fit import MAX_COEFFICIENTS, Size, fit_splines
from ga2m_ref._inputs.parameters import one_of, per_feature, read_interactions, whole_number


@dataclass(kw_only=True, eq=False, repr=False)
class _Splines:
    """What the regressor and the classifier share: the parameters, and the engine."""

    interactions: Sequence[Sequence[str | int]] | None = None
    n_splines: Size | Mapping[str | int, Size] = None
    n_interaction_splines: int | None = None
    max_bins: int = 512
    feature_types: Sequence[Any] | Mapping[Any, Any] | None = None
    weight_kind: Literal["counts", "relative"] | None = None

    @property
    def edf_(self: Any) -> np.ndarray:
        """Each term's effective degrees of freedom: near 1 for a line, NaN if edited."""
        edf = np.array([term.edf for term in self.model_.terms], dtype=float)
        return np.broadcast_to(edf, len(edf))  # read-only, since a write would change nothing

    def _run_engine(self, rows: Rows) -> Fit:
        names = [feature.name for feature in rows.features]
        pairs = read_interactions(self.interactions, names)
        if pairs and isinstance(pairs, int):
            raise ValueError(
                f"{type(self).__name__} does not search for pairs, so interactions must list "
                "them, as in [('a', 'b')]. Those of a fitted GA2M are "
                "[u for u in ga2m.term_features_ if len(u) == 2]."
            )
        sizes: list[Any] = [self.n_splines] * len(names)
        if isinstance(self.n_splines, Mapping):
            sizes = per_feature(self.n_splines, names, "n_splines")
        check_size = partial(whole_number, lowest=4, highest=MAX_COEFFICIENTS)
        sizes = [check_size(size, "n_splines", unless=[None, "linear"]) for size in sizes]
        pair_size = check_size(self.n_interaction_splines, "n_interaction_splines", unless=[None])
        if rows.loss.link == "softmax":
            raise ValueError(
                f"Only binary classification is supported, and y has {rows.y.max() + 1} classes. "
                "Fit one class against the others, or use GA2MClassifier."
            )
        return fit_splines(rows, pairs or (), sizes, pair_size)


@dataclass(kw_only=True, eq=False, repr=False)
class SplineRegressor(_Splines, AdditiveRegressor):
    """A GA2M of smooth curves, with confidence bands: g(E[y]) = β₀ + Σ fᵢ(xᵢ) + Σ fᵢⱼ(xᵢ, xⱼ).

    A numeric or ordered feature gets a penalised cubic spline, on an axis that shortens its tails
    if they are long. A category and a missing value each get a coefficient, as in a GLM, and so
    does one of many values that holds over a quarter of the rows. The curves are stored as lookup
    tables, and the bands include the error of that. REML chooses the smoothing, with a weak prior
    against exactly straight lines, whose bands are too narrow.

    The bands hold on average along a curve, for a smooth truth made of the fitted terms. They are
    too narrow beside a jump, and for a pair that was chosen on the same rows. They allow for
    counts that vary more than a Poisson's. With ``groups``, they come from leaving out each group
    in turn, so a category that holds only one group gets a wide band. If the noise is uneven, they
    come from leaving out each row. The fit warns of separation, of columns that are near copies,
    and if it does not converge.
    All terms together may have at most 2,000 coefficients.

    Args:
        interactions: A list of pairs, such as those that a boosted GA2M kept. A pair holds only
            what its two main effects cannot.
        n_splines: The B-splines of a main effect: a number, ``"linear"`` for a straight line (in
            its pairs too), or a dict of those by feature, as in ``{"dose": "linear"}``. None, and
            a feature that the dict omits, starts with 20 and doubles them, up to 160, while the
            residuals show a pattern or the edf is near its limit.
        n_interaction_splines: The B-splines along each axis of a pair. None is 8, or 16 if needed.
        max_bins: The most equal-frequency bins of a feature. Wide ones are then split, so that
            the curve runs through gaps and tails. A pair has at most 64 bins a side.
        feature_types, weight_kind: As in `GA2MRegressor`.
        objective: ``"rmse"``; or, with a log link, ``"poisson_deviance"`` for counts and
            ``"gamma_deviance"`` for positive amounts.

    Example:
        >>> rng = np.random.default_rng(0)
        >>> x = rng.random((1000, 1))
        >>> model = SplineRegressor().fit(x, np.sin(6 * x[:, 0]) + rng.normal(size=1000))
        >>> model.predict_interval([[0.25]], kind="confidence").round(1).tolist()
        [[0.8, 1.1]]
    """

    objective: str | None = None

    def _reading(self, n_rows: int) -> Mapping[str, Any]:
        one_of(self.objective, "objective", (None, "rmse", "poisson_deviance", "gamma_deviance"))
        return vars(self)


class SplineClassifier(_Splines, AdditiveClassifier):
    """A GA2M of smooth curves for two classes, with confidence bands.

    The terms add up to the log-odds of ``classes_[1]``. The parameters, the assumptions and the
    limits are those of :class:`SplineRegressor`, without ``objective``.
    """

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
