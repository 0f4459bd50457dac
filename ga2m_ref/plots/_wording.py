"""The words that figures, tables and HTML reports share: bins, classes and scales."""

from functools import cached_property
from typing import Any

import numpy as np

from ga2m_ref._inference.significance import p_value
from ga2m_ref.model import LINKS, AdditiveModel, Feature
from ga2m_ref.plots._names import quoted, shorten, shorten_all
from ga2m_ref.plots._numbers import exact

MISSING, UNSEEN = "(missing)", "(unseen)"
BAND = "95% pointwise confidence interval"
DOUBTS = {
    "edited": "An edit changed this term after the fit.",
    "unproven": "This pair did not pass its test. It was kept for prediction, and may be noise.",
    "may be noise": "Given the others, this term is not clearly different from 0 (p > 0.05)."
    " It may be noise, or correlated features may share its effect.",
}


class Words:
    """How to speak of one model. Each `length` is the most that a user's name may take."""

    def __init__(
        self, model: AdditiveModel, target_name: object = None, classes: Any = None
    ) -> None:
        if not isinstance(model, AdditiveModel):
            raise TypeError(f"Pass a fitted estimator's model_, not a {type(model).__name__}.")
        self.model, self.target_name = model, target_name
        # A classifier's labels are 0, 1, ... unless given. A regressor has none.
        n_classes = max(2, np.size(model.intercept)) if LINKS[model.link].is_for_classes else 0
        self.labels = list(range(n_classes) if classes is None or not n_classes else classes)

    def find_class(self, of_class: object) -> int | None:
        """The position of a class among three or more, or None if none was asked for."""
        if of_class is None:
            return None
        if self.model.link != "softmax":
            raise ValueError(
                "of_class needs a model with three or more classes; this one has a single score."
            )
        if of_class not in self.labels:
            listed = ", ".join(map(str, self.labels))
            raise ValueError(f"There is no class {of_class!r}. The classes are {listed}.")
        return self.labels.index(of_class)

    def scale(self, c: int | None = None, length: int = 1000) -> str:
        """What the terms add up to. With three or more classes, c is the position of one."""
        link, labels = self.model.link, shorten_all(self.labels, length)
        if link == "logit":
            return f"log-odds of “{labels[1]}”"
        if link == "softmax":
            return "softmax score" + ("" if c is None else f" of “{labels[c]}”")
        target = "y" if self.target_name is None else shorten(str(self.target_name), length)
        if link == "log":
            return f"log rate of {target}" if self.model.has_offset else f"log of expected {target}"
        return "prediction" if self.target_name is None else f"predicted {target}"

    def multiplied(self, length: int = 1000) -> str | None:
        """What exp(score) multiplies, if the terms of the model multiply one thing."""
        if self.model.link == "logit":
            return f"the odds of “{shorten_all(self.labels, length)[1]}”"
        return "the prediction" if self.model.link == "log" else None

    def mark(self, k: int) -> str:
        """A reason to read term k with care, from `DOUBTS`, or an empty text."""
        term = self.model.terms[k]
        if term.is_edited or term.unproven:
            return "edited" if term.is_edited else "unproven"
        return "may be noise" if p_value(self.model, term) > 0.05 else ""

    @cached_property
    def marks(self) -> list[str]:
        return [self.mark(k) for k in range(len(self.model.terms))]


def marked(name: str, mark: str) -> str:
    return f"{name} ({mark})" if mark else name


def offset_note(model: AdditiveModel) -> str:
    """What the terms of a model that was fitted with an offset leave out."""
    if model.link == "log":
        return (
            "Fitted with an offset: the terms give a rate. "
            "Multiply it by the row's exposure, which is exp(offset)."
        )
    return "Fitted with an offset: add the row's offset to the terms, or the prediction is wrong."


def bin_edges(feature: Feature, in_pair: bool) -> np.ndarray:
    """The ends of a continuous feature's bins, from minus to plus infinity."""
    is_kept = np.diff(feature.bin_map(in_pair)[1:-1]) != 0
    return np.concatenate([[-np.inf], feature.cuts[is_kept], [np.inf]])


def bin_labels(feature: Feature, in_pair: bool) -> list[str]:
    """A label for each place along the feature's axis of a table."""
    if feature.kind == "continuous":
        return [MISSING, *_range_labels(bin_edges(feature, in_pair)[1:-1]), UNSEEN]
    # A category must not pass for one of our two words.
    levels = [quoted(level) if level in (MISSING, UNSEEN) else level for level in feature.levels]
    places = feature.bin_map(in_pair)
    members: list[list[str]] = [[] for _ in range(places.max() + 1)]
    has_lists = len(members) < len(places)
    for place, level in zip(places, [MISSING, *levels, UNSEEN]):
        members[place].append(quoted(level) if has_lists and ", " in level else level)
    return [", ".join(each) for each in members]


def _range_labels(cuts: np.ndarray) -> list[str]:
    """The ranges between cuts. A rounded cut would send some values to the wrong bin.

    >>> _range_labels(np.array([-118.105, 2.0]))
    ['x ≤ -118.105', '-118.105 < x ≤ 2', 'x > 2']
    """
    ends, (after, up_to, beyond) = [exact(cut) for cut in cuts], "<≤>"
    # InterpretML's cuts are imported one float too low. "x ≤ 2.4999999999999996" is "x < 2.5".
    above = [exact(cut) for cut in np.nextafter(cuts, np.inf)]
    if len("".join(above)) < 0.7 * len("".join(ends)):
        ends, (after, up_to, beyond) = above, "≤<≥"
    middle = [f"{low} {after} x {up_to} {high}" for low, high in zip(ends, ends[1:])]
    return [f"x {up_to} {ends[0]}", *middle, f"x {beyond} {ends[-1]}"] if ends else ["any number"]


def listed_bins(model: AdditiveModel, k: int, axis: int) -> np.ndarray:
    """The places along an axis of term k, less a missing or unseen bin that plays no part."""
    term = model.terms[k]
    weights, scores = np.moveaxis(term.weights, axis, 0), np.moveaxis(term.scores, axis, 0)
    is_listed = np.ones(len(weights), dtype=bool)
    is_listed[0] = weights[0].any() or scores[0].any()
    is_listed[-1] = model.features[term.features[axis]].kind != "continuous" and scores[-1].any()
    return np.flatnonzero(is_listed)


def usual_bin(model: AdditiveModel, i: int) -> int:
    """The bin of feature i's median or commonest category; the missing one if it had no values."""
    w = model.bin_weights(i)[1:-1]
    if not w.any():
        return 0
    if model.features[i].kind == "continuous":
        return 1 + int(np.searchsorted(w.cumsum(), w.sum() / 2))
    return 1 + int(w.argmax())
