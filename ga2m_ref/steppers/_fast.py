"""Two steppers for FAST: Algorithm 2 line by line, and the two cuts that it serves."""

import re
from dataclasses import dataclass
from inspect import getsource
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ga2m_ref.plain import fast
from ga2m_ref.steppers._stepper import Frame, Slider, Stepper
from ga2m_ref.steppers._svg import HEIGHT, PALE, WIDTH, box, line, number, text
from ga2m_ref.style import GREY, RED

_TINTS = ("#BFE0F5", "#F9E2AE", "#B8E8D8", "#F0D0E2")  # of the quadrants a, b, c and d
_COLUMNS, _HEADINGS = (60, 125, 195, 272), ("r", "Lᵗ", "Lʷ", "T = Lᵗ / Lʷ")


def lookup_table_stepper(H: ArrayLike) -> Stepper:
    """Algorithm 2 filling its table cell by cell, beside the line that has just run.

    Args:
        H: A histogram of 2 to 5 bins each way.
    """
    H = _histogram(H, "H", max_bins=5)
    L, row_sums, listing = fast.lookup_table(H), H.cumsum(axis=1), _listing()
    above = _Grid(H.shape, top=32, height=19 * len(H))
    below = _Grid(
        H.shape, top=above.bottom + 26, height=min(HEIGHT - 28 - above.bottom, 44 * len(H))
    )
    labels = above.labels() + below.labels(with_columns=False) + above.numbers(H)
    labels += text(WIDTH / 2, 7, "H", font_weight="bold")
    labels += text(WIDTH / 2, below.top - 10, "L (each cell: a, b over c, d)", font_weight="bold")

    frames: list[Frame] = []
    entries: dict[tuple[int, int], np.ndarray] = {}

    def add_frame(step: int, shading: str, said: str) -> None:
        highlight = box(0, 24 * step - 14, WIDTH, 24, _TINTS[1])
        table = [below.entry(*cell, values) for cell, values in entries.items()]
        cursor = below.block(p, p + 1, q, q + 1, "none", stroke=RED, stroke_width=2)
        panels = [[highlight, listing], [shading, labels, *table, cursor]]
        frames.append(Frame(panels, f"Line {step}: {said}"))

    for p, q in np.ndindex(H.shape):
        first = 7 if p else 1  # the first row has lines 1 to 5, and the others lines 7 to 11
        row_sum, (a, b, c, d) = number(row_sums[p, q]), map(number, L[p, q])
        if q == 0:
            add_frame(first, "", f"Row {p} begins, with row_sum = 0.")

        said = f"row_sum gains H[{p}, {q}] = {number(H[p, q])}, and is now {row_sum}: "
        shading = above.block(p, p + 1, 0, q + 1, PALE)
        add_frame(first + 2, shading, said + "the sum of the shaded cells.")

        entries[p, q] = L[p, q, :1]
        from_above = f" + {number(L[p - 1, q, 0])} from the cell above" if p else ""
        said = f"a[{p}, {q}] = row_sum {row_sum}{from_above} = {a}, the sum of the shaded block."
        add_frame(first + 3, above.block(0, p + 1, 0, q + 1, _TINTS[0]), said)

        entries[p, q] = L[p, q]
        said = f"a and the margins give the rest: L[{p}, {q}] = [{a}, {b}, {c}, {d}]."
        add_frame(first + 4, above.quadrants(p, q) + below.cell_quadrants(p, q), said)

    return Stepper(
        "Algorithm 2, one line at a time",
        [
            "The eleven lines of Algorithm 2, with the line that has just run highlighted.",
            "The histogram H with the cells being summed shaded, above the lookup table L so far.",
        ],
        [Slider("step", [f"{k + 1} of {len(frames)}" for k in range(len(frames))])],
        frames,
        still=len(frames) // len(H) + 5,  # line 10, as it finds a[1, 1]
    )


