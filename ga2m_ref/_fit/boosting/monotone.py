"""Monotone constraints that hold for the whole prediction.

A main effect must rise along its constrained axis, which `steps` sees to. A pair may fall along
it, but by no more than its share of what the main effect rises there, so their sum never falls.
A pair falls only at its own, coarser cuts, so the main effect must make that much of its rise
at those cuts.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ga2m_ref._fit.boosting.axes import Axis
from ga2m_ref._fit.boosting.settings import Pair

Mains = dict[int, np.ndarray]  # by feature; each table is (bins, outputs, bags)


def make_monotone(
    table: np.ndarray, axes: Sequence[Axis], allowance: np.ndarray | float = 0
) -> np.ndarray:
    """A nearby table for which table + allowance is monotone. Missing bins have no order.

    The mean of the running maximum from below and the running minimum from above is monotone,
    leaves a monotone table as it is, and does not undo the order along the other axis.
    """
    total = table + allowance
    for k, axis in enumerate(axes):
        if axis.direction:
            values = np.moveaxis(total, k, 0)[int(axis.has_missing) :][:: axis.direction]
            floor = np.minimum.accumulate(values[::-1])[::-1]
            values[:] = (np.maximum.accumulate(values) + floor) / 2
    return total - allowance


def allowances(
    pairs: Sequence[Pair],
    earlier: Sequence[Pair],
    fine: Sequence[Axis],
    coarse: Sequence[Axis],
    mains: Mains,
    w: np.ndarray,
) -> list[np.ndarray]:
    """For each pair, its equal share of each constrained main effect, shaped like its table.

    There is nothing to share of a feature that the `earlier` pairs hold.
    """
    uses = Counter(i for pair in pairs for i in pair)

    def share(i: int) -> np.ndarray:
        if not fine[i].direction or any(i in pair for pair in earlier):
            return np.zeros_like(mains[i][:1])
        return _on_pair_bins(mains[i], fine[i], coarse[i], w)[0] / uses[i]

    return [share(i)[:, None] + share(j)[None] for i, j in pairs]


def make_room_for_pairs(
    mains: Mains,
    pairs: dict[Pair, np.ndarray],
    fine: Sequence[Axis],
    coarse: Sequence[Axis],
    w: np.ndarray,
) -> Mains:
    """Flatten each constrained main effect within the pair bins, as far as its pairs need.

    Flattening the two half bins round a cut moves their rise to the cut itself.
    """
    mains = dict(mains)
    for i in {i for pair in pairs for i in pair if fine[i].direction}:
        sign, first = fine[i].direction, int(fine[i].has_missing)
        means, group = _on_pair_bins(sign * mains[i], fine[i], coarse[i], w)
        detail = sign * mains[i] - means[group]
        # At each cut: how far the pairs can fall, and how much of the rise the detail takes up.
        fall = sum(
            -np.diff(sign * np.moveaxis(table, pair.index(i), 0), axis=0).min(axis=1)
            for pair, table in pairs.items()
            if i in pair
        )
        ends = np.flatnonzero(np.diff(group))
        taken = detail[ends] - detail[ends + 1]
        kept = ((np.diff(means, axis=0) - fall) / np.maximum(taken, 1e-100)).clip(0, 1)
        kept[:first] = 1  # the missing bin has no order
        kept = np.pad(kept, [(1, 1), (0, 0), (0, 0)], constant_values=1)
        mains[i] = sign * (
            means[group] + detail * np.where(detail > 0, kept[group + 1], kept[group])
        )
    return mains


def _on_pair_bins(
    main: np.ndarray, fine: Axis, coarse: Axis, w: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The main effect's mean in each pair bin, and the pair bin of each of its own bins."""
    group = np.zeros(fine.size, dtype=np.intp)
    group[fine.place] = coarse.place
    weights = np.bincount(fine.codes, w)[:, None, None]
    starts = np.flatnonzero(np.diff(group, prepend=-1))
    return np.add.reduceat(weights * main, starts) / np.add.reduceat(weights, starts), group
