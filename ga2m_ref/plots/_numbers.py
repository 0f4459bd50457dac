"""Numbers as text that cannot mislead: exact, or rounded no further than their use allows."""

import math
from decimal import Decimal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import Formatter, MaxNLocator

MOST_DIGITS = 17  # enough to write any float exactly


def exact(value: float) -> str:
    """The shortest text that is read back as the same float.

    >>> exact(-118.105), exact(12e6), exact(-0.0)
    ('-118.105', '12000000', '0')
    """
    return repr(float(value) + 0.0).removesuffix(".0")


def number(value: float, digits: int = 4) -> str:
    """A number to so many significant digits, or to all its whole ones.

    >>> number(0.123456), number(36424616.3), number(1.23456e-9)
    ('0.1235', '36424616', '1.235e-09')
    """
    is_whole = 10**digits <= abs(value) < 1e15
    return exact(round(value) if is_whole else float(f"{value:.{digits}g}"))


def within(value: float, tolerance: float, digits: int) -> str:
    """The value to the fewest digits, from `digits` up, that are off by less than the tolerance."""
    texts = (number(value, n) for n in range(digits, MOST_DIGITS))
    return next((text for text in texts if abs(float(text) - value) < tolerance), exact(value))


def tick_labels(ticks: np.ndarray) -> list[str]:
    """Labels that are off by less than a hundredth of the way to the next tick.

    >>> tick_labels(np.array([1000, 1002.5, 1005])), tick_labels(np.array([5000, 10000]))
    (['1000', '1002.5', '1005'], ['5,000', '10,000'])
    """
    gaps = np.abs(np.gradient(ticks)) if len(ticks) > 1 else np.zeros(len(ticks))
    ticks = np.where(np.abs(ticks) < gaps * 1e-9, 0, ticks)  # a zero that is a sum of steps
    labels = [within(tick, gap / 100, 3) for tick, gap in zip(ticks, gaps)]
    has_commas = np.abs(ticks).max(initial=0) >= 1e4
    return [f"{Decimal(text):,}" if has_commas and "e" not in text else text for text in labels]


class WholeNumbers(Formatter):
    """Each tick carries its whole number, with no factor or offset in a corner of the axis."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return self.fix_minus(number(x, 6))

    def format_ticks(self, values: list[float]) -> list[str]:
        return [self.fix_minus(label) for label in tick_labels(np.array(values))]


def print_whole(ax: Axes, letters: int) -> None:
    """Whole numbers along the foot, which has room for so many letters."""
    ax.xaxis.set_major_formatter(WholeNumbers())
    ticks = round_ticks(*ax.get_xlim(), 8)
    longest = max(map(len, tick_labels(ticks)), default=0)
    if longest > 5 and len(ticks) > 1:  # matplotlib leaves room for no more
        gaps = max(letters // (longest + 1) - 1, 1)
        ax.set_xticks(ticks[:: math.ceil((len(ticks) - 1) / gaps)])


def ratio_ticks(low: float, high: float) -> tuple[np.ndarray, list[str]]:
    """Round ratios, and the scores between low and high at which they lie.

    >>> ratio_ticks(-1, 2)[1], ratio_ticks(-3, 6)[1]
    (['×0.5', '×1', '×2', '×5'], ['×0.1', '×1', '×10', '×100'])
    """
    low, high = np.exp(np.clip([low, high], -50, 50))
    if high < 5 * low:
        ratios = round_ticks(low, high, 6)
    elif high < 300 * low:
        ratios = np.outer(10.0 ** np.arange(-3, 3), [1, 2, 5]).ravel()
    else:
        ratios = 10 ** np.unique(round_ticks(np.log10(low), np.log10(high), 6).round())
    ratios = ratios[(low <= ratios) & (ratios <= high)]
    return np.log(ratios), [f"×{number(ratio, 12)}" for ratio in ratios]


def round_ticks(low: float, high: float, count: int) -> np.ndarray:
    ticks = np.array(MaxNLocator(count, steps=[1, 2, 5, 10]).tick_values(low, high))
    return ticks[(low <= ticks) & (ticks <= high)]


def adding_up(start: float, steps: np.ndarray, digits: int = 3) -> list[str]:
    """A start, signed steps, "rounding" and the total, so that the printed numbers add up.

    Each number is rounded to the nearest, at the same digit. What they then lack of the total
    is the last entry but one, which is empty if they lack nothing. numbers.js does the same.

    >>> adding_up(10, np.array([1.004, 1.003, 1.002]))
    ['10.00', '+1.00', '+1.00', '+1.00', '+0.01', '13.01']
    """
    total = start + sum(steps)
    largest_step = np.abs(steps).max(initial=0) or abs(start) or 1
    power = _power_of(max(largest_step, abs(start), abs(total)))
    is_plain = -4 <= power < 14
    # The last digit stands for 10**last: `digits` into the largest step, if a float holds that.
    last = _power_of(largest_step) - digits + 1
    last = max(min(last, 0) if is_plain else last, power - 13)

    def write(count: int, plus: str = "+") -> str:
        amount = Decimal(count).scaleb(last if is_plain else last - power)
        return f"{plus * (count > 0)}{amount:f}" + ("" if is_plain else f"e{power}")

    first, *counts, end = (math.floor(x / 10.0**last + 0.5) for x in (start, *steps, total))
    lacking = end - first - sum(counts)
    return [write(first, ""), *map(write, counts), write(lacking) * (lacking != 0), write(end, "")]


def _power_of(value: float) -> int:
    return Decimal(exact(value)).adjusted()
