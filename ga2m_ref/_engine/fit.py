"""The two stages: boost the main effects, rank the pairs, boost the best, and build the model.

X is the model's matrix of floats. y is a number, or a class counted from 0. The loss is a key of
`losses.LOSSES`: "log_loss" is for two classes and "multinomial" for more. Weights are positive
(drop the rows of weight 0 first), the offset is on the link scale, and groups are integers.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from tqdm import tqdm

from ga2m_ref._engine.axes import Axis, occupied_axis, pair_layout
from ga2m_ref._engine.bags import bag_teams, hold_out
from ga2m_ref._engine.boosting import Stage, boost
from ga2m_ref._engine.losses import Problem, pose
from ga2m_ref._engine.monotone import allowances, make_monotone
from ga2m_ref._engine.pruning import helpful_pairs
from ga2m_ref._engine.ranking import rank_by_fast
from ga2m_ref._engine.settings import Pair, Settings
from ga2m_ref.model import AdditiveModel, Feature, Term


@dataclass(frozen=True)
class Fit:
    """A fitted model, and how it came about.

    Attributes:
        pair_ranking: Every candidate pair with its FAST strength, strongest first.
        validation_curve: For "mains" and "pairs", the mean deviance on the held-out rows at the
            start and after each round: squared error, log loss, or Poisson or gamma deviance.
        passes: How often boosting went over the rows.
    """

    model: AdditiveModel
    pair_ranking: list[tuple[Pair, float]]
    validation_curve: dict[str, list[float]]
    passes: int


def fit_model(
    X: np.ndarray,
    y: np.ndarray,
    features: Sequence[Feature],
    loss: str,
    settings: Settings,
    weights: np.ndarray | None = None,
    offset: np.ndarray | None = None,
    groups: np.ndarray | None = None,
) -> Fit:
    """Fit a GA2M to features that are already binned."""
    weights = np.ones(len(X)) if weights is None else weights
    problem, rng = pose(loss, y, weights, offset), np.random.default_rng(settings.seed)
    strata = y.astype(int) if loss in ("log_loss", "multinomial") else np.zeros(len(y), int)
    held_out = hold_out(strata, groups, settings.outer_bags, settings.validation_size, rng)
    directions = settings.monotone or (0,) * len(features)
    fine = [occupied_axis(*column) for column in zip(features, X.T, directions)]
    if settings.interactions:
        # A pair can lean on a main effect's rise only where the two share their cuts.
        bins = settings.max_interaction_bins
        fine = [axis.merged(problem.w, bins) if axis.direction else axis for axis in fine]
    included = [i for i in range(len(features)) if (i,) not in settings.exclude]
    varying = [i for i in included if fine[i].size > 1]

    score = np.broadcast_to(problem.start, (*problem.y.shape[:2], settings.outer_bags))
    terms, none = [[fine[i]] for i in varying], [np.zeros((1, 1, 1))] * len(varying)
    first = _run_stage("main effects", terms, none, problem, score, held_out, settings, rng)
    mains = {i: np.zeros((fine[i].size, *score.shape[1:])) for i in range(len(features))}
    mains.update(zip(varying, first.tables))

    coarse = [
        axis.merged(problem.w, settings.max_interaction_bins, key=_sort_key(mains[i]))
        for i, axis in enumerate(fine)
    ]
    pairs, ranking = _choose_pairs(varying, coarse, problem, first.score, settings)
    terms = [[coarse[i], coarse[j]] for i, j in pairs]
    slack = allowances(pairs, coarse, mains) if pairs else []
    second = _run_stage("pairs", terms, slack, problem, first.score, held_out, settings, rng)
    kept = list(range(len(pairs)))
    if ranking and settings.accelerations.drop_pairs and held_out.any():
        kept = helpful_pairs(terms, second.tables, problem, first.score, held_out)

    tables = {(i,): mains[i][fine[i].place] for i in included}
    layouts = [pair_layout(axis) for axis in coarse]
    for k in kept:
        i, j = pairs[k]
        # Once more in float64, so that rounding cannot leave a step the wrong way.
        table = make_monotone(second.tables[k].astype(float), terms[k], slack[k])
        tables[i, j] = table[np.ix_(layouts[i][1], layouts[j][1])]
    features = [replace(f, pair_bins=layout[0]) for f, layout in zip(features, layouts)]
    curves = {"mains": first.curve, "pairs": second.curve}
    return Fit(
        _assemble(tables, features, X, weights, problem),
        ranking,
        {name: [d * problem.deviance_unit for d in curve] for name, curve in curves.items()},
        first.visits + second.visits,
    )


def rank_pairs(
    X: np.ndarray,
    y: np.ndarray,
    features: Sequence[Feature],
    loss: str,
    max_bins: int,
    weights: np.ndarray | None = None,
    offset: np.ndarray | None = None,
    n_jobs: int | None = None,
) -> list[tuple[Pair, float]]:
    """FAST alone, for all pairs, on the residuals that the offset and a constant leave."""
    problem = pose(loss, y, np.ones(len(X)) if weights is None else weights, offset)
    axes = []
    for feature, x in zip(features, X.T):
        axis = occupied_axis(feature, x)
        sums = np.stack([np.bincount(axis.codes, problem.w * y_k) for y_k in problem.y[..., 0].T])
        means = sums / np.bincount(axis.codes, problem.w)
        axes.append(axis.merged(problem.w, max_bins, key=_sort_key(means.T[..., None])))
    pairs = list(combinations([i for i, axis in enumerate(axes) if axis.size > 1], 2))
    return rank_by_fast(pairs, axes, problem, problem.start, 0, n_jobs)


def _sort_key(table: np.ndarray) -> np.ndarray:
    """Categories line up by their score, for the class in which it varies most."""
    scores = table.mean(axis=-1)
    return scores[:, scores.var(axis=0).argmax()]


def _choose_pairs(
    varying: list[int], axes: list[Axis], problem: Problem, score: np.ndarray, settings: Settings
) -> tuple[list[Pair], list[tuple[Pair, float]]]:
    """The pairs to boost and, if FAST chose them, its ranking."""
    wanted, quick = settings.interactions, settings.accelerations
    if not isinstance(wanted, int):
        return [pair for pair in wanted if set(pair) <= set(varying)], []
    if wanted == 0:
        return [], []
    if quick.fast_bins:
        axes = [axis.merged(problem.w, quick.fast_bins) for axis in axes]
    pairs = [pair for pair in combinations(varying, 2) if pair not in settings.exclude]
    ranking = rank_by_fast(pairs, axes, problem, score, quick.damping / 4, settings.n_jobs)
    return [pair for pair, _ in ranking[:wanted]], ranking


def _run_stage(
    title: str,
    terms: Sequence[Sequence[Axis]],
    slack: Sequence[np.ndarray],
    problem: Problem,
    score: np.ndarray,
    held_out: np.ndarray,
    settings: Settings,
    rng: np.random.Generator,
) -> Stage:
    """Boost each team of bags, wherever joblib puts it, and join their results."""
    if not terms:
        return Stage([], score, [], 0)
    teams = bag_teams(len(score), settings.outer_bags)
    n_jobs = settings.n_jobs if len(teams) > 1 else 1
    is_local = effective_n_jobs(n_jobs) == 1  # another process cannot move our bar
    unit = " rounds" if is_local else " teams"
    with tqdm(desc=title, unit=unit, delay=3, leave=False, disable=not settings.progress) as bar:
        jobs = (
            delayed(boost)(
                terms,
                [a if a.shape[-1] == 1 else a[..., team] for a in slack],
                problem,
                score[..., team],
                held_out[:, team],
                settings,
                team_rng,
                bar.update if is_local else None,
            )
            for team, team_rng in zip(teams, rng.spawn(len(teams)))
        )
        stages = []
        for stage in Parallel(n_jobs, return_as="generator")(jobs):
            stages.append(stage)
            bar.update(not is_local)
    rounds = max(len(stage.curve) for stage in stages)
    curves = [s.curve + s.curve[-1:] * (rounds - len(s.curve)) for s in stages if s.curve]
    return Stage(
        [np.concatenate(tables, axis=-1) for tables in zip(*(stage.tables for stage in stages))],
        np.concatenate([stage.score for stage in stages], axis=-1),
        np.mean(curves, axis=0).tolist() if curves else [],
        sum(stage.visits for stage in stages),
    )


def _assemble(
    tables: dict[tuple[int, ...], np.ndarray],
    features: Sequence[Feature],
    X: np.ndarray,
    weights: np.ndarray,
    problem: Problem,
) -> AdditiveModel:
    """Average the bags, in float64 and in the user's units."""
    bins = [feature.bins(x).astype(np.int32) for feature, x in zip(features, X.T)]
    outputs = slice(None) if problem.loss.link == "softmax" else 0
    terms = []
    for u, table in tables.items():
        shape, axes = table.shape[:-2], tuple(range(len(u)))
        cells = [features[i].bin_map(in_pair=len(u) == 2)[bins[i]] for i in u]
        flat = np.ravel_multi_index(cells, shape)
        cell_weights = np.bincount(flat, weights, int(np.prod(shape))).reshape(shape)
        bags = table.astype(float)
        if problem.loss.link == "softmax":  # only the differences between classes matter
            bags -= bags.mean(axis=-2, keepdims=True)
        bags = bags[..., outputs, :]
        # Each bag is centred first: how it split a constant between its terms is no spread.
        spread = (bags - np.average(bags, axes, cell_weights)).std(axis=-1) * problem.scale
        scores = bags.mean(axis=-1) * problem.scale
        terms.append(Term(u, scores, cell_weights, spread if bags.shape[-1] > 1 else None))
    intercept = problem.intercept[outputs]
    return AdditiveModel(tuple(features), tuple(terms), intercept, problem.loss.link).centred()