def cuts_stepper(H_t: ArrayLike, H_w: ArrayLike, sum_of_squares: float | None = None) -> Stepper:
    """Move the two cuts, and watch the quadrants a, b, c, d and the RSS.

    Args:
        H_t: The histogram of targets, of 2 to 10 bins each way.
        H_w: The histogram of weights.
        sum_of_squares: Σy², which the histograms do not hold. It is the same for all cuts,
            and without it the stepper shows RSS − Σy².
    """
    H_t, H_w = _histogram(H_t, "H_t", max_bins=10), _histogram(H_w, "H_w", max_bins=10)
    if H_t.shape != H_w.shape or (H_w < 0).any():
        raise ValueError("H_w must have the shape of H_t, and no negative weight.")
    L_t, L_w = fast.lookup_table(H_t), fast.lookup_table(H_w)
    T = fast.quadrant_means(L_t, L_w)
    RSS = fast.rss(L_t, L_w, sum_of_squares or 0)[:-1, :-1]  # the last bin has no cut above it
    name = "RSS − Σy²" if sum_of_squares is None else "RSS"
    tie = 1e-9 * np.abs(RSS).max()

    grid = _Grid(H_t.shape, top=36, height=min(HEIGHT - 42, 56 * len(H_t)))
    labels = grid.labels() + grid.numbers(H_t, H_w)
    labels += text(WIDTH / 2, 8, "Hᵗ, with Hʷ in grey", font_weight="bold")
    cuts = _Grid(RSS.shape, top=144, height=min(HEIGHT - 148, 34 * len(RSS)))
    heading = "".join(text(x, 8, h, font_weight="bold") for x, h in zip(_COLUMNS, _HEADINGS))
    heading += "".join(box(40, 18 + 20 * r, 280, 19, tint) for r, tint in enumerate(_TINTS))
    heading += text(WIDTH / 2, 116, f"{name} for all cuts (lowest: darkest)", font_weight="bold")
    for p, q in np.ndindex(RSS.shape):
        depth = 0.6 * (RSS.max() - RSS[p, q]) / np.ptp(RSS) if np.ptp(RSS) > tie else 0
        heading += cuts.block(p, p + 1, q, q + 1, GREY, opacity=number(depth))
    heading += cuts.labels() + cuts.numbers(RSS)

    frames = []
    for p, q in np.ndindex(RSS.shape):
        across = line([grid.x(0), grid.x(H_t.shape[1])], grid.y(p + 1), RED, stroke_width=3)
        down = line(grid.x(q + 1), [grid.top, grid.bottom], RED, stroke_width=3)
        sums = [
            text(x, 27 + 20 * r, entry)
            for r, values in enumerate(zip(L_t[p, q], L_w[p, q], T[p, q]))
            for x, entry in zip(_COLUMNS, ["abcd"[r], *map(number, values)])
        ]
        cursor = cuts.block(p, p + 1, q, q + 1, "none", stroke=RED, stroke_width=2)
        said = f"Cuts after bins p = {p} and q = {q}: {name} = {number(RSS[p, q])}."
        if RSS[p, q] <= RSS.min() + tie:
            said += " No cuts do better."
        panels = [[grid.quadrants(p, q), labels, across, down], [heading, *sums, cursor]]
        frames.append(Frame(panels, said))

    rows, cols = RSS.shape
    return Stepper(
        "Move the two cuts",
        [
            "The histograms of targets and weights, which two cuts divide into four quadrants.",
            "The sums and the mean of each quadrant, above the RSS of every pair of cuts.",
        ],
        [
            Slider("cut p", range(rows), drag=("y", round(grid.y(1)), round(grid.y(rows)))),
            Slider("cut q", range(cols), drag=("x", round(grid.x(1)), round(grid.x(cols)))),
        ],
        frames,
        drags_lines=True,
        still=int(np.argmax(RSS <= RSS.min() + tie)),
    )


def _histogram(H: ArrayLike, name: str, max_bins: int) -> np.ndarray:
    H = np.asarray(H, dtype=float)
    if H.ndim != 2 or min(H.shape) < 2 or max(H.shape) > max_bins:
        raise ValueError(
            f"{name} has shape {H.shape}; to be legible it needs 2 to {max_bins} bins each way."
        )
    if not np.isfinite(H).all():
        raise ValueError(f"{name} must hold only finite numbers.")
    return H


