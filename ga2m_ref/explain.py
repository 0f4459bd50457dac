"""Explanations of a whole model and of single predictions: as figures, tables and HTML."""

import io
import sys
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.backends import BackendFilter, backend_registry
from matplotlib.figure import Figure

from ga2m_ref import _html, plots
from ga2m_ref import _wording as wording
from ga2m_ref.model import AdditiveModel
from ga2m_ref.plots._terms import draw_term, main_classes
from ga2m_ref.plots._text import literal
from ga2m_ref.style import _RC

__all__ = ["GlobalExplanation", "LocalExplanation", "show"]

_DEFAULT_TERMS, _DEFAULT_ROWS = 6, 5
_MAX_PANELS = 200  # beyond this, a figure would be too tall for matplotlib to draw


class _Explanation(ABC):
    """What the two explanations share: how they reach a notebook, a window or a terminal."""

    def __init__(
        self,
        model: AdditiveModel,
        name: str | None,
        target_name: str | None,
        classes: Sequence | np.ndarray | None,
    ) -> None:
        self._model, self._target_name = model, target_name
        self._name = None if name is None else str(name)
        self._classes = wording.class_labels(model, classes)

    @abstractmethod
    def _draw(self, figure: Figure) -> None:
        """Fill an empty figure; with no further arguments, with the default view."""

    @abstractmethod
    def _summary(self) -> str:
        """A few lines of text, for where there is no screen."""

    def _figure(self, make: Callable[..., Figure], *choices: Any) -> Figure:
        # Made first: pyplot's first figure may start a backend, whose settings must outlive ours.
        figure = make(layout="constrained", facecolor="white")
        try:
            with plt.rc_context(_RC):
                self._draw(figure, *choices)
        except Exception:
            plt.close(figure)
            raise
        if self._name:
            figure.suptitle(wording.shorten(self._name, 70), fontsize=13, **literal())
        return figure

    def _scale(self, c: int | None = None) -> str:
        return wording.scale_name(self._model, self._target_name, self._classes, c)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({'' if self._name is None else repr(self._name)})"

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self._figure(Figure).savefig(image, format="png", dpi=100)
        return image.getvalue()


