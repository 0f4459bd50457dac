"""Where a feature's bins lie along an axis. Figures and HTML reports share this arithmetic."""

import numpy as np

from ga2m_ref.model import AdditiveModel, Feature
from ga2m_ref.plots import _names, _numbers
from ga2m_ref.plots import _wording as wording

PANEL_LEVELS = 24  # as many labels as an axis of the usual size can hold
FIGURE_LEVELS = 64  # and as many as a figure is enlarged to hold
FEW_LEVELS = 6  # as many lines as their colours can tell apart
DENSITY_BARS = 40
TAIL_WEIGHTS = (0.01, 0.025, 0.05)  # the shares of the rows at each end that may be squeezed
TAIL_ROOM = 0.14  # the length of a squeezed tail, relative to the rest of the axis


class Layout:
    """One axis of the drawing of term k. Up to `max_levels` categories all get a label.

    A number line has steps or a curve. Categories, and a column of two values, have points.

    Attributes:
        is_numeric: Whether it is a number line.
        bins: The places in the term's table that are drawn, from left to right.
        low, high: The ends of each, in the feature's own units. A category takes up one unit.
        middles: Where to draw each score as one point: at the bin's own value, if that is known.
        knots, places: The axis is linear between knots, which it puts at these places in [0, 1].
        ticks: The marks along the axis.
        remark: Whatever is unusual about the axis.
        n_apart: 1 if the first bin is the missing one, drawn apart from a number line; else 0.
        squeezed: The ranges that are drawn shorter than they are.
        flattened: The ranges that an edit made flat.
        values: The column's few values, if each has a bin to itself. Otherwise none.
        levels: If the axis has only a few categories or values, a label for the place of each.
        histogram: For each bar of training rows: its ends, as places, and a height of at most 1.
    """

    def __init__(
        self, model: AdditiveModel, k: int, axis: int = 0, max_levels: int = FIGURE_LEVELS
    ) -> None:
        term = model.terms[k]
        self.model, self.i, weights = model, term.features[axis], term.marginal(axis)
        feature, in_pair = model.features[self.i], len(term.features) == 2
        self.bins = np.arange(int(weights[0] == 0), len(weights) - 1)  # "missing" only with rows
        self.remark, self.n_apart, self.values = "", 0, np.empty(0)
        self.levels: dict[int, str] = {}
        self.squeezed: list[tuple[float, float]] = []

        own = feature.bin_map(in_pair)[feature.bins(np.array(feature.values, dtype=float))]
        if feature.kind != "continuous":
            labels = wording.bin_labels(feature, in_pair)
            self.levels = {b: labels[b] for b in self.bins.tolist() or [0]}
        elif len(own) > 1 and np.diff(own).all():
            self.values = np.array(feature.values, dtype=float)
            self.levels = {0: "missing"} if weights[0] else {}
            self.levels |= zip(own.tolist(), map(_numbers.exact, self.values))
        self.is_numeric = feature.kind == "continuous" and len(self.values) != 2
        if self.is_numeric:
            self._lay_out_line(feature, in_pair, *model.histogram(self.i))
        else:
            self._lay_out_points(feature, in_pair, weights, max_levels)
        self.weights = weights[self.bins]
        self.levels = self.levels if len(self.levels) <= FEW_LEVELS else {}
        self.histogram[:, 2] /= self.histogram[:, 2].max() or 1

    @property
    def name(self) -> str:
        return _names.shorten_all([each.name for each in self.model.features], 36)[self.i]

    def tick_labels(self, length: int = 20) -> list[str]:
        """A category's is cut to this length, and a number's never."""
        return self._labels if self.is_numeric else _names.shorten_all(self._labels, length)

    def to_place(self, x: np.ndarray) -> np.ndarray:
        """How far along the axis each value lies."""
        return _through(x, self.knots, self.places)

    def to_value(self, place: np.ndarray) -> np.ndarray:
        """The inverse of `to_place`."""
        return _through(place, self.places, self.knots)

    def _lay_out_points(
        self, feature: Feature, in_pair: bool, weights: np.ndarray, max_levels: int
    ) -> None:
        bins, stride = np.array([*self.levels]), 1
        # Past the limit, a figure goes back to its usual size.
        n_shown = PANEL_LEVELS if max_levels == FIGURE_LEVELS else max_levels
        if len(bins) > max_levels and feature.kind == "nominal":
            self.remark = f"the {n_shown:,} commonest of {len(bins):,} bins"
            priority = np.where(bins == 0, np.inf, weights[bins])  # the missing bin always shows
            bins = np.sort(bins[np.argsort(-priority, kind="stable")[:n_shown]])
        elif len(bins) > max_levels:
            stride = -(-len(bins) // n_shown)
        x, unit = np.arange(len(feature.levels), dtype=float), 1.0
        middles = np.arange(len(bins), dtype=float)
        if len(self.values):  # they keep their own units, with "missing" one step to the left
            x, unit = self.values, float(np.ptp(self.values))
            middles = np.r_[x[0] - unit, x][-len(bins) :]
        self.bins, self.middles = bins, middles
        self.low, self.high = middles - unit / 2, middles + unit / 2
        self.knots, self.places = np.array([self.low[0], self.high[-1]]), np.array([0.0, 1.0])
        self.ticks, self._labels = middles[::stride], [self.levels[b] for b in bins[::stride]]
        sides = self.to_place(middles[:, None] + [-0.3 * unit, 0.3 * unit])
        self.histogram = np.column_stack([sides, weights[bins]])
        flat = [each for each in x if any(low <= each <= high for low, high in feature.flattened)]
        is_flat = np.isin(bins, feature.bin_map(in_pair)[feature.bins(np.array(flat, float))])
        self.flattened = np.column_stack([self.low, self.high])[is_flat]

    def _lay_out_line(
        self, feature: Feature, in_pair: bool, cuts: np.ndarray, weights: np.ndarray
    ) -> None:
        """The axis follows the finest known cuts, so all of a feature's terms have the same one."""
        ends = _ends(feature)
        edges, fine = wording.bin_edges(feature, in_pair).clip(*ends), np.r_[ends[0], cuts, ends[1]]
        self.low, self.high, self.n_apart = edges[:-1], edges[1:], int(self.bins[0] == 0)
        self.flattened = np.clip(feature.flattened, *ends).reshape(-1, 2)

        ticks = self._scale(fine, weights[1:-1])
        ticks = self.values if 0 < len(self.values) <= FEW_LEVELS else ticks
        ticks = ticks if weights[1:].any() else ticks[:0]  # a column with no values has no scale
        labels, bar_apart = _numbers.tick_labels(ticks), np.empty((0, 3))
        if self.n_apart:  # the missing bin gets a stretch of its own, to the left of every value
            start, middle, end = ends[0] - np.ptp(ends) * np.array([0.24, 0.19, 0.14])
            self.knots, self.places = np.r_[start, self.knots], np.r_[0, 0.2 + 0.8 * self.places]
            self.low, self.high = np.r_[start, self.low], np.r_[end, self.high]
            ticks, labels = np.r_[middle, ticks], ["missing", *labels]
            bar_apart = np.r_[0, self.to_place(end), weights[0]]
        kept = _uncrowded(self.to_place(ticks), labels)
        self.ticks, self._labels = ticks[kept], [labels[k] for k in kept]
        self.histogram = np.vstack([bar_apart, self._bars(fine, weights[1:-1])])
        self.middles = self.to_value((self.to_place(self.low) + self.to_place(self.high)) / 2)
        self.middles[np.searchsorted(self.high, self.values)] = self.values

    def _scale(self, edges: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Squeeze as little as gives the middle half of the bins an eighth of the room.

        Returns the ticks.
        """
        middle = np.ptp(np.quantile(edges, [0.25, 0.75])) if len(edges) > 8 else np.inf
        bulks = [_bulk(edges, weights, tail_weight) for tail_weight in TAIL_WEIGHTS]
        roomy = [(start, end) for start, end in bulks if end - start <= 8 * middle]
        if len(self.values) and np.diff(self.values).min() >= np.ptp(self.values) / DENSITY_BARS:
            roomy = [(edges[0], edges[-1])]  # each of the few values has room already
        if not roomy:  # so skewed that even the bulk would crowd into a corner
            self.knots, self.remark = np.unique(edges), "bins evenly spaced"
            self.places = np.linspace(0, 1, len(self.knots))
            return np.quantile(self.knots, np.linspace(0, 1, 5), method="nearest")
        start, end = roomy[0]
        self.squeezed = [(a, b) for a, b in [(edges[0], start), (end, edges[-1])] if a < b]
        self.remark = "hatched tail squeezed" if self.squeezed else ""
        self.knots = np.unique([edges[0], start, end, edges[-1]])
        places = np.clip((self.knots - start) / (end - start), -TAIL_ROOM, 1 + TAIL_ROOM)
        self.places = (places - places[0]) / np.ptp(places)
        far = [x for x in edges[[0, -1]] if not start <= x <= end]
        ticks = np.union1d(_numbers.round_ticks(start, end, 6), far)
        return ticks if len(ticks) else self.knots  # a range too narrow to hold a round number

    def _bars(self, edges: np.ndarray, weights: np.ndarray) -> np.ndarray:
        if len(self.values):
            centres = self.to_place(self.values)
            half = np.clip(0.4 * np.diff(centres).min(), 0.003, 0.04)
            heights = weights[np.searchsorted(edges[1:-1], self.values)]
            return np.column_stack([centres - half, centres + half, heights])
        # Equal-frequency bins all hold the same weight, so it is dealt again into equal widths.
        # Evenly spaced values, such as counts, keep their own bins; the end ones are half bins.
        places = self.to_place(edges)
        widths = np.diff(places)
        is_regular = np.allclose([*widths[1:-1], 2 * widths[-1]], 2 * widths[0])
        even = places if is_regular else np.linspace(places[0], places[-1], DENSITY_BARS + 1)
        heights = np.diff(np.interp(even, places, np.r_[0, weights.cumsum()]))
        return np.column_stack([even[:-1], even[1:], heights])


def _ends(feature: Feature) -> np.ndarray:
    """The training range, widened where an edit or an import put a cut at or past its end."""
    (low, high), cuts = feature.span, feature.cuts
    ends = np.array([cuts.min(initial=low), cuts.max(initial=high)], dtype=float)
    if ends[0] == ends[1]:  # a constant column
        return ends + np.array([-0.5, 0.5]) * max(1, abs(low))
    return ends + np.array([-0.05, 0.05]) * np.ptp(ends) * [any(cuts < low), any(cuts >= high)]


def _uncrowded(places: np.ndarray, labels: list[str]) -> list[int]:
    """The ticks whose labels fit side by side in a small panel, favouring those at the ends."""
    half_width = [(len(label) + 0.5) / 72 for label in labels]
    kept: list[int] = []
    for k in sorted(range(len(labels)), key=lambda k: 0 < k < len(labels) - 1):
        if all(abs(places[k] - places[j]) > half_width[k] + half_width[j] for j in kept):
            kept.append(k)
    return sorted(kept)


def _bulk(edges: np.ndarray, weights: np.ndarray, tail_weight: float) -> tuple[float, float]:
    """The range of the values, less any thin tail that is long enough to crowd out the rest."""
    share = weights / (weights.sum() or 1)
    # One coarse end bin may hold more than tail_weight, yet reach just as far.
    start = edges[max(np.sum(share.cumsum() <= tail_weight), int(share[0] <= 0.07))]
    end = edges[-1 - max(np.sum(share[::-1].cumsum() <= tail_weight), int(share[-1] <= 0.07))]
    if end <= start:
        return edges[0], edges[-1]
    reach = 0.6 * (end - start)
    return (
        start if start - edges[0] > reach else edges[0],
        end if edges[-1] - end > reach else edges[-1],
    )


def _through(x: np.ndarray, xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
    """The broken line through the points (xs, ys), continued straight on past both ends."""
    piece = np.clip(np.searchsorted(xs, x) - 1, 0, len(xs) - 2)
    return ys[piece] + (x - xs[piece]) / np.diff(xs)[piece] * np.diff(ys)[piece]
