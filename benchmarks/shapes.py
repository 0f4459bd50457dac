"""Whether the engine draws the same shapes as InterpretML, and how near both come to a truth."""

import numpy as np
import pandas as pd
from interpret.utils import purify
from sklearn.base import BaseEstimator

from benchmarks.contenders import DEFAULTS, OURS, make_model

# Three shapes for each kind of truth. The fourth feature does nothing.
TRUTHS = {
    "smooth": [lambda x: np.cos(5 * x), lambda x: np.sqrt(4 * x), lambda x: 4 * (x - 0.3) ** 2],
    "kinked": [
        lambda x: 4 * np.abs(x - 0.55),
        lambda x: 3 * np.maximum(x - 0.35, 0),
        lambda x: np.clip(5 * x, 2, 3),
    ],
    "stepped": [lambda x: 1.5 * (x > 0.45), lambda x: np.floor(3 * x) / 2, lambda x: x > 0.85],
}


def purified_mains(model: BaseEstimator, X: pd.DataFrame) -> np.ndarray:
    """Each main effect on each row, with the share that the pairs hand back to it."""
    if hasattr(model, "purified"):
        return model.purified().eval_terms(X)[:, : X.shape[1]]
    mains = model.eval_terms(X)[:, : X.shape[1]]
    for u, table, weights in zip(model.term_features_, model.term_scores_, model.bin_weights_):
        if len(u) == 2:
            for (axis,), impurity in purify(table, weights)[1]:
                i = u[axis]
                bins = 1 + np.searchsorted(model.bins_[i][-1], X.iloc[:, i], side="right")
                mains[:, i] += impurity[bins]
    return mains


def shape_error(name: str, truth: str, rows: int, seed: int) -> float:
    """The RMS distance of a GAM's centred terms from the true ones, with noise of deviation 1."""
    rng = np.random.default_rng(seed)
    X = rng.random((rows, 4))
    true = np.column_stack([f(x) for f, x in zip(TRUTHS[truth], X.T)] + [np.zeros(rows)])
    model = make_model(name, classifies=False).set_params(interactions=0)
    fitted = model.fit(X, true.sum(axis=1) + rng.normal(size=rows)).eval_terms(X)
    return float(np.sqrt((fitted - true).var(axis=0).mean()))


def planted_errors(truth: str, rows: int) -> dict:
    """Both models' shape errors, averaged over three draws."""
    errors = {
        name: float(np.mean([shape_error(name, truth, rows, seed) for seed in (100, 101, 102)]))
        for name in (OURS, DEFAULTS)
    }
    return {"truth": truth, "rows": rows, **errors}
