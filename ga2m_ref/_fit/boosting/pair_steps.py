"""One boosting step on a pair: plain.pair_tree.three_cut_tree, for all bags at once.

G, H and N are (bins, bins, columns). A tree tries only a few random root cuts. That costs a
fraction of trying every root, and predicts as well, because hundreds of trees each draw other
roots. Each half then gets a stump, written as in `steps`: a mean and a contrast.
"""

import numpy as np

from ga2m_ref._fit.boosting.steps import Cuts, Rules, leaves_enough_rows


class PairLearner:
    """Two ordered features: a root cut on either axis, and a cut on the other in each half."""

    def __init__(self, N: np.ndarray, rules: Rules) -> None:
        self.N, self.rules = N, rules

    def weigh(self, H: np.ndarray) -> None:
        self.H = H

    def step(self, G: np.ndarray, rate: float, smooth: bool) -> np.ndarray:
        candidates = 1 if smooth else self.rules.root_candidates
        if candidates is None:
            trees = [self._tree(G, a, np.arange(G.shape[a] - 1), rate, smooth) for a in (0, 1)]
            gains = [(G * tree).sum(axis=(0, 1)) for tree in trees]
            return np.where(gains[0] >= gains[1], *trees)
        coin, *draws = self.rules.rng.random(1 + candidates).tolist()
        axis = int(coin < 0.5)
        roots = sorted({int(draw * (G.shape[axis] - 1)) for draw in draws})
        return self._tree(G, axis, np.array(roots), rate, smooth)

    def _tree(
        self, G: np.ndarray, axis: int, roots: np.ndarray, rate: float, smooth: bool
    ) -> np.ndarray:
        """The best tree with one of these roots. To smooth, the second cuts are random."""
        is_low = np.arange(G.shape[axis]) <= roots[:, None]
        ones = np.concatenate([is_low, ~is_low], dtype=G.dtype)
        g, h, n = (_running_sums(ones, table, axis) for table in (G, self.H, self.N))
        _, _, columns, bins = g.shape
        allowed = (n[..., -1] >= self.rules.min_leaf).all(axis=0)

        # The second cut, in both halves of every root.
        cuts = Cuts(h, leaves_enough_rows(n, self.rules), self.rules)
        totals = g[..., -1]
        means, g = totals / cuts.total[..., 0], cuts.centred(g)
        drops = g * cuts.inverse
        if smooth:
            second = (self.rules.rng.random(means.shape) * (bins - 1)).astype(np.intp)
        else:
            second = (g * drops).argmax(axis=-1)
        at = np.arange(0, g.size, bins).reshape(means.shape) + second  # as a flat index
        drop = drops.take(at)

        # Each column's best root, and the leaves below and above its two second cuts.
        gains = g.take(at) * drop + means * totals
        root = ((gains[0] + gains[1]) * allowed).argmax(axis=0)
        high = means - drop * cuts.share.take(at)
        chosen = root * columns + np.arange(columns)  # a flat index into (roots, columns)
        leaves = np.array([high + drop, high]) * (allowed * G.dtype.type(rate))
        low, high = leaves.reshape(2, 2, 1, -1).take(chosen, axis=-1)  # each (2, 1, columns)

        # Spread the four leaves over the halves, then the strips between roots, then the cells.
        below = np.arange(bins)[:, None] <= second.reshape(2, 1, -1).take(chosen, axis=-1)
        halves = np.where(below, low, high)
        strips = np.where(np.arange(len(roots) + 1)[:, None, None] <= root, halves[0], halves[1])
        return strips.swapaxes(0, axis).take((~is_low).sum(axis=0), axis=axis)


def _running_sums(halves: np.ndarray, table: np.ndarray, axis: int) -> np.ndarray:
    """(2, roots, columns, bins): the rows of FAST's lookup table, for these roots alone.

    The high half has its own sum. As the whole less the low half, an empty bin would not be
    exactly 0, and the processor's rounding would choose between the equal cuts beside it.
    """
    if axis == 0:
        sums = (halves @ table.reshape(len(table), -1)).reshape(len(halves), *table.shape[1:])
    else:
        sums = (halves @ table).swapaxes(0, 1)
    running = np.ascontiguousarray(sums.mT).cumsum(axis=-1)
    return running.reshape(2, -1, *running.shape[1:])
