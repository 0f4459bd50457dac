"""A fitted EBM of InterpretML as one of our estimators.

The two lay their tables out alike, with the missing bin first and the unseen one last. They differ
in two things. InterpretML puts a value that equals a cut in the bin above, so each cut moves down
to the next float. And its pairs have cuts of their own, so our feature gets both sets.
"""

import re
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ga2m_ref._estimators.ga2m import GA2MClassifier, GA2MRegressor
from ga2m_ref._io.state import State
from ga2m_ref.model import LINKS, AdditiveModel, Feature, Term
from ga2m_ref.plain.binning import rounded_outward


def from_interpretml(ebm: Any) -> GA2MClassifier | GA2MRegressor:
    """A fitted `ExplainableBoostingRegressor` or `Classifier`, with the same predictions.

    The result can be explained, edited, saved and exported like a model fitted here. Its other
    parameters are our defaults, and its ``pair_ranking_`` and ``validation_curve_`` are empty.
    An EBM does not record whether it had an offset, so nothing reminds you to pass one.

    Raises:
        ValueError: For what we cannot represent: a term of three or more features, a model of one
            class, a one-against-the-rest model, or a score that is not finite. Also for a merged
            EBM with a log link, until you set its ``objective``.
    """
    if not hasattr(ebm, "to_jsonable"):
        raise TypeError(f"from_interpretml needs an EBM of InterpretML, not {type(ebm).__name__}.")
    check_is_fitted(ebm, "term_scores_")
    _refuse_what_has_no_form_here(ebm)

    features, their_bins, bin_weights = zip(*(_feature(ebm, i) for i in range(len(ebm.bins_))))
    terms, intercept = [], np.array(ebm.intercept_, dtype=float)
    for k in sorted(range(len(ebm.term_features_)), key=lambda k: len(ebm.term_features_[k])):
        term = _term(ebm, k, their_bins, bin_weights)
        mean = term.mean  # 0, unless the EBM was edited or merged
        if np.abs(mean).max() > 1e-12 * np.abs(term.scores).max():
            term = Term(term.features, term.scores - mean, term.weights, term.spread)
            intercept = intercept + mean
        terms.append(term)
    link: Any = "softmax" if ebm.link_ == "mlogit" else ebm.link_
    intercept = intercept if link == "softmax" else intercept.item()
    model = AdditiveModel(features, tuple(terms), intercept, link, has_offset=None)

    by_name = any(f.name != f"feature_{i:04}" for i, f in enumerate(features))
    classes = np.array(ebm.classes_) if LINKS[link].is_for_classes else None
    state = State(model=model, by_name=by_name, attributes={"classes_": classes})
    if classes is None:
        return GA2MRegressor(objective=getattr(ebm, "objective", None))._store(state)
    return GA2MClassifier()._store(state)


def _refuse_what_has_no_form_here(ebm: Any) -> None:
    if not (ebm.link_ in LINKS or (ebm.link_ == "mlogit" and len(ebm.classes_) > 2)):
        meaning = {"monoclassification": " (one class)", "vlogit": " (one against the rest)"}
        raise ValueError(
            f"Cannot import an EBM with the link {ebm.link_!r}{meaning.get(ebm.link_, '')}. "
            "We have 'identity', 'log', 'logit' and, for three or more classes, 'mlogit'."
        )
    if ebm.link_ == "log" and not hasattr(ebm, "objective"):
        raise ValueError(
            "Cannot import a merged EBM with a log link, as merge_ebms forgets which loss it had. "
            "Name it first, for example with ebm.objective = 'gamma_deviance'."
        )
    if not ebm.term_features_:
        raise ValueError("Cannot import an EBM that has no terms.")
    for name, u, scores in zip(ebm.term_names_, ebm.term_features_, ebm.term_scores_):
        if len(set(u)) != len(u) or len(u) > 2 or not np.isfinite(scores).all():
            raise ValueError(
                f"Cannot import the term {name!r}: a term here has one feature or two different "
                f"ones, and finite scores. ebm.remove_terms([{name!r}]) removes it."
            )


def _feature(ebm: Any, i: int) -> tuple[Feature, np.ndarray | None, np.ndarray | None]:
    """Our feature; and for each of its bins, the bin of their main effect and the weight."""
    name, kind = ebm.feature_names_in_[i], ebm.feature_types_in_[i]
    marginals = {  # their weight in each bin of the main effect (1) and of the pairs (2)
        len(u): w if len(u) == 1 else w.sum(axis=1 - list(u).index(i))
        for u, w in zip(ebm.term_features_, ebm.bin_weights_)
        if i in u
    }
    if not marginals:
        return Feature(name), None, None
    bins = {size: ebm.bins_[i][min(size, len(ebm.bins_[i])) - 1] for size in marginals}
    if kind == "continuous":
        cuts = np.unique(np.concatenate(list(bins.values())))
        places = {size: np.searchsorted(bins[size], [-np.inf, *cuts], "right") + 1 for size in bins}
        # Both sets of bins tell how much weight lies below each of their cuts.
        below = np.zeros(len(cuts) + 1)
        for size in sorted(bins, reverse=True):
            below[[*np.searchsorted(cuts, bins[size]), -1]] = marginals[size][1:-1].cumsum()
        w = np.diff(np.maximum.accumulate(below), prepend=0)
        span = rounded_outward(*np.nan_to_num(ebm.feature_bounds_[i]).tolist())
        fields: dict[str, Any] = {"cuts": np.nextafter(cuts, -np.inf), "span": span}
    else:
        first = bins[min(bins)]
        levels = tuple(sorted(first, key=first.get))
        if huge := [level for level in levels if re.fullmatch(r"-?\d(\.\d+)?e\+\d+", level)]:
            raise ValueError(
                f"Cannot import the category {huge[0]!r} of {name!r}: it could be a text or a "
                "number, which we would spell differently. Fit on integers or on other labels."
            )
        places = {size: np.array([bins[size][level] for level in levels], int) for size in bins}
        own = places[min(bins)]  # several categories can share a bin
        w = marginals[min(bins)][own] / np.bincount(own)[own]
        fields = {"kind": kind, "levels": tuple(map(str, levels))}
    maps = {size: np.array([0, *places[size], len(marginals[size]) - 1]) for size in bins}
    missing, unseen = marginals[min(bins)][[0, -1]]
    feature = Feature(name, pair_bins=maps.get(2), **fields)
    return feature, maps.get(1), np.array([missing, *w, unseen])


def _term(ebm: Any, k: int, their_bins: Any, bin_weights: Any) -> Term:
    u = tuple(map(int, ebm.term_features_[k]))

    def on_our_bins(table: np.ndarray) -> np.ndarray:
        if len(u) == 1:
            return table[their_bins[u[0]]]
        return (table if u[0] < u[1] else table.swapaxes(0, 1)).copy()

    deviations = getattr(ebm, "standard_deviations_", None)  # `scale` can negate them
    spread = None if deviations is None else on_our_bins(np.abs(deviations[k]))
    weights = bin_weights[u[0]] if len(u) == 1 else on_our_bins(ebm.bin_weights_[k])
    return Term(tuple(sorted(u)), on_our_bins(ebm.term_scores_[k]), weights, spread)
