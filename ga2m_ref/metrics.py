"""Score predictions: r, R², MAE and RMSE, one at a time or together in a report.

Each function takes the actual values first and the predictions second, and matches them by
position. A metric that is undefined raises a ``ValueError`` that says why.
"""

import io
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral

import matplotlib.dates as mdates
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from ga2m_ref._inputs.vectors import check_order
from ga2m_ref.plain.influence import leave_one_out
from ga2m_ref.plain.metrics import correlation, mae, paired, r_squared, rmse
from ga2m_ref.plots import _parts
from ga2m_ref.plots._names import literal
from ga2m_ref.style import BLUE, GREY, RED

__all__ = ["Report", "correlation", "mae", "r_squared", "report", "rmse"]

_MOST_RINGS = 50  # more would hide the data that they point at


def report(
    y: ArrayLike,
    y_hat: ArrayLike,
    *,
    time: ArrayLike | None = None,
    unit: str | None = None,
    name: str | None = None,
    leave_out: int | None = None,
) -> "Report":
    """r, R², MAE and RMSE, with and without the most influential rows, and two plots.

    A row's influence is how far r or R², whichever moves more, moves when that row alone is
    left out. Some move is normal; look for a large move.
    A large group of similar rows has no single influential member, and shows only in the plots.

    Args:
        y: The actual values; at least three.
        y_hat: The predictions, matched to ``y`` by position.
        time: A number or a date for each row, in any order. By default, the row's position.
        unit: The unit of ``y``, for the axes.
        name: A title.
        leave_out: How many rows to leave out. By default 1% of them, and at least one.

    Returns:
        A report, which draws itself as the last line of a notebook cell and prints as a table.

    Example:
        >>> report([1, 2, 3, 50], [3, 2, 1, 50])
                         r     R^2   MAE  RMSE
        all 4 rows   0.998   0.995  1.00  1.41
        without 1   -1.000  -3.000  1.33  1.63
    """
    actual, predicted = paired(y, y_hat)
    N = len(actual)
    if N < 3:
        raise ValueError(f"A report needs at least 3 rows, not {N}.")
    if leave_out is None:
        leave_out = max(1, N // 100)
    if not isinstance(leave_out, Integral) or not 1 <= leave_out <= N - 2:
        raise ValueError(f"leave_out must be a whole number from 1 to {N - 2}, not {leave_out!r}.")
    check_order(y=y, y_hat=y_hat, time=time)
    influential = np.argsort(-_influence(actual, predicted), kind="stable")[:leave_out]
    return Report(actual.copy(), predicted.copy(), influential, _times(time, N), unit, name)


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """What `report` returns.

    Attributes:
        y: The actual values.
        y_hat: The predictions.
        influential: The positions of the rows left out, the most influential first.
        time: The time of each row, or None.
        unit: The unit of ``y``, or None.
        name: The title, or None.
    """

    y: np.ndarray
    y_hat: np.ndarray
    influential: np.ndarray
    time: np.ndarray | None = None
    unit: str | None = None
    name: str | None = None

    def to_frame(self) -> pd.DataFrame:
        """The four metrics: on all rows, without the influential ones, and the change.

        The columns are ``r``, ``r_squared``, ``mae`` and ``rmse``, and the rows ``all``,
        ``without_influential`` and ``change``. A metric that is undefined is NaN.
        """
        whole = _scores(self.y, self.y_hat)
        rest = _scores(np.delete(self.y, self.influential), np.delete(self.y_hat, self.influential))
        return pd.DataFrame(
            [whole, rest, rest - whole],
            index=["all", "without_influential", "change"],
            columns=["r", "r_squared", "mae", "rmse"],
        )

    def plot(self) -> Figure:
        """The metrics, above the predicted-against-actual plot and the time-series plot."""
        return self._draw(plt.figure)

    def __repr__(self) -> str:
        # ASCII only: a Japanese Windows console, for one, has no "²".
        return self._table(f"without {len(self.influential):,}", "R^2").to_string()

    def _repr_png_(self) -> bytes:
        # Not a pyplot figure, or the notebook would show it a second time.
        png = io.BytesIO()
        self._draw(Figure).savefig(png, format="png")
        return png.getvalue()

    def _table(self, rest_name: str, r_squared_name: str) -> pd.DataFrame:
        """The metrics as text."""
        return pd.DataFrame(
            [
                [_score_text(r), _score_text(R2), _error_text(MAE), _error_text(RMSE)]
                for r, R2, MAE, RMSE in self.to_frame().to_numpy()[:2]
            ],
            index=[f"all {len(self.y):,} rows", rest_name],
            columns=["r", r_squared_name, "MAE", "RMSE"],
        )

    def _draw(self, make: Callable[..., Figure]) -> Figure:
        figure = make(figsize=(8.0, 4.1), layout="constrained")
        axes = figure.subplot_mosaic(
            [["table", "table"], ["scatter", "series"]],
            height_ratios=[1, 4.5],
            width_ratios=[1, 1.7],
        )
        self._draw_table(axes["table"])
        self._draw_scatter(axes["scatter"])
        self._draw_series(axes["series"])
        return figure

    def _draw_table(self, ax: Axes) -> None:
        text = self._table(f"without the most influential ({len(self.influential):,})", "R²")
        cells = [["", *text.columns], *text.reset_index().to_numpy()]
        table = ax.table(cells, colWidths=[0.4, *[0.15] * 4], edges="open", loc="center")
        table.auto_set_font_size(False)
        table.scale(1, 1.25)
        for column in range(5):
            table[0, column].set_text_props(weight="bold")
            table[2, column].set_text_props(color=RED)
        ax.set_axis_off()
        ax.set_title(self.name or "", loc="left", pad=10, **literal())

    def _draw_scatter(self, ax: Axes) -> None:
        _parts.draw_rows(ax, self.y, self.y_hat, BLUE, ink=25)
        self._ring(ax, self.y, self.y_hat)
        _parts.draw_diagonal(ax).set_label("perfect")
        in_unit = f" ({self.unit})" if self.unit else ""
        _parts.name_axes(ax, f"actual{in_unit}", f"predicted{in_unit}")
        _parts.legend_above(ax)

    def _draw_series(self, ax: Axes) -> None:
        across, time = ("row", np.arange(len(self.y))) if self.time is None else ("time", self.time)
        order = np.argsort(time, kind="stable")
        ax.plot(time[order], self.y[order], color=GREY, lw=1, label="actual")
        ax.plot(time[order], self.y_hat[order], color=BLUE, lw=1, alpha=0.85, label="predicted")
        shown = "" if len(self.influential) <= _MOST_RINGS else f" (top {_MOST_RINGS})"
        self._ring(ax, time, self.y, f"most influential{shown}")
        _parts.name_axes(ax, across, self.unit or "value", letters=40)
        if time.dtype.kind == "M":
            locator = mdates.AutoDateLocator(minticks=3, maxticks=8)
            ax.xaxis.set_major_locator(locator)
            ax.xaxis.set_major_formatter(mdates.ConciseDateFormatter(locator))
        _parts.legend_above(ax)

    def _ring(self, ax: Axes, across: np.ndarray, up: np.ndarray, label: str = "") -> None:
        rows = self.influential[:_MOST_RINGS]
        ax.plot(across[rows], up[rows], "o", color=RED, mfc="none", ms=8, label=label)


def _scores(y: np.ndarray, y_hat: np.ndarray) -> np.ndarray:
    """r, R², MAE and RMSE. A constant baseline has no r, but deserves the rest of a report."""
    r = correlation(y, y_hat) if np.ptp(y) > 0 and np.ptp(y_hat) > 0 else np.nan
    R2 = r_squared(y, y_hat) if np.ptp(y) > 0 else np.nan
    return np.array([r, R2, mae(y, y_hat), rmse(y, y_hat)])


def _influence(y: np.ndarray, y_hat: np.ndarray) -> np.ndarray:
    """How far r or R² moves without each row; infinite if it becomes undefined."""
    moves = [
        np.where(np.isnan(without), np.inf, np.abs(without - whole))
        for without, whole in zip(leave_one_out(y, y_hat), _scores(y, y_hat)[:2])
        if not np.isnan(whole)
    ]
    # With a constant y neither exists, and only the size of its error sets a row apart.
    return np.max(moves, axis=0) if moves else np.abs(y - y_hat)


def _times(time: ArrayLike | None, N: int) -> np.ndarray | None:
    """The times as floats or as datetime64, in local clock time."""
    if time is None:
        return None
    if np.shape(time) != (N,):
        raise ValueError(f"time has shape {np.shape(time)}; it needs shape ({N},), like y.")
    index = pd.Index(time).infer_objects()
    if index.hasnans:
        raise ValueError(f"time is missing in {index.isna().sum()} of {N} rows.")
    if isinstance(index, pd.PeriodIndex):
        index = index.to_timestamp()
    if index.inferred_type in ("date", "datetime", "datetime64"):
        return pd.DatetimeIndex(index).tz_localize(None).to_numpy(copy=True)
    if not pd.api.types.is_numeric_dtype(index):
        raise ValueError(
            f"time must hold numbers or dates, not {index[0]!r}. Convert text with pd.to_datetime."
        )
    return index.to_numpy(dtype=float, copy=True)


def _score_text(score: float) -> str:
    if np.isnan(score):
        return "undefined"
    return f"{score:z.3f}" if score > -1000 else f"{score:.3g}"


def _error_text(error: float) -> str:
    """Three significant digits, or all the whole ones."""
    return f"{error:,.0f}" if 99.95 <= error < 1e9 else f"{error:#.3g}"
