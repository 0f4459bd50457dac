"""A model's errors on test rows: row by row for figures, and as means of groups for reports too."""

import numpy as np
from matplotlib.figure import Figure
from scipy.sparse import csr_array

from ga2m_ref.model import LINKS, AdditiveModel
from ga2m_ref.plain.binning import bin_codes, equal_frequency_cuts
from ga2m_ref.plots import _parts
from ga2m_ref.plots._layout import FEW_LEVELS, Layout
from ga2m_ref.plots._names import shorten, shorten_all
from ga2m_ref.plots._parts import LINE_COLOURS, MEANS, Dots, draw_means, draw_rows
from ga2m_ref.plots._wording import Words
from ga2m_ref.style import GREY

FEWEST_ROWS = 5  # in a group whose mean is shown: a report must not give a row away
MOST_GROUPS = 25


class Residuals:
    """Each array is rows × scores, and each method is about score c.

    Args:
        model: The fitted model.
        X, y, w, offset: The rows. A class is given by its position.
        power: With a log link, the variance of y grows as its mean to this power.
    """

    def __init__(
        self,
        model: AdditiveModel,
        X: np.ndarray,
        y: np.ndarray,
        w: np.ndarray,
        offset: np.ndarray | float = 0,
        power: float = 1,
    ) -> None:
        self.model, self.X, self.w = model, X, w / w.mean()
        self.is_for_classes = LINKS[model.link].is_for_classes
        mean = model.inverse_link(model.decision_function(X) + offset).reshape(len(X), -1)
        actual = np.eye(mean.shape[1])[y] if model.link == "softmax" else y[:, None]
        self.predicted, self.raw = mean, actual - mean
        self.commonest = sorted(np.argsort(-w @ actual, kind="stable")[:FEW_LEVELS].tolist())
        # How fast the mean moves with the score, and the variance of y that the model expects.
        if self.is_for_classes:
            self.slope = self.variance = (mean * (1 - mean)).clip(1e-12)
        elif model.link == "log":
            self.slope = mean
            self.variance = mean**power * np.average(self.raw**2 / mean**power, 0, w)
        else:
            self.slope, self.variance = np.ones_like(mean), np.zeros_like(mean)

    def calibration(self, c: int) -> Dots:
        """The mean of y against the mean prediction, for rows whose predictions are alike."""
        predicted, miss, reach = self.against(self.predicted[:, c], c)
        return Dots(predicted, predicted + miss, reach)

    def against(self, key: np.ndarray, c: int, unit: np.ndarray | float = 1) -> Dots:
        """The mean residual, in each row's own unit, against the mean key of rows alike in it."""
        shares = self._shares(_alike(key))
        return Dots(shares @ key, shares @ (self.raw[:, c] / unit), self._reach(shares, c, unit))

    def partial(self, k: int, layout: Layout, c: int) -> Dots:
        """Main effect k, plus the Newton step that would fit each group of rows."""
        across, f = self.on_shape(k, layout, c)
        is_range = layout.is_numeric and not layout.levels
        x = self.X[:, self.model.terms[k].features[0]]
        groups = _alike(x) if is_range else np.unique(across, return_inverse=True)[1]
        shares = self._shares(np.where(np.isnan(across), -1, groups))
        # Where all rows are nearly certain of their class, one error would make a huge step. A
        # standard normal prior holds it back, and leaves a long bar where the rows tell nothing.
        prior = self.is_for_classes / ((shares > 0) @ self.w)
        slope = shares @ self.slope[:, c] + prior
        return Dots(
            layout.to_value(shares @ layout.to_place(across)),
            shares @ f + shares @ self.raw[:, c] / slope,
            np.hypot(self._reach(shares, c), 2 * prior) / slope,
        )

    def on_shape(self, k: int, layout: Layout, c: int) -> tuple[np.ndarray, np.ndarray]:
        """Each row's place along the chart of main effect k (NaN if it has none), and its score."""
        term = self.model.terms[k]
        x, middles = self.X[:, term.features[0]], np.full(len(term.weights), np.nan)
        bins = self.model.features[term.features[0]].bins(x)
        middles[layout.bins] = layout.middles
        across = middles[bins]
        if layout.is_numeric and not layout.levels:
            across = np.where(bins > 0, x.clip(layout.low[layout.n_apart], layout.high[-1]), across)
        return across, term.scores[bins].reshape(len(x), -1)[:, c]

    def _shares(self, groups: np.ndarray) -> csr_array:
        """Groups × rows: each row's share of its group's weight. Group -1 is left out."""
        rows = np.flatnonzero((groups >= 0) & (np.bincount(groups + 1)[groups + 1] >= FEWEST_ROWS))
        kept, codes = np.unique(groups[rows], return_inverse=True)
        shares = self.w[rows] / np.bincount(codes, self.w[rows])[codes]
        return csr_array((shares, (codes, rows)), shape=(len(kept), len(groups)))

    def _reach(self, shares: csr_array, c: int, unit: np.ndarray | float = 1) -> np.ndarray:
        """The greater of what is seen and what is expected: rare events may all fail to happen."""
        seen, expected = self.raw[:, c] ** 2 / unit**2, self.variance[:, c] / unit**2
        return 2 * np.sqrt(np.maximum(shares.power(2) @ seen, shares.power(2) @ expected))


def draw_residuals(figure: Figure, residuals: Residuals, words: Words) -> None:
    """Actual against predicted; residuals against the prediction; and against row order."""
    figure.set_size_inches(9, 3.4)
    calibration, by_prediction, by_order = figure.subplots(1, 3)
    link, labels = words.model.link, shorten_all(words.labels, 18)
    for c, colour in zip(residuals.commonest, LINE_COLOURS):
        predicted, raw = residuals.predicted[:, c], residuals.raw[:, c]
        name = f"“{labels[c]}”: {MEANS}" if link == "softmax" else MEANS
        draw_means(calibration, residuals.calibration(c), colour, name)
        # The larger a count or an amount, the more it varies. Pearson's residual allows for that.
        scale = np.sqrt(residuals.variance[:, c]).clip(1e-300) if link == "log" else 1
        for ax, key in (by_prediction, predicted), (by_order, np.arange(len(raw), dtype=float)):
            draw_means(ax, residuals.against(key, c, scale), colour)
            ax.axhline(0, color=GREY, linewidth=0.6)
            if not labels:  # a class's own residuals lie on just two lines
                draw_rows(ax, key, raw / scale)
        if not labels:
            draw_rows(calibration, predicted, predicted + raw)

    across = f"predicted {shorten(str(words.target_name or 'y'), 24)}"
    if labels:
        across = f"probability of “{labels[1]}”" if link == "logit" else "probability"
    residual = "Pearson residual" if link == "log" else "actual − predicted"
    _parts.draw_diagonal(calibration)
    for ax, title, axis_names in (
        (calibration, "Actual against predicted", (across, "actual share" if labels else "actual")),
        (by_prediction, "Residuals by prediction", (across, residual)),
        (by_order, "Residuals by row order", ("row", residual)),
    ):
        ax.set_title(title)
        _parts.name_axes(ax, *axis_names)


def _alike(key: np.ndarray) -> np.ndarray:
    """Groups of about equal size, in the order of the key. More rows get more and larger ones."""
    count = min(len(key) // (FEWEST_ROWS + 1), 2 + int(0.5 * np.sqrt(len(key))), MOST_GROUPS)
    return bin_codes(key, equal_frequency_cuts(key, max(count, 1)))
