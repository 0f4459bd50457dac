"""The explanation of a whole model."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, InitVar, dataclass
from os import PathLike
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ga2m_ref._files import write_text
from ga2m_ref._fit.records import Rows
from ga2m_ref._inference.quality import quality
from ga2m_ref._messages import count
from ga2m_ref.explain._base import Explanation, as_list
from ga2m_ref.explain._frame import Frame
from ga2m_ref.explain._html import figures, page
from ga2m_ref.explain._html.data import whole_model
from ga2m_ref.plots import _wording as wording
from ga2m_ref.plots._bars import plot_importances
from ga2m_ref.plots._chart import Chart, main_classes
from ga2m_ref.plots._names import literal
from ga2m_ref.plots._residuals import Residuals, draw_residuals
from ga2m_ref.plots._terms import draw_term, room_for

_DEFAULT_TERMS = 6


@dataclass(eq=False, repr=False)
class GlobalExplanation(Explanation):
    """The whole model: how much each term matters, and each term's lookup table.

    It draws itself as the last line of a notebook cell.

    Args:
        model: The fitted model.
        name: A title.
        target_name: What the model predicts.
        classes: A classifier's labels. With two, the scores are log-odds of the second.
        summary: The estimator's, for the model's quality and the fit's warnings.
        test: Rows on which to check the model.
    """

    _: KW_ONLY
    test: InitVar[Rows | None] = None

    def __post_init__(self, test: Rows | None) -> None:
        self._residuals = None
        if test is not None:
            w = np.ones(len(test.y)) if test.weights is None else test.weights
            offset = 0.0 if test.offset is None else test.offset
            F = self.model.decision_function(test.X) + offset
            self._qualities[count(len(w), "test row")] = quality(test.loss, test.y, F, w, offset)
            self._residuals = Residuals(self.model, test.X, test.y, w, offset, 2 - test.loss.degree)

    def plot(self, terms: str | int | Iterable | None = None, *, of_class: object = None) -> Figure:
        """Draw the ranked importances and the six most important terms, or just the terms given.

        With test rows, each main effect has its partial residuals: the term plus what the model
        misses. They scatter round a term that fits. On the scale of a link, one row's residual
        can be any size, so only the means of groups of rows are drawn there.

        Args:
            terms: The name or position of a term, or a list of them. A tuple is a pair.
            of_class: With three or more classes, the only one to draw.
        """
        return self._figure(plt.figure, lambda figure: self._draw(figure, terms, of_class))

    def plot_residuals(self) -> Figure:
        """Draw the test rows: actual against predicted, and residuals by prediction and by order.

        For classes, the first is a calibration curve. A bend shows a wrong link or a missing term,
        a funnel unequal noise, and a wave along the rows that neighbouring rows are alike.
        """
        if self._residuals is None:
            raise ValueError("plot_residuals needs rows: call explain_global(X=X_test, y=y_test).")
        return self._figure(plt.figure, self._draw_residuals)

    def to_frame(self, term: str | int | tuple | None = None) -> pd.DataFrame:
        """The terms with their importances, greatest first; or one term's lookup table.

        A term's ``caution`` is "may be noise", "unproven", "edited" or empty.

        The frame's ``to_csv`` and ``to_excel`` put ``'`` before any text that a spreadsheet would
        run as a formula.

        Args:
            term: The name or position of a term. Its table has a row for each bin (and class),
                with the ``score``, its ``standard_error`` if it has a band, and the ``weight``
                of the training rows. A number x belongs to the ``bin`` with ``lower`` < x <=
                ``upper``. A pair's columns for its two features end in ``_1`` and ``_2``.
                A missing value or an unseen category that has no row here adds 0.
        """
        model, labels = self.model, self._words.labels
        if term is None:
            frame = Frame({"term": model.term_names, "importance": model.term_importances()})
            frame["caution"] = self._words.marks
            return frame.sort_values("importance", ascending=False, kind="stable")

        k = model.find_term(term)
        table = model.terms[k]
        in_pair = len(table.features) == 2
        places = [wording.listed_bins(model, k, axis) for axis in range(len(table.features))]
        places += [np.arange(len(labels))] if model.link == "softmax" else []
        cells = tuple(grid.ravel() for grid in np.meshgrid(*places, indexing="ij"))
        columns: dict[str, Any] = {}
        for i, bins, suffix in zip(table.features, cells, ["_1", "_2"] if in_pair else [""]):
            feature = model.features[i]
            columns["bin" + suffix] = np.array(wording.bin_labels(feature, in_pair), object)[bins]
            if feature.kind == "continuous":
                edges = wording.bin_edges(feature, in_pair)
                columns["lower" + suffix] = np.append(np.nan, edges[:-1])[bins]
                columns["upper" + suffix] = np.append(np.nan, edges[1:])[bins]
        if labels:
            columns["class"] = pd.Index(labels)[cells[-1]] if model.link == "softmax" else labels[1]
        columns["score"] = table.scores[cells]
        if table.spread is not None and model.spread_kind == "standard_error":
            columns["standard_error"] = table.spread[cells]
        columns["weight"] = table.weights[cells[: len(table.features)]]
        return Frame(columns)

    def to_html(self, path: str | PathLike) -> None:
        """Write one file that opens offline in any browser, for a reader who has no Python.

        It opens with the model's quality and the fit's warnings. The reader can look up any value
        in any term, and enter a row to see its terms add up to the prediction. The file holds the
        whole model, with its categories and training counts. Of test rows it holds only means.
        """
        write_text(path, page("global", self, whole_model(self._words, self._residuals)))

    def _draw(self, figure: Figure, terms: Any = None, of_class: object = None) -> list[str]:
        charts = [Chart(self.model, k, c) for k, c in self._panels(terms, of_class)]
        widths = [room_for(chart)[0] for chart in charts]
        # Two panels share a row, unless one has many labels along its foot.
        rows: list[list[Chart]] = []
        for n, chart in enumerate(charts):
            if rows and len(rows[-1]) == 1 and not (widths[n] or widths[n - 1]):
                rows[-1].append(chart)
            else:
                rows.append([chart])
        heights = [max(room_for(chart)[1] for chart in row) for row in rows]
        if terms is None:
            heights.insert(0, 1 + 0.17 * min(len(self.model.terms), 15))
        figure.set_size_inches(max([9 if len(charts) > 1 else 7, *widths]), sum(heights) + 0.4)
        # Each row is laid out on its own, or the long names of the first would indent them all.
        strips = list(figure.subfigures(len(heights), squeeze=False, height_ratios=heights)[:, 0])
        if terms is None:
            ax = plot_importances(self.model, strips.pop(0).subplots())
            title = f"importance: √E[f²] of what the term adds to {self._words.scale(length=40)}"
            ax.set_xlabel(title, **literal())
        for strip, row in zip(strips, rows):
            gap = {"wspace": 0.1} if row[0].is_map else {}  # the layout underrates a map's key
            axes = strip.subplots(1, len(row), squeeze=False, gridspec_kw=gap)
            for ax, chart in zip(axes.flat, row):
                draw_term(ax, chart, self._words, self._residuals)
        return self._verdict() if terms is None else []

    def _draw_residuals(self, figure: Figure) -> list[str]:
        assert self._residuals is not None
        draw_residuals(figure, self._residuals, self._words)
        return self._verdict()

    def _panels(self, terms: Any, of_class: object) -> list[tuple[int, int | None]]:
        """The term and the class of each panel. A pair that is asked for gets one a class."""
        c = self._words.find_class(of_class)
        if terms is None:
            return [(k, c) for k in self.to_frame().index[:_DEFAULT_TERMS]]
        panels: list[tuple[int, int | None]] = []
        for k in map(self.model.find_term, as_list(terms, "terms")):
            is_split = self.model.terms[k].scores.ndim == 3 and c is None
            panels += [(k, c) for c in (main_classes(self.model.terms[k], 6) if is_split else [c])]
        return as_list(panels, "terms")

    def _verdict(self) -> list[str]:
        """A line for each set of rows on which the quality is known."""
        return [
            f"On the {rows}: "
            + "; ".join(f"{name} {text}" for name, text in figures(facts).items())
            for rows, facts in self._qualities.items()
        ]

    def _as_text(self) -> str:
        ranked = self.to_frame()
        table = ranked.head(15).to_string(index=False, float_format="{:.3g}".format)
        title = f"The most important of {len(ranked)} terms, for {self._words.scale(length=40)}:"
        return "\n".join([*self._verdict(), title, table])
