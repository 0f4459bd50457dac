"""The engine's view of a feature: only the bins that hold rows, at three resolutions.

Main effects use the feature's own bins. Pairs merge those into fewer, and FAST into fewer still.
"""

from dataclasses import dataclass, replace

import numpy as np

from ga2m_ref.model import Feature
from ga2m_ref.plain.binning import equal_weight_groups


@dataclass(frozen=True)
class Axis:
    """One axis of a table that the engine boosts."""

    codes: np.ndarray  # (rows,) each row's place on the axis
    place: np.ndarray  # for each of the feature's bins, its place on the axis
    has_missing: bool  # if so, place 0 is the missing bin
    is_ordered: bool
    direction: int = 0  # the sign that every step along the axis must have; 0 for any

    @property
    def size(self) -> int:
        return int(self.place.max()) + 1

    def merged(self, w: np.ndarray, max_bins: int) -> "Axis":
        """At most max_bins bins of about equal weight, and the missing bin.

        A tree can only cut an ordered axis, so categories line up from the most common down, and
        it is the rare ones that merge. Lining them up by their scores would leak the held-out
        rows' targets into the order, and pairs of pure noise would then seem to help.
        """
        first, weights = int(self.has_missing), np.bincount(self.codes, w)
        order = np.arange(first, self.size)
        if not self.is_ordered:
            # Rounded, so that the unit of the weights cannot break a tie.
            order = order[np.argsort(-weights[order].round(6), kind="stable")]
        group = np.zeros(self.size, dtype=np.int32)
        group[order] = first + equal_weight_groups(weights[order], max_bins)
        return replace(self, codes=group[self.codes], place=group[self.place], is_ordered=True)


def occupied_axis(feature: Feature, x: np.ndarray, direction: int = 0) -> Axis:
    """The feature's bins that hold rows. An empty bin shares a neighbouring value's place."""
    bins = feature.bins(x)
    occupied = np.bincount(bins, minlength=feature.n_bins) > 0
    place = (occupied.cumsum() - 1).clip(min=0).astype(np.int32)
    if occupied[1:].any():
        place[1:] = place[1:].clip(min=int(occupied[0]))
    return Axis(place[bins], place, bool(occupied[0]), feature.kind != "nominal", direction)


def pair_layout(axis: Axis) -> tuple[np.ndarray, np.ndarray]:
    """A merged axis in the model's layout: `Feature.pair_bins`, and each pair bin's place."""
    places, pair_bins = np.unique(axis.place[1:-1], return_inverse=True)
    pair_bins = np.concatenate([[0], 1 + pair_bins, [1 + len(places)]])
    return pair_bins, np.concatenate([[0], places, [0]])
