"""Each step's known mistakes. For a case's inputs, a function gives each hint's wrong answer.

A reader gets a hint when their answer is that one. Most wrong answers come from spoiling the plain
layer's input or output, so this is no second copy of an algorithm.
"""

from collections.abc import Callable
from itertools import combinations
from typing import Any

import numpy as np
from numpy import ndarray

from ga2m_ref.plain import binning, fast, glm, importance, metrics, pair_tree, purification, splines
from ga2m_ref.plain.boosting import Cells, best_cut, boost, histogram, stump
from ga2m_ref.plain.jackknife import jackknife_error

Wrong = dict[str, Any]


def penalised_fit(B: ndarray, y: ndarray, lam: float, order: int = 2) -> tuple:
    """The right answer: beta, and the effective degrees of freedom."""
    D = np.diff(np.eye(B.shape[1]), order, axis=0)
    S = lam * D.T @ D
    beta, G = splines.penalised_irls(B, y, S)
    return beta, np.trace(np.linalg.solve(G + S, G))


def fit_tree(H_t: ndarray, H_w: ndarray) -> ndarray:
    """A stump for a main effect, and the three-cut tree for a pair."""
    return stump(H_t, H_w) if H_t.ndim == 1 else pair_tree.three_cut_tree(H_t, H_w, stump)


# fmt: off
def in_correlation(y: ndarray, y_hat: ndarray) -> Wrong:
    r, N, spreads = metrics.correlation(y, y_hat), len(y), y.std() * y_hat.std()
    return {
        "The means were not taken off. Covariance and both deviations use y - y.mean().":
            y @ y_hat / np.sqrt((y @ y) * (y_hat @ y_hat)),
        "N and N - 1 are mixed: np.cov divides by N - 1, and np.std by N. Use one throughout.":
            r * N / (N - 1),
        "The covariance divides by N, but the deviations by N - 1. Use one throughout.":
            r * (N - 1) / N,
        "This is the covariance. Divide it by both standard deviations.":
            r * spreads,
        "The divisor holds the variances. Take their square roots.":
            r / spreads,
        "This is the square of r.":
            r**2,
        "The sign is lost. r is negative when one rises as the other falls.":
            abs(r),
    }


def in_r_squared(y: ndarray, y_hat: ndarray) -> Wrong:
    R2, MSE = metrics.r_squared(y, y_hat), np.mean((y - y_hat) ** 2)
    return {
        "This is the square of r, which forgives a wrong offset or scale. R² does not.":
            np.corrcoef(y, y_hat)[0, 1] ** 2,
        "y and y_hat are swapped. The divisor is the spread of the truth, y.":
            1 - MSE / y_hat.var(),
        "The divisor is not centred. It is the sum of (y - y.mean())**2.":
            1 - MSE / np.mean(y**2),
        "This is the share left unexplained. R² is 1 minus it.":
            1 - R2,
        "R² is clipped at 0, but it is negative for predictions worse than the mean.":
            max(R2, 0),
        "The variance of the errors ignores their mean. Use the mean of their squares.":
            1 - np.var(y - y_hat) / y.var(),
        "Explained over total spread is R² only for least squares on its own training rows. "
        "Use 1 - RSS / total.":
            np.mean((y_hat - y.mean()) ** 2) / y.var(),
    }


def in_irls(X: ndarray, y: ndarray, link: str) -> Wrong:
    def iterate(beta: ndarray, steps: int, power: int) -> ndarray:
        """IRLS with the weights slope**power. The right power is 1."""
        for _ in range(steps):
            mu = glm.predict(X, beta, link)
            slope = glm.LINKS[link].slope(mu)
            if not np.isfinite((y - mu) / slope * slope**power).all():  # wrong weights may diverge
                break
            beta = beta + glm.weighted_least_squares(X, (y - mu) / slope, slope**power)
        return beta

    beta = glm.irls(X, y, link)
    return {
        "There is no intercept. Put a column of ones in front of X.":
            np.linalg.lstsq(X, y)[0],
        "The intercept is last. It comes first.":
            np.roll(beta, -1),
        "The link is ignored: this is plain least squares.":
            glm.irls(X, y),
        "This is the first step only. Repeat until beta stops moving.":
            iterate(0 * beta, steps=1, power=1),
        "The least squares are not weighted. A row's weight is its slope, d mu / d eta.":
            iterate(beta, steps=50, power=0),
        "The weights act twice. For lstsq, multiply the rows by their square roots.":
            iterate(beta, steps=50, power=2),
    }


