"""What the drawing of a term holds, and the range of its scores. Figures and reports share this."""

import numpy as np

from ga2m_ref.model import AdditiveModel, Term
from ga2m_ref.plots._layout import FEW_LEVELS, FIGURE_LEVELS, Layout


class Chart:
    """Term k: a line for each class, a line for each of a pair's few levels, or a heat map.

    Attributes:
        classes: The scores that are drawn: score c or, with None, those that the term moves most.
        layouts: One for each feature.
        along: The axis along which lines run, whose layout is `layout`.
        levels: For a pair that is drawn as lines, the other axis's `levels`.
        scores: Drawn bins × lines or, for a heat map, × the other axis's bins. NaN is not drawn.
        half_widths: How far the interval of each reaches; 0 without a band.
        has_rows: For a pair, whether each has training rows.
        is_smooth: Whether the scores lie on a spline, and are drawn as a curve and not as steps.
    """

    def __init__(
        self, model: AdditiveModel, k: int, c: int | None = None, max_levels: int = FIGURE_LEVELS
    ) -> None:
        term, half = model.terms[k], model.half_widths(k)
        self.k, self.is_pair, self.has_band = k, len(term.features) == 2, half is not None
        self.is_smooth = term.edf is not None and not term.is_edited
        self.classes = main_classes(term, 1 if self.is_pair else FEW_LEVELS) if c is None else [c]
        self.layouts = [Layout(model, k, axis, max_levels) for axis in range(len(term.features))]
        self.along = int(np.argmax([len(each.levels) or np.inf for each in self.layouts]))
        self.layout, other = self.layouts[self.along], self.layouts[self.along - 1]
        self.levels = other.levels if self.is_pair else {}
        self.is_map = self.is_pair and not self.levels

        both = [term.scores, np.zeros_like(term.scores) if half is None else half]
        tables = np.reshape(both, (2, *term.weights.shape, -1))[..., self.classes]
        if not self.is_pair:
            self.scores, self.half_widths = tables[:, self.layout.bins]
            return
        cells = np.ix_(self.layout.bins, np.array([*self.levels]) if self.levels else other.bins)
        scores, self.half_widths, self.has_rows = (
            np.moveaxis(table, self.along, 0)[cells]
            for table in (*tables[..., 0], term.weights > 0)
        )
        is_drawn = self.has_rows | (self.is_map and self.is_smooth)
        if self.levels and self.layout.is_numeric:  # a line runs on through gaps between its rows
            inner = is_drawn[self.layout.n_apart :]
            inner[:] = (inner.cumsum(axis=0) > 0) & (inner[::-1].cumsum(axis=0)[::-1] > 0)
        self.scores = np.where(is_drawn, scores, np.nan)

    def limits(self, *dots: np.ndarray) -> tuple[float, float]:
        """Room for 0, the lines, these dots, and the band except where it is far wider than usual.

        The band of a thin tail or of a rare category would otherwise flatten all the rest.
        """
        scores, half, weights = self.scores, self.half_widths, self.layout.weights + 1e-300
        usual = np.quantile(half.max(axis=1), 0.5, weights=weights, method="inverted_cdf")
        reach = np.minimum(half, max(3 * usual, (np.nanmax(scores) - np.nanmin(scores)) / 4))
        ends = np.concatenate([[0], scores - reach, scores + reach, *dots], axis=None)
        low, high = ends[np.isfinite(ends)].min(), ends[np.isfinite(ends)].max()
        return (low - (high - low) / 20, high + (high - low) / 20) if low < high else (-1, 1)


def main_classes(term: Term, count: int) -> list[int]:
    """The positions, in order, of the classes whose scores the term moves most."""
    by_class = term.scores.reshape(term.weights.size, -1)
    mean_square = term.weights.ravel() @ by_class**2
    return sorted(np.argsort(-mean_square, kind="stable")[:count].tolist())
