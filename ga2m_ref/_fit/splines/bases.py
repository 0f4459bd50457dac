"""Each term's basis, with one row for each cell of its lookup table, and its penalties.

The columns are turned so that every penalty is diagonal: one number for each coefficient, which
is 0 for a straight line, a category or the missing bin. The curves are those of `plain.splines`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from ga2m_ref._fit.splines.axes import Axis, edges_of, positions
from ga2m_ref.plain.splines import bspline_basis

Key = tuple[int, ...]  # of a term: its features, u

LINEAR = 2  # as a number of B-splines: a straight line
UNSEEN = 2.0**27  # the penalty of a bend that no row shows
# One of many values that holds this share of the rows, such as a spending of 0, is often a case
# of its own. Its band would be too narrow for the least bias, so it gets a coefficient too.
_SPIKE = 1 / 4


@dataclass(frozen=True)
class Margin:
    """One feature's axis of a term."""

    bins: np.ndarray  # (rows,)
    known: np.ndarray  # (bins,): False for a category, or the missing bin, without rows
    columns: np.ndarray  # (bins, coefficients): centred, and 0 where not known
    penalty: np.ndarray  # (coefficients,)
    scatter: np.ndarray  # (bins of values,): see `axes.positions`
    can_grow: bool = False  # whether more B-splines could follow the values more closely


@dataclass(frozen=True)
class Block:
    """One term. Its part of the design matrix would be basis[cells]."""

    margins: Sequence[Margin]
    cells: np.ndarray  # (rows,): each row's place in the flattened table
    basis: np.ndarray  # (cells, coefficients): the products of the margins' columns, less `means`
    means: np.ndarray  # (coefficients,)
    penalties: np.ndarray  # (one for each lambda, coefficients)


def _margin(axis: Axis, w: np.ndarray, k: int, in_pair: bool) -> Margin:
    """A coefficient for each category but the largest; or k B-splines and one for missing."""
    feature, bin_map = axis.feature, axis.feature.bin_map(in_pair)
    bins = bin_map[axis.bins] if in_pair else axis.bins
    share = np.bincount(bins, w, bin_map[-1] + 1) / w.sum()
    known, n_values = share > 0, int(np.count_nonzero(share[1:]))
    curves, penalty, scatter = np.empty((len(share), 0)), np.empty(0), np.empty(0)
    if feature.kind == "nominal" or n_values < 2:
        apart = np.setdiff1d(np.flatnonzero(share), share.argmax())
    else:
        apart, known[1:-1] = np.flatnonzero(share[:1]), True
        if share[1:].max() > _SPIKE and LINEAR < k and n_values > 20:
            apart = np.append(apart, 1 + share[1:].argmax())
        x = np.arange(len(share) - 2.0)
        ends = x[[0, -1]]
        if feature.kind == "continuous":
            x, scatter = positions(axis, bins, edges_of(feature, in_pair))
            ends = np.array(feature.span)
        # Twice as many B-splines as values can pass through them all, and bend between them.
        size = min(k, 2 * n_values + 2)
        curves, penalty = _curves(axis.lines(x), axis.lines(ends)[-1], share[1:-1], size)
        curves = np.vstack([0 * curves[0], curves, 0 * curves[0]])
    indicators = (np.arange(len(share))[:, None] == apart) - np.outer(known, share[apart])
    columns, can_grow = np.hstack([curves, indicators]), bool(penalty.any()) and k < 2 * n_values
    return Margin(bins, known, columns, np.append(penalty, 0 * apart), scatter, can_grow)


def _curves(
    lines: list[np.ndarray], ends: np.ndarray, share: np.ndarray, k: int
) -> tuple[np.ndarray, np.ndarray]:
    """Centred, uncorrelated columns of variance 1 that span the splines, and their penalties."""
    share, n_values = share / share.sum(), np.count_nonzero(share)
    free = lines[:1] if k == LINEAR else lines[1 - n_values :]
    straight = np.column_stack([np.ones(len(share)), *free])
    straight = straight @ np.linalg.inv(np.linalg.qr(np.sqrt(share)[:, None] * straight, "r"))
    if k == LINEAR or n_values == straight.shape[1]:
        return straight[:, 1:], np.zeros(len(free))
    # The coefficients of these columns are the second differences of the B-splines' own.
    double_sums = np.tri(k, k - 1, -1) @ np.tri(k - 1, k - 2, -1)
    bent = bspline_basis(lines[-1], ends[0], ends[1], k) @ double_sums
    bent -= straight @ (straight.T * share @ bent)
    variances, turn = np.linalg.eigh(bent.T * share @ bent)
    # A bend that lies between the observed values has no variance. It only widens the band there.
    variances = variances.clip(1 / UNSEEN)
    columns = np.column_stack([straight[:, 1:], bent @ turn / np.sqrt(variances)])
    return columns, np.append(np.zeros(len(free)), 1 / variances)


def block(axes: Sequence[Axis], sizes: Sequence[int], w: np.ndarray) -> Block:
    """A main effect, or a pair: every product of two centred columns, with a lambda per axis."""
    margins = [_margin(axis, w, k, len(axes) == 2) for axis, k in zip(axes, sizes)]
    cells = reduce(lambda cells, m: cells * len(m.known) + m.bins, margins[1:], margins[0].bins)
    basis = reduce(np.kron, [m.columns for m in margins])
    means = np.zeros(basis.shape[1])
    if len(margins) == 2:
        means = np.bincount(cells, w, len(basis)) @ basis / w.sum()
        basis -= np.outer(np.outer(margins[0].known, margins[1].known), means)
    penalties = np.reshape(
        np.meshgrid(*(m.penalty for m in margins), indexing="ij"), (len(margins), -1)
    )
    return Block(margins, cells, basis, means, penalties[penalties.any(axis=1)])
