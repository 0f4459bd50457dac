"""Parts that several figures have. Faint dots are rows; strong ones are means of groups of rows."""

from typing import Any, NamedTuple

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.legend import Legend

from ga2m_ref.plots._names import literal
from ga2m_ref.plots._numbers import WholeNumbers, print_whole
from ga2m_ref.style import BLUE, GREEN, GREY, ORANGE, PINK, RED, SKY

LINE_COLOURS = (BLUE, ORANGE, GREEN, RED, PINK, SKY)
MEANS = "means of test rows ± 2 standard errors"


class Dots(NamedTuple):
    """A mean for each group of rows, and twice its standard error."""

    across: np.ndarray
    up: np.ndarray
    reach: np.ndarray


def draw_means(ax: Axes, dots: Dots, colour: str, label: str = "") -> None:
    ax.vlines(dots.across, dots.up - dots.reach, dots.up + dots.reach, color=colour, lw=0.7)
    ax.plot(dots.across, dots.up, "D", color=colour, mfc="white", ms=3.5, gid="means", label=label)


def draw_rows(
    ax: Axes, across: np.ndarray, up: np.ndarray, colour: str = GREY, ink: int = 8
) -> None:
    """The more rows there are, the fainter is each."""
    style: dict[str, Any] = {"alpha": np.clip(ink / np.sqrt(len(up)), 0.03, 0.7), "zorder": 0.5}
    ax.plot(across, up, "o", color=colour, ms=3.5, mew=0, rasterized=True, gid="rows", **style)


def draw_diagonal(ax: Axes) -> Artist:
    """With the same range on both axes, so that an offset or a wrong scale is seen as one."""
    ends = min(*ax.get_xlim(), *ax.get_ylim()), max(*ax.get_xlim(), *ax.get_ylim())
    ax.set(xlim=ends, ylim=ends)
    return ax.plot(ends, ends, "--", color=GREY, linewidth=1)[0]


def name_axes(ax: Axes, across: str, up: str, letters: int = 22) -> None:
    """Label both axes, and their ticks. The foot has room for so many letters."""
    ax.set_xlabel(across, fontsize=9, **literal())
    ax.set_ylabel(up, fontsize=9, **literal())
    ax.yaxis.set_major_formatter(WholeNumbers())
    print_whole(ax, letters)


def add_legend(owner: Axes | Figure, *keys_and_names: Any, size: int = 8, **style: Any) -> Legend:
    legend = owner.legend(*keys_and_names, fontsize=size, frameon=False, **style)
    plt.setp([legend.get_title(), *legend.get_texts()], fontsize=size, **literal())
    return legend


def legend_above(ax: Axes, side: str = "left", **keys: Any) -> None:
    keys |= {"loc": f"lower {side}", "bbox_to_anchor": (side == "right", 1)}
    add_legend(ax, size=9, ncols=3, borderaxespad=0, **keys)
