"""Write the checkers' cases to ga2m_ref/check/cases.json: python -m scripts.check_cases

The inputs are below, and the plain layer supplies the answers. Put a step's simplest case first:
a reader sees only the first one that fails. That case also chooses the hint, so two known mistakes
must not give the same answer there.
"""

import json
import re
from collections.abc import Callable

import numpy as np

from ga2m_ref.check import CASES_FILE
from ga2m_ref.check._mistakes import fit_tree, penalised_fit
from ga2m_ref.check._runner import decode
from ga2m_ref.plain import (
    binning,
    boosting,
    fast,
    glm,
    importance,
    jackknife,
    metrics,
    pair_tree,
    purification,
)


def case(about: str, *, hint: str = "", tied: tuple = (), **inputs: object) -> dict:
    """`tied` lists the answers that are as right as the plain layer's."""
    entry = {"about": about, "inputs": inputs, "answers": list(tied)}
    return {**entry, "hint": hint} if hint else entry


def step(reference: Callable, returns: str, *cases: dict, tolerance: float = 1e-6) -> dict:
    for each in cases:
        each["answers"].insert(0, to_json(reference(**decode(each["inputs"]))))
    return {"returns": returns, "tolerance": tolerance, "cases": cases}


def to_json(answer: object) -> object:
    """Nested lists, without the last digits, which differ from one processor to another."""
    if isinstance(answer, list | tuple) or np.ndim(answer):
        return [to_json(part) for part in answer]
    return int(answer) if isinstance(answer, int | np.integer) else round(float(answer), 10) + 0.0


def quadrant_sums(H: list) -> list:
    return fast.lookup_table(np.array(H)).tolist()


