"""How often a faint pair is found, how often a false one is kept, and how large a pair is drawn.

Each table has six features, and so 15 pairs. The faint pair is c & d. A regression that knew its
form would give it z = 4.5.
"""

import warnings

import numpy as np
import pandas as pd
from scipy.special import expit, softmax
from threadpoolctl import threadpool_limits

from benchmarks.record import write_results
from ga2m_ref import GA2MClassifier, GA2MRegressor, SplineRegressor

ROWS, SEEDS = 1000, range(1000, 1200)
TABLES = ["product", "slope by level", "two categories", "two classes", "three classes"]
KINDS = [*TABLES, "corner", "curved"]  # with no pair, these two are the same table as a product
SURFACES = {
    "product": lambda c, d: c * d.clip(-1, 1) / 6,
    "waves": lambda c, d: 0.35 * np.sin(2 * c) * np.sin(2 * d),
    "corner": lambda c, d: 0.3 * np.sign(c - 0.3) * np.sign(d),
}


def features(rng: np.random.Generator, rows: int) -> pd.DataFrame:
    return pd.DataFrame(rng.normal(size=(rows, 6)), columns=[*"abcdef"])


def kept_pairs(kind: str, z: float, seed: int) -> dict[str, bool]:
    """Each pair of the model, and whether it passed the test."""
    rng = np.random.default_rng(seed)
    X = features(rng, ROWS)
    score, c, d = np.sin(2 * X["a"]) + 0.7 * X["b"], X["c"], X["d"]
    if kind == "corner":
        c, d = np.sign(c - 0.3), np.sign(d)
    if kind == "curved":
        c = c**2
    if kind in ("slope by level", "two categories"):
        level = rng.integers(4, size=ROWS)
        X["d"], d = pd.Categorical(level), level % 2
    if kind == "two categories":
        c = rng.integers(3, size=ROWS)
        X["c"] = pd.Categorical(c)
    form = (c - c.mean()) * (d - d.mean())

    def pair(variance: np.ndarray | float) -> np.ndarray:
        return z * form / np.sqrt(np.sum(variance * form**2))

    if kind == "two classes":
        y = score + pair(expit(score) * expit(-score)) > rng.logistic(size=ROWS)
    elif kind == "three classes":
        scores = np.column_stack([score, -X["b"] / 2, 0 * score])
        p = softmax(scores, axis=1)[:, 1]
        scores[:, 1] += pair(p * (1 - p))
        y = (scores + rng.gumbel(size=scores.shape)).argmax(axis=1)
    else:
        y = score + pair(1) + rng.normal(size=ROWS)
    model = (GA2MClassifier if "classes" in kind else GA2MRegressor)().fit(X, y)
    terms = zip(model.term_names_, model.model_.terms)
    return {name: not term.unproven for name, term in terms if len(term.features) == 2}


def size(estimator: type, surface: str, seed: int) -> float:
    """The slope of the fitted pair on the true one, when the pair is listed."""
    rng = np.random.default_rng(seed)
    X = features(rng, 2500).iloc[:, :4]
    truth = SURFACES[surface](X["c"], X["d"])
    model = estimator(interactions=[("c", "d")]).fit(X, X["a"] + truth + rng.normal(size=len(X)))
    return model.eval_terms(X)[:, -1] @ truth / (truth @ truth)


def main() -> None:
    found = {k: np.mean(["c & d" in kept_pairs(k, 4.5, s) for s in SEEDS]) for k in KINDS}
    kept = {k: [kept_pairs(k, 0, s) for s in SEEDS] for k in TABLES}
    false = {k: np.mean([bool(pairs) for pairs in kept[k]]) for k in TABLES}
    passed = {k: np.mean([any(pairs.values()) for pairs in kept[k]]) for k in TABLES}
    sizes = {
        estimator.__name__: {
            surface: round(np.mean([size(estimator, surface, s) for s in SEEDS[:16]]), 3)
            for surface in SURFACES
        }
        for estimator in (GA2MRegressor, SplineRegressor)
    }
    rates = {"found": found, "false": false, "false_and_passed": passed}
    payload = {"rows": ROWS, "samples": len(SEEDS), **rates, "sizes": sizes}
    print(write_results("pairs", "make pairs", payload).read_text())


if __name__ == "__main__":
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        main()
