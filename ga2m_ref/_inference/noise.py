"""Prediction intervals: how far a new y may lie from its prediction.

Every training row has a prediction from a fit that did not see it. The interval holds each y that
is no further from the prediction than 95% of those rows were from theirs, so it assumes no shape
of the noise. "Further" is measured by the root of the deviance, which with a log link reaches
further up than down, and in units of the usual distance for predictions of that size.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from ga2m_ref._fit.losses import Tweedie
from ga2m_ref._fit.records import Fit, Rows
from ga2m_ref._inference import intervals
from ga2m_ref.model import AdditiveModel

_LEVELS = np.array([*np.arange(1, 100) / 100, 0.995, 0.998, 0.999, 0.9999])
_MOST_GROUPS, _ROWS_IN_A_GROUP = 10, 200  # so that a group's usual distance is known to 5%


@dataclass(frozen=True)
class Noise:
    """A summary of the held-out errors, from which no row can be read.

    Attributes:
        power: The noise's variance is proportional to this power of E[y]; 0 for the identity link.
        scores, usual: At each of these scores, the mean distance of y from its prediction.
        shares, stretch: The distance that holds each share of the rows, in units of the usual one
            and of Student's t for that share. Further out, the last stretch is used.
        dof: Of that t.
        is_whole: Whether y holds counts. Their distances are those of y + 1, since the deviance
            makes a count of 0 look rarer than it is.
        has_fit_error: Whether the distances include the model's own error, as held-out ones do.
    """

    power: float
    scores: np.ndarray
    usual: np.ndarray
    shares: np.ndarray
    stretch: np.ndarray
    dof: float
    is_whole: bool = False
    has_fit_error: bool = True

    @classmethod
    def measured(cls, fit: Fit, rows: Rows) -> "Noise":
        """From each row's held-out score, or NaN. A row counts once, unless weights are counts."""
        is_held = np.isfinite(F := np.asarray(fit.held_out_scores))
        y, F, power = rows.y[is_held], F[is_held], rows.loss.variance_power
        counts = np.asarray(rows.weights)[is_held] if rows.are_counts else np.ones(len(y))
        is_whole, n = power == 1 and not (y % 1).any(), float(counts.sum())
        distances = (
            _distances(power, y + 1, np.logaddexp(F, 0)) if is_whole else _distances(power, y, F)
        )

        # Group by the model's own scores. Where those tie, held-out ones would sort by the error.
        F = fit.model.decision_function(rows.X) if fit.scores is None else fit.scores
        F = (F + (0 if rows.offset is None else rows.offset))[is_held]
        n_groups = int(np.clip(n // _ROWS_IN_A_GROUP, 1, _MOST_GROUPS))
        group = (_quantiles(F, counts, np.arange(1, n_groups) / n_groups)[:, None] < F).sum(axis=0)
        sizes = np.bincount(group, counts)
        is_full = sizes > n / n_groups / 4  # ties can leave a group nearly empty
        tamed = distances.clip(max=_quantiles(distances, counts, 0.99))
        scores, usual = (
            np.bincount(group, counts * v)[is_full] / sizes[is_full] for v in (F, tamed)
        )
        usual = usual.clip(1e-3 * usual.max() or 1e-300)

        levels = _LEVELS[_LEVELS <= max(n / (n + 1), 0.5)]
        # Among n + 1 distances, the new one is as likely to have any rank.
        reach = _quantiles(distances / np.interp(F, scores, usual), counts, levels * (n + 1) / n)
        stretch = reach / stdtrit(n, (1 + levels) / 2)
        return cls(power, scores, usual, levels, stretch, n, is_whole)

    def fits(self, model: AdditiveModel) -> bool:
        """Could a fit of this model have measured it?"""
        has_power = 1 <= self.power <= 2 if model.link == "log" else self.power == 0
        curves = (self.scores, self.usual), (self.shares, self.stretch)
        are_sound = (x.shape == y.shape == (len(x),) and y.min() >= 0 for x, y in curves)
        return has_power and self.dof > 0 and all(are_sound)

    def interval(
        self, model: AdditiveModel, X: np.ndarray, F: np.ndarray, level: float
    ) -> np.ndarray:
        """For a new y at each row, whose score is F: (rows, 2)."""
        usual, t = np.interp(F, self.scores, self.usual), model.t_quantile(level)
        stretch = np.interp(level, self.shares, self.stretch)
        reach = usual * stretch * stdtrit(min(self.dof, 1e9), (1 + level) / 2)
        mean = model.inverse_link(F)
        if self.has_fit_error:
            unseen = np.sqrt(intervals.drift_variance(model, X))
        else:
            unseen = intervals.score_deviation(model, X, F)
        if self.power:
            centre = mean + self.is_whole
            relative = np.hypot(reach / centre ** (1 - self.power / 2), t * unseen * mean / centre)
            ends = (centre[:, None] * _ratios_at(self.power, relative) - self.is_whole).clip(0)
            ends[_distances(self.power, 0 * F, F) <= usual, 0] = 0  # as when most claims are 0
        else:
            ends = intervals.ends(F, np.hypot(reach, t * unseen))
        # A rare category, say, leaves even E[y] less sure than y is for the usual row.
        of_mean = intervals.mean_interval(model, X, F, t)
        low, high = np.minimum(ends, of_mean)[:, 0], np.maximum(ends, of_mean)[:, 1]
        if self.is_whole:
            low, high = np.minimum(np.ceil(low), np.floor(mean)), np.floor(high)
        return np.column_stack([low, high])


def _distances(power: float, y: np.ndarray, F: np.ndarray) -> np.ndarray:
    """The root of the deviance, in a form that holds for any unit of y."""
    if not power:
        return np.abs(y - F)
    with np.errstate(divide="ignore"):  # 0 is infinitely far from a gamma's mean
        deviance = Tweedie(power).deviance(y / np.exp(F), np.zeros(1))
    return np.sqrt(deviance.clip(0)) * np.exp(F * (1 - power / 2))


def _ratios_at(power: float, reach: np.ndarray) -> np.ndarray:
    """The y below 1 and the y above 1 that are this far from a mean of 1, found by bisection."""
    log_y, step = np.zeros((len(reach), 2)), np.array([-32.0, 32.0])
    for _ in range(36):
        is_inside = _distances(power, np.exp(log_y + step), np.zeros(1)) <= reach[:, None]
        log_y, step = log_y + is_inside * step, step / 2
    return np.exp(log_y) * (log_y > -63)


def _quantiles(x: np.ndarray, counts: np.ndarray, shares: np.ndarray | float) -> np.ndarray:
    if (counts == 1).all():  # the same, several times quicker
        return np.interp(shares * len(x), np.arange(1, len(x) + 1), np.sort(x))
    order = np.argsort(x)
    last = counts[order].cumsum()  # the rank of each value's last copy
    ranks = np.column_stack([np.maximum(last - counts[order] + 1, 0).clip(max=last), last]).ravel()
    return np.interp(shares * last[-1], ranks, x[order].repeat(2))
