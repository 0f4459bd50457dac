"""All the terms at once: their importances, or what each adds to one prediction."""

from collections.abc import Sequence

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from ga2m_ref.model import AdditiveModel
from ga2m_ref.plots._names import literal, shorten_all, term_names
from ga2m_ref.plots._numbers import adding_up, print_whole
from ga2m_ref.plots._parts import legend_above
from ga2m_ref.plots._wording import Words
from ga2m_ref.style import BLUE, GREY, ORANGE, RED


def plot_importances(model: AdditiveModel, ax: Axes | None = None, *, max_terms: int = 15) -> Axes:
    """Draw the largest term weights √E[f²], the greatest on top.

    A term is marked if it "may be noise" (p > 0.05), is an "unproven" pair, or was "edited".

    Args:
        model: A fitted estimator's ``model_``, or any other `AdditiveModel`.
        ax: Where to draw; by default, a new figure.
        max_terms: How many terms to draw at most.
    """
    words = Words(model)
    ax = ax or plt.subplots(layout="constrained")[1]
    importances, names = model.term_importances(), term_names(model, 44)
    order = np.argsort(-importances, kind="stable")[:max_terms]
    colours = [ORANGE if len(model.terms[k].features) == 2 else BLUE for k in order]
    ax.barh(range(len(order)), importances[order], 0.7, color=colours)
    for row, k in enumerate(order):
        if mark := words.mark(k):
            ax.text(importances[k], row, f" {mark}", va="center", fontsize=8, color="#555")
    if ORANGE in colours:
        keys = [Patch(fc=BLUE, label="main effect"), Patch(fc=ORANGE, label="pair")]
        legend_above(ax, "right", handles=keys)
    _label(ax, [names[k] for k in order])
    ax.set_xlim(left=0)
    ax.set_xlabel("importance √E[f²]")
    is_all = len(order) == len(names)
    title = "All terms" if is_all else f"The top {len(order)} of {len(names)} terms"
    ax.set_title(title if names else "No terms: the model is its intercept alone")
    return ax


def plot_contributions(
    names: Sequence[str],
    contributions: np.ndarray,
    intercept: float,
    ax: Axes | None = None,
    *,
    offset: float | None = None,
    actual: float | None = None,
    max_terms: int = 8,
) -> Axes:
    """Draw a waterfall: each bar starts where the last one ended, and the last ends at the total.

    The printed numbers add up exactly, if need be with a line for their rounding.

    Args:
        names: A label for each term.
        contributions: What each term adds to this row.
        intercept: Where the waterfall starts.
        ax: Where to draw; by default, a new figure.
        offset: The row's ``init_score``, if it has one.
        actual: The true value, on the same scale.
        max_terms: How many terms get a bar of their own. The others share one.
    """
    ax = ax or plt.subplots(layout="constrained")[1]
    contributions = np.asarray(contributions, dtype=float)
    order = np.argsort(-np.abs(contributions), kind="stable")
    top, rest = np.split(order, [max_terms if len(order) > max_terms + 1 else len(order)])
    names = shorten_all(names, 76)
    steps = [] if offset is None else [("offset", offset)]
    steps += [(names[k], contributions[k]) for k in top]
    steps += [(f"{len(rest)} other terms", contributions[rest].sum())] if len(rest) else []

    sizes = np.array([size for _, size in steps])
    levels = intercept + np.append(0, sizes.cumsum())
    labels = ["intercept", *(name for name, _ in steps), "rounding", "total"]
    lines = [line for line in zip(labels, adding_up(intercept, sizes)) if line[1]]
    rows, last = np.arange(1, len(steps) + 1), len(lines) - 1
    colours = [RED if size > 0 else BLUE for size in sizes]
    ax.barh(rows, sizes, 0.7, left=levels[:-1], color=colours)
    ax.vlines(levels, [0, *rows], [*rows, last], color=GREY, linewidth=0.7)
    ax.plot(levels[[0, -1]], [0, last], "o", color="black", markersize=5, gid="ends")
    if actual is not None:
        ax.axvline(actual, color="black", linestyle="--", linewidth=1, gid="actual")
        # At the right edge, the word would seem to belong to the intercept's amount beside it.
        side = "right" if actual > np.mean(ax.get_xlim()) else "left"
        ax.text(actual, 0, " actual ", ha=side, va="center", fontsize=8)
    ax.use_sticky_edges = False
    ax.margins(x=0.1)

    _label(ax, [label for label, _ in lines])
    for row, (_, amount) in enumerate(lines):
        ax.text(1.01, row, amount, transform=ax.get_yaxis_transform(), va="center", fontsize=9)
    return ax


def _label(ax: Axes, names: list[str]) -> None:
    ax.set_yticks(range(len(names)), names, fontsize=9, **literal())
    ax.tick_params(axis="y", length=0)
    ax.set_ylim(max(len(names), 1) - 0.4, -0.6)
    print_whole(ax, 48)
