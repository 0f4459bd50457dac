"""Limits for the engine, held against the stored results. Fails if one is passed.

python -m benchmarks.targets
"""

import numpy as np
import pandas as pd

from benchmarks.contenders import DEFAULTS, OURS, TUNED
from benchmarks.record import read_results


def geometric_mean(ratios: pd.Series) -> float:
    return float(np.exp(np.log(ratios).mean(skipna=False)))


def measured() -> dict[str, tuple[float, float]]:
    """Each figure, and the most that it may be. A loss is divided by InterpretML's."""
    fits = pd.DataFrame(read_results("speed")["fits"]).query("rows == 'all'")
    fits = fits.set_index(["model", "table"])
    large, seconds = fits["loss"][OURS] / fits["loss"][DEFAULTS], fits["fit_seconds"]
    small = pd.DataFrame(read_results("small_tables")["fits"]).groupby(["model", "table"]).mean()
    small = small["loss"][OURS] / small["loss"][DEFAULTS]
    scaling = pd.DataFrame(read_results("scaling")["fits"]).set_index("rows")
    growth = [scaling.loc[10 * rows] / scaling.loc[rows] for rows in (20_000, 100_000)]
    pairs = read_results("pairs")
    return {
        "loss, large tables without letter": (geometric_mean(large.drop("letter")), 1),
        "loss, worst large table": (large.max(), 1.03),
        "loss, Ames": (small["ames"], 1.03),
        "loss, median small table": (small.drop("ames").median(), 1),
        "loss, worst small table": (small.drop("ames").max(), 1.05),
        "pairs on the large tables": (fits["pairs"][OURS].sum(), 342),
        "faint pairs missed, worst kind": (1 - min(pairs["found"].values()), 0.25),
        "fits with a false pair": (np.mean(list(pairs["false"].values())), 0.02),
        "CPU / InterpretML's": (geometric_mean(seconds[OURS] / seconds[DEFAULTS]), 1 / 190),
        "CPU / tuned InterpretML's": (geometric_mean(seconds[OURS] / seconds[TUNED]), 1 / 7),
        "CPU for ten times the rows": (max(ratio["cpu_seconds"] for ratio in growth), 11),
        "memory for ten times the rows": (max(ratio["fit_mb"] for ratio in growth), 11),
    }


if __name__ == "__main__":
    table = pd.DataFrame(measured(), index=["measured", "at most"]).T
    table["met"] = table["measured"] <= table["at most"]
    print(table.round(4))
    raise SystemExit(not table["met"].all())
