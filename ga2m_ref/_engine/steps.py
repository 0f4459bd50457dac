"""One boosting step on a term's histograms, for all bags at once.

G, H and N are histograms of gradients, curvatures and row counts: (*table shape, columns).
A learner is built from H and N, which seldom change, and then asked for a step on each new G.

A stump is written as the mean plus a contrast. With g the sum of the centred gradients below a
cut, and h and H the weights below it and in all, the low leaf lies g / (h (H - h) / H) above
the high one, and the loss falls by g times that. Without damping this is plain.boosting.stump.
"""

from dataclasses import dataclass

import numpy as np

_TINY = 1e-20  # keeps 0 / 0 at 0


@dataclass(frozen=True)
class Rules:
    """What stays fixed through a stage of boosting."""

    damping: float
    min_leaf: int
    stumps: int
    root_candidates: int | None
    rng: np.random.Generator


class Cuts:
    """Every cut along the last axis, given the running sums of H and N along it."""

    def __init__(self, h: np.ndarray, n: np.ndarray, rules: Rules) -> None:
        self.h, self.total = h, h[..., -1:] + (rules.damping + _TINY)
        self.share = h / self.total  # of the weight, below the cut
        allowed = (n >= rules.min_leaf) & (n[..., -1:] - n >= rules.min_leaf)
        self.inverse = allowed / (np.abs(h - h * self.share) + (rules.damping + _TINY))

    def centred(self, g: np.ndarray) -> np.ndarray:
        """The running sums of the gradients, once their mean is taken out."""
        return g - g[..., -1:] * self.share


class CategoryLearner:
    """Bins without an order: each is a leaf of its own."""

    def __init__(self, H: np.ndarray, N: np.ndarray, rules: Rules) -> None:
        self.inverse = (N >= rules.min_leaf) / (H + (10 * rules.damping + _TINY))
        self.stumps = rules.stumps

    def step(self, G: np.ndarray, rate: float, smooth: bool) -> np.ndarray:
        # A leaf for every level fits far more than a stump does, so it goes more slowly.
        return (1 - (1 - rate / 12) ** self.stumps) * G * self.inverse


class StumpLearner:
    """Ordered bins: several stumps, boosted on the histogram alone. Missing is a leaf apart."""

    def __init__(self, H: np.ndarray, N: np.ndarray, rules: Rules, has_missing: bool) -> None:
        self.first, self.rules = int(has_missing), rules
        self.missing = CategoryLearner(H[: self.first], N[: self.first], rules)
        self.cuts = Cuts(_running(H[self.first :]), _running(N[self.first :]), rules)

    def step(self, G: np.ndarray, rate: float, smooth: bool) -> np.ndarray:
        cuts, rules = self.cuts, self.rules
        if rules.stumps > 1:
            rate = rate * 0.3
        g = _running(G[self.first :])  # (columns, bins)
        mean = (1 - (1 - rate) ** rules.stumps) * g[:, -1:] / cuts.total
        g = cuts.centred(g)
        columns, bins = g.shape
        row_starts = np.arange(columns) * bins
        drops = np.zeros_like(g)  # how far the sum of the stumps falls at each cut
        for _ in range(rules.stumps):
            if smooth:
                cut = rules.rng.integers(max(bins - 1, 1), size=columns)
            else:
                cut = (g * g * cuts.inverse).argmax(axis=1)
            at = row_starts + cut
            drop = rate * g.take(at) * cuts.inverse.take(at)
            drops.ravel()[at] += drop
            h = cuts.h.take(at)[:, None]
            g -= drop[:, None] * (np.minimum(cuts.h, h) - cuts.share * h)
        level = mean - (drops * cuts.share).sum(axis=1, keepdims=True)
        values = level + drops[:, ::-1].cumsum(axis=1)[:, ::-1]
        return np.concatenate([self.missing.step(G[: self.first], rate, smooth), values.T])


class PairLearner:
    """Two axes: plain.pair_tree.three_cut_tree, with its sums taken from running sums."""

    def __init__(self, H: np.ndarray, N: np.ndarray, rules: Rules) -> None:
        self.rules = rules
        self.h, self.n = H.cumsum(axis=0).cumsum(axis=1), N.cumsum(axis=0).cumsum(axis=1)

    def step(self, G: np.ndarray, rate: float, smooth: bool) -> np.ndarray:
        if self.rules.root_candidates is None and not smooth:
            trees = [self._tree(G, axis, rate, smooth) for axis in (0, 1)]
            gains = [(G * tree).sum(axis=(0, 1)) for tree in trees]
            return np.where(gains[0] >= gains[1], *trees)
        return self._tree(G, int(self.rules.rng.integers(2)), rate, smooth)

    def _tree(self, G: np.ndarray, axis: int, rate: float, smooth: bool) -> np.ndarray:
        """The best tree whose root cuts the given axis."""
        rules = self.rules
        G, h, n = (table.swapaxes(0, axis) for table in (G, self.h, self.n))
        size, bins, columns = G.shape
        roots = np.sort(rules.rng.permutation(size - 1)[: 1 if smooth else rules.root_candidates])
        ends = np.append(roots, size - 1)
        strips = np.stack([G[a + 1 : b + 1].sum(axis=0) for a, b in zip([-1, *roots], ends)])
        g = _halves(strips.cumsum(axis=0)).cumsum(axis=-1)  # (2, roots, columns, bins)
        n = _halves(n[ends])
        cuts = Cuts(_halves(h[ends]), n, rules)
        means = g[..., -1] / cuts.total[..., 0]  # (2, roots, columns)
        totals = g[..., -1]
        g = cuts.centred(g)
        gains = g * g * cuts.inverse
        if smooth:
            second = rules.rng.integers(bins - 1, size=means.shape)
        else:
            second = gains.argmax(axis=-1)
        at = np.arange(second.size).reshape(second.shape) * bins + second
        allowed = (n[..., -1] >= rules.min_leaf).all(axis=0)  # (roots, columns)
        best = ((gains.take(at) + means * totals).sum(axis=0) * allowed).argmax(axis=0)
        chosen = (slice(None), best, np.arange(columns))
        at, rates = at[chosen], rate * allowed[chosen[1:]].astype(G.dtype)
        drop = rates * g.take(at) * cuts.inverse.take(at)  # (2, columns)
        level = rates * means[chosen] - drop * cuts.share.take(at)
        below = np.arange(bins)[:, None] <= second[chosen][:, None]
        low, high = level[:, None] + drop[:, None] * below  # each (bins, columns)
        tree = np.empty((size, bins, columns), G.dtype)
        root = roots[best]
        start = 0
        for end in [*np.unique(root), size - 1]:
            tree[start : end + 1] = np.where(root >= end, low, high)
            start = end + 1
        return tree.swapaxes(0, axis)


def _running(histogram: np.ndarray) -> np.ndarray:
    """(bins, columns) to running sums (columns, bins): NumPy is quickest along the last axis."""
    return np.ascontiguousarray(histogram.T).cumsum(axis=1)


def _halves(running: np.ndarray) -> np.ndarray:
    """(roots + 1, bins, columns) to the sums below and above each root: (2, roots, columns, bins)."""
    running = np.ascontiguousarray(running.swapaxes(1, 2))
    return np.stack([running[:-1], running[-1] - running[:-1]])
