"""The explanation of single predictions."""

import textwrap
from collections.abc import Iterable
from dataclasses import KW_ONLY, InitVar, dataclass, replace
from functools import partial
from numbers import Integral
from os import PathLike
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ga2m_ref import plots
from ga2m_ref._files import write_text
from ga2m_ref.explain._base import Explanation, as_list
from ga2m_ref.explain._frame import Frame
from ga2m_ref.explain._html import page
from ga2m_ref.model import LINKS, Feature
from ga2m_ref.plots import _names, _numbers
from ga2m_ref.plots._names import literal
from ga2m_ref.plots._wording import MISSING, marked

_DEFAULT_ROWS = 5


@dataclass(eq=False, repr=False)
class LocalExplanation(Explanation):
    """Single predictions, each taken apart into the intercept and what every term adds.

    It draws itself as the last line of a notebook cell.

    Args:
        model: The fitted model.
        X: The rows, as the matrix of floats that the model reads.
        values: The same rows as the user gave them, with a column for each feature, in order.
        y: The actual values or labels.
        offset: The ``init_score`` of each row, on the link scale.
        name: A title.
        target_name: What the model predicts.
        classes: A classifier's labels. With two, the scores are log-odds of the second.
        summary: The estimator's, for the model's quality and the fit's warnings.
    """

    X: InitVar[np.ndarray]
    values: InitVar[pd.DataFrame]
    _: KW_ONLY
    y: InitVar[Any] = None
    offset: InitVar[np.ndarray | None] = None

    def __post_init__(
        self, X: np.ndarray, values: pd.DataFrame, y: Any, offset: np.ndarray | None
    ) -> None:
        # With the rows' offsets in it, the total is a whole prediction and not a rate.
        self.model = model = self.model if offset is None else replace(self.model, has_offset=False)
        self._X, self._index = np.array(X, dtype=float), values.index.copy()
        self._values = values.to_numpy(dtype=object, copy=True)
        self._y = None if y is None else np.array(y).ravel()
        if self._y is not None and len(self._y) != len(X):
            raise ValueError(f"X has {len(X)} rows, but y has {len(self._y)} values.")
        # Every array has a last axis for the scores: one for each class, or else of length 1.
        self._intercept = np.atleast_1d(model.intercept)
        shape = (len(X), len(self._intercept))
        self._parts = model.eval_terms(X).reshape(len(X), len(model.terms), shape[1])
        self._offset = None
        total = model.decision_function(X).reshape(shape)
        if offset is not None:
            self._offset = np.broadcast_to(np.array(offset, float).reshape(len(X), -1), shape)
            total = total + self._offset
        self._predicted = model.inverse_link(total)
        self._had_gaps = {i: model.bin_weights(i)[0] > 0 for i in model.used_features}

    def plot(
        self,
        rows: int | Iterable[int] | None = None,
        *,
        max_terms: int = 8,
        of_class: object = None,
    ) -> Figure:
        """Draw each row's way from the intercept to its prediction.

        Args:
            rows: The position of a row, or a list of them; by default, the first five.
            max_terms: How many terms get a bar of their own. The others share one.
            of_class: With three or more classes, the one to explain instead of the predicted one.
        """
        return self._figure(
            plt.figure, lambda figure: self._draw(figure, rows, max_terms, of_class)
        )

    def to_frame(self) -> pd.DataFrame:
        """One line for each row (and class) and term, after the intercept and any offset.

        ``row`` is the row's position. Its ``contribution`` column adds up to the prediction on
        the link scale. ``predicted`` is on the scale of y or, for a classifier, the probability
        of ``class``. The frame's ``to_csv`` and ``to_excel`` put ``'`` before any text that a
        spreadsheet would run as a formula.
        """
        n_rows, _, n_scores = self._parts.shape
        starts = {"intercept": np.broadcast_to(self._intercept, (n_rows, n_scores))}
        starts |= {} if self._offset is None else {"offset": self._offset}
        parts = np.concatenate([np.stack(list(starts.values()), axis=1), self._parts], axis=1)
        cells = [self._cells(row) for row in range(len(self._X))]
        values = np.array([[""] * len(starts) + self._term_values(row) for row in cells], object)
        row, c, k = np.indices((n_rows, n_scores, parts.shape[1])).reshape(3, -1)

        columns: dict[str, Any] = {"row": row}
        if self._words.labels:
            columns["class"] = pd.Index(self._words.labels[-n_scores:])[c]
        columns["term"] = np.array([*starts, *self.model.term_names], object)[k]
        columns["value"], columns["contribution"] = values[row, k], parts[row, k, c]
        columns["predicted"] = self._predicted[row, c]
        if self._y is not None:
            columns["actual"] = self._y[row]
        return Frame(columns)

    def to_html(self, path: str | PathLike) -> None:
        """Write one file that opens offline in any browser, with a picker for every row."""
        rows = range(len(self._X))
        content = {
            "headlines": [self._headline(row) for row in rows],
            "values": [self._term_values(self._cells(row)) for row in rows],
            "cautions": [self._cautions(row) for row in rows],
            "parts": self._parts.tolist(),
            "offsets": None if self._offset is None else self._offset.tolist(),
        }
        write_text(path, page("local", self, content))

    def _draw(
        self, figure: Figure, rows: Any = None, max_terms: int = 8, of_class: object = None
    ) -> list[str]:
        model, n_rows = self.model, len(self._parts)
        chosen = self._words.find_class(of_class)
        if not isinstance(max_terms, Integral) or max_terms < 1:
            raise ValueError(f"max_terms must be a whole number from 1 up, not {max_terms!r}.")
        shown = as_list(range(min(n_rows, _DEFAULT_ROWS)) if rows is None else rows, "rows")
        n_bars = 3 + min(len(model.terms), max_terms + 1) + (self._offset is not None)
        figure.set_size_inches(8, 0.3 + len(shown) * (0.9 + 0.18 * n_bars))

        for row, ax in zip(shown, figure.subplots(len(shown), squeeze=False)[:, 0]):
            if not isinstance(row, Integral) or not -n_rows <= int(row) < n_rows:
                raise ValueError(f"rows takes positions from 0 to {n_rows - 1}, not {row!r}.")
            row = int(row)
            c = int(self._predicted[row].argmax()) if chosen is None else chosen
            values = self._term_values(self._short_cells(row))
            lines = [f"{name} = {text}" for name, text in zip(_names.term_names(model, 32), values)]
            actual = self._actual(row) if model.link == "identity" else None
            plots.plot_contributions(
                list(map(marked, lines, self._words.marks)),
                self._parts[row, :, c],
                self._intercept[c],
                ax,
                offset=None if self._offset is None else self._offset[row, c],
                actual=None if actual is None else float(actual),
                max_terms=max_terms,
            )
            # Not matplotlib's own wrapping, which reads "$a$" as maths whatever it is told.
            lines = [self._headline(row, chosen, length=24), *self._cautions(row, length=24)[:3]]
            ax.set_title("\n".join(textwrap.fill(s, 64) for s in lines), fontsize=10, **literal())
            figure.set_figheight(figure.get_figheight() + 0.2 * (len(lines) - 1))
            ax.set_xlabel(self._words.scale(c, 40), fontsize=9, **literal())
        notes = [f"The last step: {formula}."] if (formula := LINKS[model.link].formula) else []
        if rows is None and n_rows > len(shown):
            notes += [f"The first {len(shown)} of {n_rows:,} rows; plot(rows=[...]) draws others."]
        return notes

    def _cells(self, row: int) -> list[str]:
        """The row's values in full, so that each can be looked up in its term."""
        texts = []
        for feature, x, given in zip(self.model.features, self._X[row], self._values[row]):
            if np.isnan(x):
                texts.append(MISSING if pd.isna(given) is True else str(given))
            elif feature.kind == "continuous":
                texts.append(_numbers.exact(x))
            else:
                texts.append(feature.levels[int(x)] if x >= 0 else str(given))
        return texts

    def _short_cells(self, row: int) -> list[str]:
        """The row's values for a figure. A number is rounded only as far as it keeps its bin."""

        def short(feature: Feature, x: float, text: str) -> str:
            if feature.kind != "continuous":
                return _names.shorten_all([*feature.levels, text], 20)[-1]
            if not np.isfinite(x):
                return _names.shorten(text, 20)
            return _numbers.within(x, np.abs(feature.cuts - x).min(initial=np.inf), 5)

        return list(map(short, self.model.features, self._X[row], self._cells(row)))

    def _term_values(self, cells: list[str]) -> list[str]:
        return [", ".join(cells[i] for i in term.features) for term in self.model.terms]

    def _actual(self, row: int) -> Any:
        return None if self._y is None or pd.isna(self._y[row]) else self._y[row]

    def _cautions(self, row: int, length: int = 1000) -> list[str]:
        """The row's values that are unlike any in training, in the words of fields.js."""
        notes = []
        for i, text in enumerate(self._cells(row)):
            feature, x = self.model.features[i], self._X[row, i]
            name, text = (_names.shorten(str(each), length) for each in (feature.name, text))
            if i not in self._had_gaps:  # no term reads it
                continue
            if np.isnan(x) and not self._had_gaps[i]:
                notes.append(f"{name} was never missing in the training rows.")
            elif feature.kind != "continuous" and x < 0:
                notes.append(f"{name} = {text} is a category that no training row had.")
            elif feature.kind == "continuous" and (x < feature.span[0] or x > feature.span[1]):
                span = " to ".join(map(_numbers.exact, feature.span))
                notes.append(f"{name} = {text} is outside the training range, {span}.")
        return notes

    def _headline(self, row: int, c: int | None = None, length: int = 1000) -> str:
        """The prediction and the actual value. A probability always comes with its class."""
        predicted, link, actual = self._predicted[row], self.model.link, self._actual(row)
        if self._words.labels:
            given = [] if actual is None else [actual]
            labels = _names.shorten_all([*self._words.labels, *given], length)
            best = int(predicted[0] > 0.5) if link == "logit" else int(predicted.argmax())
            c = 1 if link == "logit" else best if c is None else c
            p = predicted[0 if link == "logit" else c]  # never rounded to a certainty
            chance = "> 0.999" if p > 0.999 else f"= {_numbers.number(p, 3)}" if p else "< 1e-300"
            text = f"P(“{labels[c]}”) {chance}, predicted “{labels[best]}”"
            text += f", actual “{labels[-1]}”" if given else ""
        else:
            # Digits enough to show what the terms did, however large the intercept.
            step = np.abs(self._parts[row]).max(initial=0) if link == "identity" else 0
            amount = partial(_numbers.within, tolerance=step / 200 or np.inf, digits=4)
            text = f"predicted {amount(predicted[0])}" + " = exp(total)" * (link == "log")
            text += "" if actual is None else f", actual {amount(float(actual))}"
        text += ", the actual value is missing" * (self._y is not None and actual is None)
        return f"Row {_names.shorten(str(self._index[row]), max(length, 30))}: {text}"

    def _as_text(self) -> str:
        lines, names = [], list(map(marked, self.model.term_names, self._words.marks))
        for row in range(min(len(self._parts), _DEFAULT_ROWS)):
            c = int(self._predicted[row].argmax())
            parts = self._parts[row, :, c]
            largest = [f"{names[k]} {parts[k]:+.3g}" for k in np.argsort(-np.abs(parts))[:3]]
            notes = [f"largest in {self._words.scale(c, 40)}: {', '.join(largest)}"]
            lines.append("\n  ".join([self._headline(row), *notes, *self._cautions(row)]))
        return "\n".join(lines)
