"""One term: a shape as steps or a curve, categories as dots, a pair as lines or a heat map."""

from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import ListedColormap

from ga2m_ref.model import AdditiveModel
from ga2m_ref.plots._chart import Chart
from ga2m_ref.plots._layout import PANEL_LEVELS, Layout
from ga2m_ref.plots._names import literal, shorten_all, term_names, width
from ga2m_ref.plots._numbers import WholeNumbers, ratio_ticks
from ga2m_ref.plots._parts import LINE_COLOURS, MEANS, add_legend, draw_means, draw_rows
from ga2m_ref.plots._residuals import Residuals
from ga2m_ref.plots._wording import BAND, Words, marked
from ga2m_ref.style import DIVERGING, GREY, ORANGE

NO_DATA = "#DDDDDD"
FADED = 0.75  # how much white lies over a cell whose interval holds 0
STRIP = 0.16  # the height of the histogram under a shape, as a share of the shape's


def plot_term(
    model: AdditiveModel,
    term: str | int | tuple,
    ax: Axes | None = None,
    *,
    target_name: str | None = None,
    classes: Sequence | np.ndarray | None = None,
    of_class: object = None,
    legend: bool = True,
) -> Axes:
    """Draw one term's lookup table, with its 95% band if it has one.

    Each height is what the term adds: as steps or, for a spline, as a curve through its bins.
    Categories, and a column of two values, get dots. The grey strip counts the training rows.
    A long, thin tail is squeezed and hatched. The Axes keeps the feature's own units, so more can
    be drawn on top. Of more than 64 categories, the 24 commonest are shown; the HTML report and
    ``to_frame`` hold them all.

    A pair gets a line for each level of a feature that has at most six. Otherwise it is a heat
    map, in which the cells that are not clearly different from 0 are faded.

    Args:
        model: A fitted estimator's ``model_``, or any other `AdditiveModel`.
        term: The term's name or position. A number that labels a column is a name.
        ax: Where to draw; by default, a new figure.
        target_name: What the model predicts, for the label of the scale.
        classes: A classifier's labels.
        of_class: With three or more classes, the one to draw. By default a shape shows the six,
            and a pair the one, whose scores the term moves most.
        legend: Whether to say what the band is.
    """
    words = Words(model, target_name, classes)
    chart = Chart(model, model.find_term(term), words.find_class(of_class))
    ax = ax or new_axes(chart)
    draw_term(ax, chart, words)
    if legend and ax.get_legend_handles_labels()[0]:
        add_legend(ax)
    return ax


def room_for(chart: Chart) -> tuple[float, float]:
    """The width and the height in inches, with room for the labels. The width is 0 if any does."""
    across, up = len(chart.layout.ticks), len(chart.layouts[-1].ticks) * chart.is_map
    height = max(2.8, 1.5 + 0.115 * up) + 0.05 * _slanted_letters(chart.layout)
    return 2.5 + 0.115 * across if across > PANEL_LEVELS else 0, height


def _slanted_letters(layout: Layout) -> int:
    """The length of the longest category, if the labels must be slanted to fit; otherwise 0."""
    longest = 0 if layout.is_numeric else max(map(width, layout.tick_labels()))
    return longest if len(layout.ticks) * (1 + longest) > 50 else 0


def new_axes(chart: Chart) -> Axes:
    size = np.maximum(plt.rcParams["figure.figsize"], room_for(chart))
    return plt.subplots(figsize=size, layout="constrained")[1]


def draw_term(ax: Axes, chart: Chart, words: Words, residuals: Residuals | None = None) -> None:
    """What a legend must explain gets a label."""
    title = marked(term_names(words.model, 38)[chart.k], words.mark(chart.k))
    is_one = len(chart.classes) == 1
    scale = scale_label(words, chart.classes[0] if is_one else None)
    dots = _draw_partial_residuals(ax, chart, residuals) if residuals and not chart.is_pair else []
    lines = draw_chart(ax, chart, title, scale, words.multiplied(18), dots)
    if not is_one:
        labels = shorten_all(words.labels, 16)
        part = "" if len(lines) == len(labels) else f"{len(lines)} of {len(labels)} classes"
        _name_lines(ax, title, lines, [labels[c] for c in chart.classes], part)


