"""Which of the boosted pairs earn their place on the validation rows."""

from collections.abc import Sequence

import numpy as np

from ga2m_ref._engine.axes import Axis
from ga2m_ref._engine.histograms import flat_cells
from ga2m_ref._engine.losses import Problem

P = dict(gate=0.0, each=-1e9)


def helpful_pairs(
    terms: Sequence[Sequence[Axis]],
    tables: Sequence[np.ndarray],
    problem: Problem,
    score: np.ndarray,
    held_out: np.ndarray,
) -> list[int]:
    """The positions of the pairs to keep. `score` is that of the main effects alone."""
    rows, bags = np.nonzero(held_out)
    y, w = problem.y[rows, :, 0], problem.w[rows]

    def part(k: int) -> np.ndarray:
        return tables[k].reshape(-1, *score.shape[1:])[flat_cells(terms[k])[rows], :, bags]

    def evidence(without: np.ndarray, with_: np.ndarray) -> float:
        gain = w * (problem.loss.deviance(y, without) - problem.loss.deviance(y, with_)).sum(axis=1)
        return float(gain.sum() / (np.sqrt((gain**2).sum()) + 1e-30))

    mains = score[rows, :, bags].astype(float)
    full = mains + sum(part(k) for k in range(len(terms)))
    P["z"] = evidence(mains, full), [evidence(full - part(k), full) for k in range(len(terms))]
    if P["z"][0] <= P["gate"]:
        return []
    return [k for k, z in enumerate(P["z"][1]) if z > P["each"]]
