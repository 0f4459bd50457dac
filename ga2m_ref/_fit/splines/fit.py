"""From the training rows to a model of splines, with its covariance."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from math import inf, prod
from typing import Literal

import numpy as np

from ga2m_ref._covariance import Covariance
from ga2m_ref._fit.alike import with_groups
from ga2m_ref._fit.records import Fit, Rows
from ga2m_ref._fit.splines import axes, bases, noise
from ga2m_ref._fit.splines.bases import LINEAR, Block, Key
from ga2m_ref._fit.splines.findings import spline_findings
from ga2m_ref._fit.splines.solve import Design, Solution, Target, solve
from ga2m_ref._messages import quote
from ga2m_ref.model import AdditiveModel, Term

# The algebra takes memory in the square of this number, and time in its cube.
MAX_COEFFICIENTS = 2_000
FIRST_SIZE, LAST_SIZE = {1: 20, 2: 8}, {1: 160, 2: 16}  # B-splines, by the features in a term

Size = int | Literal["linear"] | None  # None grows as needed


def fit_splines(
    rows: Rows, pairs: Sequence[Key], n_splines: list[Size], pair_size: int | None
) -> Fit:
    """A smooth main effect for each feature, and a smooth surface for each pair."""
    # The search for groups takes a third of a fit's time, so first look for a sign of them.
    rows, notes = with_groups(rows) if (has_ties := _has_ties(rows.X)) else (rows, [])
    target = Target.of(rows)
    on = [axes.narrow_axis(f, x) for f, x in zip(rows.features, rows.X.T)]
    for i in {i for pair in pairs for i in pair}:
        on[i] = axes.with_pair_bins(on[i], target.w)
    # For each term, the B-splines along each of its axes.
    given: dict[Key, list[int | None]] = {
        (i,): [LINEAR if k == "linear" else k] for i, k in enumerate(n_splines)
    }
    given |= {u: [LINEAR if n_splines[i] == "linear" else pair_size for i in u] for u in pairs}
    sizes = {u: [k or FIRST_SIZE[len(u)] for k in ks] for u, ks in given.items()}
    _refuse_too_many_coefficients(rows, sizes)

    blocks = {u: bases.block([on[i] for i in u], sizes[u], target.w) for u in sizes}
    _refuse_too_few_rows(Design(blocks), round(target.w.sum()))
    while True:
        solution = solve(Design(blocks), target)
        small = [u for u in blocks if _is_too_small(solution, u, max(sizes[u]), rows.groups)]
        growing = [u for u in small if None in given[u] and max(sizes[u]) < LAST_SIZE[len(u)]]
        # A pair would also try to make up for its main effects, so those go first.
        growing = [u for u in growing if len(u) == 1] or growing
        added = sum(blocks[u].basis.shape[1] * (2 ** len(u) - 1) for u in growing)
        if not growing or len(solution.beta) + added > MAX_COEFFICIENTS / 2:
            break
        for u in growing:
            sizes[u] = [k if fixed else 2 * k for k, fixed in zip(sizes[u], given[u])]
            blocks[u] = bases.block([on[i] for i in u], sizes[u], target.w)

    pull, mains = solution.pull, [blocks[i,].cells for i in range(len(on))]
    if not has_ties and pull[1:] @ pull[:-1] > 0.05 * (pull @ pull):  # neighbours are alike
        rows, notes = with_groups(rows)
    dof = inf if rows.loss.is_for_classes else max(target.w.sum() - solution.freedom.sum(), 0.5)
    root, owed = solution.root, solution.residuals.owed
    # The mean of a yes or no fixes its variance, so there only weights can make the noise uneven.
    is_fixed = rows.loss.is_for_classes and (target.w == target.copies).all()
    if rows.groups is not None or (not is_fixed and solution.residuals.are_uneven(mains)):
        solution, root, owed, dof_of_groups = _robust_errors(solution, rows.groups)
        dof = min(dof, dof_of_groups)
        notes += [noise.UNEVEN] * (rows.groups is None)

    rows = replace(rows, features=[axis.feature for axis in on])
    model = _model(rows, solution, root, float(dof))
    if stiff := [name for name, u in zip(model.term_names, blocks) if u in small]:
        notes.append(f"The data show more detail in {quote(stiff, 10)} than the splines hold.")
    findings, remarks = spline_findings(model.term_names, solution)
    scores = target.shift + target.scale * (solution.scores - target.start)
    held_out = scores - target.scale * owed + (0 if rows.offset is None else rows.offset)
    dispersion = solution.dispersion * target.unit
    return Fit(model, held_out, findings, notes + remarks, dispersion, scores=scores)


def _has_ties(X: np.ndarray) -> bool:
    """Judged on 20 sqrt(N) rows, which hold two ties if 1% of the N rows are copies."""
    chosen = np.random.default_rng(0).choice(len(X), min(len(X), int(20 * len(X) ** 0.5)), False)
    ordered = np.sort(X[chosen], axis=0)
    return bool((ordered[1:] == ordered[:-1]).any())


def _is_too_small(solution: Solution, u: Key, size: int, groups: np.ndarray | None) -> bool:
    """Does the term use nearly all its freedom, or leave a pattern between its knots?"""
    block, place = solution.design.terms[u]
    if not any(m.can_grow for m in block.margins):
        return False
    edf, units = solution.freedom[place].sum(), None if _is_time(block, groups) else groups
    if units is None and edf > 0.9 * block.basis.shape[1]:
        return True
    n_slices = min(4 * size // len(u), int((len(block.cells) / 4) ** (1 / len(u))))
    parts = [noise.slices(m.bins, n_slices) for m in block.margins]
    slice_of = reduce(lambda first, second: first * n_slices + second, parts)
    return noise.has_pattern(slice_of, solution.pull, solution.precision, edf, units)


def _is_time(block: Block, groups: np.ndarray | None) -> bool:
    """Are the groups stretches of this term's feature, as years are of the date?

    What the rows of a group share is then the curve itself, and must not be smoothed away.
    """
    if groups is None:
        return False
    n_groups, n_cells = groups.max() + 1, np.count_nonzero(np.bincount(block.cells))
    return 2 * n_groups < n_cells > len(np.unique(block.cells * n_groups + groups)) - n_groups


def _robust_errors(
    solution: Solution, groups: np.ndarray | None
) -> tuple[Solution, np.ndarray, np.ndarray, float]:
    """A new solution, and then as `Residuals.jackknife`, but with a root of the covariance.

    REML takes a patch of large noise, or what a group shares, for a bend. So measure how much
    noisier each penalty's bends are than it thinks, fit again, and repeat until that has settled.
    """
    design, penalties = solution.design, solution.design.penalties
    effects = np.ones(len(penalties))
    most = [1 if _is_time(b, groups) else inf for b in design.blocks for _ in b.penalties]
    for rounds_left in range(5, -1, -1):
        R, V = solution.root, solution.root @ solution.root.T
        robust, owed, dof = solution.residuals.jackknife(groups, R, design.rows, design.gram)
        expected = np.sum(V @ solution.G * V, axis=1)
        measured = np.clip(penalties @ robust.diagonal() / (penalties @ expected), 1, most)
        if not rounds_left or np.allclose(measured, effects, rtol=0.25):
            break
        effects = measured
        solution = solve(design, solution.target, effects, solution)
    # As without groups, the bands also allow for the bias that the penalty causes.
    bias = V * (solution.S + (effects - 1) * solution.lam @ penalties) @ V
    return solution, noise.triangular_root(robust + bias), owed, dof


def _model(rows: Rows, solution: Solution, root: np.ndarray, dof: float) -> AdditiveModel:
    """The tables and their covariance, in the user's unit."""
    target, least_errors = solution.target, (solution.G.diagonal() + solution.S) ** -0.5
    root = noise.rounded_root(target.scale * root, target.scale * least_errors)
    beta, terms, columns = target.scale * solution.beta, [], {}
    roots: dict[Key, np.ndarray] = {(): root[:1]}
    usual = target.scale * target.y.std() if rows.loss.link == "identity" else 1
    for u, (block, place) in solution.design.terms.items():
        known = reduce(np.multiply.outer, [m.known for m in block.margins])
        scores = (block.basis @ beta[place]).reshape(known.shape)
        variance = np.sum(block.basis @ (root[place] @ root[place].T) * block.basis, axis=1)
        steps = axes.step_variance(scores, [m.scatter for m in block.margins])
        # Of a category without rows nothing is known, so guess that it is as far out as any.
        guess = max(usual, np.abs(scores).max())
        spread = np.where(known, np.sqrt(variance.reshape(known.shape).clip(0) + steps), guess)
        weights = np.bincount(block.cells, rows.weights, known.size).reshape(known.shape)
        edf = float(solution.freedom[place].sum())
        terms.append(Term(u, scores, weights.astype(float), spread, edf=edf))
        roots[u], columns[u] = root[place], [m.columns for m in block.margins]
        if len(u) == 2:  # one more column on each axis, whose product takes the mean off
            grid = root[place].reshape(*(c.shape[1] for c in columns[u]), root.shape[1])
            roots[u] = np.pad(grid, [(0, 1), (0, 1), (0, 0)]).reshape(-1, root.shape[1])
            roots[u][-1] = -block.means @ root[place]
            columns[u] = [np.column_stack([m.columns, m.known]) for m in block.margins]
    features, intercept = tuple(rows.features), float(beta[0] + target.shift)
    model = AdditiveModel(features, tuple(terms), intercept, rows.loss.link, "standard_error")
    return replace(model, covariance=Covariance(roots, dof, columns))


