"""The limit of `plain.boulevard`, in its symbols, with weights, groups and a covariance."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.linalg import block_diag

from ga2m_ref._covariance import Covariance
from ga2m_ref._fit.alike import with_groups
from ga2m_ref._fit.records import Fit, Rows
from ga2m_ref._fit.splines import axes, noise
from ga2m_ref._fit.splines.noise import Residuals
from ga2m_ref._fit.splines.solve import Target
from ga2m_ref._messages import count, quote
from ga2m_ref.model import AdditiveModel, Feature, Term, indicators
from ga2m_ref.plain.boulevard import kernel

# The algebra takes memory in the square of the total number of bins, and time in its cube.
_MAX_TOTAL_BINS = 5_000
_AUTO_TOTAL_BINS = 2_560
_RIDGE = 1e-3  # in rows: it decides only what the data cannot


def auto_bins(n_rows: int) -> int:
    """Bins that grow as N^(1/3) would balance bias and noise. Bands need the bias to fade."""
    return round(5 * n_rows**0.4)


def fit_boulevard(rows: Rows, max_bins: int | None = None, n_leaves: int | None = None) -> Fit:
    """Main effects. None is "auto", for which the features come with `auto_bins` bins at most."""
    rows, notes = with_groups(rows)
    target = Target.of(rows)
    y, w = target.y, target.w
    n_rows = min(len(y), round(w.sum() ** 2 / np.sum(w**2 / target.copies)))  # of equal weight
    n_bins = max_bins or auto_bins(n_rows)
    features = rows.features if max_bins else _within_budget(rows, n_rows)
    bins = [feature.bins(x) for feature, x in zip(features, rows.X.T)]
    counts = [np.bincount(b, w, f.n_bins) for f, b in zip(features, bins)]
    _refuse_too_many_bins(features, counts)

    # The intercept is one more feature, of one bin, whose tree is not centred.
    ends = np.cumsum([1, *map(np.count_nonzero, counts)])
    places = [start + (np.cumsum(H_w > 0) - 1).clip(0) for start, H_w in zip(ends, counts)]
    hot = np.column_stack([np.zeros(len(y), int), *map(np.take, places, bins)])
    Z = indicators(hot, ends[-1])
    G = (Z.T * w @ Z).toarray()
    leaves = n_leaves or round(0.75 * n_bins)
    kernels = [
        kernel(H_w[H_w > 0], _cut_chances(f, H_w, leaves)) for f, H_w in zip(features, counts)
    ]
    K, D = block_diag(0, *kernels), G.diagonal()
    W = np.linalg.solve(np.eye(len(G)) + K @ (G - np.diag(D - _RIDGE)), K)
    W[0, 0] = 1 / w.sum()
    theta, WG = W @ (w * y @ Z), W @ G
    V, residual = WG @ W, y - Z @ theta
    dof = w.sum() - 2 * WG.trace() + np.sum(V * G)  # E[RSS] over the noise variance
    if dof < 0.5:
        raise ValueError(
            f"{count(len(y), 'sample')} cannot fill {count(len(V) - 1, 'bin')} and also measure "
            "the noise. Bring more rows, lower max_bins, or drop columns (an ID above all)."
        )
    phi = target.dispersion(residual, np.ones(len(y)), w.sum() - dof)

    leverage = w / target.copies * sum(W[one[:, None], hot].sum(axis=1) for one in hot.T)
    left = Residuals(w * residual / phi, w / phi, target.copies, leverage)
    findings = _missed_pair(rows, bins, left, WG.trace())
    covariance, owed = phi * V, left.owed
    if rows.groups is not None or left.are_uneven(bins):
        R = noise.triangular_root(phi * W)
        covariance, owed, dof_of_groups = left.jackknife(
            rows.groups, R, lambda chosen: Z[chosen], lambda weights: Z.T * weights @ Z
        )
        dof = min(dof, dof_of_groups)
        notes += [noise.UNEVEN] * (rows.groups is None)

    # Two copies of a column get half of the effect each in every sample, so V is small though the
    # halving is arbitrary. W, the ridge regression's posterior covariance, also counts what the
    # data leave open. Compare W / V with what it would be for the feature alone, where W = K.
    is_open = W.diagonal() * (K**2 @ D) > 2 * V.diagonal() * K.diagonal() + 1e-12 * W[0, 0] ** 2
    if tangled := [str(f.name) for f, place in zip(features, places) if is_open[place].any()]:
        covariance += phi * (W - V)
        is_most = is_open[hot].mean(axis=0).max() > 0.9  # of some feature's rows
        (findings if is_most else notes).append(
            f"The data cannot tell the effects of {quote(tangled, 10)} from those of other "
            "columns, in some bins or in all, so their bands are wide. Columns may be duplicates, "
            "nested categories, or missing in the same rows: drop or merge such columns."
        )
    root = target.scale * noise.triangular_root(covariance)
    root = noise.rounded_root(root, target.scale * np.sqrt(phi / D))

    guess, terms, shown = target.scale * y.std(), [], []
    errors = Covariance({(): root[:1]}, float(dof))
    roots, bases = errors.roots, errors.bases
    for i, (feature, place, H_w) in enumerate(zip(features, places, counts)):
        varies = (H_w > 0) & (np.count_nonzero(H_w) > 1)
        scores = np.where(varies, target.scale * theta[place], 0)
        roots[i,] = np.where(varies[:, None], root[place], 0)
        axis, parents, bias = _within_bins(feature, rows.X[:, i], bins[i], scores)
        spread = np.where(H_w > 0, np.linalg.norm(roots[i,], axis=1), guess)
        weights = np.bincount(axis.bins, rows.weights, len(parents)).astype(float)
        terms.append(Term((i,), scores[parents], weights, np.hypot(spread[parents], bias)))
        bases[i,] = [indicators(parents, feature.n_bins).toarray()]
        shown.append(axis.feature)
    intercept = float(target.shift + target.scale * theta[0])
    model = AdditiveModel(
        tuple(shown), tuple(terms), intercept, spread_kind="standard_error", covariance=errors
    )
    held_out = rows.y - target.scale * (residual + owed)
    return Fit(model, held_out, findings, notes, dispersion=phi * target.unit)


def _missed_pair(rows: Rows, bins: list[np.ndarray], left: Residuals, edf: float) -> list[str]:
    """A pair whose effect is beyond chance, and beyond half a standard error of a prediction."""
    quarters = [(str(f.name), noise.slices(b, 4)) for f, b in zip(rows.features, bins)]
    for (a, of_a), (b, of_b) in combinations(quarters, 2):
        if noise.has_pattern(4 * of_a + of_b, left.pull, left.precision, -edf / 4, rows.groups):
            return [
                f"The residuals show an interaction of {a!r} and {b!r}, which main effects cannot "
                "follow. GA2MRegressor and SplineRegressor can fit the pair, with bands."
            ]
    return []


def _within_bins(
    feature: Feature, x: np.ndarray, bins: np.ndarray, scores: np.ndarray
) -> tuple[axes.Axis, np.ndarray, np.ndarray]:
    """How far the truth may stray from a bin's one score: as far as a line through the scores.

    That is furthest at the ends of a wide bin, so such a bin is split, and its parts share the
    score. Returns the split feature, each part's old bin, and that distance.
    """
    if not len(feature.cuts):
        return axes.Axis(feature, x, bins), np.arange(len(scores)), np.zeros(len(scores))
    axis = axes.Axis(feature, x.clip(*feature.span), bins)
    centres, scatter = axes.positions(axis, bins, axes.edges_of(feature))
    has_gaps = np.median(scatter) == 0  # as between doses
    axis = axes.narrow_axis(feature, x, axes.WIDEST_BIN if has_gaps else 2 / len(feature.cuts))
    edges = axes.edges_of(axis.feature)
    parents = np.concatenate([[0], feature.bins(edges[1:]), [feature.n_bins - 1]])
    parts, scatter = axes.positions(axis, axis.bins, edges)
    centres, first = np.unique(axis.lines(centres)[0], return_index=True)
    line = scores[parents]
    line[1:-1] = make_interp_spline(centres, scores[1 + first], k=1)(axis.lines(parts)[0])
    variance = (line - scores[parents]) ** 2 + axes.step_variance(line, [scatter])
    return axis, parents, np.sqrt(variance)


def _within_budget(rows: Rows, n_rows: int) -> list[Feature]:
    """The features, with the finest ones binned again if the rows or the memory ask for it."""
    sizes = np.array([len(f.cuts) + 1 for f in rows.features if f.kind == "continuous"])
    budget = min(_AUTO_TOTAL_BINS, (n_rows - sum(len(f.levels) for f in rows.features)) / 2)
    allowed = [b for b in range(3, auto_bins(n_rows) + 1) if np.minimum(sizes, b).sum() <= budget]
    b = max(allowed, default=2)
    return [
        Feature.continuous(f.name, x, b, rows.weights) if len(f.cuts) >= b else f
        for f, x in zip(rows.features, rows.X.T)
    ]


def _refuse_too_many_bins(features: Sequence[Feature], counts: Sequence[np.ndarray]) -> None:
    sizes = [np.count_nonzero(H_w) for H_w in counts]
    if sum(sizes) > _MAX_TOTAL_BINS:
        largest = features[int(np.argmax(sizes))].name
        raise ValueError(
            f"The columns have {sum(sizes):,} bins and categories in all ({max(sizes):,} in "
            f"{largest!r}); the limit is {_MAX_TOTAL_BINS:,}, because the intervals need a matrix "
            "of bins × bins. Lower max_bins, drop columns, merge rare categories, or use "
            "GA2MRegressor."
        )


def _cut_chances(feature: Feature, counts: np.ndarray, n_leaves: int) -> np.ndarray:
    """For each gap between occupied bins, the chance of a cut. Only ordered bins share leaves."""
    ordered_gaps = max(int(np.count_nonzero(counts[1:])) - 1, 1)
    p_cut = np.ones(np.count_nonzero(counts) - 1)
    if feature.kind != "nominal":
        p_cut[int(counts[0] > 0) :] = min(1, (n_leaves - 1) / ordered_gaps)
    return p_cut
