"""The model as the report's scripts read it. scripts/types.d.ts describes every field."""

from typing import Any

import matplotlib as mpl
import numpy as np

from ga2m_ref._inference.intervals import end_slopes, has_bands
from ga2m_ref.explain._html.tables import Table, layers_of, to_digits, two_digits
from ga2m_ref.model import AdditiveModel
from ga2m_ref.plots import _wording as wording
from ga2m_ref.plots._chart import Chart, main_classes
from ga2m_ref.plots._layout import Layout
from ga2m_ref.plots._names import visible
from ga2m_ref.plots._numbers import WholeNumbers, ratio_ticks, round_ticks
from ga2m_ref.plots._parts import LINE_COLOURS, Dots
from ga2m_ref.plots._residuals import Residuals
from ga2m_ref.style import DIVERGING

MAX_LEVELS = 1000  # in a chart; the picker and the table under it hold any number


def whole_model(words: wording.Words, residuals: Residuals | None) -> dict[str, Any]:
    model, colours = words.model, mpl.colormaps[DIVERGING](np.linspace(0, 1, 101))
    features = {i: _feature(model, i) for i in model.used_features}
    terms = [_term(words, k, residuals) for k in range(len(model.terms))]
    # A feature's pairs mostly have the same axis, which is then stored once.
    axes = list({str(axis): axis for term in terms for axis in term["axes"]}.values())
    return {
        "scales": [words.scale(c) for c in range(np.size(model.intercept))],
        "bandName": wording.BAND,
        "multiplied": words.multiplied(),
        "doubts": wording.DOUBTS,
        "colours": [mpl.colors.to_hex(colour) for colour in colours],
        "lineColours": LINE_COLOURS,
        "features": features,
        "terms": [term | {"axes": [*map(axes.index, term["axes"])]} for term in terms],
        "axes": axes,
        "order": np.argsort(-model.term_importances(), kind="stable").tolist(),
        "errors": _errors(model),
        "check": None if residuals is None else _check(residuals, words.labels),
    }


def _feature(model: AdditiveModel, i: int) -> dict[str, Any]:
    feature, weights = model.features[i], model.bin_weights(i)
    is_numeric = feature.kind == "continuous"
    return {
        "name": visible(str(feature.name)),
        "cuts": feature.cuts.tolist(),
        "span": [float(end) for end in feature.span],
        "values": feature.values,
        "levels": None if is_numeric else [*map(visible, wording.bin_labels(feature, False))],
        "pairBins": feature.bin_map(in_pair=True).tolist(),
        "typicalBin": wording.usual_bin(model, i),
        "hadGaps": bool(weights[0]),
        "wasEmpty": not weights[1:].any(),
    }


def _term(words: wording.Words, k: int, residuals: Residuals | None) -> dict[str, Any]:
    model, rulers, dots = words.model, [], []
    for c in range(np.size(model.intercept)):
        chart = Chart(model, k, c, MAX_LEVELS)
        if chart.is_map:  # which has a key in place of a ruler
            break
        means = [residuals.partial(k, chart.layout, c)] if residuals and not chart.is_pair else []
        rulers.append(_scale(*chart.limits(*[each.up for each in means]), words.multiplied()))
        dots += [_dots(chart.layout.to_place(each.across), each, rulers[c]) for each in means]
    term, half = model.terms[k], model.half_widths(k)
    scores = layers_of(term.scores, term.weights.shape)
    return {
        "axes": [_axis(layout, k, axis) for axis, layout in enumerate(chart.layouts)],
        # A large table gets fewer digits, which still leaves more than any sum prints.
        "scores": to_digits(scores, 13 if scores.size < 2000 else 8),
        "band": None if half is None else two_digits(layers_of(half, term.weights.shape)),
        "weights": [int(w) if w % 1 == 0 else float(f"{w:.6g}") for w in term.weights.flat],
        "isSmooth": chart.is_smooth,
        "mainClass": main_classes(term, 1)[0],
        "scales": rulers,
        "along": chart.along,
        "density": chart.layout.histogram.round(4).tolist(),
        "dots": dots or None,
    }


