"""How often do 95% intervals hold their target? Chapter 14 reads the results.

BoulevardRegressor's defaults were chosen on other shapes, sizes and seeds than these.
"""

from itertools import product

import numpy as np
from sklearn.model_selection import train_test_split

from benchmarks.memory import peak_megabytes
from benchmarks.record import write_results
from benchmarks.truths import TRUTHS, boulevard_coverage, hits_and_width, simulate, summarise
from ga2m_ref import BoulevardRegressor, ConformalRegressor, GA2MRegressor, datasets

FITS = {500: 80, 2_000: 30, 16_000: 10}  # by N; a larger fit has more bins to average over
TARGET = (0.925, 0.975)


def memory(N: int = 100_000, n: int = 10) -> dict:
    """The whole process's peak, Python and the data included. So this must run first."""
    X, _, y = simulate([*TRUTHS["mixed"]] * (n // 5), N, np.random.default_rng(0))
    model = BoulevardRegressor().fit(X, y)
    model.predict_interval(X)
    return {
        "rows": N,
        "features": n,
        "bins": sum(int(np.count_nonzero(term.weights)) for term in model.model_.terms),
        "peak_megabytes": round(peak_megabytes()),
    }


def study(truth: str, N: int, rho: float, fits: int, **changes: float) -> dict:
    """One setting, with what it takes to repeat it."""
    setting = {"truth": truth, "N": N, "rho": rho, "fits": fits, **changes}
    return {"setting": setting, **boulevard_coverage(**setting)}


def three_bands(N: int = 1000, fits: int = 10, resamples: int = 20) -> dict:
    """Term coverage of bag deviations, the bootstrap and Boulevard, on the same samples."""
    rng, trials = np.random.default_rng(1), {"bags": [], "bootstrap": [], "Boulevard": []}
    for _ in range(fits):
        X, training_terms, y = simulate(TRUTHS["smooth"], N, rng)
        X_new, terms, _ = simulate(TRUTHS["smooth"], 1000, rng)
        gam = GA2MRegressor(interactions=0).fit(X, y)
        parts = zip(gam.model_.terms, gam.model_.features, X_new.T)
        over_bags = np.column_stack([term.spread[feature.bins(x)] for term, feature, x in parts])

        refits = []
        for rows in rng.integers(N, size=(resamples, N)):
            # As groups, the copies of a row stay on one side of each validation split.
            refit = GA2MRegressor(interactions=0).fit(X[rows], y[rows], groups=rows)
            refits.append(refit.eval_terms(X_new) - refit.eval_terms(X).mean(axis=0))

        boulevard = BoulevardRegressor().fit(X, y)
        centre, ends = gam.eval_terms(X_new)[..., None], np.array([-1.96, 1.96])
        bands = {
            "bags": centre + ends * over_bags[..., None],
            "bootstrap": centre + ends * np.std(refits, axis=0, ddof=1)[..., None],
            "Boulevard": np.stack([boulevard.term_interval(*c) for c in enumerate(X_new.T)], 1),
        }
        for method, band in bands.items():
            trials[method].append(hits_and_width(band, terms - training_terms.mean(axis=0)))
    methods = {method: summarise(results) for method, results in trials.items()}
    return {"truth": "smooth", "N": N, "fits": fits, "resamples": resamples, "methods": methods}


def conformal(table: str, adaptive: bool, splits: int = 3, N: int = 5000) -> dict:
    """Conformal intervals round a GA2M with pairs, fitted on N random rows of a real table."""
    data = getattr(datasets, f"load_{table}")()
    X = data.data.drop(columns="date", errors="ignore")
    noise = GA2MRegressor(interactions=0) if adaptive else None
    trials = []
    for seed in range(splits):
        X_train, X_test, y_train, y_test = train_test_split(
            X, data.target, train_size=N, random_state=seed
        )
        model = ConformalRegressor(
            GA2MRegressor(interactions=10), noise_estimator=noise, calibration_size=0.4
        ).fit(X_train, y_train)
        trials.append(hits_and_width(model.predict_interval(X_test), y_test.to_numpy()))
    # Three splits are too few to estimate the error. Theory gives it: two binomial variances.
    error = np.sqrt(0.95 * 0.05 * (1 / len(model.errors_) + 1 / len(y_test)) / splits)
    figures = summarise(trials) | {"standard_error": round(float(error), 4)}
    return {"table": table, "adaptive": adaptive, "splits": splits, "N": N, **figures}


def main() -> None:
    results: dict = {"memory": memory()}
    results["bands"] = three_bands()
    tables = ["california_housing", "cpu_act", "bike_sharing"]
    results["conformal"] = [conformal(*case) for case in product(tables, [False, True])]
    grid = product(TRUTHS, FITS, [0.0, 0.5, 0.9])
    results["boulevard"] = [study(truth, N, rho, FITS[N]) for truth, N, rho in grid]
    results["stress"] = [
        study("smooth", 2000, 0.0, 20, n_leaves=8),
        study("smooth", 2000, 0.0, 20, sigma=0.25),
        study("smooth", 2000, 0.0, 20, sigma=0.05),
        study("stepped", 2000, 0.0, 20, sigma=0.25),
        study("smooth", 2000, 0.99, 20),
    ]
    print(write_results("coverage", "make coverage", results))
    for row, kind in product(results["boulevard"], ["term", "confidence", "prediction"]):
        if not TARGET[0] <= row[kind]["coverage"] <= TARGET[1]:
            print("Outside the target:", row["setting"], kind, row[kind])


if __name__ == "__main__":
    main()
