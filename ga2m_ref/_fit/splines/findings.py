"""What a finished spline fit should warn of."""

from collections.abc import Sequence

import numpy as np

from ga2m_ref._fit.splines.solve import Solution
from ga2m_ref._messages import quote

_NOTED, _WARNED = 4, 25  # factors of a term's variance: a band twice, and five times, as wide
_CERTAIN = 20  # a score this far below the others stands for a chance of 2 in a billion


def spline_findings(names: Sequence[str], solution: Solution) -> tuple[list[str], list[str]]:
    """Findings and notes: no convergence, separation and concurvity."""
    findings: list[str] = []
    notes: list[str] = []
    if not solution.converged:
        findings.append(
            "The fit did not converge, so its curves and bands are not reliable. Look for "
            "extreme targets, offsets or weights, or use fewer terms."
        )
    if separated := [names[t] for t in _separating_terms(solution)]:
        y = "of one class" if solution.target.loss.is_for_classes else "0"
        findings.append(
            f"Separation: y is {y} in all rows with some values of {quote(separated, 10)}. The "
            "data put no limit on the scores there, so a weak prior sets them, and their bands are "
            "only a rough guide. Merge rare categories, and check that no column gives the answer "
            "away."
        )
    inflations = [_inflation(solution, place) for _, place in solution.design.terms.values()]
    if tangled := [name for name, times in zip(names, inflations) if times > _NOTED]:
        is_strong = max(inflations) > _WARNED
        (findings if is_strong else notes).append(
            f"{'Strong concurvity' if is_strong else 'Concurvity'}: other terms can stand in for "
            f"{quote(tangled, 10)}. Their bands are over twice as wide as if each term were alone; "
            "predictions do not suffer. Drop or merge columns that say the same."
        )
    return findings, notes


def _inflation(solution: Solution, place: slice) -> float:
    """A term's variance, over what it would be with only the intercept beside it."""
    centred, root = solution.centred(place), solution.root[place]
    return np.sum(centred * (root @ root.T)) / (np.sum(centred * solution.alone(place)) or 1)


def _separating_terms(solution: Solution) -> list[int]:
    """Terms with a category in which y never varies, or with a curve that runs off to infinity."""
    target, scores = solution.target, solution.scores
    y, of_classes = target.y, target.loss.is_for_classes
    if not (of_classes or target.loss.variance_power == 1):
        return []
    found, sizes = set(), []
    for t, (block, place) in enumerate(solution.design.terms.values()):
        rows, events = (np.bincount(block.cells, v, len(block.basis)) for v in (None, y))
        is_pure = (rows >= 5) & ((events == 0) | ((events == rows) & of_classes))  # fewer is chance
        has_curve = any(m.penalty.any() or m.scatter.any() for m in block.margins)
        if is_pure[0] and len(block.margins) == 1 if has_curve else is_pure.any():
            found.add(t)  # a curve holds back all its cells but the missing bin
        sizes.append(np.abs(block.basis @ solution.beta[place])[rows > 0].max())
    if of_classes:
        # A bin can hold both sides of a threshold, so a few rows are wrong even under separation.
        is_parted = np.sum((scores > 0) != y) <= 0.02 * min(y.sum(), len(y) - y.sum())
        runs_off = np.abs(scores).max() > _CERTAIN or is_parted
    else:
        runs_off = (target.start - scores).max() > _CERTAIN
    return sorted(found | {int(np.argmax(sizes))} if runs_off else found)
