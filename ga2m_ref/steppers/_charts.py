"""Three steppers that draw data on a chart: boosting, smoothing, and one outlier."""

from itertools import product

import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from ga2m_ref._messages import count
from ga2m_ref.plain import splines
from ga2m_ref.plain.binning import bin_codes, equal_frequency_cuts
from ga2m_ref.plain.boosting import boost
from ga2m_ref.plain.metrics import correlation, finite_column, paired, r_squared, rmse
from ga2m_ref.steppers._stepper import Frame, Slider, Stepper
from ga2m_ref.steppers._svg import WIDTH, Chart, box, line, number, text
from ga2m_ref.style import BLUE, GREY, RED, SKY

_ROUNDS = (*range(13), 15, 20, 30, 50, 100, 200)  # the early ones change the most
_LAMBDAS = np.outer(10.0 ** np.arange(-3, 7), [1, 3]).ravel()[:-1]
_MAX_DOTS = 1000
_GAUGE_TOPS = (34, 158)  # of the bars for r, and for R²


def boosting_stepper(x: ArrayLike, y: ArrayLike, b: int = 32, rate: float = 0.3) -> Stepper:
    """One feature's shape after each round, beside the residuals and the stump that fits them.

    Args:
        x: The feature. All rows are fitted, and at most 300 are drawn.
        y: The targets.
        b: The number of bins, from 2 to 64.
        rate: The learning rate, above 0 and at most 1.
    """
    x, y = _points(x, y)
    if not (2 <= b <= 64 and 0 < rate <= 1):
        raise ValueError(f"b must be from 2 to 64 and rate in (0, 1], not {b!r} and {rate!r}.")
    cuts = equal_frequency_cuts(x, b)
    bins, start = bin_codes(x, cuts), y.mean()
    shapes = [boost([(bins,)], y, start, rounds, rate)[0] for rounds in _ROUNDS]
    left = Chart((x.min(), x.max()), (y.min(), y.max()))
    reach = max(np.abs(y - start - shape[bins]).max() for shape in shapes)
    right = Chart(left.x_range, (-reach, reach))
    step_ends = np.concatenate([[x.min()], cuts.repeat(2), [x.max()]])
    data = left.axes("x", "y, and the model") + left.scatter(x, y)
    axes = right.axes("x", "residual, and the next stump") + right.line(right.x_range, 0, GREY)

    frames = []
    for rounds, shape in zip(_ROUNDS, shapes):
        F = start + shape[bins]
        stump = boost([(bins,)], y, F, rounds=1, rate=1)[0]
        model = left.line(step_ends, start + shape[1:].repeat(2), BLUE, stroke_width=2.5)
        step = right.line(step_ends, stump[1:].repeat(2), RED, stroke_width=2.5)
        said = f"After {count(rounds, 'round')}, the training RMSE is {number(rmse(y, F), 3)}. "
        said += f"The next round adds {rate:g} × the red stump to the model."
        frames.append(Frame([[data, model], [axes, right.scatter(x, y - F), step]], said))

    return Stepper(
        "A shape grows, round by round",
        [
            "The data, and the model so far as a line of steps.",
            "What the model has left over, and the two-leaf tree that fits that best.",
        ],
        [Slider("round", _ROUNDS)],
        frames,
        still=_ROUNDS.index(3),
    )


def smoothing_stepper(x: ArrayLike, y: ArrayLike, k: int = 20) -> Stepper:
    """A penalised spline and its 95% band for each λ, beside its two errors.

    Args:
        x: The feature. All rows are fitted, and at most 300 are drawn.
        y: The targets.
        k: The number of B-splines, from 4 to 60, and fewer than the rows.
    """
    x, y = _points(x, y)
    if not 4 <= k <= min(60, len(x) - 1):
        raise ValueError(f"k must be from 4 to 60 and less than the number of rows, not {k!r}.")
    fits = [splines.fit(x[:, None], y, k=k, lam=[lam]) for lam in _LAMBDAS]
    errors = np.array([_errors(fit, x, y) for fit in fits])  # (fits, 2)
    grid, powers = np.linspace(x.min(), x.max(), 80), np.log10(_LAMBDAS)
    left = Chart((x.min(), x.max()), (y.min(), y.max()))
    right = Chart((powers[0], powers[-1]), (0, 1.1 * max(errors.max(), y.std())))
    data = left.axes("x", "y, and the fit with its band") + left.scatter(x, y)
    curves = right.axes("log₁₀ λ", "RMSE: training (grey), left out (red)")
    for error, colour in zip(errors.T, [GREY, RED]):
        curves += right.line(powers, error, colour, stroke_width=2)

    frames, lams = [], [number(lam, 3) for lam in _LAMBDAS]
    for lam, power, fit, error in zip(lams, powers, fits, errors):
        f, se = splines.predict(fit, grid[:, None])
        band = "".join(left.line(grid, f + z * se, SKY) for z in (-1.96, 1.96))
        curve = left.line(grid, f, BLUE, stroke_width=2.5)
        marks = right.dots(power, error, BLUE, size=9)
        said = (
            f"λ = {lam} gives an edf of {number(fit.edf[0], 1)}. The RMSE is {number(error[0], 3)} "
            f"on the training rows, and {number(error[1], 3)} on rows left out."
        )
        frames.append(Frame([[data, band, curve], [curves, marks]], said))

    return Stepper(
        "A spline stiffens as λ grows",
        [
            "The data, and the fitted curve between the two edges of its band.",
            "The training error and the leave-one-out error for every λ, with this λ marked.",
        ],
        [Slider("λ", lams, start=2)],
        frames,
    )