def draw_chart(
    ax: Axes, chart: Chart, title: str, scale: str, multiplied: str | None, dots: Sequence = ()
) -> list[Artist]:
    """With room for these dots. Returns the lines, of which a heat map has none."""
    ax.set_title(title, **literal())
    if chart.is_map:
        _draw_map(ax, chart, scale, multiplied)
        return []
    lines = _draw_lines(ax, chart, *chart.limits(*dots))
    ax.set_ylabel(scale, fontsize=9, **literal())
    if multiplied:
        ratios = ax.secondary_yaxis("right")
        ratios.set_ticks(*ratio_ticks(*ax.get_ylim()), fontsize=9)
        ratios.set_ylabel(f"multiplies {multiplied}", fontsize=9, **literal())
    if chart.levels:
        heading = chart.layouts[1 - chart.along].name
        _name_lines(ax, title, lines, shorten_all(chart.levels.values(), 16), heading)
    return lines


def scale_label(words: Words, c: int | None) -> str:
    scale = words.scale(c, length=18)
    return "added to" + (" " if width(scale) <= 21 else "\n") + scale


def _name_lines(ax: Axes, title: str, lines: list[Artist], names: list[str], heading: str) -> None:
    """A legend under the title, where it hides no line."""
    style: dict[str, Any] = {"loc": "lower left", "bbox_to_anchor": (0, 1), "alignment": "left"}
    key = add_legend(ax, lines, names, title=heading, ncols=3, borderpad=0, handlelength=1, **style)
    ax.add_artist(key).set_clip_on(False)  # added, so that it stays beside another legend
    ax.set_title(title, pad=8 + 12 * ((len(names) + 2) // 3 + bool(heading)), **literal())


def _draw_partial_residuals(ax: Axes, chart: Chart, residuals: Residuals) -> list[np.ndarray]:
    """Returns the heights that the chart must have room for."""
    layout, n_lines, heights = chart.layout, len(chart.classes), []
    for n, c in enumerate(chart.classes):
        dots = residuals.partial(chart.k, layout, c)
        dots = dots._replace(across=_aside(layout, dots.across, (n + 0.8) / n_lines))
        draw_means(ax, dots, LINE_COLOURS[n] if n_lines > 1 else "black", "" if n else MEANS)
        heights.append(dots.up)
    if residuals.model.link == "identity":  # on another scale, one row's residual can be any size
        across, f = residuals.on_shape(chart.k, layout, 0)
        jitter = np.random.default_rng(0).uniform(0, 0.35, len(f))
        draw_rows(ax, _aside(layout, across, jitter), f + residuals.raw[:, 0])
        heights.append(np.quantile(f + residuals.raw[:, 0], [0.025, 0.975]))
    return heights


def _aside(layout: Layout, x: np.ndarray, share: float | np.ndarray) -> np.ndarray:
    """Move dots across the room of their category, from 0 to 1, so that none hides another."""
    if layout.is_numeric:
        return x
    room = np.ptp(layout.knots) * 0.6 / max(len(layout.bins), 3)
    return x + room * (share - 0.5)


def _draw_lines(ax: Axes, chart: Chart, bottom: float, top: float) -> list[Artist]:
    layout, scores = chart.layout, chart.scores
    half_widths = np.minimum(chart.half_widths, 100 * (top - bottom))  # infinity cannot be drawn
    lines: list[Artist] = []
    for n, (f, half, colour) in enumerate(zip(scores.T, half_widths.T, LINE_COLOURS)):
        band: dict[str, Any] = {"color": colour, "label": "" if n else BAND}
        if layout.is_numeric:
            x, bins = _corners(layout, chart.is_smooth)
            f, half = np.where(np.isnan(x), np.nan, f[bins]), half[bins]
            lines += ax.plot(x, f, color=colour, linewidth=1.5, gid="scores")
            if chart.has_band:
                ax.fill_between(x, f - half, f + half, linewidth=0, alpha=0.25, **band)
        else:
            x = _aside(layout, layout.middles, (n + 0.5) / scores.shape[1])
            lines += ax.plot(x, f, "o", color=colour, markersize=5, gid="scores")
            if chart.has_band:
                ax.vlines(x, f - half, f + half, linewidth=3, alpha=0.35, **band)

    ax.axhline(0, color=GREY, linewidth=0.6, zorder=1)
    ax.set_ylim(bottom, top)
    ax.locator_params(axis="y", nbins=6, steps=[1, 2, 5, 10])  # not by height, which layout moves
    ax.yaxis.set_major_formatter(WholeNumbers())
    _draw_histogram(ax, layout)
    _set_axis(ax, ax.xaxis, layout, margin=0.08 if len(layout.values) > 2 else 0.015)
    return lines


def _corners(layout: Layout, is_smooth: bool) -> tuple[np.ndarray, np.ndarray]:
    """The x of each corner of a line, and the drawn bin whose score it has.

    NaN lifts the pen between the missing bin and the number line.
    """
    x, n = np.column_stack([layout.low, layout.high]), layout.n_apart
    if is_smooth:
        x[n + 1 :, 0], x[n:-1, 1] = layout.middles[n + 1 :], layout.middles[n:-1]
    bins = np.arange(len(x)).repeat(2)
    return np.insert(x.ravel(), [2] * n, np.nan), np.insert(bins, [2] * n, 0)


def _draw_histogram(ax: Axes, layout: Layout) -> None:
    """In a strip of its own, below the scale of scores, where no bar can pass for an effect."""
    x = layout.to_value(layout.histogram[:, :2].repeat(2))
    y = STRIP * (0.85 * np.outer(layout.histogram[:, 2], [0, 1, 1, 0]).ravel() - 1)
    ax.fill(x, y, fc="#C8C8C8", transform=ax.get_xaxis_transform(), clip_on=False, gid="density")
    ax.text(-0.01, -STRIP, "rows", transform=ax.transAxes, ha="right", va="bottom", size=8, c=GREY)
    ax.spines["bottom"].set_position(("axes", -STRIP))


def _draw_map(ax: Axes, chart: Chart, scale: str, multiplied: str | None) -> None:
    tables, edges = np.array([chart.scores, chart.half_widths, chart.has_rows]), []
    for axis, layout in enumerate(chart.layouts):
        gap = [1] * layout.n_apart
        tables = np.insert(tables, gap, np.nan, axis=1 + axis)
        edges.append(np.insert(np.append(layout.low, layout.high[-1]), gap, layout.high[0]))
    scores, half, has_rows = tables[0], tables[1], tables[2] > 0
    limit = np.abs(scores[has_rows]).max(initial=0) or 1
    mesh = ax.pcolormesh(*edges, scores.T, cmap=DIVERGING, vmin=-limit, vmax=limit, gid="scores")
    notes = [scale, "dots: training rows" if chart.is_smooth else "grey: no training rows"]
    if (is_unclear := np.abs(scores) < half).any():
        veil = np.where(is_unclear, 1, np.nan).T
        ax.pcolormesh(*edges, veil, cmap=ListedColormap(["white"]), alpha=FADED, gid="faded")
        notes.append("faded: the 95% interval holds 0")
    if chart.is_smooth:
        middles = np.meshgrid(*[(each[:-1] + each[1:]) / 2 for each in edges], indexing="ij")
        ax.plot(*[each[has_rows] for each in middles], ".", color="black", ms=1.5, mew=0, alpha=0.5)
    ax.set_facecolor(NO_DATA)
    _set_axis(ax, ax.xaxis, chart.layouts[0])
    _set_axis(ax, ax.yaxis, chart.layouts[1])
    # The key ends in arrows if a cell without rows lies beyond it.
    ends = "both" if (np.abs(scores) > limit).any() else "neither"
    beside = ax.inset_axes((1.03, 0, 0.04, 1))
    bar = ax.figure.colorbar(mesh, cax=beside, format=WholeNumbers(), extend=ends)
    if multiplied:
        ticks, ratios = ratio_ticks(-limit, limit)
        bar.set_ticks(list(ticks), labels=[f"{f:.2g} ({r})" for r, f in zip(ratios, ticks)])
    bar.set_label("\n".join(notes), fontsize=8, **literal())
    bar.ax.tick_params(labelsize=8)


def _set_axis(ax: Axes, axis: Axis, layout: Layout, margin: float = 0) -> None:
    is_x = axis is ax.xaxis
    set_scale, set_limits, shade = (
        (ax.set_xscale, ax.set_xlim, ax.axvspan)
        if is_x
        else (ax.set_yscale, ax.set_ylim, ax.axhspan)
    )
    if len(layout.knots) > 2:
        set_scale("function", functions=(layout.to_place, layout.to_value))
    for start, end in layout.squeezed:
        shade(start, end, fill=False, hatch="//", edgecolor=GREY, alpha=0.3, linewidth=0)
    for n, (start, end) in enumerate(layout.flattened):
        label = "made flat by an edit" if n == 0 else "_"
        shade(start, end, color=ORANGE, alpha=0.2, linewidth=0, label=label, gid="flattened")
    slant: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    slant |= {"rotation": 90, "va": "center"} if len(layout.ticks) > PANEL_LEVELS else {}
    style = literal() | (slant if is_x and _slanted_letters(layout) else {})
    size = 9 if len(layout.ticks) <= 10 else 7
    axis.set_ticks(layout.ticks, layout.tick_labels(), fontsize=size, **style)
    set_limits(*layout.to_value(np.array([-margin, 1 + margin])))
    remark = (" " if is_x else "\n") + f"({layout.remark})" if layout.remark else ""
    axis.set_label_text(layout.name + remark, fontsize=9, **literal())
