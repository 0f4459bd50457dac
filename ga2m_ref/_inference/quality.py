"""How well a model predicts, beside a constant; and what else is kept about its fit."""

from dataclasses import dataclass, replace

import numpy as np

from ga2m_ref._fit.losses import Loss, calibrating_shift
from ga2m_ref._fit.records import Fit, Rows
from ga2m_ref.model import LINKS


@dataclass(frozen=True)
class Facts:
    """The fields of `Summary` that the model's tables cannot tell. None is unknown."""

    rows: int | None = None
    loss_name: str | None = None
    loss: float | None = None
    constant_loss: float | None = None
    r2: float | None = None
    auc: float | None = None
    dispersion: float | None = None
    findings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


def quality(
    loss: Loss, y: np.ndarray, F: np.ndarray, w: np.ndarray, offset: np.ndarray | float = 0
) -> Facts:
    """For rows whose scores, with their offset, are F. Classes come as their positions."""
    facts = Facts(len(y), loss.title, loss.mean(y, F, w))
    predicted, offset = LINKS[loss.link].inverse(F), np.broadcast_to(offset, F.shape)
    if loss.is_for_classes:
        chances = predicted if F.ndim == 2 else np.column_stack([1 - predicted, predicted])
        if np.count_nonzero(np.bincount(y.astype(int))) < chances.shape[1]:
            return facts
        classes = range(F.shape[1]) if F.ndim == 2 else [1]  # two classes have the same area
        areas = [_auc(y == c, chances[:, c], w) for c in classes]
        facts = replace(facts, auc=float(np.mean(areas)))
    elif not np.ptp(y):
        return facts
    else:
        unit = np.abs(y).max()  # so that no square overflows
        errors, deviations = (y - predicted) / unit, y / unit - np.average(y / unit, weights=w)
        facts = replace(facts, r2=float(1 - w @ errors**2 / (w @ deviations**2)))
    if loss.is_for_classes and not offset.any():  # then the constant gives each class its share
        logs = np.log(np.bincount(y.astype(int), w))
        constant = logs if F.ndim == 2 else logs[1] - logs[0]
    elif loss.is_robust:
        constant = np.median(y - offset)
    else:
        constant = calibrating_shift(loss.link, offset, y, w)
    return replace(facts, constant_loss=loss.mean(y, offset + constant, w))


def _auc(is_in: np.ndarray, chances: np.ndarray, w: np.ndarray) -> float:
    """scikit-learn's roc_auc_score, whose checks of its input take a quarter of a spline fit."""
    rank = np.unique(chances, return_inverse=True)[1]
    inside, outside = np.bincount(rank, w * is_in), np.bincount(rank, w * ~is_in)
    return inside @ (outside.cumsum() - outside / 2) / inside.sum() / outside.sum()


def facts_of(fit: Fit, rows: Rows) -> Facts:
    """The quality on the rows that were held out, and the fit's own remarks."""
    w = np.ones(len(rows.y)) if rows.weights is None else rows.weights
    facts, dispersion = Facts(), fit.dispersion
    if fit.held_out_scores is not None:
        held = np.isfinite(fit.held_out_scores.reshape(len(w), -1)[:, 0])
        y, F, shares = rows.y[held], fit.held_out_scores[held], w[held] / w.max()
        facts = quality(rows.loss, y, F, shares, 0 if rows.offset is None else rows.offset[held])
        if dispersion is None and not (rows.loss.is_for_classes or rows.loss.is_robust):
            dispersion = rows.loss.dispersion(y, F, shares)
    return replace(
        facts,
        rows=round(w.sum()) if rows.are_counts else len(w),
        dispersion=None if dispersion is None else float(dispersion),
        findings=tuple(fit.findings),
        notes=tuple(fit.notes),
    )
