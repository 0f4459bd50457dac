"""The losses, each reduced to what boosting needs: a start, two derivatives and a deviance.

The deviance is each row's loss. y and the scores F have the shape (rows, outputs, bags), or
broadcast to it. There is one output, except with three or more classes, where y is one-hot.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp, softmax, xlogy

from ga2m_ref.model import Link

_MAX_EXPONENT = 30  # exp(30) times a million rows still fits in a float32


@dataclass(frozen=True)
class Loss:
    link: Link
    derivatives: Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]
    deviance: Callable[[np.ndarray, np.ndarray], np.ndarray]
    max_step: float  # the furthest that one Newton step may move a score
    first_curvature: float = 1  # of a row before any term; for classes, of balanced ones
    smoothing: float = 1  # its share of the smoothing rounds: classes do better with fewer

    def working_residual(self, y: np.ndarray, F: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """z and h such that, near F, the loss is h * (z - step)**2 / 2 plus a constant.

        This is IRLS: every loss becomes a weighted squared loss. Where the curvature is so
        small that z would explode, h is raised instead, which keeps the gradient h * z exact.
        """
        gradient, h = self.derivatives(y, F)
        if self.link != "identity":
            h = np.maximum(h, np.abs(gradient) / self.max_step + 1e-12)
        return gradient / h, h


def _logistic(y: np.ndarray, F: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    p = 0.5 + 0.5 * np.tanh(0.5 * F)
    return y - p, p * (1 - p)


def _multinomial(y: np.ndarray, F: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    p = softmax(F, axis=1)
    # All classes step at once, each unaware of the others. Twice the diagonal of the Hessian
    # bounds the whole of it, so together they cannot overshoot.
    return y - p, 2 * p * (1 - p)


def _mean(F: np.ndarray) -> np.ndarray:
    return np.exp(F.clip(-_MAX_EXPONENT, _MAX_EXPONENT))


LOSSES = {
    "rmse": Loss(
        "identity", lambda y, F: (y - F, np.ones_like(F)), lambda y, F: (y - F) ** 2, np.inf
    ),
    "log_loss": Loss(
        "logit",
        _logistic,
        lambda y, F: np.logaddexp(0, F) - y * F,
        max_step=8,
        first_curvature=0.25,
        smoothing=2 / 3,
    ),
    "multinomial": Loss(
        "softmax",
        _multinomial,
        lambda y, F: y * (logsumexp(F, axis=1, keepdims=True) - F),
        max_step=8,
        first_curvature=0.25,
        smoothing=2 / 3,
    ),
    "poisson_deviance": Loss(
        "log",
        lambda y, F: (y - _mean(F), _mean(F)),
        lambda y, F: 2 * (xlogy(y, y / _mean(F)) - y + _mean(F)),
        max_step=2,
    ),
    "gamma_deviance": Loss(
        "log",
        lambda y, F: (y / _mean(F) - 1, np.ones_like(F)),  # the expected curvature, as in IRLS
        lambda y, F: 2 * (y / _mean(F) - 1 - np.log(y / _mean(F))),
        max_step=2,
    ),
}


@dataclass(frozen=True)
class Problem:
    """The target in units near 1, so that float32 keeps the signal and no constant has units.

    The user's score is offset + intercept + scale * (the sum of the engine's tables).
    """

    loss: Loss
    y: np.ndarray  # (rows, outputs, 1)
    w: np.ndarray  # (rows,), with mean 1
    start: np.ndarray  # (rows, outputs, 1): the engine's score before any term
    intercept: np.ndarray  # (outputs,)
    scale: float = 1.0
    deviance_unit: float = 1.0  # turns the engine's deviance into the user's

    def row_curvature(self, score: np.ndarray) -> float:
        """What a typical row weighs at this score; it puts damping in units of rows.

        Once the main effects are sure of most rows' classes, those rows weigh almost nothing.
        Damping that did not shrink with them would smother the pairs.
        """
        now, at_first = (
            np.average(self.loss.working_residual(self.y, F)[1].mean(axis=(1, 2)), weights=self.w)
            for F in (score.mean(axis=2, keepdims=True, dtype=float), self.start)
        )
        return self.loss.first_curvature * float(now / at_first)


def pose(name: str, y: np.ndarray, w: np.ndarray, offset: np.ndarray | None) -> Problem:
    """Standardise in float64, and start from the best constant."""
    loss, w = LOSSES[name], w / w.mean()
    y = np.eye(int(y.max()) + 1)[y.astype(int)] if loss.link == "softmax" else y
    y = np.asarray(y, dtype=float).reshape(len(y), -1, 1)
    offset = np.zeros_like(y) if offset is None else offset.reshape(y.shape)

    def mean(values: np.ndarray) -> np.ndarray:
        return np.average(values, axis=0, weights=w)

    if loss.link == "identity":
        centre = mean(y - offset) if np.ptp(y - offset) else (y - offset)[0]
        y = y - offset - centre
        largest = np.abs(y).max() or 1.0  # divided out first, so the squares stay in range
        scale = float(largest * np.sqrt(mean((y / largest) ** 2)).item()) or 1.0
        return Problem(loss, y / scale, w, np.zeros_like(y), centre[:, 0], scale, scale * scale)

    unit = mean(y).item() if loss.link == "log" else 1.0
    y, start = y / unit, offset - mean(offset)
    for _ in range(100):  # Newton's method on the constant alone
        z, h = loss.working_residual(y, start)
        step = mean(h * z) / mean(h)
        start = start + step
        if np.abs(step).max() < 1e-10:
            break
    intercept = (start - offset)[0, :, 0] + np.log(unit)
    return Problem(loss, y, w, start, intercept, 1.0, unit if name == "poisson_deviance" else 1.0)
