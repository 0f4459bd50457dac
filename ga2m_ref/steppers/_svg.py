"""Pieces of SVG. They are written here, not by matplotlib, to be small and the same everywhere."""

from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from ga2m_ref.style import GREY

WIDTH, HEIGHT = 330, 290  # two panels fit side by side on a page, and one on a phone
INK, PALE = "#222", "#ddd"
_LEFT, _RIGHT, _TOP, _BOTTOM = 52, WIDTH - 14, 14, HEIGHT - 44  # of a chart's axes


def opening_tag(width: int = WIDTH, height: int = HEIGHT) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="13" fill="{INK}" '
        'text-anchor="middle" style="background:#fff">'
    )


def number(value: Any, decimals: int = 2) -> str:
    """A short number. It is rounded twice, so that the last bits cannot tip a half up or down."""
    value = round(round(float(f"{value:.10g}"), decimals + 6), decimals)
    return f"{value + 0.0:.10g}"


def _tag(name: str, content: str = "", /, **attributes: float | str) -> str:
    written = "".join(
        f' {key.replace("_", "-")}="{value if isinstance(value, str) else number(value, 1)}"'
        for key, value in attributes.items()
    )
    return f"<{name}{written}>{content}</{name}>" if content else f"<{name}{written}/>"


def text(x: float, y: float, words: str, **style: float | str) -> str:
    """Words, centred on (x, y) unless the style says otherwise."""
    return _tag("text", escape(words, quote=False), x=x, y=y + 4, **style)


def box(x: float, y: float, width: float, height: float, fill: str, **style: float | str) -> str:
    return _tag("rect", x=x, y=y, width=width, height=height, fill=fill, **style)


def line(xs: ArrayLike, ys: ArrayLike, colour: str, **style: float | str) -> str:
    points = " ".join(f"{number(x, 1)},{number(y, 1)}" for x, y in np.broadcast(xs, ys))
    return _tag("polyline", points=points, fill="none", stroke=colour, **style)


@dataclass(frozen=True)
class Chart:
    """A pair of axes that fills a panel. It draws in the units of the data."""

    x_range: tuple[float, float]
    y_range: tuple[float, float]

    def x(self, values: Any) -> Any:
        return np.interp(values, self.x_range, (_LEFT, _RIGHT))

    def y(self, values: Any) -> Any:
        return np.interp(values, self.y_range, (_BOTTOM, _TOP))

    def line(self, xs: ArrayLike, ys: ArrayLike, colour: str, **style: float) -> str:
        return line(self.x(xs), self.y(ys), colour, **style)

    def dots(self, xs: ArrayLike, ys: ArrayLike, colour: str, size: float, **style: float) -> str:
        """Each dot is a line of no length with round ends, which takes a quarter of the bytes."""
        places = np.broadcast(self.x(xs), self.y(ys))
        d = "".join(f"M{number(x, 0)} {number(y, 0)}h0" for x, y in places)
        return _tag("path", d=d, stroke=colour, stroke_width=size, stroke_linecap="round", **style)

    def scatter(self, x: np.ndarray, y: np.ndarray, most: int = 300) -> str:
        drawn = np.argsort(x, kind="stable")[:: -(-len(x) // most)]
        return self.dots(x[drawn], y[drawn], GREY, size=4, opacity=0.5)

    def axes(self, x_label: str, y_label: str) -> str:
        pieces = [line([_LEFT, _LEFT, _RIGHT], [_TOP, _BOTTOM, _BOTTOM], GREY)]
        for tick, label in _ticks(*self.x_range):
            pieces.append(line(self.x(tick), [_BOTTOM, _BOTTOM + 4], GREY))
            pieces.append(text(self.x(tick), _BOTTOM + 13, label, font_size=12))
        for tick, label in _ticks(*self.y_range):
            pieces.append(line([_LEFT - 4, _LEFT], self.y(tick), GREY))
            pieces.append(text(_LEFT - 6, self.y(tick), label, font_size=12, text_anchor="end"))
        pieces.append(text((_LEFT + _RIGHT) / 2, _BOTTOM + 31, x_label))
        pieces.append(text(-(_TOP + _BOTTOM) / 2, 8, y_label, transform="rotate(-90)"))
        return "".join(pieces)


def _ticks(low: float, high: float) -> list[tuple[float, str]]:
    ticks = MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(low, high)
    slack = 1e-9 * (high - low)
    return [(t, number(t, 9)) for t in ticks if low - slack <= t <= high + slack]
