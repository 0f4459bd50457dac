"""One term of two models, such as before and after an edit."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes

from ga2m_ref.model import AdditiveModel, Feature, Term
from ga2m_ref.plots import _terms
from ga2m_ref.plots._chart import Chart, main_classes
from ga2m_ref.plots._names import shorten_all, term_names
from ga2m_ref.plots._parts import add_legend
from ga2m_ref.plots._wording import Words, bin_edges
from ga2m_ref.style import BLUE, ORANGE


def plot_comparison(
    first: AdditiveModel,
    second: AdditiveModel,
    term: str | int | tuple,
    ax: Axes | None = None,
    *,
    names: Sequence[str] = ("before", "after"),
    target_name: str | None = None,
    classes: Sequence | np.ndarray | None = None,
    of_class: object = None,
    legend: bool = True,
) -> Axes:
    """Draw one term of two models on the same axes. For a pair, draw second minus first.

    Features are matched by name, and their bins may differ. A model that lacks the term adds 0
    there, and is drawn so. No bands are drawn.

    Args:
        first: A fitted estimator's ``model_``, or any other `AdditiveModel`.
        second: Another, with the same link and the same classes.
        term: The term's name in either model, or its position in the first.
        ax: Where to draw; by default, a new figure.
        names: What to call the two models.
        target_name: What the models predict, for the label of the scale.
        classes: A classifier's labels.
        of_class: With three or more classes, the one to draw. By default, the one whose score
            the term moves most.
        legend: Whether to say which model is which.
    """
    words, _ = (Words(model, target_name, classes) for model in (first, second))
    if (first.link, np.size(first.intercept)) != (second.link, np.size(second.intercept)):
        raise ValueError(
            "The two models need the same link and classes, or their scores are on different "
            f"scales. The first has the {first.link} link and {np.size(first.intercept)} "
            f"score(s), and the second the {second.link} link and {np.size(second.intercept)}."
        )
    if isinstance(names, str) or len(names) != 2:
        raise ValueError(f"names needs one name for each of the two models, not {names!r}.")

    try:
        owner, k = first, first.find_term(term)
    except ValueError:
        if not (isinstance(term, str | tuple) or term in [each.name for each in second.features]):
            raise
        owner, k = second, second.find_term(term)

    c = words.find_class(of_class)
    c = main_classes(owner.terms[k], 1)[0] if c is None else c
    wanted = [str(owner.features[i].name) for i in owner.terms[k].features]
    found = [_term_alone(model, wanted, c) for model in (first, second)]
    chart, names = Chart(_on_shared_bins(found), 0), shorten_all(names, 20)
    keys = [name if each else f"{name} (no such term)" for name, each in zip(names, found)]
    ax, title = ax or _terms.new_axes(chart), term_names(owner, 38)[k]
    scale = _terms.scale_label(words, c)
    if chart.is_pair:
        _terms.draw_chart(ax, chart, title, f"{keys[1]} − {keys[0]}:\n{scale}", None)
        return ax
    lines = _terms.draw_chart(ax, chart, title, scale, words.multiplied(18))
    lines[0].set(color=ORANGE, linewidth=3.5, markersize=8)  # broader, to show where both agree
    lines[1].set(color=BLUE)
    if legend:
        others, meanings = ax.get_legend_handles_labels()
        add_legend(ax, [*lines, *others], [*keys, *meanings])
    return ax


def _term_alone(model: AdditiveModel, wanted: list[str], c: int) -> AdditiveModel | None:
    """A model of only these features, in this order, and of score c of their term."""
    for term in model.terms:
        names = [str(model.features[i].name) for i in term.features]
        if sorted(names) == sorted(wanted):
            own = [replace(model.features[i], histogram=model.histogram(i)) for i in term.features]
            axes = [names.index(name) for name in wanted]
            scores = term.scores.reshape(*term.weights.shape, -1)[..., c].transpose(axes)
            alone = Term(tuple(sorted(axes)), scores, term.weights.transpose(axes), edf=term.edf)
            return AdditiveModel(tuple(own[axis] for axis in axes), (alone,), 0.0)
    return None


def _on_shared_bins(found: list[AdditiveModel | None]) -> AdditiveModel:
    """One term with the bins of both. It has a score for each model or, if a pair, their change."""
    present = [each for each in found if each]
    in_pair = len(present[0].features) == 2
    shared = [_shared_feature(both, in_pair) for both in zip(*[each.features for each in present])]
    shape = [feature.n_bins for feature in shared]
    scores, weights = np.zeros((*shape, 2)), np.zeros(shape)
    for n, model in enumerate(found):
        if model:
            (term,) = model.terms
            places = [f.bin_map(in_pair)[_bins(f, s)] for f, s in zip(model.features, shared)]
            cells = np.ix_(*places)
            scores[..., n] = term.scores[cells]
            # A bin that the other model divides shares its weight equally among the parts.
            parts = np.zeros(term.weights.shape)
            np.add.at(parts, cells, 1)
            weights = np.maximum(weights, term.weights[cells] / parts[cells])
    scores = np.diff(scores) if in_pair else scores
    is_smooth = all(each.terms[0].edf is not None for each in present)
    both = replace(term, scores=scores, weights=weights, edf=term.edf if is_smooth else None)
    return AdditiveModel(tuple(shared), (both,), np.zeros(scores.shape[-1]))


def _shared_feature(features: tuple[Feature, ...], in_pair: bool) -> Feature:
    name, is_numeric = features[0].name, {each.kind == "continuous" for each in features}
    if len(is_numeric) > 1:
        raise ValueError(f"{name!r} holds numbers in one model and categories in the other.")
    if not is_numeric.pop():
        levels = dict.fromkeys(level for each in features for level in each.levels)
        return Feature(name, features[0].kind, levels=tuple(levels))
    ends = [end for each in features for end in each.span]
    values = {value for each in features for value in each.values}
    return Feature(
        name,
        cuts=np.unique(np.concatenate([bin_edges(each, in_pair)[1:-1] for each in features])),
        span=(min(ends), max(ends)),
        values=tuple(sorted(values)) if all(each.values for each in features) else (),
        histogram=max((f.histogram for f in features if f.histogram), key=lambda h: len(h[0])),
        flattened=tuple({*features[0].flattened} ^ {*features[-1].flattened}),
    )


def _bins(feature: Feature, shared: Feature) -> np.ndarray:
    """The feature's own bin for each of the shared ones."""
    if shared.kind == "continuous":
        values = [*shared.cuts, np.inf]
    else:
        codes = {level: k for k, level in enumerate(feature.levels)}
        values = [codes.get(level, -1) for level in shared.levels]
    return np.array([0, *feature.bins(np.array(values, dtype=float)), feature.n_bins - 1])