def _refuse_too_many_coefficients(rows: Rows, sizes: dict[Key, list[int]]) -> None:
    """Judged from the numbers of bins, before any basis is built."""

    def size(i: int, k: int) -> int:
        n_values = rows.features[i].n_bins - 2
        return (n_values if rows.features[i].kind == "nominal" else min(n_values, k)) - 1

    needed = {u: prod(map(size, u, ks)) for u, ks in sizes.items()}
    if sum(needed.values()) > MAX_COEFFICIENTS:
        largest = max(needed, key=needed.__getitem__)
        name = " & ".join(str(rows.features[i].name) for i in largest)
        raise ValueError(
            f"The terms need {sum(needed.values()):,} coefficients ({needed[largest]:,} for "
            f"{name!r}); the limit is {MAX_COEFFICIENTS:,}. Drop columns or pairs, merge rare "
            "categories, or lower n_splines or n_interaction_splines."
        )


def _refuse_too_few_rows(design: Design, n_rows: int) -> None:
    free = np.count_nonzero(~design.penalties.any(axis=0))
    if free >= n_rows:
        raise ValueError(
            f"Even as straight lines and categories, the terms need more rows than {free:,}, and "
            f"there {'is 1 sample' if n_rows == 1 else f'are {n_rows:,} samples'}. Bring more "
            "rows, or drop columns (an ID above all) or pairs."
        )
