"""Which rows each bag holds out, and which bags are boosted together."""

import numpy as np

_LARGE_TABLE = 100_000


def hold_out(
    strata: np.ndarray, groups: np.ndarray | None, bags: int, share: float, rng: np.random.Generator
) -> np.ndarray:
    """(rows, bags): True where a bag validates on a row instead of training on it.

    The rows of each class (or whole groups) are spread evenly round a circle, and each bag
    holds out another arc of it. The only row of a class is never held out.
    """
    if groups is None:
        unit_of_row, stratum_of_unit = np.arange(len(strata)), strata
    else:
        unit_of_row = np.unique(groups, return_inverse=True)[1]
        stratum_of_unit = np.zeros(unit_of_row.max() + 1)
    held = np.zeros((len(stratum_of_unit), bags), dtype=bool)
    for stratum in np.unique(stratum_of_unit):
        units = rng.permutation(np.flatnonzero(stratum_of_unit == stratum))
        arc = min(int(np.ceil(share * len(units))), len(units) - 1)
        for bag in range(bags):
            held[np.roll(units, -(bag * len(units) // bags))[:arc], bag] = True
    alone = np.bincount(strata)[strata] == 1
    return held[unit_of_row] & ~alone[:, None]


def bag_teams(rows: int, bags: int) -> list[slice]:
    """Bags that share their arrays, their term order and their stopping point.

    A team is the unit of parallel work. Teams depend on the table alone, so that n_jobs decides
    where they run and never what they compute. Eight bags side by side cost the least each; a
    large table has teams of four, so that the default eight can use two cores.
    """
    size = 4 if rows >= _LARGE_TABLE else 8
    return [slice(first, min(first + size, bags)) for first in range(0, bags, size)]
