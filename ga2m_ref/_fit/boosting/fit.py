"""The two stages: boost the main effects, rank the pairs, boost the best, and build the model."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import ndtr
from scipy.stats import false_discovery_control

from ga2m_ref._fit.alike import with_groups
from ga2m_ref._fit.boosting.assemble import Tables, assemble
from ga2m_ref._fit.boosting.axes import Axis, occupied_axis, pair_axes, pair_layout
from ga2m_ref._fit.boosting.bags import boost_in_teams, held_out_score, hold_out, repeated_rows
from ga2m_ref._fit.boosting.boosting import Stage, Task
from ga2m_ref._fit.boosting.findings import nothing_learnt, too_few_rows
from ga2m_ref._fit.boosting.monotone import allowances, make_monotone, make_room_for_pairs
from ga2m_ref._fit.boosting.pairs import Pairs, fit_pairs
from ga2m_ref._fit.boosting.problem import Problem, standardised_problem
from ga2m_ref._fit.boosting.refit import Doubt, refit
from ga2m_ref._fit.boosting.settings import Settings
from ga2m_ref._fit.records import Fit, Rows
from ga2m_ref.model import AdditiveModel, Feature


def fit_model(rows: Rows, settings: Settings) -> Fit:
    """Fit a GA2M to features that are already binned."""
    rows, notes = with_groups(rows)
    first_cases: np.ndarray | slice = slice(None)
    if rows.are_counts and settings.validation_size:
        rows, first_cases = repeated_rows(rows)
    X, y, features, groups = rows.X, rows.y, rows.features, rows.groups
    weights = np.ones(len(X)) if rows.weights is None else rows.weights
    if rows.are_counts and weights.sum() > 1.5 * len(y):
        notes.append(f"The counts were fitted as {len(y):,} cases, which widens the intervals.")
    problem = standardised_problem(rows.loss, y, weights, rows.offset)
    rng = np.random.default_rng(settings.seed)
    strata = y.astype(int) if rows.loss.is_for_classes else np.zeros(len(y), int)
    held_out = hold_out(strata, groups, settings.outer_bags, settings.validation_size, rng)
    directions = settings.monotone or (0,) * len(features)
    fine = [occupied_axis(*column) for column in zip(features, X.T, directions)]
    coarse = pair_axes(fine, problem.w, problem.y.shape[1], settings)
    included = [i for i in range(len(features)) if (i,) not in settings.exclude]
    has_room_for_a_cut = len(y) >= 2 * settings.min_samples_leaf
    # With one row to a level, an effect cannot be told from noise, and would give that row away.
    ids = [i for i in included if not fine[i].is_ordered and fine[i].size > 0.9 * len(y)]
    varying = [i for i in included if fine[i].size > 1 and has_room_for_a_cut and i not in ids]
    axes = [fine[i] for i in varying]

    first, doubts = _fit_main_effects(axes, problem, held_out, settings, rng)
    mains = {i: np.zeros((fine[i].size, *first.score.shape[1:])) for i in included}
    mains |= dict(zip(varying, first.tables))

    # Stage 2, with the main effects frozen.
    share = partial(allowances, fine=fine, coarse=coarse, mains=mains, w=problem.w)
    sizes = {i: _importance(mains[i], fine[i], problem.w) for i in varying}
    found = fit_pairs(sizes, coarse, share, problem, first.score, held_out, groups, settings, rng)
    second, pair_tables, ranking = found.stage, found.tables, found.ranking
    mains = make_room_for_pairs(mains, pair_tables, fine, coarse, problem.w)
    pair_maps, places = zip(*map(pair_layout, coarse))
    tables: Tables = {(i,): mains[i][fine[i].place] for i in included}
    tables |= {(i, j): t[np.ix_(places[i], places[j])] for (i, j), t in pair_tables.items()}
    features = [replace(feature, pair_bins=m) for feature, m in zip(features, pair_maps)]

    units = slice(None) if groups is None else np.unique(groups, return_index=True)[1]
    by_term = {i: doubt.at(fine[i].place) for i, doubt in zip(varying, doubts)}
    for i in included if not has_room_for_a_cut else ids:  # a score of 0, but no evidence for it
        by_term[i] = Doubt(tables[i,], tables[i,][..., :1], np.ones(tables[i,].shape[:2]))
    score = held_out_score(second.score, held_out)
    least = _variance_of_a_constant(problem, score, groups)
    model = assemble(tables, by_term, least, features, X, weights, problem, ~held_out[units])
    scores = problem.users_score(score, rows.offset)
    scores[~held_out.any(axis=1)] = np.nan

    findings = []
    if settings.max_rounds and np.ptp(y) and not has_room_for_a_cut:
        findings = too_few_rows(len(y), settings.min_samples_leaf)
    elif len(first.curve) > 1 and not (ranking and set(pair_tables) - found.unproven):
        held_rows = int(held_out.any(axis=1).sum())
        findings = nothing_learnt(problem, [first.curve, second.curve], held_rows)
    curves = {"mains": first.curve, "pairs": second.curve}
    ranked = _ranking_columns(found, features)
    return Fit(
        _with_tests_of_pairs(model, found, ranked["z"]),
        scores[first_cases] if held_out.any() else None,
        findings,
        notes,
        attributes={
            "pair_ranking_": ranked,
            "validation_curve_": _curve_columns(curves, problem.deviance_unit),
        },
        passes=first.visits + second.visits,
    )


def _fit_main_effects(
    axes: list[Axis],
    problem: Problem,
    held_out: np.ndarray,
    settings: Settings,
    rng: np.random.Generator,
) -> tuple[Stage, list[Doubt]]:
    """Stage 1: boost, and then undo the shrinkage of early stopping."""
    start = np.broadcast_to(problem.start, (*problem.y.shape[:2], settings.outer_bags))
    no_allowance = [np.zeros((1, *start.shape[1:]))] * len(axes)
    task = Task([[axis] for axis in axes], no_allowance, problem, start, held_out)
    stage = boost_in_teams(task, settings, rng)
    tables = [make_monotone(t.astype(float), [axis]) for t, axis in zip(stage.tables, axes)]
    if not (settings.accelerations.refit and len(stage.curve) > 1):
        return replace(stage, tables=tables), []
    tables, doubts = refit(tables, axes, problem, held_out, np.random.default_rng(settings.seed))
    score = start.astype(stage.score.dtype)
    for table, axis in zip(tables, axes):
        score += table.astype(score.dtype).take(axis.codes, axis=0)
    return replace(stage, tables=tables, score=score), doubts


def _importance(table: np.ndarray, axis: Axis, w: np.ndarray) -> float:
    """The standard deviation of a main effect over the rows."""
    shape, weights = table.mean(axis=-1), np.bincount(axis.codes, w) / w.sum()
    return float(np.sqrt((weights @ (shape - weights @ shape) ** 2).sum()))


def _variance_of_a_constant(
    problem: Problem, score: np.ndarray, groups: np.ndarray | None
) -> np.ndarray:
    """For each output. No cell of a pair is known better, even if all the bags leave it at 0."""
    g, h = problem.derivatives(score)
    sums = g if groups is None else np.array([np.bincount(groups, row) for row in g])
    return np.sum(sums**2, axis=1) / h.sum(axis=1) ** 2


def _with_tests_of_pairs(model: AdditiveModel, found: Pairs, z: np.ndarray) -> AdditiveModel:
    """Each ranked pair gets its test's p-value, with Benjamini and Hochberg's correction.

    z is in the ranking's order. A pair's band cannot give this p-value: the best of many pairs
    stands out even in noise.
    """
    pairs = [pair for pair, _ in found.ranking]
    corrected = np.ravel(false_discovery_control(np.nan_to_num(ndtr(-z), nan=1.0)))
    p_of: dict[tuple[int, ...], float] = dict(zip(pairs, corrected.tolist()))
    terms = (
        replace(term, unproven=term.features in found.unproven, p=p_of.get(term.features))
        for term in model.terms
    )
    return replace(model, terms=tuple(terms))


def _ranking_columns(found: Pairs, features: Sequence[Feature]) -> dict[str, np.ndarray]:
    pairs = [pair for pair, _ in found.ranking]
    i, j = np.array(pairs, dtype=int).reshape(-1, 2).T
    return {
        "pair": np.array([f"{features[i].name} & {features[j].name}" for i, j in pairs], object),
        "i": i,
        "j": j,
        "strength": np.array([strength for _, strength in found.ranking], dtype=float),
        "in_model": np.array([pair in found.tables for pair in pairs], dtype=bool),
        "z": np.array([found.z.get(pair) for pair in pairs], dtype=float),
    }


def _curve_columns(curves: dict[str, list[float]], unit: float) -> dict[str, np.ndarray]:
    return {
        "stage": np.array([stage for stage, curve in curves.items() for _ in curve], object),
        "round": np.concatenate([np.arange(len(curve)) for curve in curves.values()]),
        "loss": unit * np.concatenate(list(curves.values())),
    }