# fmt: off
def all_steps() -> dict:
    big = 1e8
    centre_first = (
        "mean(y**2) - mean(y)**2 loses every digit when y is large, and so does float32. "
        "Take the mean off first, and square afterwards."
    )
    empty_bins = (
        "A leaf without weight gives 0 / 0. Skip the cuts that make one. If that is all of them, "
        "use a single leaf. A bin without weight may get any finite value."
    )
    x_1, x_2 = [0, 0, 1, 1, 2, 2, 2], [0, 1, 0, 1, 1, 1, 0]
    y = [1, 4, 2, 8, 9, 13, 5]
    return {
        "correlation": step(
            metrics.correlation, "Pearson's r, a number from -1 to 1.",
            case("five rows", y=[1, 2, 3, 4, 10], y_hat=[2, 1, 5, 3, 6]),
            case("one falls as the other rises", y=[1, 2, 4, 7], y_hat=[9, 5, 6, 1]),
            case("a straight line with another offset and scale", y=[1, 2, 4], y_hat=[13, 16, 22]),
            case("a parabola, which r cannot see", y=[-2, -1, 0, 1, 2], y_hat=[4, 1, 0, 1, 4]),
            case("only two rows", y=[0, 1], y_hat=[5, 3]),
            case("a large offset", hint=centre_first,
                 y=[big + 0.1, big + 0.2, big + 0.7], y_hat=[big + 0.3, big + 0.1, big + 0.6]),
        ),
        "r_squared": step(
            metrics.r_squared, "R², a number that is at most 1.",
            case("five rows", y=[1, 2, 3, 4, 10], y_hat=[2, 1, 5, 3, 7]),
            case("perfect predictions", y=[1, 2, 4], y_hat=[1, 2, 4]),
            case("always predicting the mean", y=[1, 2, 6], y_hat=[3, 3, 3]),
            case("every prediction too high by 1", y=[1, 3, 8], y_hat=[2, 4, 9]),
            case("worse than the mean", y=[1, 2, 3], y_hat=[3, 2, 0]),
            case("a large offset", hint=centre_first,
                 y=[big + 0.1, big + 0.2, big + 0.7], y_hat=[big + 0.3, big + 0.1, big + 0.6]),
        ),
        "irls": step(
            glm.irls, "the coefficients as one array, intercept first.",
            case("the identity link, where one step is least squares",
                 X=[[0], [1], [2], [4]], y=[1, 4, 4, 10], link="identity"),
            case("the logit link",
                 X=[[0], [1], [2], [3], [4], [6]], y=[0, 1, 0, 1, 0, 1], link="logit"),
            case("the log link, with a count of zero",
                 hint="log(0) is infinite, so start between y and its mean, not from g(y).",
                 X=[[0], [1], [2], [3], [4]], y=[1, 0, 2, 2, 4], link="log"),
            case("two features",
                 X=[[0, 1], [1, 0], [2, 1], [3, 0], [0, 0], [1, 1], [2, 0], [3, 1]],
                 y=[0, 1, 1, 0, 0, 0, 1, 1], link="logit"),
            case("a feature that says nothing",
                 X=[[0], [0], [1], [1]], y=[1, 3, 2, 2], link="log"),
            case("large counts",
                 hint="From beta = 0, the first step overshoots far, and hundreds more are needed "
                      "to come back. Start from the scores g((y + y.mean()) / 2).",
                 X=[[0], [1], [2], [3], [4]], y=[60, 110, 150, 240, 380], link="log"),
            tolerance=1e-4,
        ),
        "penalised_fit": step(
            penalised_fit, "(beta, edf): the coefficients, and the effective degrees of freedom.",
            case("one row for each coefficient", B=np.eye(3).tolist(), y=[0, 7, 0], lam=2),
            case("a straight line, which costs nothing",
                 B=np.eye(4).tolist(), y=[1, 3, 5, 7], lam=100),
            case("more rows than coefficients",
                 B=[[1, 0, 0], [0.5, 0.5, 0], [0, 1, 0], [0, 0.5, 0.5], [0, 0, 1]],
                 y=[1, 4, 2, 0, 3], lam=0.5),
            case("a coefficient that no row sees",
                 hint="B'B alone has no inverse here. Add the penalty first, and then solve.",
                 B=[[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 0, 1]], y=[1, 5, 2], lam=3),
        ),
        "binning": step(
            binning.equal_frequency_cuts, "at most b - 1 cuts, in rising order.",
            case("six values into three bins", x=[1, 2, 3, 4, 10, 100], b=3),
            case("values out of order, some negative", x=[5, -1, 9, 0, -7, 2, 30, 4], b=4),
            case("rows that cannot be shared equally", x=[1, 2, 3, 5, 8, 13, 21], b=3),
            case("missing values, which do not count", x=[None, 4, 1, None, 3, 2], b=2),
            case("many ties", x=[0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 3, 4], b=4),
            case("ties at the top", x=[1, 2, 5, 5, 5, 5], b=3),
            case("fewer distinct values than bins", x=[1, 1, 2, 2, 3, 3], b=8),
            case("a constant feature", hint="There is nothing to cut: return an empty array.",
                 x=[7, 7, 7], b=4),
        ),
        "bin_codes": step(
            binning.bin_codes, "each value's bin: 0 if it is missing, and otherwise 1, 2, ...",
            case("a value in each bin", x=[3, 1, 5], cuts=[2.5, 4.5]),
            case("values equal to a cut", x=[2, 3, 4], cuts=[2, 4]),
            case("a missing value", x=[1, None, 3], cuts=[2]),
            case("values far outside the cuts", x=[-1e30, 1e30], cuts=[0, 1]),
            case("no cuts at all", x=[1, 2], cuts=[]),
        ),
        "histogram": step(
            boosting.histogram, "an array with an axis for each feature, up to its highest bin.",
            case("one feature", cells=[[0, 1, 1, 2]], values=[5, 1, 2, 4]),
            case("empty bins, and values that are not whole",
                 hint="The result needs floats, and a 0 for each empty bin.",
                 cells=[[3, 1, 3]], values=[0.5, -1.25, 2]),
            case("a pair", cells=[[0, 1, 1, 0, 1], [2, 0, 0, 1, 2]], values=[1, 2, 3, 4, 6]),
            case("a square table", cells=[[0, 1, 1], [1, 0, 1]], values=[1, 2, 4]),
            case("a single row", cells=[[0], [0]], values=[7]),
        ),
        "boosting_step": step(
            boosting.stump, "the best two-leaf tree's prediction for each bin.",
            case("five bins of one row each", H_t=[3, 1, 2, 9, 7], H_w=[1, 1, 1, 1, 1]),
            case("bins of unequal weight", H_t=[-2, -4, 6, 4], H_w=[1, 8, 6, 1]),
            case("the best cut is the first", H_t=[-9, 1, 2, 1], H_w=[1, 1, 1, 1]),
            case("the best cut is the last", H_t=[1, 2, 1, -9], H_w=[1, 1, 1, 1]),
            case("weights below 1", hint="Do not round a weight up to 1, or add a constant to it.",
                 H_t=[0.1, 0.2, -0.3], H_w=[0.25, 0.125, 0.25]),
            case("two cuts that are equally good", tied=([0, 0, 3],),
                 H_t=[3, -3, 3], H_w=[1, 1, 1]),
            case("empty bins", hint=empty_bins, H_t=[0, 2, 0, 9, 0], H_w=[0, 2, 0, 3, 0]),
            case("all the weight in one bin", hint=empty_bins, H_t=[0, 6, 0], H_w=[0, 3, 0]),
            case("no weight at all, as in the empty half of a pair's table",
                 hint="Return zeros: a NaN here would spread through the whole model.",
                 H_t=[0, 0], H_w=[0, 0]),
            case("a single bin", hint="There is no cut to try: use a single leaf.",
                 H_t=[6], H_w=[4]),
        ),
        "boosting": step(
            lambda **given: boosting.boost(**given, fit_tree=fit_tree),
            "a list with one table for each term.",
            case("one term, one round", terms=[[x_1]], y=y, start=[6] * 7, rounds=1, rate=0.5),
            case("two terms, one round",
                 hint="Each tree is fitted to what all the trees before it have left over.",
                 terms=[[x_1], [x_2]], y=y, start=[6] * 7, rounds=1, rate=0.5),
            case("two terms, three rounds",
                 hint="Add each tree to its term's table. Do not replace the table.",
                 terms=[[x_1], [x_2]], y=y, start=[6] * 7, rounds=3, rate=0.5),
            case("a pair, on top of a frozen model",
                 terms=[[x_1, x_2]], y=y, start=[2, 3, 4, 5, 8, 8, 7], rounds=2, rate=0.25),
            case("no rounds", hint="The tables start at zero.",
                 terms=[[x_1], [x_2]], y=y, start=[6] * 7, rounds=0, rate=0.5),
        ),
        "lookup_table": step(
            fast.lookup_table, "L, of shape (d_i, d_j, 4), with L[p, q] = [a, b, c, d].",
            case("two bins on each axis", H=[[1, 2], [4, 8]]),
            case("a table that is not square", H=[[1, 2, 3], [4, 5, 6]]),
            case("empty cells, and sums that are negative or not whole",
                 hint="An array of integers drops the fractions. Make L, and a, arrays of floats.",
                 H=[[0, -1.5, 2], [3, 0, 0], [0, 0, 0], [0.25, 1, -4]]),
            case("a single row", H=[[1, 2, 4]]),
            case("a single column", H=[[1], [2], [4]]),
        ),
        "rss": step(
            fast.rss, "the RSS at each pair of cuts: the shape of L_t without its last axis.",
            case("one pair of cuts", L_t=[6, 1, -4, 3], L_w=[2, 1, 4, 3], sum_of_squares=40),
            case("a perfect fit", L_t=[2, -2, -2, 2], L_w=[2, 2, 2, 2], sum_of_squares=8),
            case("weights below 1", hint="Do not round a weight up to 1, or add a constant to it.",
                 L_t=[1, 0.5, -1, 0.25], L_w=[0.5, 0.25, 0.5, 0.125], sum_of_squares=9),
            case("an empty quadrant", L_t=[6, 1, -4, 0], L_w=[2, 1, 4, 0], sum_of_squares=30),
            case("whole lookup tables", hint="Sum over the quadrants only: axis=-1.",
                 L_t=quadrant_sums([[1, -2, 3], [4, 0, -6]]),
                 L_w=quadrant_sums([[1, 2, 1], [2, 0, 3]]), sum_of_squares=50),
        ),
        "pair_ranking": step(
            fast.rank_pairs, "[((i, j), strength), ...] for all i < j, strongest first.",
            case("four features of two bins",
                 codes=[[0, 0, 0, 1], [0, 1, 1, 0], [1, 0, 1, 1], [1, 1, 0, 0],
                        [0, 0, 1, 1], [1, 1, 1, 1], [1, 0, 0, 0], [0, 1, 1, 1]],
                 residual=[4, -6, -2, 1, -1, 7, 2, -5]),
            case("three bins, so the cuts must be searched",
                 codes=[[0, 2, 1, 0], [1, 0, 2, 2], [2, 1, 0, 1], [0, 0, 0, 2], [1, 1, 1, 0],
                        [2, 2, 2, 1], [0, 1, 2, 1], [1, 2, 0, 0], [2, 0, 1, 1], [2, 2, 0, 2]],
                 residual=[5, -3, 1, -8, -4, 2, 6, 4, 7, -10]),
            case("an unused bin 0, and empty quadrants",
                 hint="An empty quadrant gives 0 / 0. Let it predict 0.",
                 codes=[[1, 1, 2], [1, 1, 1], [2, 2, 3], [2, 2, 1], [3, 2, 2], [3, 1, 3]],
                 residual=[3, -1, -6, 2, 4, -2]),
            case("two copies of a feature, so two pairs tie",
                 codes=[[0, 0, 0], [0, 0, 1], [1, 1, 0], [1, 1, 1]], residual=[2, -1, -3, 2]),
            case("a constant feature",
                 hint="A feature with one bin has no cut, so its pairs have strength 0.",
                 codes=[[0, 0, 0, 0], [0, 0, 1, 0], [0, 1, 0, 0], [0, 1, 1, 1], [0, 1, 0, 1]],
                 residual=[5, 4, -6, -2, -1]),
        ),
        "pair_tree": step(
            lambda **given: pair_tree.three_cut_tree(**given, stump=boosting.stump),
            "the best three-cut tree's prediction for each cell.",
            case("the root cut is on x_i",
                 H_t=[[8, 6, -3], [-4, 3, 0], [-8, 8, 1]], H_w=[[1, 1, 1], [1, 1, 1], [1, 1, 1]]),
            case("the root cut is on x_j",
                 H_t=[[1, -4], [5, -3], [6, 9]], H_w=[[1, 1], [1, 1], [1, 1]]),
            case("unequal weights", hint="The best tree has the largest sum of tree * H_t.",
                 H_t=[[4, -9, 2], [1, 6, -5], [-8, 3, 7]], H_w=[[1, 9, 2], [4, 1, 1], [2, 3, 8]]),
            case("two trees that are equally good", tied=([[4, 0, 0], [4, 0, 0], [-5, 5.5, 5.5]],),
                 H_t=[[6, 2, -5], [2, 0, 3], [-5, 3, 8]], H_w=[[1, 1, 1], [1, 1, 1], [1, 1, 1]]),
            case("an empty row and an empty column", hint=empty_bins,
                 H_t=[[0, 0, 0], [0, 2, -3], [0, -1, 8]], H_w=[[0, 0, 0], [0, 2, 1], [0, 1, 2]]),
        ),
        "term_weight": step(
            importance.term_weight, "sqrt(E[f²]) of the centred term, a number.",
            case("a centred term with equal weights", f=[-4, 1, 3], w=[1, 1, 1]),
            case("a term that is not centred", f=[1, 2, 9], w=[1, 1, 1]),
            case("a large effect on few rows", f=[0, 1, 10], w=[5, 4, 1]),
            case("a bin without rows", f=[100, 1, 4], w=[0, 2, 1]),
            case("a constant term", hint=centre_first, f=[5, 5, 5], w=[1, 2, 3]),
            case("a pair's table", f=[[1, -2], [0, 6]], w=[[3, 1], [4, 2]]),
        ),
        "purification": step(
            purification.purify, "(intercept, f_i, f_j, pure), which add up to the table.",
            case("equal weights", table=[[0, 2], [4, 10]], w=[[1, 1], [1, 1]]),
            case("XOR, which is pure already", table=[[-1, 1], [1, -1]], w=[[1, 1], [1, 1]]),
            case("two main effects and no interaction",
                 table=[[1, 2, 6], [4, 5, 9]], w=[[1, 1, 1], [1, 1, 1]]),
            case("AND, with unequal weights", table=[[0, 0], [0, 1]], w=[[4, 1], [2, 3]]),
            case("an empty cell", table=[[1, 5, 2], [0, 3, 8]], w=[[2, 0, 3], [2, 1, 4]]),
            tolerance=1e-4,
        ),
        "jackknife_error": step(
            jackknife.jackknife_error, "the standard error, from the B fits along axis 0.",
            case("four fits of one number", fits=[1, 2, 4, 9]),
            case("three fits at each of two points", fits=[[4.5, 10], [3, 14], [1.5, 15]],
                 hint="Each column is a point of its own. Take means and sums with axis=0."),
            case("two fits", fits=[[8, 1, 0], [2, 1, -1]]),
            case("fits that agree", fits=[5, 5, 5]),
        ),
    }
# fmt: on


def as_text(steps: dict) -> str:
    """Strict JSON, with each array on one line."""
    text = json.dumps({"version": 1, "steps": steps}, indent=1, allow_nan=False, ensure_ascii=False)
    numbers = re.compile(r"\[(?:[-+.,\d\se\[\]]|null)*\]")
    return numbers.sub(lambda array: json.dumps(json.loads(array.group())), text) + "\n"


if __name__ == "__main__":
    CASES_FILE.write_text(as_text(all_steps()), encoding="utf-8")
