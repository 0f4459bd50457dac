"""Prediction intervals round any regressor, by split conformal prediction."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator, MetaEstimatorMixin, RegressorMixin, clone, is_classifier
from sklearn.compose import TransformedTargetRegressor
from sklearn.metrics import r2_score
from sklearn.model_selection import train_test_split
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from ga2m_ref._fit.losses import named_loss
from ga2m_ref._inputs import vectors
from ga2m_ref._inputs.parameters import share
from ga2m_ref._inputs.table import read_table
from ga2m_ref._messages import count
from ga2m_ref.plain.conformal import conformal_quantile

# Of the mean error. A noise model can predict 0 or less, and no interval should vanish.
_LEAST_NOISE = 0.1


@dataclass(eq=False, repr=False)
class ConformalRegressor(MetaEstimatorMixin, RegressorMixin, BaseEstimator):
    """Prediction intervals whose width comes from the errors on rows held out from the fit.

    The estimator need not be right. If new rows are drawn like the training rows, the interval
    holds a new y with chance `level` or more, on average over rows and over fits. That is no
    promise for a chosen subgroup, for a time series, or for rows that repeat (pass `groups`).
    Store a fitted one with pickle.

    Args:
        estimator: Any scikit-learn regressor. A clone is fitted, on X as you pass it.
        noise_estimator: A regressor that learns the size of the error from X, so that the
            width follows the noise. It takes half of the held-out rows. With None, every
            interval has the same width.
        calibration_size: The share of the rows to hold out, between 0 and 1.
        bounds: The lowest and the highest y that can occur, such as ``(0, 1)`` for a share or
            ``(0, None)``. No interval goes past them. With None, only one thing is assumed: if
            neither a training y nor the prediction is negative, the lower end is not either.
        random_state: The seed of the split.

    Attributes:
        estimator_: The fitted clone, whose explanations are the model's.
        noise_estimator_: The fitted clone of `noise_estimator`, or None.
        errors_: Each calibration row's absolute error, over its predicted size if there is one.
    """

    estimator: Any
    _: KW_ONLY
    noise_estimator: Any = None
    calibration_size: float = 0.25
    bounds: tuple[float | None, float | None] | None = None
    random_state: int | np.random.RandomState | None = 42

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, init_score: Any = None, groups: Any = None
    ) -> Self:
        """Fit the estimator on some rows, and measure its errors on the others.

        Args:
            X: The rows, which reach the estimator as you pass them.
            y: One target for each row.
            sample_weight: Weights for the estimator's fit. 0 drops the row. Each other calibration
                row counts once, so the level is a share of rows, not of weight.
            init_score: Offsets for an estimator that takes them. Pass them to ``predict`` and
                ``predict_interval`` as well.
            groups: Each row's group. Whole groups are held out, so the intervals are for rows of
                new groups. The level is then approximate, and needs many groups. An estimator that
                takes groups gets them too, also at the end of a Pipeline.
        """
        share(self.calibration_size, "calibration_size")
        for name in "estimator", "noise_estimator":
            model = getattr(self, name)
            if isinstance(model, BaseEstimator) and is_classifier(model):
                raise TypeError(f"{name} must be a regressor, not {type(model).__name__}.")
        frame, by_name = read_table(X)
        X = X if by_name or isinstance(X, list) else np.asanyarray(X)
        kept, y, _, w, offset, groups = vectors.read_vectors(
            frame, named_loss("rmse"), y, sample_weight, init_score, groups
        )
        if w is not None and any(getattr(p, "weight_kind", None) == "counts" for p in _parts(self)):
            raise ValueError(
                "Calibration holds out single cases, and with weight_kind='counts' a row is "
                "many. Repeat the rows, or use the estimator's own predict_interval."
            )
        bounds = _read_bounds(self.bounds, y)
        fitted, held, for_noise = self._split(np.arange(len(y)) if groups is None else groups)

        def fit_on(rows: np.ndarray, model: Any, target: np.ndarray, **per_row: Any) -> Any:
            given = {_keyword(model, k): v[rows] for k, v in per_row.items() if v is not None}
            given.pop("", None)
            return clone(model).fit(_take(X, kept[rows]), target, **given)

        def absolute_errors(rows: np.ndarray) -> np.ndarray:
            offsets = None if offset is None else offset[rows]
            return np.abs(y[rows] - _predict(estimator, _take(X, kept[rows]), offsets))

        estimator = fit_on(
            fitted, self.estimator, y[fitted], sample_weight=w, init_score=offset, groups=groups
        )
        errors, noise_estimator, least_noise = absolute_errors(held), None, 1.0
        if self.noise_estimator is not None:
            sizes = absolute_errors(for_noise)
            noise_estimator = fit_on(for_noise, self.noise_estimator, sizes, groups=groups)
            least_noise = _LEAST_NOISE * sizes.mean() or 1.0
            errors /= np.maximum(_predict(noise_estimator, _take(X, kept[held])), least_noise)

        self.__dict__.update(
            estimator_=estimator,
            noise_estimator_=noise_estimator,
            errors_=errors,
            _least_noise=least_noise,
            _bounds=bounds,
            _seems_positive=self.bounds is None and y.min() >= 0,
        )
        return self

    def _split(self, group: np.ndarray) -> list[np.ndarray]:
        """The rows to fit on, those to calibrate on, and those for the noise model."""
        units = np.unique(group)
        n_held = math.ceil(self.calibration_size * len(units))
        if not (1 if self.noise_estimator is None else 2) <= n_held < len(units):
            unit = "sample" if len(units) == len(group) else "group"
            raise ValueError(
                f"With calibration_size={self.calibration_size}, {count(len(units), unit)} "
                f"cannot be split into rows to fit on and rows to calibrate on. Bring more {unit}s."
            )
        fitted, held = train_test_split(units, test_size=n_held, random_state=self.random_state)
        # The noise model needs honest errors too, and may not see the calibration rows.
        n_noise = 0 if self.noise_estimator is None else n_held // 2
        parts = [fitted, held[n_noise:], held[:n_noise]]
        if len(units) == len(group):  # each row is its own unit
            return parts
        return [np.flatnonzero(np.isin(group, part)) for part in parts]

    def predict(self, X: Any, init_score: Any = None) -> np.ndarray:
        """The fitted estimator's prediction."""
        check_is_fitted(self)
        return _predict(self.estimator_, X, init_score)

    def score(self, X: Any, y: Any, sample_weight: Any = None, init_score: Any = None) -> float:
        """R² of the predictions."""
        vectors.check_order(X=X, y=y, sample_weight=sample_weight)
        return float(r2_score(y, self.predict(X, init_score), sample_weight=sample_weight))

    def predict_interval(self, X: Any, level: float = 0.95, init_score: Any = None) -> np.ndarray:
        """The lower and upper end of each row's interval for a new y: rows × 2.

        Raises:
            ValueError: If there are too few calibration rows for the level; 0.95 needs 19.
        """
        check_is_fitted(self)
        level = share(level, "level")
        half_width: Any = conformal_quantile(self.errors_, level)
        if math.isinf(half_width):
            n, needed = len(self.errors_), math.ceil(round(level / (1 - level), 6))
            raise ValueError(
                f"level={level} needs {needed:,} calibration rows or more, and the fit had {n:,}. "
                f"Bring more rows, raise calibration_size, or ask for a level up to {n}/{n + 1}."
            )
        if self.noise_estimator_ is not None:
            half_width *= np.maximum(_predict(self.noise_estimator_, X), self._least_noise)
        y_hat = self.predict(X, init_score)
        ends = np.column_stack([y_hat - half_width, y_hat + half_width])
        ends[self._seems_positive & (y_hat[:, None] >= 0) & (ends < 0)] = 0
        return ends.clip(*self._bounds)

    @property
    def n_features_in_(self) -> int:
        """The number of columns that the estimator was fitted on."""
        return self.estimator_.n_features_in_

    @property
    def feature_names_in_(self) -> np.ndarray:
        """Their names, if they had any."""
        return self.estimator_.feature_names_in_

    @feature_names_in_.setter
    def feature_names_in_(self, names: None) -> None:
        self.estimator_.feature_names_in_ = names  # SHAP sets None, and then passes arrays

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self.estimator).input_tags
        tags.input_tags.sparse = False
        return tags


