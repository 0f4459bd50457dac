"""How sure a fit is: one form for the jackknife, the splines and Boulevard.

The error of every score is written as a weighted sum of the same independent standard normal
numbers, `rank` of them. Its weights are its row of a matrix R, so the covariance is R R'. The error
of any sum or difference of scores has the same sum or difference of their rows, and its variance
is the squared length of that.

`Term.spread` is a score's whole standard error. What its square has beyond the squared length of
the score's row, such as the error of giving one score to a whole bin, belongs to that cell alone.
"""

from collections.abc import Collection
from dataclasses import dataclass, field
from math import prod

import numpy as np


@dataclass(frozen=True, eq=False)
class Covariance:
    """The rows of R, by term. The key () is the intercept, which has one cell.

    Attributes:
        roots: For each term, (cells of its flattened table, [classes,] rank).
        dof: The degrees of freedom of a variance from these rows, for Student's t.
        bases: For a term of splines or of Boulevard, one matrix (bins, columns) for each axis. Its
            root then has a row for each product of columns, and a cell's row is the product of its
            bins' columns times that root. A covariance without any is boosting's jackknife.
    """

    roots: dict[tuple[int, ...], np.ndarray]
    dof: float
    bases: dict[tuple[int, ...], list[np.ndarray]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # A sum rounds by the order in memory, and a model must answer as its saved copy does.
        roots = {u: np.ascontiguousarray(root) for u, root in self.roots.items()}
        object.__setattr__(self, "roots", roots)

    def rows(self, u: tuple[int, ...], cells: np.ndarray) -> np.ndarray:
        """The rows of R for these cells of the flattened table of term u."""
        if u not in self.bases:
            return self.roots[u][cells]
        bases, products = self.bases[u], np.ones((len(cells), 1))
        for basis, bins in zip(bases, np.unravel_index(cells, [len(basis) for basis in bases])):
            width = products.shape[1] * basis.shape[1]
            products = (products[:, :, None] * basis[bins, None]).reshape(len(cells), width)
        return products @ self.roots[u]

    def of_terms(self, kept: Collection[tuple[int, ...]]) -> "Covariance":
        """The covariance of the intercept and these terms alone."""
        roots = {u: root for u, root in self.roots.items() if u == () or u in kept}
        return Covariance(roots, self.dof, {u: b for u, b in self.bases.items() if u in kept})

    def fits(self, u: tuple[int, ...], cells: tuple[int, ...], classes: tuple[int, ...]) -> bool:
        """Does it have a row for each score of a table with these axes?"""
        bases, rank = self.bases.get(u), np.shape(self.roots.get((), 0))[-1:]
        sizes = cells if bases is None else [basis.shape[-1] for basis in bases]
        has_bins = bases is None or [basis.shape for basis in bases] == list(zip(cells, sizes))
        return has_bins and np.shape(self.roots.get(u, 0)) == (prod(sizes), *classes, *rank)
