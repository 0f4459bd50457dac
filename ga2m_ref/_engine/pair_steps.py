"""One boosting step on a pair: plain.pair_tree.three_cut_tree, for all bags at once.

G, H and N are (bins, bins, columns). A few random root cuts divide one axis into strips, and the
search sees only the strips' sums. That costs a fraction of trying every root, and predicts as
well, because hundreds of trees each draw other roots. Each half then gets a stump, written as in
`steps`: a mean and a contrast.
"""

import numpy as np

from ga2m_ref._engine.steps import Cuts, Rules


class PairLearner:
    def __init__(self, H: np.ndarray, N: np.ndarray, rules: Rules) -> None:
        self.H, self.N, self.rules = H, N, rules

    def step(self, G: np.ndarray, rate: float, smooth: bool) -> np.ndarray:
        if self.rules.root_candidates is None and not smooth:
            trees = [self._tree(G, axis, rate, smooth) for axis in (0, 1)]
            gains = [(G * tree).sum(axis=(0, 1)) for tree in trees]
            return np.where(gains[0] >= gains[1], *trees)
        return self._tree(G, int(self.rules.rng.integers(2)), rate, smooth)

    def _tree(self, G: np.ndarray, axis: int, rate: float, smooth: bool) -> np.ndarray:
        """The best of the trees whose root cuts the given axis or, to smooth, a random one."""
        rules = self.rules
        size, bins, columns = G.shape[axis], G.shape[1 - axis], G.shape[2]
        roots = rules.rng.permutation(size - 1)[: 1 if smooth else rules.root_candidates]
        edges = np.array([0, *np.sort(roots + 1), size])
        tables = [_transposed(table) if axis else table for table in (G, self.H, self.N)]
        g, h, n = _halves(tables, edges)  # each (2, roots, columns, bins)

        # The second cut, in both halves of every root: all (2, roots, columns).
        cuts = Cuts(h, n, rules)
        totals, means = g[..., -1], g[..., -1] / cuts.total[..., 0]
        g = cuts.centred(g)
        gains = g * g * cuts.inverse
        second = rules.rng.integers(bins - 1, size=means.shape) if smooth else gains.argmax(-1)
        at = np.arange(0, g.size, bins).reshape(means.shape) + second  # as a flat index

        # Each column's best root.
        allowed = (n[..., -1] >= rules.min_leaf).all(axis=0)
        root = ((gains.take(at) + means * totals).sum(axis=0) * allowed).argmax(axis=0)
        chosen = (..., root, np.arange(columns))
        at, rates = at[chosen], rate * allowed[chosen].astype(G.dtype)

        # Its four leaves, spread over the strips and then over the cells.
        drop = rates * g.take(at) * cuts.inverse.take(at)  # (2, columns)
        level = rates * means[chosen] - drop * cuts.share.take(at)
        below = np.arange(bins) <= second[chosen][..., None]
        low, high = level[..., None] + drop[..., None] * below  # each (columns, bins)
        strips = np.where(np.arange(len(edges) - 1)[:, None, None] <= root[:, None], low, high)
        strips = strips.transpose((2, 0, 1) if axis else (0, 2, 1))
        return strips.repeat(edges[1:] - edges[:-1], axis=axis)


def _halves(tables: list[np.ndarray], edges: np.ndarray) -> np.ndarray:
    """Running sums along axis 1, below and above each root: (tables, 2, roots, columns, bins).

    These are the quadrants a and c of FAST's lookup table, for the chosen roots only.
    """
    strips = np.empty((len(tables), len(edges) - 1, *tables[0].shape[1:]), tables[0].dtype)
    for table, sums in zip(tables, strips):
        for k in range(len(sums)):
            np.add.reduce(table[edges[k] : edges[k + 1]], axis=0, out=sums[k])
    a = np.ascontiguousarray(strips.swapaxes(2, 3)).cumsum(axis=-1)
    for k in range(1, a.shape[1]):  # cumsum is slow on a short axis
        a[:, k] += a[:, k - 1]
    return np.stack([a[:, :-1], a[:, -1:] - a[:, :-1]], axis=1)


def _transposed(table: np.ndarray) -> np.ndarray:
    """A copy with the first two axes swapped. Moving each cell as one lump of bytes is quickest."""
    cells = table.view(f"V{table.shape[2] * table.itemsize}")[..., 0]
    return cells.T.copy()[..., None].view(table.dtype)
