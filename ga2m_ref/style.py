"""One calm look for every figure, in Okabe and Ito's colour-blind-safe palette."""

import matplotlib as mpl
from cycler import cycler

__all__ = ["BLUE", "DIVERGING", "GREEN", "GREY", "ORANGE", "PINK", "RED", "SKY", "use_style"]

BLUE, ORANGE, GREEN = "#0072B2", "#E69F00", "#009E73"
RED, PINK, SKY, GREY = "#D55E00", "#CC79A7", "#56B4E9", "#767676"
DIVERGING = "RdBu_r"  # for signed scores: blue below zero, red above

_RC: dict = {
    "axes.axisbelow": True,
    "axes.edgecolor": GREY,
    "axes.prop_cycle": cycler(color=[BLUE, ORANGE, GREEN, RED, PINK, SKY, GREY]),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "figure.constrained_layout.use": True,
    "figure.dpi": 100,
    "figure.facecolor": "white",
    "figure.figsize": (7.0, 3.4),
    "font.size": 10,
    "grid.color": "#E5E5E5",
    "image.cmap": "cividis",
    "legend.frameon": False,
    "lines.linewidth": 1.6,
}


def use_style() -> None:
    """Give all later matplotlib figures the book's look."""
    mpl.rcParams.update(_RC)
