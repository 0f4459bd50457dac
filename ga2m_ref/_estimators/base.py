"""What every estimator here can do: one way to fit, and then all that its model offers.

This file is their manual. Each method hands its work to a function on the `AdditiveModel`.
"""

import copy
import os
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, is_classifier
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ga2m_ref import purify
from ga2m_ref._edit.flatten import flattened
from ga2m_ref._edit.monotone import monotonized
from ga2m_ref._edit.simplify import simplified
from ga2m_ref._edit.terms import recalibrated, tidied, without
from ga2m_ref._estimators.views import ReadOnlyList, TermScores, in_place_of, with_tables
from ga2m_ref._fit.losses import Loss, named_loss
from ga2m_ref._fit.records import Fit, Rows
from ga2m_ref._inference import intervals
from ga2m_ref._inference.noise import Noise
from ga2m_ref._inference.quality import facts_of
from ga2m_ref._inputs import new_rows, requests
from ga2m_ref._inputs.parameters import share
from ga2m_ref._inputs.table import read_table
from ga2m_ref._inputs.training import read_training_rows
from ga2m_ref._inputs.vectors import one_per_row, read_offset, read_vectors
from ga2m_ref._io import saving
from ga2m_ref._io.sql import to_sql
from ga2m_ref._io.state import State, handed_over
from ga2m_ref._messages import warn
from ga2m_ref.explain import GlobalExplanation, LocalExplanation
from ga2m_ref.explain._ratios import ratios
from ga2m_ref.explain._shapley import shapley_values
from ga2m_ref.explain._summary import Summary
from ga2m_ref.model import AdditiveModel
from ga2m_ref.plots._wording import Words