def _listing() -> str:
    """The numbered lines of `fast.lookup_table`, without the arguments that do not fit a panel."""
    source = re.sub(r"compute_values\(.*\)", "compute_values(...)", getsource(fast.lookup_table))
    pieces = []
    for indent, code, step in re.findall(r"( +)(.+?) +# (\d+)\n", source):
        x, y = 12 + 4 * len(indent), 24 * int(step) - 2
        pieces.append(text(11, y, step, font_size=12, fill="#555"))
        pieces.append(text(x, y, code, font_family="monospace", text_anchor="start"))
    return "".join(pieces)


@dataclass(frozen=True)
class _Grid:
    """A table drawn across a panel: p counts its rows, and q its columns."""

    shape: tuple[int, ...]
    top: float
    height: float

    @property
    def bottom(self) -> float:
        return self.top + self.height

    def x(self, q: float) -> float:
        return 40 + (WIDTH - 50) * q / self.shape[1]

    def y(self, p: float) -> float:
        return self.top + self.height * p / self.shape[0]

    def block(self, p0: float, p1: float, q0: float, q1: float, fill: str, **style: Any) -> str:
        x, y = self.x(q0), self.y(p0)
        return box(x, y, self.x(q1) - x, self.y(p1) - y, fill, **style)

    def quadrants(self, p: int, q: int) -> str:
        """The whole table, tinted by the cuts after row p and column q."""
        return self._four_blocks((0, p + 1, self.shape[0]), (0, q + 1, self.shape[1]))

    def cell_quadrants(self, p: int, q: int) -> str:
        return self._four_blocks((p, p + 0.5, p + 1), (q, q + 0.5, q + 1))

    def _four_blocks(self, ps: tuple[float, ...], qs: tuple[float, ...]) -> str:
        return "".join(
            self.block(ps[i], ps[i + 1], qs[j], qs[j + 1], tint)
            for (i, j), tint in zip(np.ndindex(2, 2), _TINTS)
        )

    def labels(self, with_columns: bool = True) -> str:
        """The ruled lines, and the numbers of the rows and columns."""
        rows, columns = self.shape
        small: dict[str, Any] = {"font_size": 12, "fill": "#555"}
        pieces = [line([self.x(0), self.x(columns)], self.y(p), "#aaa") for p in range(rows + 1)]
        pieces += [line(self.x(q), [self.top, self.bottom], "#aaa") for q in range(columns + 1)]
        pieces += [text(22, self.y(p + 0.5), f"p={p}", **small) for p in range(rows)]
        if with_columns:
            pieces += [
                text(self.x(q + 0.5), self.top - 9, f"q={q}", **small) for q in range(columns)
            ]
        return "".join(pieces)

    def numbers(self, values: np.ndarray, beneath: np.ndarray | None = None) -> str:
        """A number in each cell, and perhaps a grey one under it."""
        decimals = 2 if self.shape[1] <= 5 else 1 if np.abs(values).max() < 100 else 0
        longest = max(len(number(value, decimals)) for value in values.ravel())
        size = min(13, 1.7 * (self.x(1) - self.x(0)) / longest)
        pieces = []
        for p, q in np.ndindex(self.shape):
            x, y = self.x(q + 0.5), self.y(p + 0.5) - (0 if beneath is None else 0.5 * size)
            pieces.append(text(x, y, number(values[p, q], decimals)))
            if beneath is not None:
                pieces.append(text(x, y + size, number(beneath[p, q], decimals), fill="#666"))
        return f'<g font-size="{number(size, 1)}">{"".join(pieces)}</g>'

    def entry(self, p: int, q: int, values: np.ndarray) -> str:
        """As many of one cell's a, b, c and d as are known."""
        numbers = "".join(
            text(self.x(q + 0.27 + 0.46 * j), self.y(p + 0.27 + 0.46 * i), number(v, 1))
            for (i, j), v in zip(np.ndindex(2, 2), values)
        )
        return f'<g font-size="{13 if max(self.shape) <= 3 else 11}">{numbers}</g>'
