"""Estimators around random tables, for the tests of editing and export. Nothing is fitted."""

import itertools
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd

from ga2m_ref import DataWarning, GA2MClassifier, GA2MRegressor
from ga2m_ref._io.state import State
from ga2m_ref.model import AdditiveModel, Feature, Term

LINKS = ["identity", "log", "logit", "softmax"]
PAIRS = [(0, 1), (0, 2), (1, 3), (2, 3)]
SIZES, TOWNS = ("S", "M", "L", "XL"), ("Kyoto", "O'Hare", "大阪")


def random_estimator(link="identity", seed=0, pairs=PAIRS, n_rows=300):
    """An estimator and its training rows. x and town have gaps; count depends on x."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=n_rows)
    count = np.clip(np.round(2 + x + rng.normal(size=n_rows)), 0, 5)
    codes = np.column_stack([x, rng.integers(3, size=n_rows), count, rng.integers(4, size=n_rows)])
    codes[1::9, 0] = codes[2::7, 1] = np.nan
    pair_bins = np.array([0, 1, 1, 1, 2, 3, 3, 4, 4, 5])
    features = [
        replace(Feature.continuous("x", codes[:, 0], 8), pair_bins=pair_bins),
        Feature("town", "nominal", levels=TOWNS),
        Feature.continuous("count", count, 8),
        Feature("size", "ordinal", levels=SIZES),
    ]
    frame = pd.DataFrame(codes, columns=[f.name for f in features])
    for name, levels in ("town", TOWNS), ("size", SIZES):
        frame[name] = frame[name].map(dict(enumerate(levels)))
    return around(features, codes, pairs, link, rng), frame


def around(features, codes, pairs=(), link="identity", rng=None):
    """An estimator with random centred tables for these features, weighted by these rows."""
    rng, classes = rng or np.random.default_rng(0), (3,) if link == "softmax" else ()
    terms = []
    for u in [(i,) for i in range(len(features))] + list(pairs):
        maps = [features[i].bin_map(in_pair=len(u) == 2) for i in u]
        weights = np.zeros([places.max() + 1 for places in maps])
        np.add.at(weights, tuple(m[features[i].bins(codes[:, i])] for i, m in zip(u, maps)), 1)
        scores = 0.4 * rng.normal(size=weights.shape + classes)
        terms.append(Term(u, scores, weights, np.full(scores.shape, 0.1)))
    model = AdditiveModel(tuple(features), tuple(terms), np.zeros(classes)[()], link).centred()
    if link in ("logit", "softmax"):
        labels = np.array(["a", "b", 'c"'][: 2 + len(classes)])
        return GA2MClassifier()._store(
            State(model=model, by_name=True, attributes={"classes_": labels})
        )
    objective = "poisson_deviance" if link == "log" else "rmse"
    return GA2MRegressor(objective=objective)._store(State(model=model, by_name=True))


def every_input(*estimators):
    """Each combination of the values on and beside every cut, the levels, missing and unseen."""
    values = {}
    for versions in zip(*(estimator.model_.features for estimator in estimators)):
        cuts = np.unique(np.concatenate([f.cuts for f in versions]))
        numbers = np.sort([-np.inf, *cuts, *np.nextafter(cuts, np.inf), np.inf])
        levels = versions[0].levels
        values[versions[0].name] = [*levels, "unseen", None] if levels else [*numbers, np.nan]
    return pd.DataFrame(itertools.product(*values.values()), columns=list(values))


def scores(estimator, X):
    """On the link scale, with no word about the missing and unseen values that tests bring."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DataWarning)
        return estimator.intercept_ + estimator.eval_terms(X).sum(axis=1)


def draw_targets(estimator, X, seed=99, offset=0):
    """Targets from the estimator's own distribution."""
    rng, model = np.random.default_rng(seed), estimator.model_
    mean = model.inverse_link(scores(estimator, X) + offset)
    if model.link in ("identity", "log"):
        return rng.normal(mean) if model.link == "identity" else rng.poisson(mean)
    p = mean if mean.ndim == 2 else np.column_stack([1 - mean, mean])
    return estimator.classes_[rng.multinomial(1, p).argmax(axis=1)]
