"""One boosting step on a main effect's histograms, for all bags at once.

G, H and N are histograms of gradients, curvatures and row counts, each (bins, columns).
A learner is built from N, is weighed with H once a round at most, and takes a step on each new G.

A stump is written as the mean plus a contrast. Let g be the sum of the centred gradients below a
cut, h the weight below it, and s its share of all the weight. Then the low leaf lies
g / (h (1 - s)) above the high one, and the loss falls by g times that. Without damping, this is
plain.boosting.stump.
"""

from dataclasses import dataclass

import numpy as np

from ga2m_ref._engine.axes import Axis

_TINY = 1e-20  # keeps 0 / 0 at 0


@dataclass(frozen=True)
class Rules:
    """What stays fixed through a stage of boosting."""

    damping: float
    min_leaf: int
    stumps: int
    root_candidates: int | None
    rng: np.random.Generator


def leaves_enough_rows(n: np.ndarray, rules: Rules) -> np.ndarray:
    """Which cuts along the last axis are allowed, given the running sums n of N along it."""
    return (n >= rules.min_leaf) & (n[..., -1:] - n >= rules.min_leaf)


class Cuts:
    """Every cut along the last axis, given the running sums h of H along it."""

    def __init__(self, h: np.ndarray, allowed: np.ndarray, rules: Rules) -> None:
        damping = rules.damping + _TINY
        self.h, self.total = h, h[..., -1:] + damping
        self.share = h / self.total
        self.inverse = allowed / (h - h * self.share + damping)  # 0 bars a cut

    def centred(self, g: np.ndarray) -> np.ndarray:
        """The running sums of the gradients, once their mean is taken out."""
        return g - g[..., -1:] * self.share


class CategoryLearner:
    """Bins without an order: each is a leaf of its own.

    That fits far more noise than a stump does, so the rate is halved and the damping tenfold.
    """

    def __init__(self, N: np.ndarray, rules: Rules) -> None:
        self.allowed, self.damping = N >= rules.min_leaf, 10 * rules.damping + _TINY

    def weigh(self, H: np.ndarray) -> None:
        self.inverse = self.allowed / (H + self.damping)

    def step(self, G: np.ndarray, rate: float, smooth: bool) -> np.ndarray:
        return rate / 2 * G * self.inverse


class StumpLearner:
    """Ordered bins: several stumps, boosted on the histogram alone. Missing is a leaf apart."""

    def __init__(self, N: np.ndarray, rules: Rules, axis: Axis, table: np.ndarray) -> None:
        """`table` is the term itself, which the caller goes on adding the steps to."""
        self.first, self.direction, self.rules = int(axis.has_missing), axis.direction, rules
        self.values = table[self.first :].T
        self.missing = CategoryLearner(N[: self.first], rules)
        self.allowed = leaves_enough_rows(_running(N[self.first :]), rules)
        # Half of the random cuts go by the rows on either side. In a column that is mostly
        # zeros, the cut next to zero matters most, and an even draw would seldom pick it.
        rows = N[self.first :].sum(axis=1, dtype=float)
        self.odds = (rows[:-1] + rows[1:] + 2 * rows.mean()).cumsum()

    def weigh(self, H: np.ndarray) -> None:
        self.missing.weigh(H[: self.first])
        self.cuts = Cuts(_running(H[self.first :]), self.allowed, self.rules)

    def step(self, G: np.ndarray, rate: float, smooth: bool) -> np.ndarray:
        cuts, stumps = self.cuts, self.rules.stumps
        each = rate / stumps**0.5  # several shorter steps, which together go further than one
        g = _running(G[self.first :])
        mean = (1 - (1 - each) ** stumps) * g[:, -1:] / cuts.total
        g = cuts.centred(g)
        columns, bins = g.shape
        drawn = self._random_cuts(columns) if smooth and bins > 1 else None
        starts = np.arange(columns) * bins  # starts + cut is a flat index
        drops = np.zeros_like(g)  # how far the sum of the stumps falls at each cut
        for k in range(stumps):
            full = self._within_constraint(g * cuts.inverse, drops)
            at = starts + ((g * full).argmax(axis=1) if drawn is None else drawn[k])
            drop = each * full.take(at)
            drops.ravel()[at] += drop
            h = cuts.h.take(at)[:, None]
            g -= drop[:, None] * (np.minimum(cuts.h, h) - cuts.share * h)  # what is left to fit
        level = mean - (drops * cuts.share).sum(axis=1, keepdims=True)
        values = level + drops[:, ::-1].cumsum(axis=1)[:, ::-1]
        return np.concatenate([self.missing.step(G[: self.first], rate, smooth), values.T])

    def _within_constraint(self, wanted: np.ndarray, drops: np.ndarray) -> np.ndarray:
        """A monotone shape can give back what it has risen at a cut, but no more."""
        if not self.direction:
            return wanted
        risen = np.diff(self.values, append=self.values[:, -1:]) - drops
        return (np.minimum if self.direction > 0 else np.maximum)(wanted, risen)

    def _random_cuts(self, columns: int) -> np.ndarray:
        draws = self.rules.rng.random((self.rules.stumps, columns))
        return self.odds.searchsorted(draws * self.odds[-1])


def _running(histogram: np.ndarray) -> np.ndarray:
    """Running sums as (columns, bins), because NumPy is quickest along the last axis."""
    return np.ascontiguousarray(histogram.T).cumsum(axis=1)