def _points(x: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """A reader's data, if they can fill a chart."""
    x, y = finite_column(x, "x"), finite_column(y, "y")
    if len(x) != len(y) or len(x) < 2 or np.ptp(x) == 0 or np.ptp(y) == 0:
        raise ValueError("x and y must have the same length, and neither may be constant.")
    return x, y


def _errors(fit: splines.Fit, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The RMSE on the training rows, and that of leaving out each row in turn."""
    residual = y - splines.predict(fit, x[:, None])[0]
    left_out = splines.leave_one_out(fit, x[:, None], y)
    return np.sqrt(np.mean(np.square([residual, left_out]), axis=1))


def outlier_stepper(y: ArrayLike, y_hat: ArrayLike) -> Stepper:
    """Add one point to the data, drag it about, and watch r and R².

    Args:
        y: The actual values, without the outlier. All count, and at most 1,000 are drawn.
        y_hat: Their predictions.
    """
    y, y_hat = paired(y, y_hat)
    before = correlation(y, y_hat), r_squared(y, y_hat)
    low, high = min(y.min(), y_hat.min()), max(y.max(), y_hat.max())
    locator = MaxNLocator(16, steps=[1, 2, 2.5, 5, 10])
    stops = np.array(locator.tick_values(low - (high - low), high + 3 * (high - low)))
    chart = Chart((stops[0], stops[-1]), (stops[0], stops[-1]))
    xs, ys = chart.x(stops), chart.y(stops)
    cloud = chart.axes("actual y", "predicted ŷ") + line(xs[[0, -1]], ys[[0, -1]], "#bbb")
    cloud += text(xs[-1] - 40, ys[-1] + 8, "ŷ = y", fill=GREY)
    drawn = slice(None, None, -(-len(y) // _MAX_DOTS))
    cloud += chart.dots(y[drawn], y_hat[drawn], BLUE, size=4, opacity=0.7)

    gauges = "".join(
        text(_along(tick), 268, label) + line(_along(tick), [20, 256], "#ccc")
        for tick, label in [(-1, "≤ −1"), (0, "0"), (1, "1")]
    )
    for top, name, value in zip(_GAUGE_TOPS, ["r", "R²"], before):
        gauges += text(20, top + 38, name, font_size=18) + _bar(top, value, BLUE, "without")

    frames = []
    for actual, predicted in product(stops, stops):
        both = np.append(y, actual), np.append(y_hat, predicted)
        r, R2 = correlation(*both), r_squared(*both)
        bars = [_bar(top + 42, value, RED, "with") for top, value in zip(_GAUGE_TOPS, [r, R2])]
        said = f"With a point at y = {number(actual, 9)}, ŷ = {number(predicted, 9)}: "
        said += f"r = {number(r)} and R² = {number(R2)}."
        outlier = chart.dots(actual, predicted, RED, size=14)
        frames.append(Frame([[cloud, outlier], [gauges, *bars]], said))

    far, readings = len(stops) - 2, [number(stop, 9) for stop in stops]
    return Stepper(
        "Drag the red point, or use the sliders",
        [
            "Predicted against actual values, with one extra point in red.",
            "Bars for r and R², without the extra point and with it.",
        ],
        [
            Slider("its actual y", readings, far, ("x", round(xs[0]), round(xs[-1]))),
            Slider("its ŷ", readings, far, ("y", round(ys[0]), round(ys[-1]))),
        ],
        frames,
    )


def _along(value: float) -> float:
    return float(np.interp(value, (-1, 1), (50, WIDTH - 20)))


def _bar(top: float, value: float, colour: str, word: str) -> str:
    """A bar from 0 to the value, labelled on the other side of 0."""
    value = float(number(value))
    left, right = sorted([_along(0), _along(value)])
    x, anchor = (left - 6, "end") if value >= 0 else (right + 6, "start")
    label = text(x, top + 17, f"{word} it: {number(value)}", text_anchor=anchor)
    return box(left, top, right - left, 34, colour) + label