class GlobalExplanation(_Explanation):
    """The whole model: how much each term matters, and each term's lookup table.

    It draws itself as the last line of a notebook cell.

    Args:
        model: The fitted model.
        name: A title.
        target_name: What the model predicts.
        classes: A classifier's labels. With two, the scores are log-odds of the second.
    """

    def __init__(
        self,
        model: AdditiveModel,
        *,
        name: str | None = None,
        target_name: str | None = None,
        classes: Sequence | np.ndarray | None = None,
    ) -> None:
        super().__init__(model, name, target_name, classes)

    def plot(
        self, terms: str | int | Iterable[str | int] | None = None, *, of_class: object = None
    ) -> Figure:
        """Draw the ranked importances and the six most important terms, or just the terms given.

        Args:
            terms: The name or position of a term, or a list of them.
            of_class: With three or more classes, the only one to draw.
        """
        return self._figure(plt.figure, terms, of_class)

    def to_frame(self, term: str | int | None = None) -> pd.DataFrame:
        """The terms with their importances, greatest first; or one term's lookup table.

        Args:
            term: The name or position of a term. Its table has a row for each bin (and class),
                with the ``score``, its ``sd_over_bags`` or ``standard_error``, and the ``weight``
                of the training rows. A number x belongs to the ``bin`` with ``lower`` < x <=
                ``upper``. A pair's columns for its two features end in ``_1`` and ``_2``.
                A missing value or an unseen category that has no row here adds 0.
        """
        model = self._model
        if term is None:
            frame = pd.DataFrame({"term": model.term_names, "importance": model.term_importances()})
            return frame.sort_values("importance", ascending=False, kind="stable")

        k = wording.find_term(model, term)
        table = model.terms[k]
        in_pair = len(table.features) == 2
        places = [wording.listed_bins(model, k, axis) for axis in range(len(table.features))]
        places += [np.arange(len(self._classes))] if model.link == "softmax" else []
        cells = tuple(grid.ravel() for grid in np.meshgrid(*places, indexing="ij"))
        columns: dict[str, Any] = {}
        for i, bins, suffix in zip(table.features, cells, ["_1", "_2"] if in_pair else [""]):
            feature = model.features[i]
            columns["bin" + suffix] = np.array(wording.bin_labels(feature, in_pair), object)[bins]
            if feature.kind == "continuous":
                edges = wording.bin_edges(feature, in_pair)
                columns["lower" + suffix] = np.append(np.nan, edges[:-1])[bins]
                columns["upper" + suffix] = np.append(np.nan, edges[1:])[bins]
        if self._classes:
            columns["class"] = (
                pd.Index(self._classes)[cells[-1]] if model.link == "softmax" else self._classes[1]
            )
        columns["score"] = table.scores[cells]
        if table.spread is not None:
            spread = "sd_over_bags" if model.spread_kind == "bags" else "standard_error"
            columns[spread] = table.spread[cells]
        columns["weight"] = table.weights[cells[: len(table.features)]]
        return pd.DataFrame(columns)

    def to_html(self, path: str | PathLike) -> None:
        """Write one file that opens offline in any browser, with a picker for every term."""
        page = _html.global_page(self._model, self._name, self._target_name, self._classes)
        Path(path).write_text(page, encoding="utf-8")

    def _draw(self, figure: Figure, terms: Any = None, of_class: object = None) -> None:
        model = self._model
        panels = self._panels(terms, of_class)
        n_columns = 2 if len(panels) > 1 else 1
        heights = [2.8] * -(-len(panels) // n_columns)
        if terms is None:
            heights.insert(0, 1 + 0.17 * min(len(model.terms), 15))
        figure.set_size_inches(9 if n_columns == 2 else 7, sum(heights) + 0.7)
        # Each row is laid out on its own, or the long names of the first would indent them all.
        rows = list(figure.subfigures(len(heights), squeeze=False, height_ratios=heights)[:, 0])
        if terms is None:
            ax = plots.plot_importances(model, rows.pop(0).subplots())
            scale = wording.shorten(self._scale(), 50)
            ax.set_xlabel(f"importance: √E[f²] of what the term adds to {scale}", **literal())

        keys = {}
        grids = [row.add_gridspec(1, n_columns) for row in rows]
        for n, (k, label) in enumerate(panels):
            row, column = divmod(n, n_columns)
            ax = rows[row].add_subplot(grids[row][column])
            draw_term(model, k, ax, self._target_name, self._classes, label, legend=False)
            keys.update({text: key for key, text in zip(*ax.get_legend_handles_labels())})
        if keys:
            style: dict[str, Any] = {"loc": "outside lower center", "ncols": 2, "fontsize": 9}
            figure.legend(keys.values(), keys.keys(), **style)

    def _panels(self, terms: Any, of_class: object) -> list[tuple[int, object]]:
        """The term and the class of each panel. A pair that is asked for gets one a class."""
        if terms is None:
            return [(k, of_class) for k in self.to_frame().index[:_DEFAULT_TERMS]]
        panels: list[tuple[int, object]] = []
        for term in _as_list(terms, "terms"):
            k = wording.find_term(self._model, term)
            table = self._model.terms[k]
            if table.scores.ndim == 3 and of_class is None:
                panels += [(k, self._classes[c]) for c in main_classes(table, 6)]
            else:
                panels.append((k, of_class))
        return _as_list(panels, "terms")

    def _summary(self) -> str:
        ranked = self.to_frame()
        table = ranked.head(15).to_string(index=False, float_format="{:.3g}".format)
        return f"The most important of {len(ranked)} terms, for {self._scale()}:\n{table}"


class LocalExplanation(_Explanation):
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
    """

    def __init__(
        self,
        model: AdditiveModel,
        X: np.ndarray,
        values: pd.DataFrame,
        *,
        y: Any = None,
        offset: np.ndarray | None = None,
        name: str | None = None,
        target_name: str | None = None,
        classes: Sequence | np.ndarray | None = None,
    ) -> None:
        super().__init__(model, name, target_name, classes)
        self._values = values.copy()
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
        return self._figure(plt.figure, rows, max_terms, of_class)

    def to_frame(self) -> pd.DataFrame:
        """One line for each row (and class) and term, after the intercept and any offset.

        ``row`` is the row's position. Its ``contribution`` column adds up to the prediction on
        the link scale. ``predicted`` is on the scale of y or, for a classifier, the probability
        of ``class``.
        """
        n_rows, _, n_scores = self._parts.shape
        starts = {"intercept": np.broadcast_to(self._intercept, (n_rows, n_scores))}
        starts |= {} if self._offset is None else {"offset": self._offset}
        parts = np.concatenate([np.stack(list(starts.values()), axis=1), self._parts], axis=1)
        cells = self._cell_texts(slice(None))
        values = np.array([[""] * len(starts) + self._term_values(row) for row in cells], object)
        row, c, k = np.indices((n_rows, n_scores, parts.shape[1])).reshape(3, -1)

        columns: dict[str, Any] = {"row": row}
        if self._classes:
            columns["class"] = pd.Index(self._classes[-n_scores:])[c]
        columns["term"] = np.array([*starts, *self._model.term_names], object)[k]
        columns["value"], columns["contribution"] = values[row, k], parts[row, k, c]
        columns["predicted"] = self._predicted[row, c]
        if self._y is not None:
            columns["actual"] = self._y[row]
        return pd.DataFrame(columns)

    def to_html(self, path: str | PathLike) -> None:
        """Write one file that opens offline in any browser, with a picker for every row."""
        page = _html.local_page(
            self._model,
            self._name,
            self._target_name,
            self._classes,
            headlines=[self._headline(row) for row in range(len(self._parts))],
            cells=self._cell_texts(slice(None)),
            parts=self._parts,
            offset=self._offset,
            predicted=self._predicted,
        )
        Path(path).write_text(page, encoding="utf-8")

    def _draw(
        self, figure: Figure, rows: Any = None, max_terms: int = 8, of_class: object = None
    ) -> None:
        model, n_rows = self._model, len(self._parts)
        chosen = wording.find_class(model, self._classes, of_class)
        if not isinstance(max_terms, Integral) or max_terms < 1:
            raise ValueError(f"max_terms must be a whole number from 1 up, not {max_terms!r}.")
        shown = _as_list(range(min(n_rows, _DEFAULT_ROWS)) if rows is None else rows, "rows")
        n_bars = 2 + min(len(model.terms), max_terms + 1) + (self._offset is not None)
        figure.set_size_inches(8, 0.3 + len(shown) * (0.9 + 0.18 * n_bars))

        for row, ax in zip(shown, figure.subplots(len(shown), squeeze=False)[:, 0]):
            if not isinstance(row, Integral) or not -n_rows <= int(row) < n_rows:
                raise ValueError(f"rows takes positions from 0 to {n_rows - 1}, not {row!r}.")
            row = int(row)
            c = int(self._predicted[row].argmax()) if chosen is None else chosen
            values = self._term_values(self._cell_texts([row])[0])
            is_comparable = self._y is not None and model.link == "identity"
            plots.plot_contributions(
                [
                    f"{wording.short_term_name(model, k, 32)} = {wording.shorten(value, 20)}"
                    for k, value in enumerate(values)
                ],
                self._parts[row, :, c],
                self._intercept[c],
                ax,
                offset=None if self._offset is None else self._offset[row, c],
                actual=float(self._y[row]) if is_comparable and self._y is not None else None,
                max_terms=max_terms,
            )
            # Not matplotlib's own wrapping, which reads "$a$" as maths whatever it is told.
            ax.set_title(textwrap.fill(self._headline(row, chosen), 60), fontsize=10, **literal())
            ax.set_xlabel(wording.shorten(self._scale(c), 60), fontsize=9, **literal())
        if rows is None and n_rows > len(shown):
            note = f"The first {len(shown)} of {n_rows:,} rows; plot(rows=[...]) draws any others."
            figure.supxlabel(note, fontsize=9)

    def _cell_texts(self, rows: slice | list[int]) -> list[list[str]]:
        cells = self._values.iloc[rows].itertuples(index=False, name=None)
        return [[wording.cell_text(cell) for cell in row] for row in cells]

    def _term_values(self, cells: list[str]) -> list[str]:
        return [", ".join(cells[i] for i in term.features) for term in self._model.terms]

    def _headline(self, row: int, c: int | None = None) -> str:
        """The prediction and the actual value. A probability always comes with its class."""
        predicted = self._predicted[row]
        if self._classes:
            is_binary = self._model.link == "logit"
            best = int(predicted[0] > 0.5) if is_binary else int(predicted.argmax())
            c = 1 if is_binary else best if c is None else c
            chance = wording.probability(predicted[0 if is_binary else c])
            text = f"P(“{self._classes[c]}”) {chance}, predicted “{self._classes[best]}”"
            text += "" if self._y is None else f", actual “{self._y[row]}”"
        else:
            text = f"predicted {wording.number(predicted[0])}"
            text += " = exp(total)" if self._model.link == "log" else ""
            text += "" if self._y is None else f", actual {wording.number(float(self._y[row]))}"
        return f"Row {wording.shorten(str(self._values.index[row]), 30)}: {text}"

    def _summary(self) -> str:
        lines = []
        for row in range(min(len(self._parts), _DEFAULT_ROWS)):
            c = int(self._predicted[row].argmax())
            parts, names = self._parts[row, :, c], self._model.term_names
            largest = [f"{names[k]} {parts[k]:+.3g}" for k in np.argsort(-np.abs(parts))[:3]]
            lines += [self._headline(row), f"  largest in {self._scale(c)}: {', '.join(largest)}"]
        return "\n".join(lines)


def show(explanation: GlobalExplanation | LocalExplanation) -> None:
    """Display an explanation: below the cell in a notebook, or in a window from a script.

    Where there is no screen, it prints a summary. It needs no server and no network.
    """
    if not isinstance(explanation, _Explanation):
        raise TypeError(
            "show takes the result of explain_global() or explain_local(), "
            f"not a {type(explanation).__name__}."
        )
    # IPython is not a dependency; in a notebook it has already been imported.
    ipython = sys.modules.get("IPython")
    if ipython and hasattr(ipython.get_ipython(), "kernel"):
        ipython.display.display(explanation)
    elif plt.get_backend().lower() in backend_registry.list_builtin(BackendFilter.NON_INTERACTIVE):
        print(explanation._name or type(explanation).__name__, explanation._summary(), sep="\n")
        print("There is no screen to draw on: use .to_html(path) or .plot().savefig(path).")
    else:
        explanation._figure(plt.figure)
        plt.show()


def _as_list(choice: Any, parameter: str) -> list:
    """One choice or several, as a list that fits in one figure."""
    is_several = isinstance(choice, Iterable) and not isinstance(choice, str)
    chosen = list(choice) if is_several else [choice]
    if not 1 <= len(chosen) <= _MAX_PANELS:
        raise ValueError(
            f"{parameter} asks for {len(chosen)} panels, and a figure holds 1 to {_MAX_PANELS}. "
            "to_html and to_frame hold any number."
        )
    return chosen