class AdditiveEstimator(BaseEstimator, ABC):
    """The base of the estimators whose fitted model is an intercept and lookup tables.

    An edit returns a new, centred estimator and leaves this one alone. It adds a line to
    `edits_`, and drops the bands of the terms that it changed. A new `fit` forgets every edit.
    """

    feature_types: Any

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, init_score: Any = None, groups: Any = None
    ) -> Self:
        """Learn the terms, and how sure they are.

        One :class:`~ga2m_ref.DataWarning` lists any reasons not to believe the model, and
        ``summary()`` keeps them. A fit that fails or is interrupted changes nothing.

        Args:
            X: A DataFrame or a 2-D array. Categories and missing values need no preparation.
            y: One target for each row, matched by position.
            sample_weight: Each row's weight, in the sense of ``weight_kind``. 0 drops the row.
            init_score: An offset on the link scale, such as log exposure; rows × classes for
                three or more classes. It is not stored, so ``predict`` needs it as well.
            groups: Each row's group, such as a patient. Intervals and tests then allow for the
                rows of a group being alike, and no validation split separates them.
        """
        frame, by_name = read_table(X)
        rows, classes = read_training_rows(
            frame, y, sample_weight, init_score, groups, given=self._reading(len(frame))
        )
        fit = self._run_engine(rows)
        has_noise = classes is None and fit.held_out_scores is not None
        has_offset = rows.offset is not None and bool(rows.offset.any())
        state = State(
            by_name=by_name,
            target_name=str(y.name) if isinstance(y, pd.Series) and y.name is not None else None,
            attributes=fit.attributes | {"classes_": classes},
            facts=facts_of(fit, rows),
            noise=Noise.measured(fit, rows) if has_noise else None,
            model=replace(fit.model, has_offset=has_offset),
        )
        warn(fit.findings)
        return self._store(state)

    @abstractmethod
    def _reading(self, n_rows: int) -> Mapping[str, Any]:
        """The parameters by which the training rows are read, with an objective that it can fit."""

    @abstractmethod
    def _run_engine(self, rows: Rows) -> Fit:
        """Check the other parameters and fit the rows, without changing `self`."""

    @abstractmethod
    def _loss(self) -> Loss:
        """By which the fitted model is judged."""

    def _store(self, state: State) -> Self:
        """Take on the whole fitted state in one step, which Ctrl-C cannot split."""
        self._fitted = replace(state, model=tidied(state.model))
        return self

    @property
    def _state(self) -> State:
        check_is_fitted(self)
        return self._fitted

    # ---- The tables

    @property
    def model_(self) -> AdditiveModel:
        """The fitted :class:`~ga2m_ref.model.AdditiveModel`."""
        return self._state.model

    @model_.setter
    def model_(self, model: AdditiveModel) -> None:
        if not isinstance(model, AdditiveModel):
            raise TypeError(f"model_ must be an AdditiveModel, not a {type(model).__name__}.")
        self._fitted = replace(self._state, model=model)

    @property
    def intercept_(self) -> float | np.ndarray:
        """The mean training score on the link scale; one for each of three or more classes."""
        return self.model_.intercept

    @intercept_.setter
    def intercept_(self, value: Any) -> None:
        new = in_place_of(self.intercept_, value, "intercept_")
        self.model_ = self.model_.logged("The intercept was set by hand.", intercept=new[()])

    @property
    def term_names_(self) -> list[str]:
        """The main effects, named after their features, and then the pairs, named "a & b"."""
        return ReadOnlyList(self.model_.term_names)

    @property
    def term_features_(self) -> list[tuple[int, ...]]:
        """The column positions of each term."""
        return ReadOnlyList(term.features for term in self.model_.terms)

    @property
    def term_scores_(self) -> list[np.ndarray]:
        """Each term's table. Each axis runs: missing, the bins in order, unseen category.

        ``term_scores_[k] = table`` replaces a table, drops its band and notes the edit.
        ``term_scores_[k][:] = 0`` changes the table in place, and does neither.
        """
        return TermScores(self)

    @term_scores_.setter
    def term_scores_(self, tables: Any) -> None:
        self.model_ = with_tables(self.model_, tables)

    @property
    def n_features_in_(self) -> int:
        """The number of columns seen by `fit`."""
        return len(self.model_.features)

    @property
    def feature_names_in_(self) -> np.ndarray:
        """The column names seen by `fit`. As in scikit-learn, only if all were strings."""
        names = [feature.name for feature in self.model_.features]
        if not (self._state.by_name and all(isinstance(name, str) for name in names)):
            raise AttributeError("feature_names_in_ needs a fit on columns named by strings.")
        return np.broadcast_to(np.array(names, dtype=object), len(names))  # a read-only view

    @feature_names_in_.setter
    def feature_names_in_(self, names: None) -> None:
        """SHAP sets None, after which columns are matched by position."""
        if names is not None:
            raise AttributeError("feature_names_in_ is set by fit: rename the columns and refit.")
        self._fitted = replace(self._state, by_name=False)

    @property
    def edits_(self) -> tuple[str, ...]:
        """One sentence for each edit since the fit, oldest first. They are saved and reported."""
        return self.model_.edits

    @property
    def feature_importances_(self) -> np.ndarray:
        """For each feature, the importance of its main effect plus half that of each of its pairs.

        They sum to ``term_importances().sum()``. ``RFE`` and ``SelectFromModel`` read them.
        """
        model = self.model_
        importances = np.zeros(len(model.features))
        for term, importance in zip(model.terms, model.term_importances()):
            importances[list(term.features)] += importance / len(term.features)
        importances.flags.writeable = False  # a write would change nothing in the model
        return importances

    def eval_terms(self, X: Any) -> np.ndarray:
        """What each term adds to each row: rows × terms (× classes).

        ``intercept_ + eval_terms(X).sum(axis=1)`` is the prediction on the link scale.
        """
        return self.model_.eval_terms(self._read_rows(X)[1])

    def term_importances(self, importance_type: str = "rms") -> np.ndarray:
        """The size of each term over the weighted training rows, in the order of `term_names_`.

        Args:
            importance_type: "rms" is √E[f²], as in Lou et al. (2013). "avg_weight" is the mean
                absolute score, which InterpretML reports. "min_max" is the range of the scores.
        """
        return self.model_.term_importances(importance_type)

    # ---- Explanations

    def explain_global(
        self,
        name: str | None = None,
        X: Any = None,
        y: Any = None,
        *,
        sample_weight: Any = None,
        init_score: Any = None,
    ) -> GlobalExplanation:
        """The importance and the shape of every term, and how well the model predicts.

        Args:
            name: A title.
            X: Test rows. The report and the figures then show the model's quality on them and
                the shapes' partial residuals, and ``plot_residuals()`` draws their residuals.
            y, sample_weight, init_score: Their targets, weights and offsets, as in `fit`.
        """
        if pd.api.types.is_list_like(name) or (X is None) != (y is None):
            raise ValueError(
                "Pass test rows by name, and both: explain_global(X=X_test, y=y_test)."
            )
        test = None
        if X is not None:
            test = self._labelled_rows(X, y, sample_weight, init_score, self._loss())
        return GlobalExplanation(self.model_, name=name, test=test, **self._description())

    def explain_local(
        self, X: Any, y: Any = None, name: str | None = None, init_score: Any = None
    ) -> LocalExplanation:
        """How the terms add up to the prediction for each row of X.

        Args:
            X: The rows to explain.
            y: Their true targets, to show beside the predictions.
            name: A title.
            init_score: Their offsets, if the model was fitted with one.
        """
        frame, matrix = self._read_rows(X)
        y = None if y is None else one_per_row(y, "y", frame)
        offset = self._offset(init_score, frame)
        return LocalExplanation(
            self.model_, matrix, frame, y=y, offset=offset, name=name, **self._description()
        )

    def shapley_values(self, X: Any, background: Any) -> np.ndarray:
        """Each feature's exact share of each row's score: rows × features (× classes).

        A row's values sum to its score on the link scale, less the mean score of the background.
        An absent feature takes its value from a background row, whatever the other features are
        (the interventional definition). An offset is no feature, and has no share.

        Args:
            X: The rows to explain.
            background: The rows to compare them with, such as the approved applicants.
        """
        rows = self._read_rows(X)[1]
        try:
            others = self._read_rows(background)[1]
        except (TypeError, ValueError) as error:  # its message calls every table X
            raise type(error)(f"background is read like X, and cannot be used. {error}") from None
        return shapley_values(self.model_, rows, others)

    # ---- How sure it is

    def summary(self) -> Summary:
        """The fit's quality on held-out rows, each term's importance and p-value, and any doubts.

        Print it, or read its fields: see :class:`~ga2m_ref.explain.Summary`.
        """
        model, facts = self.model_, self._state.facts
        if set(model.edits) - {purify._EDIT}:  # the figures describe other predictions
            facts = replace(facts, loss=None, constant_loss=None, r2=None, auc=None)
        return Summary(**vars(facts), _model=model)

    @property
    def dof_(self) -> float:
        """The degrees of freedom of the standard errors. With few, the intervals are wider."""
        if self.model_.covariance is None:
            raise AttributeError("dof_ needs a model with confidence intervals.")
        return self.model_.covariance.dof

    def term_interval(self, feature: Any, values: Any, level: float = 0.95) -> np.ndarray:
        """A confidence interval for one term, on the link scale: values (× classes) × 2.

        The term is centred over the training rows. An interval holds at one value, not along the
        whole curve at once. Beyond the training range, it widens with the distance.

        Args:
            feature: A column's name or position; or a pair, as a tuple of two.
            values: Values of that column, which may be categories or missing. A pair takes two
                columns, in the order in which you named them.
            level: The chance that one interval holds the true term, between 0 and 1.

        Raises:
            ValueError: If the term has no band. The message gives the reason.
        """
        k, X = requests.term_values(self.model_, feature, values)
        self._require_bands([k])
        return intervals.term_interval(self.model_, k, X, share(level, "level"))

    def contrast(self, A: Any, B: Any, level: float = 0.95) -> intervals.Contrast:
        """The mean over the rows of F(A) − F(B), on the link scale, with a confidence interval.

        With ``A = X.assign(dose=X.dose + 10)`` and ``B = X``, it is the effect of ten more units,
        pairs included. With a log or logit link, its ``exp`` is a ratio. Offsets play no part.

        Args:
            A: Rows.
            B: As many other rows, or one row to compare them all with.
            level: The chance that the interval holds the true difference.

        Returns:
            A named tuple of ``estimate``, ``lower`` and ``upper``. With three or more classes,
            each is a Series by class.
        """
        self._require_bands()
        a, b = self._read_rows(A)[1], self._read_rows(B)[1]
        if len(a) != len(b) and 1 not in (len(a), len(b)):
            raise ValueError(f"A has {len(a):,} rows, so B needs as many or one, not {len(b):,}.")
        found = intervals.contrast(self.model_, a, b, share(level, "level"))
        by_class = partial(pd.Series, index=self._state.classes)
        return intervals.Contrast(*map(by_class if np.ndim(found.estimate) else float, found))

    def ratios(
        self, feature: str | int, reference: Any = None, level: float = 0.95, values: Any = None
    ) -> pd.DataFrame:
        """Odds ratios (for classes) or relativities (with a log link) against a reference value.

        There is a row for each category, each bin with training rows, and last for missing values.
        ``.loc`` finds a number's bin, or a category by its text, such as ``"True"``. The odds
        are those of ``classes_[1]``, as the heading of the columns says. With three or more
        classes, there is a block for the odds of each against ``classes_[0]``. The columns are:

        - ``ratio``: exp(the score at this value - the score at the reference). For a feature that
          is in pairs, it is the geometric mean over the partners' training values.
        - ``lower``, ``upper``: its confidence interval, if the feature's terms have bands.
        - ``smallest``, ``largest``: for a feature in pairs, the extremes over the partners.
        - ``weight``: the training weight of the bin, by default its number of rows.

        Args:
            feature: A column's name or position.
            reference: A value of it. None takes the most common category, or the median.
            level: The chance that one interval holds the true ratio.
            values: The values to give rows for, in place of every bin.
        """
        model, level = self.model_, share(level, "level")
        i = requests.used_feature(model, feature, "ratios")
        words = Words(model, self._state.target_name, self._state.classes)
        return ratios(words, i, reference, level, values)

    def _require_bands(self, terms: Sequence[int] | None = None) -> None:
        if not intervals.has_bands(self.model_, terms):
            raise ValueError(
                intervals.why_no_bands(self.model_, self._state.facts.rows is not None)
            )

    # ---- Edits

    def purified(self) -> Self:
        """A copy with the same predictions, whose pairs hold no main effect."""
        return self._with_model(purify.purified(self.model_))

    def without(self, *terms: str | int | tuple[str | int, ...]) -> Self:
        """A copy without some terms. The others stay as they are: nothing is refitted.

        Args:
            terms: A feature's name or position removes its main effect and all of its pairs.
                A pair is a tuple, or a name such as ``"a & b"``.
        """
        return self._with_model(without(self.model_, terms))

    def flattened(self, feature: str | int, low: Any = None, high: Any = None) -> Self:
        """A copy that gives one score, their mean over the training rows, to a range of values.

        The feature's pairs are flattened too, so within the range the prediction does not depend
        on the feature. No other prediction changes. A bound inside a bin splits it, and the bin's
        rows are taken to be evenly spread. A bound at the end of the training range, or beyond
        it, leaves that end open. If the feature holds whole numbers, 3 to 8 means 2.5 to 8.5.

        Args:
            feature: A column's name or position.
            low: The lowest value of the range, or a list of categories. None is an open end.
            high: The highest value of the range. None is an open end.
        """
        return self._with_model(flattened(self.model_, feature, low, high))

    def monotonized(self, feature: str | int, direction: int | str) -> Self:
        """The nearest model whose prediction never falls, or never rises, with a feature.

        It holds whatever the other features are, so the feature's pairs change too. Nearest means
        the least mean squared change of the training rows' scores. Missing values have no place
        in the order. If the prediction was monotone in another feature, it still is.

        Args:
            feature: The name or position of a continuous or an ordinal column.
            direction: 1 or ``"increasing"``, -1 or ``"decreasing"``. For two classes, it refers
                to the probability of ``classes_[1]``. More classes are refused.
        """
        return self._with_model(monotonized(self.model_, feature, direction))

    def recalibrated(
        self, X: Any, y: Any, sample_weight: Any = None, init_score: Any = None
    ) -> Self:
        """A copy with a new intercept, such that the predictions for X sum to the targets y.

        For a classifier, each class's probabilities sum to the number of its rows.

        Args:
            X: The rows, for example those of a recent month.
            y, sample_weight, init_score: Their targets, weights and offsets, as in `fit`.
        """
        loss = named_loss("log_loss" if is_classifier(self) else "rmse")  # a sum may include a 0
        rows = self._labelled_rows(X, y, sample_weight, init_score, loss)
        return self._with_model(recalibrated(self.model_, rows))

    def simplified(
        self,
        X: Any,
        y: Any,
        tolerance: float = 0.01,
        sample_weight: Any = None,
        init_score: Any = None,
    ) -> Self:
        """A scorecard: a copy with few bins and few terms, whose loss on X is only a little higher.

        Bins merge into their mean, and small terms go. Nothing is refitted, so earlier repairs
        hold: what was removed, flat or monotone stays so. Recalibrate afterwards.

        Args:
            X: The rows on which to measure the loss. The training rows give a cautious result,
                because there even the noise that the model has learnt seems to be of use.
            y, sample_weight, init_score: Their targets, weights and offsets, as in `fit`.
            tolerance: The share by which the loss may rise. It is the deviance of the objective:
                the squared error (not its root) for ``"rmse"``, the log loss for classes.
        """
        rows = self._labelled_rows(X, y, sample_weight, init_score, self._loss())
        return self._with_model(simplified(self.model_, rows, tolerance))

    def _with_model(self, model: AdditiveModel) -> Self:
        """A copy that shares no table with this estimator."""
        return copy.deepcopy(handed_over(self, model))

    # ---- Files and queries

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted estimator as JSON, which :func:`ga2m_ref.load` reads back exactly."""
        saving.save(handed_over(self, self.model_), path)

    def to_sql(
        self,
        table: str | Sequence[str],
        keep: str | Sequence[str] = (),
        init_score: str | Sequence[str] | int | None = None,
    ) -> str:
        """One ``SELECT`` that scores every row of a table, in SQLite, DuckDB or PostgreSQL.

        Its column ``score`` is on the link scale. ``prediction`` is E[y], which for two classes is
        the probability of ``classes_[1]``. With more classes, they are ``score_<class>`` and
        ``prediction_<class>``. NULL, NaN and empty text are missing; a row with other text in
        place of a number gets NULL. Spaces at the ends of a label, and its case, do not matter.
        Unless the link is the identity, SQLite needs version 3.35 with its mathematical functions.

        Args:
            table: The table's name, or its parts, as in ``("sales", "customers")``.
            keep: Columns to copy into the result, such as a key.
            init_score: The column that holds the offset (one for each of three or more classes),
                or 0 for none.
        """
        new_rows.check_offset(self.model_, init_score)
        return to_sql(self.model_, table, keep, init_score, self._state.classes)

    # ---- Reading new rows

    def _description(self) -> dict[str, Any]:
        """What both explanations are told."""
        names = {"target_name": self._state.target_name, "classes": self._state.classes}
        return names | {"summary": self.summary()}

    def _read_rows(self, X: Any) -> tuple[pd.DataFrame, np.ndarray]:
        """New rows as the user's cells in the model's column order, and as its float matrix."""
        return new_rows.read_new_rows(X, self.model_, self._state.by_name, type(self).__name__)

    def _offset(self, init_score: Any, frame: pd.DataFrame) -> np.ndarray | None:
        new_rows.check_offset(self.model_, init_score)
        return read_offset(init_score, frame, np.size(self.model_.intercept))

    def _matrix_and_scores(self, X: Any, init_score: Any) -> tuple[np.ndarray, np.ndarray]:
        """That matrix, and the rows' predictions on the link scale, offset included."""
        frame, matrix = self._read_rows(X)
        offset, scores = self._offset(init_score, frame), self.model_.decision_function(matrix)
        return matrix, scores if offset is None else scores + offset

    def _labelled_rows(
        self, X: Any, y: Any, sample_weight: Any, init_score: Any, loss: Loss
    ) -> Rows:
        """The rows of positive weight, always with weights and an offset. y must suit the loss."""
        (frame, matrix), model = self._read_rows(X), self.model_
        new_rows.check_offset(model, init_score)
        init_score, classes = 0 if init_score is None else init_score, self._state.classes
        kept, y, _, w, offset, _ = read_vectors(
            frame, loss, y, sample_weight, init_score, classes=classes
        )
        w = np.ones(len(y)) if w is None else w / w.max()
        return Rows(matrix[kept], y, list(model.features), loss, w, offset)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_fitted")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.categorical = tags.input_tags.string = True
        return tags
