"""Which of the boosted pairs earn their place on the validation rows.

Evidence is a z-score: the gain in deviance over the held-out rows, divided by its standard error.
"""

from collections.abc import Sequence

import numpy as np

from ga2m_ref._engine.boosting import Task
from ga2m_ref._engine.histograms import flat_cells

_TO_KEEP_ANY = 2.5  # FAST and early stopping both saw these rows, so noise alone can pass 2
_TO_DROP_THE_REST = -1  # one bag judges a weak pair more harshly than the mean of all would
_NEGLIGIBLE = 1e-4  # of the deviance without any term


def helpful_pairs(task: Task, tables: Sequence[np.ndarray]) -> list[int]:
    """The positions of the pairs to keep.

    None, unless together they clearly beat the main effects alone. Otherwise they join, largest
    first, until those that remain would do harm. Ordering them by their evidence instead would
    use the held-out rows twice, and the rest would always look harmful.
    """
    rows, bags = np.nonzero(task.held_out)
    problem, y = task.problem, task.problem.y[rows, :, 0]

    def part(k: int) -> np.ndarray:
        flat = tables[k].reshape(-1, *task.score.shape[1:])
        return flat[flat_cells(task.terms[k])[rows], :, bags]

    def deviance(score: np.ndarray) -> np.ndarray:
        return problem.w[rows] * problem.loss.deviance(y, score).sum(axis=1)

    score = task.score[rows, :, bags].astype(float)
    full, sizes = score.copy(), []
    for values in map(part, range(len(tables))):
        full += values
        sizes.append(values.var(axis=0).sum())
    with_all = deviance(full)

    def evidence_for_all_over(fewer: np.ndarray) -> float:
        gain = np.bincount(rows, deviance(fewer) - with_all)  # a row held out twice counts once
        return gain.sum() / (np.sqrt((gain**2).sum()) or 1)

    floor = _NEGLIGIBLE * deviance(problem.start[rows, :, 0]).sum()
    if evidence_for_all_over(score) <= _TO_KEEP_ANY or (deviance(score) - with_all).sum() <= floor:
        return []
    kept = []
    for k in sorted(range(len(tables)), key=lambda k: -sizes[k]):
        kept.append(k)
        score += part(k)
        if evidence_for_all_over(score) <= _TO_DROP_THE_REST:
            break
    return sorted(kept)
