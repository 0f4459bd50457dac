"""Errors that hold when the noise is uneven, or when the rows of a group share some of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack
from scipy.sparse import coo_array
from scipy.special import chdtrc

_FALSE_ALARMS = 1e-3  # how often one test of the residuals finds a pattern in pure noise
_NUMBERS_AT_ONCE = 4_000_000
UNEVEN = "The noise is larger in some rows than in others, and the bands allow for that."


def slices(bins: np.ndarray, n_slices: int) -> np.ndarray:
    """For each row, which of so many runs of neighbouring bins it is in."""
    rank = np.cumsum(np.bincount(bins) > 0) - 1
    return (rank * min(n_slices, rank[-1] + 1) // (rank[-1] + 1))[bins]


def has_pattern(
    slice_of: np.ndarray,
    values: np.ndarray,
    variances: np.ndarray,
    edf: float = 0,
    groups: np.ndarray | None = None,
) -> bool:
    """Are the sums of the values by slice further from 0 than chance allows? A chi-squared test.

    A sum's variance is the expected one or the observed one, whichever is larger. So neither an
    outlier, nor a group, nor a slice without events makes a pattern.
    """
    if groups is None:
        observed = np.bincount(slice_of, values**2)
    else:
        observed = (coo_array((values, (slice_of, groups))).tocsr() ** 2).sum(axis=1)
    variances = np.maximum(np.bincount(slice_of, variances), observed)
    return _are_large(np.bincount(slice_of, values), variances, edf)


def _are_large(sums: np.ndarray, variances: np.ndarray, edf: float = 0) -> bool:
    statistic = np.sum(sums**2 / variances.clip(1e-300))
    return bool(chdtrc(max(np.count_nonzero(variances) - 1 - edf, 1), statistic) < _FALSE_ALARMS)


@dataclass
class Residuals:
    """What a fit leaves of each row.

    Attributes:
        pull: The weight times the gradient (for the squared loss, the residual), over phi.
        precision: The weight times the Hessian, over phi. If the model holds, the pull's variance.
        copies: How many rows it stands for.
        leverage: How far its score follows its own target.
    """

    pull: np.ndarray
    precision: np.ndarray
    copies: np.ndarray
    leverage: np.ndarray

    def __post_init__(self) -> None:
        self.leverage = self.leverage.clip(0, 0.999)
        left_out = self.pull / (1 - self.leverage)
        self.squares = left_out * self.pull / self.copies  # each pull's variance, as observed
        self.owed = left_out * self.leverage / self.precision  # by each score to its own row

    def are_uneven(self, bins: Sequence[np.ndarray]) -> bool:
        """Do the squares stray from the precision, on the whole or along any feature?

        On the whole they are too large if the heaviest rows are noisier than the model expects, as
        with survey weights, or counts whose variance grows faster than their mean.
        """
        if self.squares.sum() > 1.15 * self.precision.sum():
            return True
        some = slice(None, None, 1 + len(self.pull) // 5000)  # what these do not show is too small
        squares, usual = (v[some] / (v[some].mean() or 1) for v in (self.squares, self.precision))
        excess, variances = squares - usual, usual * (1 + usual)
        variances *= excess @ excess / variances.sum()
        return bool(squares.any()) and any(
            _are_large(np.bincount(slice_of, excess), np.bincount(slice_of, variances))
            for slice_of in (slices(of_feature[some], 8) for of_feature in bins)
        )

    def jackknife(
        self, groups: np.ndarray | None, R: np.ndarray, rows_of: Callable, gram: Callable
    ) -> tuple[np.ndarray, np.ndarray, float]:
        """Leave out each group, or each row, with one Newton step in place of a new fit.

        R R' is the inverse of the penalised Hessian. `rows_of(rows)` gives those rows of B, and
        `gram(w)` gives B'WB. Returns the covariance, what each score owes to its own group, and
        the degrees of freedom, for which groups of unequal precision count as fewer.

        What rests on very few groups can have small moves by luck. So it also keeps the share of
        the model's own variance that one group decides: the terms with the leverage below.
        """
        pull, precision, owed, rank = self.pull, self.precision, self.owed.copy(), R.shape[1]
        totals = precision / self.copies**0.5 if groups is None else np.bincount(groups, precision)
        groups = np.arange(len(pull)) if groups is None else groups
        sizes, order = np.bincount(groups), np.argsort(groups)
        root = np.sqrt(precision).clip(1e-150)
        of_a_row = self.squares / (1 - self.leverage) + precision * self.leverage
        M = R.T @ gram(of_a_row * (sizes[groups] == 1)) @ R
        for size in np.unique(sizes[sizes > 1]):  # groups of one size go together
            members = order[sizes[groups[order]] == size].reshape(-1, size)
            at_once = 1 + _NUMBERS_AT_ONCE // (size * rank)
            for rows in np.split(members, range(at_once, len(members), at_once)):
                U = (rows_of(rows.ravel()) @ R).reshape(*rows.shape, rank)
                Z, residuals = U * root[rows, None], (pull / root)[rows, None]
                Z_t, identity = Z.transpose(0, 2, 1), (1 + 1e-6) * np.eye(min(size, rank))
                if size < rank:  # the same moves either way; solve the smaller system
                    leverage = Z @ Z_t
                    moves = Z_t @ np.linalg.solve(identity - leverage, residuals)
                    M += Z.reshape(-1, rank).T @ (leverage @ Z).reshape(-1, rank)
                else:
                    leverage = Z_t @ Z
                    moves = np.linalg.solve(identity - leverage, Z_t @ residuals)
                    M += (leverage @ leverage).sum(axis=0)
                M += (1 - 1 / len(sizes)) * moves[..., 0].T @ moves[..., 0]
                owed[rows] = (U @ moves)[..., 0]
        return R @ M @ R.T, owed, float(max(precision.sum() ** 2 / (totals @ totals) - 1, 1))


def triangular_root(V: np.ndarray) -> np.ndarray:
    """An R with R R' = V, half of which is 0. V may be singular."""
    size = np.sqrt(V.diagonal().clip(0))
    unit = np.where(size > 0, size, 1)
    L, order, rank, _ = lapack.dpstrf(V / unit / unit[:, None], lower=True)
    return size[:, None] * np.tril(L)[np.argsort(order), : max(rank, 1)]


def rounded_root(root: np.ndarray, least_errors: np.ndarray) -> np.ndarray:
    """The root with few bits, so that a file can compress it. A small root keeps more of them.

    `least_errors` is each coefficient's standard error were all others known. Steps far below
    that cannot spoil a sum in which large errors cancel. With 2,000 columns, variances grow 0.1%.
    """
    sizes = np.minimum(least_errors, np.linalg.norm(root, axis=1)) * root.shape[1] / 2**20
    steps = np.ldexp(1.0, np.frexp(sizes)[1] - 1)[:, None]
    return np.round(root / steps) * steps + 0.0