def in_penalised_fit(B: ndarray, y: ndarray, lam: float) -> Wrong:
    beta, edf = penalised_fit(B, y, lam)
    return {
        "This penalises the size of beta. Penalise its second differences: S = D'D.":
            penalised_fit(B, y, lam, order=0),
        "These are first differences, which pull towards a flat line. Use np.diff(..., n=2).":
            penalised_fit(B, y, lam, order=1),
        "lam is squared. If you stack D under B, multiply D by the square root of lam.":
            penalised_fit(B, y, lam**2),
        "lam is not used. The matrix is B'B + lam * S.":
            penalised_fit(B, y, 1),
        "The penalty is subtracted. It is added: B'B + lam * S.":
            penalised_fit(B, y, -lam),
        "This edf counts all the coefficients. It is the trace of (B'B + lam * S)^-1 B'B.":
            (beta, len(beta)),
        "This edf leaves out the constant. Here B holds it, so take the whole trace.":
            (beta, edf - 1),
    }


def in_binning(x: ndarray, b: int) -> Wrong:
    shares = np.arange(1, b) / b
    return {
        "These bins have equal width. They should hold equal numbers of rows.":
            np.linspace(np.nanmin(x), np.nanmax(x), b + 1)[1:-1],
        "The two ends are not cuts: b bins need only the b - 1 inner edges.":
            np.nanquantile(x, [0, *shares, 1]),
        "b counts the bins, and b bins need b - 1 cuts.":
            np.nanquantile(x, np.arange(1, b + 1) / (b + 1)),
        "The cuts are off by one. A value equal to a cut belongs to the bin below it.":
            np.sort(x)[np.arange(1, b) * np.isfinite(x).sum() // b],
        "Tied values share a bin, so some quantiles cut off nothing. Drop those cuts.":
            np.nanquantile(x, shares),
        "The cuts are distinct, but one has no value between it and the next, or above it. "
        "Keep a cut only if it parts two values.":
            np.unique(np.nanquantile(x, shares)),
        "A missing value has spread to the cuts. Leave the NaNs out first.":
            np.quantile(x, shares),
    }


def in_bin_codes(x: ndarray, cuts: ndarray) -> Wrong:
    codes = binning.bin_codes(x, cuts)
    return {
        "The codes are off by one. Bin 0 is kept for missing values, so the lowest bin is 1.":
            np.searchsorted(cuts, x),
        "A value equal to a cut went up. It belongs to the bin below.":
            codes + np.isin(x, cuts),
        "NaN sorts above every number, so it went to the top bin. Send it to bin 0.":
            np.searchsorted(cuts, x) + 1,
        "Every comparison with NaN is False, so it went to the lowest bin. Send it to bin 0.":
            codes + np.isnan(x),
    }


def in_histogram(cells: Cells, values: ndarray) -> Wrong:
    H, counts = histogram(cells, values), histogram(cells, np.ones(len(values)))
    last_values = np.zeros_like(H)
    last_values[cells] = values
    return {
        "`H[cells] += values` keeps only the last row of each cell. Use np.add.at, or a loop.":
            last_values,
        "These are counts of rows. Add up the values.":
            counts,
        "These are means. A histogram holds sums, because sums can be added up again.":
            H / np.maximum(counts, 1),
        "The axes are swapped. The first feature's bin picks the row.":
            H.T,
    }


def in_boosting_step(H_t: ndarray, H_w: ndarray) -> Wrong:
    def leaves(c: int, sums: ndarray = H_t, weights: ndarray = H_w) -> ndarray:
        """The mean of each leaf when the bins <= c form the low one."""
        leaf = (np.arange(len(H_t)) > c).astype(int)
        return np.nan_to_num(np.bincount(leaf, sums) / np.bincount(leaf, weights))[leaf]

    def cut_by(gain: Callable) -> int:
        t, w = H_t.cumsum()[:-1], H_w.cumsum()[:-1]
        gains = np.nan_to_num(gain(t, w) + gain(H_t.sum() - t, H_w.sum() - w))
        return int(gains.argmax()) if len(gains) else 0

    c = best_cut(H_t, H_w) or 0
    return {
        "The cut is off by one, too low. The cut c leaves bin c in the low leaf: [:c + 1].":
            leaves(c - 1),
        "The cut is off by one, too high. Search and fill with the same slices.":
            leaves(c + 1),
        "This is the worst cut. The RSS is lowest where the sum of t**2 / w is largest.":
            leaves(cut_by(lambda t, w: -(t**2) / w)),
        "The gain of a leaf is t**2 / w. Its squared mean, (t / w)**2, favours tiny leaves.":
            leaves(cut_by(lambda t, w: (t / w) ** 2)),
        "The bins count equally. A leaf predicts the sum of its H_t over the sum of its H_w.":
            leaves(c, H_t / H_w, np.ones(len(H_w))),
        "Every bin has a value of its own. A stump has two leaves, so two values.":
            H_t / H_w,
    }


def in_boosting(terms: list, y: ndarray, start: ndarray, rounds: int, rate: float) -> Wrong:
    stale = boost(terms, y, rounds=0)
    for _ in range(rounds):
        F = start + sum(table[cells] for table, cells in zip(stale, terms))
        for table, cells in zip(stale, terms):
            table += boost([cells], y, F, 1, rate, fit_tree=fit_tree)[0]

    one_by_one, F = [], start
    for cells in terms:
        one_by_one += boost([cells], y, F, rounds, rate, fit_tree=fit_tree)
        F = F + one_by_one[-1][cells]
    return {
        "The learning rate is missing. Add rate * tree, to the table and to the scores.":
            boost(terms, y, start, rounds, 1, fit_tree=fit_tree),
        "`start` is ignored. The first residual is y - start.":
            boost(terms, y, 0, rounds, rate, fit_tree=fit_tree),
        "The residual is stale. Update it after every term, not once a round.":
            stale,
        "The loops are the wrong way round. Each round visits every term.":
            one_by_one,
    }


def in_lookup_table(H: ndarray) -> Wrong:
    L, flat_sums = fast.lookup_table(H), H.cumsum().reshape(H.shape)
    a, b, c, d = np.moveaxis(L, -1, 0)
    return {
        "Quadrants b and c are swapped. b is low x_i and high x_j: the top right of H.":
            np.dstack([a, c, b, d]),
        "The cuts are off by one. At (p, q), quadrant a includes row p and column q.":
            fast.lookup_table(np.pad(H, (1, 0)))[:-1, :-1],
        "a sums one row only. Add a[p - 1, q], as line 10 of Algorithm 2 does.":
            np.dstack([H.cumsum(axis=1), b, c, d]),
        "a sums one column only. It needs a running sum along both axes.":
            np.dstack([H.cumsum(axis=0), b, c, d]),
        "a is a single cell. It is the sum of the whole block up to row p and column q.":
            np.dstack([H, b, c, d]),
        "cumsum without an axis runs through the flattened table. Call it once for each axis.":
            np.dstack([flat_sums, b, c, d]),
        "The running sum is not reset for each row, as it is in line 7 of Algorithm 2.":
            np.dstack([flat_sums.cumsum(axis=0), b, c, d]),
        "b is all the rows up to p, so it still contains a. Subtract a, from c too.":
            np.dstack([a, a + b, c, d]),
        "c is all the columns up to q, so it still contains a. Subtract a.":
            np.dstack([a, b, a + c, d]),
        "b starts from the sum of row p alone. CH_i is the running total of the rows' sums.":
            np.dstack([a, H.sum(axis=1, keepdims=True) - a, c, d]),
        "d is too small by a. CH_i and CH_j both contain a, so add it back once.":
            np.dstack([a, b, c, d - a]),
        "In d, a has the wrong sign. CH_i and CH_j both contain a, so add it.":
            np.dstack([a, b, c, d - 2 * a]),
        "d still contains a. It is the total minus all three of a, b and c.":
            np.dstack([a, b, c, a + d]),
        "d still contains b and c. It is the total minus all three of a, b and c.":
            np.dstack([a, b, c, b + c + d]),
        "d is all the rows after p, so it still contains c. Subtract c.":
            np.dstack([a, b, c, c + d]),
        "The rows after p hold c and d, so subtract c from their sum, and not b.":
            np.dstack([a, b, c, c + d - b]),
        "Quadrants c and d are swapped. The order is that of reading: a, b above c, d.":
            np.dstack([a, b, d, c]),
        "The sums start from the wrong corner. a is the block that contains H[0, 0].":
            np.dstack([d, c, b, a]),
        "The axes are swapped. p counts the rows of H, and q its columns.":
            fast.lookup_table(H.T),
        "This is a alone. Stack a, b, c and d along a last axis.":
            a,
        "The quadrants are on the first axis. They belong on the last: L[p, q] = [a, b, c, d].":
            np.array([a, b, c, d]),
        "Keep the last row and column of the table, though they cut nothing off.":
            L[:-1, :-1],
    }


def in_rss(L_t: ndarray, L_w: ndarray, sum_of_squares: float) -> Wrong:
    drop, T = -fast.rss_reduced(L_t, L_w), fast.quadrant_means(L_t, L_w)
    return {
        "This is the reduced form. Add the sum of squares.":
            -drop,
        "This is the drop in RSS. Take it away from the sum of squares.":
            drop,
        "The 2 is missing from the middle term of (y - T)**2, so the last two terms cancel.":
            np.full(drop.shape, sum_of_squares),
        "The last term, the sum of T**2 * L_w, is missing.":
            sum_of_squares - 2 * drop,
        "T**2 counts once for each row of its quadrant: multiply it by L_w.":
            sum_of_squares - 2 * drop + (T**2).sum(axis=-1),
        "An empty quadrant gives 0 / 0. Let it predict 0.":
            sum_of_squares - (L_t**2 / L_w).sum(axis=-1),
    }


def in_pair_ranking(codes: ndarray, residual: ndarray) -> Wrong:
    worst_cuts, every_cell, last_bin_too, ones = {}, {}, {}, np.ones(len(residual))
    for pair in combinations(range(codes.shape[1]), 2):
        H_t, H_w = (histogram(tuple(codes[:, pair].T), v) for v in (residual, ones))
        drops = -fast.rss_reduced(fast.lookup_table(H_t), fast.lookup_table(H_w))
        worst_cuts[pair] = min(drops[:-1, :-1].ravel(), default=0)
        every_cell[pair], last_bin_too[pair] = np.nansum(H_t**2 / H_w), drops.max()

    def ranked(strengths: dict) -> list:
        return sorted(strengths.items(), key=lambda entry: -entry[1])

    ranking = fast.rank_pairs(codes, residual)
    by_rss = [(pair, residual @ residual - drop) for pair, drop in ranking]
    return {
        "The weakest pair is first. The strongest has the lowest RSS, so the largest drop.":
            ranking[::-1],
        "These are the RSS itself. A strength is the drop, residual @ residual - RSS.":
            by_rss,
        "The highest RSS is first. Sort by the drop, residual @ residual - RSS.":
            by_rss[::-1],
        "The pairs are not sorted by strength.":
            sorted(ranking),
        "Each pair is scored by its worst cuts. Take the best.":
            ranked(worst_cuts),
        "Every cell has a mean of its own. FAST fits four quadrants.":
            ranked(every_cell),
        "The last bin of an axis is no cut: with it, one feature can score for the pair.":
            ranked(last_bin_too),
    }


def in_pair_tree(H_t: ndarray, H_w: ndarray) -> Wrong:
    def best(trees: list[ndarray]) -> ndarray:
        return max(trees, key=lambda tree: (tree * H_t).sum())

    on_i = best([pair_tree.rooted_tree(H_t, H_w, c, stump) for c in range(len(H_t))])
    on_j = best([pair_tree.rooted_tree(H_t.T, H_w.T, c, stump).T for c in range(len(H_t.T))])
    tree, (i, j) = fit_tree(H_t, H_w), np.indices(H_t.shape)
    T = fast.quadrant_means(fast.lookup_table(H_t), fast.lookup_table(H_w))
    return {
        "The root cut is only ever on x_i. Try x_j too: transpose, fit, and transpose back.":
            on_i,
        "The root cut is only ever on x_j. Try x_i too.":
            on_j,
        "Both halves share their second cut, as in FAST. Here each half chooses its own.":
            best([T[p, q][2 * (i > p) + (j > q)] for p, q in np.ndindex(H_t.shape)]),
        "The tree is transposed. One with its root on x_j must be transposed back.":
            tree if np.allclose(tree, on_i) else tree.T,
    }


def in_term_weight(f: ndarray, w: ndarray) -> Wrong:
    weight = importance.term_weight(f, w)
    return {
        "The term is not centred. Take off its weighted mean first.":
            np.sqrt(np.average(f**2, weights=w)),
        "The weights are ignored. E[...] is over rows, so each cell counts w times.":
            f.std(),
        "The term is centred on its plain mean. Weight the mean too.":
            np.sqrt(np.average((f - f.mean()) ** 2, weights=w)),
        "This is E[f**2]. Take the square root.":
            weight**2,
        "This is the mean absolute score, InterpretML's measure. Take the root mean square.":
            importance.mean_absolute_score(f, w),
        "The sum is not divided by the total weight.":
            weight * np.sqrt(w.sum()),
    }


def in_purification(table: ndarray, w: ndarray) -> Wrong:
    intercept, f_i, f_j, pure = purification.purify(table, w)
    return {
        "The weights are ignored. Every mean is weighted by w.":
            purification.purify(table, np.ones(w.shape)),
        "One sweep is not enough: moving the column means disturbs the row means. Repeat.":
            purification.purify_by_sweeps(table, w, sweeps=1),
        "The main effects are not centred. Move their weighted means to the intercept.":
            (0.0, f_i + intercept, f_j, pure),
        "f_i and f_j are swapped. f_i has one value for each row of the table.":
            (intercept, f_j, f_i, pure),
    }


def in_jackknife_error(fits: ndarray) -> Wrong:
    se, B = jackknife_error(fits), len(fits)
    return {
        "This is the spread of the fits. They share most rows, so multiply it by sqrt(B - 1).":
            fits.std(axis=0),
        "This is their spread with ddof=1. Multiply np.std(fits, axis=0) by sqrt(B - 1).":
            fits.std(axis=0, ddof=1),
        "Dividing by sqrt(B) suits independent fits. These overlap: multiply by sqrt(B - 1).":
            fits.std(axis=0) / np.sqrt(B),
        "This is the error of a mean of independent fits. These share most of their rows.":
            fits.std(axis=0, ddof=1) / np.sqrt(B),
        "This is the variance. Take the square root.":
            se**2,
        "The factor is too large. It is (B - 1) / B for the sum of squares, or B - 1 for np.var.":
            se * np.sqrt(B / (B - 1)),
        "The fits lie along axis 0, and each column is a point. Work along axis 0.":
            jackknife_error(fits.T),
    }
# fmt: on
