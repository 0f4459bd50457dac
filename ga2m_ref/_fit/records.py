"""What every kind of fit is given, and what it returns."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ga2m_ref._fit.losses import Loss
from ga2m_ref.model import AdditiveModel, Feature


@dataclass(frozen=True)
class Rows:
    """The training rows as plain arrays.

    Attributes:
        X: The model's matrix of floats.
        y: A number, or a class counted from 0.
        features: One for each column, already binned.
        weights: All positive. None gives each row a weight of 1.
        offset: On the link scale.
        groups: Each row's group, counted from 0.
        are_counts: Whether a weight of 2 is two rows. Otherwise only the weights' ratios matter.
    """

    X: np.ndarray
    y: np.ndarray
    features: list[Feature]
    loss: Loss
    weights: np.ndarray | None = None
    offset: np.ndarray | None = None
    groups: np.ndarray | None = None
    are_counts: bool = False


@dataclass(frozen=True)
class Fit:
    """A fitted model, and how it came about.

    Attributes:
        model: With its covariance, if the fit gives an honest one.
        held_out_scores: For each of the given rows, its score (on the link scale, with its offset)
            from a fit that did not see it, or a close approximation. None if there is none.
        findings: Reasons to doubt the model, as sentences for a warning.
        notes: What the fit decided for the user, as sentences for the summary.
        dispersion: The fit's own estimate of it, if it makes one.
        attributes: The estimator's further fitted attributes, by name.
        scores: Each row's score from the model itself, without the offset, if at hand.
        passes: How often boosting went over the rows.
    """

    model: AdditiveModel
    held_out_scores: np.ndarray | None = None
    findings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    dispersion: float | None = None
    attributes: dict[str, Any] = field(default_factory=dict)
    scores: np.ndarray | None = None
    passes: int = 0
