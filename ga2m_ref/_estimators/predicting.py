"""From the sum of the terms to a prediction: of a number, or of a class."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import Tags

from ga2m_ref._estimators.base import AdditiveEstimator
from ga2m_ref._fit.losses import Loss, Tweedie, named_loss
from ga2m_ref._inference import intervals
from ga2m_ref._inputs.parameters import one_of, share
from ga2m_ref._inputs.vectors import check_order


class AdditiveRegressor(RegressorMixin, AdditiveEstimator):
    """An additive estimator of a number, under the loss that its `objective` names."""

    objective: str | None

    def predict(self, X: Any, init_score: Any = None) -> np.ndarray:
        """E[y] for each row. ``init_score=0`` gives the rate per unit of exposure."""
        return self.model_.inverse_link(self._matrix_and_scores(X, init_score)[1])

    def score(self, X: Any, y: Any, sample_weight: Any = None, init_score: Any = None) -> float:
        """R² of the predictions."""
        check_order(X=X, y=y, sample_weight=sample_weight)
        return float(r2_score(y, self.predict(X, init_score), sample_weight=sample_weight))

    def predict_interval(
        self, X: Any, level: float = 0.95, kind: str = "prediction", init_score: Any = None
    ) -> np.ndarray:
        """The lower and upper end of each row's interval, on the scale of y: rows × 2.

        Beyond the training range, it widens with the distance.

        Args:
            X: The rows.
            level: The chance that the interval holds its target, between 0 and 1.
            kind: The target. ``"prediction"`` is a new y. It comes from the errors on held-out
                rows, and holds on average over rows like those, whatever their weights.
                ``"confidence"`` is E[y]. ``"reproduction"`` is what a fit on as many new rows
                would predict.
            init_score: The rows' offsets, if the model was fitted with one.

        Raises:
            ValueError: If the model has no bands. The message gives the reason.
        """
        one_of(kind, "kind", ("prediction", "confidence", "reproduction"))
        self._require_bands()
        model, level = self.model_, share(level, "level")
        matrix, F = self._matrix_and_scores(X, init_score)
        if kind != "prediction":
            fits = 2 if kind == "reproduction" else 1  # whose errors add
            return intervals.mean_interval(model, matrix, F, model.t_quantile(level) * fits**0.5)
        if self._state.noise is None:
            raise ValueError(
                "This model does not know the spread of a new y. Use kind='confidence', or refit."
            )
        return self._state.noise.interval(model, matrix, F, level)

    def _reading(self, n_rows: int) -> Mapping[str, Any]:
        if self.objective is not None and named_loss(self.objective).is_for_classes:
            raise ValueError(f"objective={self.objective!r} is for classes: use GA2MClassifier.")
        return vars(self)

    def _loss(self) -> Loss:
        is_imported = str(self.objective) == "rmse_log"
        return Tweedie(0.0) if is_imported else named_loss(self.objective or "rmse")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        with suppress(ValueError):  # only `fit` may refuse a parameter
            tags.target_tags.positive_only = not self._loss().allows_negative
        return tags


class AdditiveClassifier(ClassifierMixin, AdditiveEstimator):
    """An additive estimator of the probabilities of classes."""

    @property
    def classes_(self) -> np.ndarray:
        """The class labels, sorted. They may be replaced by as many others."""
        return np.asarray(self._state.classes)

    @classes_.setter
    def classes_(self, labels: Any) -> None:
        labels, n = np.asarray(labels), len(self.classes_)
        if labels.shape != (n,) or len(set(labels)) != n:
            raise ValueError(f"classes_ must be an array of {n} different labels.")
        attributes = self._state.attributes | {"classes_": labels}
        self._fitted = replace(self._state, attributes=attributes)

    def decision_function(self, X: Any, init_score: Any = None) -> np.ndarray:
        """The log-odds of ``classes_[1]`` or, with three or more classes, rows × class scores."""
        return self._matrix_and_scores(X, init_score)[1]

    def predict_proba(self, X: Any, init_score: Any = None) -> np.ndarray:
        """The probability of each class: rows × classes, in the order of ``classes_``."""
        scores, to_probability = self._matrix_and_scores(X, init_score)[1], self.model_.inverse_link
        return to_probability(np.column_stack([-scores, scores]) if scores.ndim == 1 else scores)

    def predict(self, X: Any, init_score: Any = None) -> np.ndarray:
        """The most probable class of each row."""
        scores = self._matrix_and_scores(X, init_score)[1]
        return self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(1)]

    def score(self, X: Any, y: Any, sample_weight: Any = None, init_score: Any = None) -> float:
        """The share of the rows whose class is predicted correctly."""
        check_order(X=X, y=y, sample_weight=sample_weight)
        return float(accuracy_score(y, self.predict(X, init_score), sample_weight=sample_weight))

    def predict_interval(
        self, X: Any, level: float = 0.95, kind: str = "confidence", init_score: Any = None
    ) -> np.ndarray:
        """A confidence interval for each row's probability of ``classes_[1]``: rows × 2.

        With three or more classes, there is one for each: rows × classes × 2. The arguments are
        those of a regressor, but ``"confidence"`` is the only kind.
        """
        one_of(kind, "A classifier's kind of interval", ("confidence",))
        self._require_bands()
        reach = self.model_.t_quantile(share(level, "level"))
        return intervals.mean_interval(self.model_, *self._matrix_and_scores(X, init_score), reach)

    def _reading(self, n_rows: int) -> Mapping[str, Any]:
        return vars(self) | {"objective": "log_loss"}

    def _loss(self) -> Loss:
        return named_loss("log_loss" if len(self.classes_) == 2 else "multinomial")
