"""The losses. Each one declares its traits, and gives two derivatives and a deviance.

The deviance is each row's loss. y and the scores F have the shape (rows, outputs, bags), or
broadcast to it. There is one output, except with three or more classes, where y is one-hot.
"""

import re
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
from scipy.special import log_softmax, logsumexp, softmax, xlogy

from ga2m_ref.model import LINKS, Link

Derivatives = tuple[np.ndarray, np.ndarray]

_MAX_EXPONENT = 30  # exp(30) times a million rows still fits in a float32


class Loss:
    """What the rest of the package may ask of a loss."""

    link: ClassVar[Link]
    title: str  # of the mean deviance
    is_for_classes = False
    allows_negative, allows_zero = True, True  # which targets it is defined for
    variance_power = 0.0  # the noise's variance is proportional to this power of E[y]
    has_constant_hessian = False
    is_robust = False  # True if one wild target cannot take over the fit
    max_step = np.inf  # the furthest that one Newton step may move a score
    largest_effect = 10.0  # a prior deviation that rules out no plausible effect; y has deviation 1
    first_hessian = 1.0  # of a row before any term; for classes, of balanced ones
    hessian_factor = 1  # `derivatives` returns this multiple of the Hessian
    stretch = 1.0  # the gradient and the deviance are this multiple of the user's

    @property
    def degree(self) -> float:
        """If y and its prediction are multiplied by c, the deviance is multiplied by c**degree."""
        return 2 - self.variance_power

    def derivatives(self, y: np.ndarray, F: np.ndarray) -> Derivatives:
        """Minus the first derivative in F (the gradient), and the second (the Hessian)."""
        raise NotImplementedError

    def deviance(self, y: np.ndarray, F: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def mean(self, y: np.ndarray, F: np.ndarray, w: np.ndarray) -> float:
        """The mean deviance of a user's rows, in the unit of y. Classes come as their positions."""
        y = np.eye(F.shape[1])[y.astype(int)] if F.ndim == 2 else y
        unit = y.mean() or 1.0 if self.link == "log" else 1.0  # `_mean` expects y near 1
        with np.errstate(over="ignore"):
            by_row = self.deviance(y / unit, F - np.log(unit)).reshape(len(y), -1).sum(axis=1)
            return float(np.average(by_row, weights=w) * unit**self.degree)

    def dispersion(self, y: np.ndarray, F: np.ndarray, w: np.ndarray) -> float:
        """Pearson's: the mean squared residual, over the variance that the loss assumes."""
        mu = LINKS[self.link].inverse(F)
        with np.errstate(over="ignore"):
            return float(np.average(((y - mu) / mu ** (self.variance_power / 2)) ** 2, weights=w))

    def in_units_of(self, unit: float) -> "Loss":
        """The same loss, for y / unit."""
        return self

    def suited_to(self, residuals: np.ndarray) -> "Loss":
        """A loss with the same minimum, whose steps are of use on residuals of this size."""
        return self

    def working_residual(self, y: np.ndarray, F: np.ndarray, limit: bool = True) -> Derivatives:
        """z and h such that, near F, the loss is h * (z - step)**2 / 2 plus a constant.

        This is IRLS: every loss becomes a weighted squared loss. Where the Hessian is so small
        that z would pass the limit, h is raised instead, which keeps the gradient h * z exact.
        """
        gradient, h = self.derivatives(y, F)
        if self.max_step < np.inf:
            h = np.maximum(h, limit * np.abs(gradient) / self.max_step + 1e-12)
        return gradient / h, h


class SquaredError(Loss):
    link, title, has_constant_hessian = "identity", "mean squared error", True

    def derivatives(self, y: np.ndarray, F: np.ndarray) -> Derivatives:
        return y - F, np.ones_like(F)

    def deviance(self, y: np.ndarray, F: np.ndarray) -> np.ndarray:
        return (y - F) ** 2


@dataclass(frozen=True)
class PseudoHuber(Loss):
    """Like the squared error for residuals below delta, and like the absolute error above it."""

    link, title, is_robust = "identity", "pseudo-Huber loss", True
    delta: float = 1.0
    stretch: float = field(default=1.0, repr=False)

    def __post_init__(self) -> None:
        if not 0 < self.delta < np.inf:
            raise ValueError(f"The delta of pseudo_huber must be above 0, not {self.delta}.")

    def derivatives(self, y: np.ndarray, F: np.ndarray) -> Derivatives:
        # The Hessian is h**3, so small far out that a Newton step would overshoot. h never does.
        h = 1 / np.hypot(1, (y - F) / self.delta)
        return self.stretch * h * (y - F), 1 / np.hypot(1, (y - F) / (self.stretch * self.delta))

    def deviance(self, y: np.ndarray, F: np.ndarray) -> np.ndarray:
        # 2 delta² (sqrt(1 + (r / delta)²) - 1), in a form that keeps its digits for a small r
        return 2 * self.stretch * (y - F) * ((y - F) / (1 + np.hypot(1, (y - F) / self.delta)))

    def in_units_of(self, unit: float) -> Loss:
        return PseudoHuber(self.delta / unit, self.stretch)

    def suited_to(self, residuals: np.ndarray) -> Loss:
        # If delta is far below the residuals, the few rows that happen to be fitted exactly get
        # nearly all of the Hessian, and hold every score in place. So take the Hessian of a delta
        # of at least a quarter of the typical residual. A larger one would overshoot a close fit.
        width = float(np.median(np.abs(residuals))) / 4
        return PseudoHuber(self.delta, max(1.0, width / self.delta))


class LogLoss(Loss):
    link: ClassVar[Link] = "logit"
    title, is_for_classes, first_hessian = "log loss", True, 0.25
    max_step = 8  # in log-odds: from even odds to 3,000 to 1
    largest_effect = 2.5  # an odds ratio of 12

    def derivatives(self, y: np.ndarray, F: np.ndarray) -> Derivatives:
        p = 0.5 + 0.5 * np.tanh(0.5 * F)
        return y - p, p * (1 - p)

    def deviance(self, y: np.ndarray, F: np.ndarray) -> np.ndarray:
        return np.logaddexp(0, F) - y * F


class Multinomial(LogLoss):
    # All classes step at once, each unaware of the others. Twice the diagonal of the Hessian
    # bounds the whole of it, so together they cannot overshoot.
    link, hessian_factor = "softmax", 2

    def derivatives(self, y: np.ndarray, F: np.ndarray) -> Derivatives:
        p = softmax(F, axis=1)
        return y - p, self.hessian_factor * p * (1 - p)

    def deviance(self, y: np.ndarray, F: np.ndarray) -> np.ndarray:
        return y * (logsumexp(F, axis=1, keepdims=True) - F)


class Tweedie(Loss):
    """A log link, for noise whose variance is proportional to mean**variance_power.

    The power 1 is Poisson's and 2 is the gamma's. Those between suit amounts that are often zero.
    0 is the squared error: InterpretML's "rmse_log", which only an imported model has.
    """

    link = "log"
    max_step = 2  # exp grows so fast that a longer step would overshoot
    largest_effect = 2.5  # a factor of 12

    def __init__(self, variance_power: float) -> None:
        titles = {0.0: "mean squared error", 1.0: "Poisson deviance", 2.0: "gamma deviance"}
        self.title = titles.get(variance_power, "Tweedie deviance")
        self.variance_power = variance_power
        self.allows_negative, self.allows_zero = variance_power == 0, variance_power < 2

    def derivatives(self, y: np.ndarray, F: np.ndarray) -> Derivatives:
        mu = _mean(F)
        if self.variance_power == 1:  # the same, and quicker
            return y - mu, mu
        h = mu**self.degree  # the expected Hessian, as in IRLS
        return h * (y / mu - 1), h

    def deviance(self, y: np.ndarray, F: np.ndarray) -> np.ndarray:
        a, mu = self.degree, _mean(F)
        if self.variance_power == 0:
            return (y - mu) ** 2
        if self.variance_power == 1:
            return 2 * (xlogy(y, y / mu) - y + mu)
        if self.variance_power == 2:
            return 2 * (y / mu - 1 - np.log(y / mu))
        return 2 * (y**a / (a * (a - 1)) - y * mu ** (a - 1) / (a - 1) + mu**a / a)


def _mean(F: np.ndarray) -> np.ndarray:
    return np.exp(F.clip(-_MAX_EXPONENT, _MAX_EXPONENT))


LOSSES: dict[str, Loss] = {
    "rmse": SquaredError(),
    "pseudo_huber": PseudoHuber(),
    "poisson_deviance": Tweedie(1.0),
    "tweedie_deviance": Tweedie(1.5),
    "gamma_deviance": Tweedie(2.0),
    "log_loss": LogLoss(),
    "multinomial": Multinomial(),
}


def named_loss(objective: object) -> Loss:
    """The loss that a user's text names.

    >>> named_loss("pseudo_huber:delta=2.5")
    PseudoHuber(delta=2.5)
    >>> named_loss("tweedie_deviance:variance_power=1").title
    'Poisson deviance'
    """
    text = "".join(objective.split()) if isinstance(objective, str) else ""
    number = r"=([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)"
    if text in LOSSES:
        return LOSSES[text]
    if found := re.fullmatch("pseudo_huber:delta" + number, text):
        return PseudoHuber(float(found[1]))
    if found := re.fullmatch("tweedie_deviance:variance_power" + number, text):
        power = float(found[1])
        if not 1 <= power <= 2:
            raise ValueError(f"The objective's variance_power must be from 1 to 2, not {power}.")
        return Tweedie(power)
    raise ValueError(
        "objective must be one of 'rmse', 'poisson_deviance', 'gamma_deviance', "
        f"'tweedie_deviance:variance_power=1.5' and 'pseudo_huber:delta=1.0', not {objective!r}."
    )


def calibrating_shift(link: Link, F: np.ndarray, y: np.ndarray, w: np.ndarray) -> np.ndarray:
    """The c with sum(w * inverse_link(F + c)) = sum(w * y). Classes come as their positions.

    >>> F, y, w = np.zeros(4), np.array([0, 1, 1, 1]), np.ones(4)
    >>> float(np.exp(calibrating_shift("logit", F, y, w)).round(9))  # the odds, 3 to 1
    3.0
    """
    w = w / w.sum()
    if link == "identity":
        return w @ (y - F)
    if link == "log":
        if y.min() < 0 or not y.any():
            raise ValueError(
                "This model's predictions are positive, so y must be 0 or more in every row, "
                f"and above 0 in some. It runs from {y.min():g} to {y.max():g}."
            )
        return np.log(w @ y) - logsumexp(F, b=w)
    if link == "logit":
        c = calibrating_shift("softmax", np.column_stack([np.zeros(len(F)), F]), y, w)
        return c[1] - c[0]

    wanted = np.bincount(y.astype(int), w, minlength=F.shape[1])
    if not wanted.all():
        raise ValueError(
            "y lacks a class of the model, among the rows with a positive weight. No finite "
            "intercept gives a class the probability 0: bring rows of every class."
        )
    c = np.log(wanted) - logsumexp(log_softmax(F, axis=1), b=w[:, None], axis=0)
    for _ in range(10_000):  # Newton's method, which usually takes five steps
        p = softmax(F + c, axis=1)
        gap = wanted - w @ p
        if np.abs(gap / wanted).max() < 1e-11:
            break
        hessian = np.diag(w @ p + 1e-14) - (p.T * w) @ p
        # Adding a constant to every class changes nothing. The 1 rules that direction out.
        step = np.linalg.solve(hessian + 1, gap)
        c = c + step / max(1, np.ptp(step))  # a longer step could overshoot
    return c - c.mean()