def _read_bounds(bounds: Any, y: np.ndarray) -> tuple[float, float]:
    ends = np.array((None, None) if bounds is None else bounds, dtype=float)  # None becomes NaN
    if ends.shape != (2,) or y.min() < ends[0] or y.max() > ends[1]:
        raise ValueError(
            f"bounds must be (lowest, highest) and hold every y, which runs from {y.min():g} to "
            f"{y.max():g}. It is {bounds!r}."
        )
    return np.fmax(ends[0], -np.inf), np.fmin(ends[1], np.inf)


def _take(X: Any, rows: np.ndarray) -> Any:
    """Some rows, in the container that they came in."""
    if isinstance(X, list):
        return [X[k] for k in rows]
    return X[rows] if isinstance(X, np.ndarray) or not hasattr(X, "take") else X.take(rows)


def _parts(estimator: Any) -> list[Any]:
    return [part for part in estimator.get_params().values() if hasattr(part, "fit")]


def _keyword(estimator: Any, name: str) -> str:
    """How `fit` takes an argument. "" for groups that no part of the estimator has a use for."""
    is_routed = get_config()["enable_metadata_routing"]
    if isinstance(estimator, Pipeline) and not is_routed:
        step, last = estimator.steps[-1]
        return (inner := _keyword(last, name)) and f"{step}__{inner}"
    if isinstance(estimator, TransformedTargetRegressor) and estimator.regressor is not None:
        return _keyword(estimator.regressor, name)
    if name != "groups" or has_fit_parameter(estimator, name):
        return name
    if not any(has_fit_parameter(part, name) for part in _parts(estimator)):
        return ""
    if is_routed:
        return name
    raise ValueError(
        f"{type(estimator).__name__} would not pass groups on to the model inside it. Turn on "
        "scikit-learn's metadata routing, and call set_fit_request(groups=True) on that model."
    )


def _predict(estimator: Any, X: Any, init_score: Any = None) -> np.ndarray:
    """One finite number for each row: a column would broadcast, and NaN would sort last."""
    offset = {} if init_score is None else {"init_score": init_score}
    y_hat = np.asarray(estimator.predict(X, **offset), dtype=float)
    name = f"The prediction of {type(estimator).__name__}"
    return vectors.finite_numbers(y_hat.reshape(len(y_hat)), name)
