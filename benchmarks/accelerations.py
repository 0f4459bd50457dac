"""The engine's accelerations: added one by one on California, and left out on small tables."""

import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from sklearn.metrics import root_mean_squared_error
from threadpoolctl import threadpool_limits

from benchmarks.ablation import SEEDS, leave_one_out
from benchmarks.contenders import split
from benchmarks.record import write_results
from ga2m_ref._fit.boosting.fit import fit_model
from ga2m_ref._fit.boosting.settings import DEFAULT_MAX_BINS, Accelerations, Settings
from ga2m_ref._fit.losses import LOSSES
from ga2m_ref._fit.records import Rows
from ga2m_ref.model import Feature

# Without a warm-up the rate must be low throughout, and a low rate needs more patience.
PLAIN = Settings(
    keep_weak_pairs=True,  # so that only the last rung drops pairs that fail the test
    outer_bags=1,
    learning_rate=0.1,
    early_stopping_rounds=15,
    max_rounds=5000,
    accelerations=Accelerations.off(),
)

# Each rung sets these to their defaults, so the last one is the engine as it ships.
RUNGS = {
    "plain schedule, one bag": [],
    "eight bags side by side": ["outer_bags"],
    "cheaper passes": ["dtype", "newton_step_per_round"],
    "a few random roots": ["root_candidates"],
    "several stumps a pass": ["stumps_per_visit"],
    "greedy visits": ["greedy_ratio"],
    "a rising rate": ["warm_up", "learning_rate", "early_stopping_rounds", "max_rounds"],
    "a line search": ["line_search"],
    "coarse FAST": ["fast_bins"],
    "smoothing rounds": ["smoothing_rounds"],
    "cautious leaves": ["l2_rows", "limit_steps", "missing_leaf"],
    "true terms": ["ridge_steps", "refit", "keep_weak_pairs"],
}


def ladder() -> Iterator[tuple[str, Settings]]:
    settings, quick = PLAIN, PLAIN.accelerations
    for rung, names in RUNGS.items():
        for name in names:
            if hasattr(quick, name):
                quick = replace(quick, **{name: getattr(Accelerations, name)})
            else:
                settings = replace(settings, **{name: getattr(Settings, name)})
        yield rung, replace(settings, accelerations=quick)


def climb(pairs: int) -> list[dict]:
    """Test RMSE, passes over the rows and CPU seconds, for every rung."""
    X, X_test, y, y_test = map(np.asarray, split("california_housing"))
    features = [Feature.continuous(i, x, DEFAULT_MAX_BINS) for i, x in enumerate(X.T)]
    results = []
    for rung, settings in ladder():
        clock = time.process_time()
        fit = fit_model(Rows(X, y, features, LOSSES["rmse"]), replace(settings, interactions=pairs))
        seconds = round(time.process_time() - clock, 2)
        loss = round(root_mean_squared_error(y_test, fit.model.predict(X_test)), 4)
        results.append({"rung": rung, "loss": loss, "passes": fit.passes, "seconds": seconds})
    return results


if __name__ == "__main__":
    with threadpool_limits(1):
        payload = {"pairs": 10, "rungs": climb(pairs=10)}
        payload |= {"samples": len(SEEDS), "left_out": leave_one_out()}
    print(write_results("accelerations", "make accelerations", payload).read_text())