def _errors(model: AdditiveModel) -> dict[str, Any] | None:
    """What interval.js needs, if the model gives intervals for rows."""
    covariance = model.covariance
    if covariance is None or not has_bands(model):
        return None
    # The roots are rounded to a share of a term's usual error. A large model must stay small.
    is_rough = sum(root.size for root in covariance.roots.values()) > 500_000
    precision = 0.1 if is_rough else 0.002
    terms = []
    for term in model.terms:
        u, cells, spread = term.features, term.weights.shape, np.asarray(term.spread)
        shared = np.square(covariance.rows(u, np.arange(term.weights.size))).sum(axis=-1)
        own = np.sqrt((spread**2 - shared.reshape(spread.shape)).clip(0))
        usual = np.sqrt(np.mean(shared[term.weights.ravel() > 0] / covariance.roots[()].shape[-1]))
        step, root = float(precision * usual) or 1e-300, covariance.roots[u]
        bases = [to_digits(layers_of(b, (len(b),)), 6) for b in covariance.bases.get(u, [])]
        root, own = layers_of(root, (len(root),) if bases else cells), layers_of(own, cells)
        terms.append(
            {
                "root": to_digits(root, 6) if bases else Table(root, step),
                "bases": bases,
                "own": to_digits(own, 4) if own.size < 2000 else Table(own, 10 * step),
            }
        )
    return {
        "isRough": is_rough,
        "reach": model.t_quantile(0.95),
        "intercept": covariance.roots[()].reshape(np.size(model.intercept), -1).tolist(),
        "terms": terms,
        "drifts": {
            i: np.reshape(sum(end_slopes(model, k, i) for k in model.terms_of(i)), (2, -1)).tolist()
            for i in model.used_features
            if model.features[i].kind == "continuous"
        },
    }


def _check(residuals: Residuals, labels: list) -> dict[str, Any]:
    dots = [residuals.calibration(c) for c in residuals.commonest]
    ends = np.concatenate([(d.across, d.up - d.reach, d.up + d.reach) for d in dots], axis=None)
    ends = ends.clip(0, 1) if labels else ends
    low, high = (ends.min(), ends.max()) if ends.size and np.ptp(ends) else (0, 1)
    low, high = low - (high - low) / 30, high + (high - low) / 30
    scale = _scale(low, high)
    return {
        "scale": scale,
        "dots": [_dots((each.across - low) / (high - low), each, scale) for each in dots],
        "names": [visible(str(labels[c])) for c in residuals.commonest if len(dots) > 1],
    }


def _scale(low: float, high: float, multiplied: str | None = None) -> dict[str, Any]:
    def ruler(ticks: np.ndarray, labels: list[str]) -> dict[str, Any]:
        shares = (ticks - low) / (high - low)
        return {"isNumeric": True, "ticks": shares.round(5).tolist(), "tickLabels": labels}

    ticks = round_ticks(low, high, 7)
    scale = ruler(ticks, WholeNumbers().format_ticks(list(ticks))) | {"low": low, "high": high}
    return scale | ({"ratios": ruler(*ratio_ticks(low, high))} if multiplied else {})


def _dots(places: np.ndarray, dots: Dots, scale: dict[str, Any]) -> list:
    heights = dots.up + np.outer([-1, 0, 1], dots.reach)
    shares = (heights - scale["low"]) / (scale["high"] - scale["low"])
    return np.column_stack([places, *shares.clip(0, 1)]).round(3).tolist()


def _axis(layout: Layout, k: int, axis: int) -> dict[str, Any]:
    model = layout.model
    labels = wording.bin_labels(model.features[layout.i], len(model.terms[k].features) == 2)
    along = "low", "high", "middles", "ticks", "squeezed", "flattened"
    return {
        **{key: layout.to_place(np.array(getattr(layout, key))).round(5).tolist() for key in along},
        "feature": int(layout.i),
        "labels": [visible(label) for label in labels],
        "listed": wording.listed_bins(model, k, axis).tolist(),
        "drawn": layout.bins.tolist(),
        "levels": [(place, visible(label)) for place, label in layout.levels.items()],
        "nApart": layout.n_apart,
        "isNumeric": layout.is_numeric,
        "remark": layout.remark,
        "tickLabels": layout.tick_labels(),
        "longTickLabels": layout.tick_labels(44),
    }
