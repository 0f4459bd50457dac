"""Monotone constraints that hold for the whole prediction.

A main effect must rise along its constrained axis, which `steps` sees to. A pair may fall along
it, but by no more than its share of what the main effect rises there, so their sum never falls.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ga2m_ref._engine.axes import Axis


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
    pairs: Sequence[tuple[int, int]], axes: Sequence[Axis], mains: dict[int, np.ndarray]
) -> list[np.ndarray]:
    """For each pair, its equal share of each constrained main effect, shaped like its table."""
    uses = Counter(i for pair in pairs for i in pair)

    def share(i: int) -> np.ndarray:
        return mains[i] / uses[i] if axes[i].direction else np.zeros_like(mains[i][:1])

    return [share(i)[:, None] + share(j)[None] for i, j in pairs]
