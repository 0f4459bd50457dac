"""The fitted model: an intercept and one lookup table for each term.

The plain layer, the quick engine and Boulevard all produce an `AdditiveModel`.

Every axis of every table is laid out as [missing, the values in order..., unseen category].
The model reads X as a matrix of floats: NaN is missing, and a category is its position in
`Feature.levels`, or -1 if it is not there.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import partial
from math import prod
from numbers import Integral
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import expit, softmax, stdtrit

from ga2m_ref._covariance import Covariance
from ga2m_ref._messages import quote
from ga2m_ref.plain.binning import (
    equal_weight_groups,
    rounded_outward,
    shortest_between,
    span_decimals,
)
from ga2m_ref.plain.importance import mean_absolute_score, term_weight

__all__ = ["AdditiveModel", "Feature", "Term"]

Link = Literal["identity", "logit", "softmax", "log"]
Bins = Sequence[tuple[np.ndarray, np.ndarray]]  # for each feature: every row's bin, and pair bin


class LinkTraits(NamedTuple):
    """What the rest of the package may ask of a link."""

    inverse: Callable[[np.ndarray], np.ndarray]  # from the total of the terms to E[y]
    formula: str | None = None  # the same, for a reader
    is_for_classes: bool = False


LINKS: dict[Link, LinkTraits] = {
    "identity": LinkTraits(lambda score: score),
    "log": LinkTraits(np.exp, "predicted = exp(total)"),
    "logit": LinkTraits(expit, "P = 1 / (1 + exp(−total))", True),
    "softmax": LinkTraits(
        partial(softmax, axis=-1),
        "P = exp(total) / the sum of exp(total) over all the classes",
        True,
    ),
}

_BLOCK = 16384  # rows predicted at a time, so that their bins stay in the cache
_FEW_VALUES = 40  # more would not be drawn one by one


@dataclass(frozen=True, eq=False)
class Feature:
    """One column, and how its values fall into bins.

    Attributes:
        name: The column's label.
        kind: A continuous feature has `cuts`; the other two kinds have `levels`.
        cuts: A value equal to a cut belongs to the bin below it.
        span: The range of the finite training values, rounded outward.
        levels: The categories, in the order of their bins.
        pair_bins: Pairs use coarser bins. This gives the pair bin of each bin;
            None means that they are the same.
        is_whole: Whether every training value was a whole number.
        values: The training values, if they were a few round numbers that several rows share,
            such as 0 and 1 or the hours of a day. Otherwise none.
        histogram: The cuts and the weights of the bins before an edit merged them.
        flattened: The lowest and highest value of each range that an edit made flat. An open end
            is infinite, and a category is a range from its position to its position.
    """

    name: str | int
    kind: Literal["continuous", "nominal", "ordinal"] = "continuous"
    cuts: np.ndarray = field(default_factory=lambda: np.empty(0))
    span: tuple[float, float] = (0.0, 0.0)
    levels: tuple[str, ...] = ()
    pair_bins: NDArray[np.intp] | None = None
    is_whole: bool = False
    values: tuple[float, ...] = ()
    histogram: tuple[np.ndarray, np.ndarray] | None = None
    flattened: tuple[tuple[float, float], ...] = ()

    @classmethod
    def continuous(
        cls, name: str | int, x: np.ndarray, max_bins: int, w: np.ndarray | None = None
    ) -> "Feature":
        """A numeric feature with equal-frequency bins, learnt from the values x of weight w.

        Its numbers are rounded, so that a model that is handed over holds no row's own value.
        """
        is_seen = np.isfinite(x) if w is None else np.isfinite(x) & (w > 0)
        seen = np.asarray(x[is_seen], dtype=float)
        if not len(seen):
            return cls(name)
        ordered = np.sort(seen)
        last = _last_rows(ordered, max_bins, None if w is None else w[is_seen][seen.argsort()])
        low, high = float(ordered[0]), float(ordered[-1])
        is_few = np.count_nonzero(ordered[1:] != ordered[:-1]) < _FEW_VALUES
        values, rows = np.unique(ordered if is_few else [], return_counts=True)
        are_round = all(round(v, span_decimals(low, high)) == v for v in values.tolist())
        return cls(
            name,
            cuts=shortest_between(ordered[last], ordered[last + 1]),
            span=rounded_outward(low, high),
            is_whole=bool((ordered == ordered.round()).all()),
            values=tuple(values.tolist()) if are_round and (rows > 1).all() else (),
        )

    @property
    def n_bins(self) -> int:
        """The length of the main effect's table, with the missing and the unseen bin."""
        return 2 + (len(self.cuts) + 1 if self.kind == "continuous" else len(self.levels))

    def bins(self, x: np.ndarray) -> np.ndarray:
        """The bin of each value."""
        if self.kind == "continuous":
            return _bisect(x, self.cuts)
        return np.where(x < 0, self.n_bins - 1, np.fmax(x + 1, 0)).astype(np.intp)

    def bin_map(self, in_pair: bool) -> np.ndarray:
        """For each bin, its place along this feature's axis of a main effect or of a pair."""
        coarse = self.pair_bins if in_pair else None
        return np.arange(self.n_bins) if coarse is None else coarse

    def _check(self) -> None:
        name, cuts, coarse = repr(self.name), np.asarray(self.cuts), self.bin_map(in_pair=True)
        _require(self.kind in ("continuous", "nominal", "ordinal"), f"{name} has an unknown kind")
        rising = cuts.ndim == 1 and (cuts[1:] >= cuts[:-1]).all() and not np.isnan(cuts).any()
        _require(rising, f"The cuts of {name} do not rise")
        _require(len(set(self.levels)) == len(self.levels), f"The levels of {name} repeat")
        _require(np.shape(coarse) == (self.n_bins,), f"The pair bins of {name} do not fit its bins")
        values = coarse[1:-1] if self.kind == "continuous" else np.sort(coarse[1:-1])
        steps = np.diff(values, prepend=coarse[0], append=coarse[-1])
        _require(
            coarse[0] == 0 and steps[0] == steps[-1] == 1 and 0 <= steps.min() <= steps.max() <= 1,
            f"The pair bins of {name} do not run: missing, the values in order, unseen",
        )


@dataclass(frozen=True, eq=False)
class Term:
    """One f_u: a main effect or a pair.

    Attributes:
        features: The set u, as one or two column positions.
        scores: An axis for each feature and, with three or more classes, a last one for those.
        weights: The training weight (by default, the number of rows) in each cell.
        spread: A deviation for each score, of the kind that `AdditiveModel.spread_kind` names.
        unproven: True for a pair that was kept though it did not pass its test.
        p: For a pair that the fit found, the p-value of its test, which allows for the search.
        edf: A spline's effective degrees of freedom.
        is_edited: Whether an edit changed it. It then has no `spread`.
    """

    features: tuple[int, ...]
    scores: np.ndarray
    weights: np.ndarray
    spread: np.ndarray | None = None
    unproven: bool = False
    p: float | None = None
    edf: float | None = None
    is_edited: bool = False

    @property
    def mean(self) -> np.ndarray:
        """E[f_u] over the training rows; one for each of three or more classes."""
        return np.average(self.scores, axis=tuple(range(self.weights.ndim)), weights=self.weights)

    def marginal(self, axis: int) -> np.ndarray:
        """The training weight at each place along one axis of the table."""
        return self.weights if self.weights.ndim == 1 else self.weights.sum(axis=1 - axis)

    def edited(self, scores: np.ndarray, weights: np.ndarray | None = None) -> "Term":
        """The term with other tables, of which the fit's standard errors say nothing."""
        weights = self.weights if weights is None else weights
        return Term(self.features, scores, weights, unproven=self.unproven, is_edited=True)

    def cells(self, bins: Bins) -> np.ndarray:
        """Each row's place in the flattened table, which is quicker than an index for each axis."""
        if len(self.features) == 1:
            return bins[self.features[0]][0]
        i, j = self.features
        return bins[i][1] * self.weights.shape[1] + bins[j][1]

    def _check(self, features: Sequence[Feature], class_axis: tuple[int, ...]) -> None:
        u = self.features
        named = len(u) in (1, 2) and len(set(u)) == len(u) and 0 <= min(u) <= max(u) < len(features)
        _require(named, f"Term {u} does not name one or two of the features")
        cells = tuple(int(np.max(features[i].bin_map(in_pair=len(u) == 2))) + 1 for i in u)
        _require(
            np.shape(self.weights) == cells
            and np.shape(self.scores) == cells + class_axis
            and (self.spread is None or np.shape(self.spread) == cells + class_axis),
            f"The tables of term {u} do not fit its bins, whose shape is {cells}",
        )
        _require(not np.isnan(self.scores).any(), f"Term {u} has a score of NaN")
        _require(np.min(self.weights) >= 0, f"Term {u} has a weight that is negative or NaN")


@dataclass(frozen=True, eq=False)
class AdditiveModel:
    """g(E[y]) = intercept + the sum of the terms.

    However it is made (by a fit, from a file, by an edit or by hand), it raises a ValueError
    unless its tables fit its features.

    Attributes:
        features: One for each column of X.
        terms: Main effects first, then pairs.
        intercept: A number or, with the softmax link, one for each class.
        link: The function g.
        spread_kind: "bags" is the standard deviation over bags, which is not a standard error.
        has_offset: Whether it was fitted with an offset, which its predictions then need too.
            None if that is not known.
        edits: One sentence for each change made since the fit, oldest first.
        covariance: How the errors of the scores go together. None if that is not known.
    """

    features: tuple[Feature, ...]
    terms: tuple[Term, ...]
    intercept: float | np.ndarray
    link: Link = "identity"
    spread_kind: Literal["bags", "standard_error"] = "bags"
    has_offset: bool | None = False
    edits: tuple[str, ...] = ()
    covariance: Covariance | None = None

    def __post_init__(self) -> None:
        class_axis = np.shape(self.intercept)
        _require(self.link in LINKS, f"The link is unknown: {self.link!r}")
        _require(
            len(class_axis) <= 1 and (bool(class_axis) or self.link != "softmax"),
            "The intercept does not fit the link",
        )
        _require(self.spread_kind in ("bags", "standard_error"), "The kind of spread is unknown")
        _require(not np.isnan(self.intercept).any(), "The intercept is NaN")
        for feature in self.features:
            feature._check()
        for term in self.terms:
            term._check(self.features, class_axis)

    @property
    def term_names(self) -> list[str]:
        """A main effect is named after its feature, and a pair "a & b"."""
        names = [str(feature.name) for feature in self.features]
        return [" & ".join(names[i] for i in term.features) for term in self.terms]

    @property
    def used_features(self) -> list[int]:
        """The positions of the features that some term holds."""
        return sorted({i for term in self.terms for i in term.features})

    def find_term(self, term: Any) -> int:
        """The position of a term, given as "a", "a & b", ("a", "b") or a position among the terms.

        A tuple is always one term, and holds the names or positions of its features, in any order.
        A number that labels a column is that column's name, and not a position.
        """
        names = [feature.name for feature in self.features]
        if isinstance(term, Integral) and term not in names:
            if not -len(self.terms) <= int(term) < len(self.terms):
                raise ValueError(
                    f"There is no term at position {term}; there are {len(self.terms)} terms."
                )
            return int(term) % len(self.terms)
        if isinstance(term, tuple):
            u = sorted(find_feature(feature, names, "The term") for feature in term)
            found = [k for k, each in enumerate(self.terms) if sorted(each.features) == u]
        else:
            backwards = [" & ".join(str(names[i]) for i in t.features[::-1]) for t in self.terms]
            found = [k for k, name in enumerate(self.term_names) if name == str(term)]
            found = found or [k for k, name in enumerate(backwards) if name == str(term)]
        if len(found) > 1:
            raise ValueError(
                f"The terms at positions {found} are all named {term!r}: pass a tuple."
            )
        if not found:
            raise ValueError(
                f"There is no term named {term!r}. The terms are {quote(self.term_names, 30)}."
            )
        return found[0]

    def terms_of(self, i: int) -> dict[int, int]:
        """For the position of each term that holds feature i, the feature's axis in its table."""
        return {k: t.features.index(i) for k, t in enumerate(self.terms) if i in t.features}

    def bin_weights(self, i: int) -> np.ndarray:
        """The training weight in each bin of feature i, which some term must hold.

        A pair knows only its coarse bins, so without a main effect each is shared evenly.
        """
        k, axis = next(iter(self.terms_of(i).items()))
        places = self.features[i].bin_map(in_pair=len(self.terms[k].features) == 2)
        return self.terms[k].marginal(axis)[places] / np.bincount(places)[places]

    def histogram(self, i: int) -> tuple[np.ndarray, np.ndarray]:
        """The finest cuts of feature i for which the training weights are known, and those."""
        return self.features[i].histogram or (self.features[i].cuts, self.bin_weights(i))

    def half_widths(self, k: int, level: float = 0.95) -> np.ndarray | None:
        """How far each score's confidence interval reaches in term k; None if it has no band."""
        spread = self.terms[k].spread
        if spread is None or self.spread_kind != "standard_error":
            return None
        return self.t_quantile(level) * spread

    def t_quantile(self, level: float) -> float:
        """How many standard errors an interval reaches: at 0.95, 1.96 or more."""
        dof = np.inf if self.covariance is None else self.covariance.dof
        return float(stdtrit(min(dof, 1e9), (1 + level) / 2))

    def eval_terms(self, X: np.ndarray) -> np.ndarray:
        """What each term adds to each row: rows × terms (× classes)."""
        bins = self._bins(self._checked(X))
        parts = np.empty((len(X), len(self.terms), *np.shape(self.intercept)))
        for k, term in enumerate(self.terms):
            parts[:, k] = self._look_up(term, bins)
        return parts

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        """The prediction on the link scale."""
        X = self._checked(X)
        total = np.zeros((len(X), *np.shape(self.intercept)))
        for first in range(0, len(X), _BLOCK):
            bins = self._bins(X[first : first + _BLOCK])
            for term in self.terms:
                total[first : first + _BLOCK] += self._look_up(term, bins)
        return self.intercept + total

    def predict(self, X: np.ndarray) -> np.ndarray:
        """E[y], which for a classifier is a probability."""
        return self.inverse_link(self.decision_function(X))

    def inverse_link(self, score: np.ndarray) -> np.ndarray:
        """From the link scale to E[y]."""
        return LINKS[self.link].inverse(score)

    def term_importances(self, importance_type: str = "rms") -> np.ndarray:
        """Each term's sqrt(E[f²]) or, with "avg_weight", its mean absolute score.

        With three or more classes, it is the mean over them. "min_max" is the table's range.
        """
        if importance_type == "min_max":
            return np.array([np.ptp(term.scores) for term in self.terms])
        measures = {"rms": term_weight, "avg_weight": mean_absolute_score}
        if importance_type not in measures:
            raise ValueError(
                "importance_type must be 'rms', 'avg_weight' or 'min_max', "
                f"not {importance_type!r}."
            )
        importances = []
        for term in self.terms:
            w = term.weights.ravel()
            by_class = np.where(w > 0, term.scores.reshape(len(w), -1).T, 0)
            unit = 2.0 ** (np.frexp(np.abs(by_class).max())[1] - 1)  # so that no square overflows
            sizes = [measures[importance_type](f / unit, w) for f in by_class]
            importances.append(unit * np.mean(sizes))
        return np.array(importances)

    def centred(self) -> "AdditiveModel":
        """The same predictions on the training rows, with E[f_u] = 0 for every term.

        A missing or unseen bin that no training row fell in is set to 0, the average.
        """
        terms, intercept = [], self.intercept
        for term in self.terms:
            unvisited = unvisited_edges(term.weights)
            scores = term.scores - term.mean
            scores[unvisited] = 0
            spread = None if term.spread is None else term.spread.copy()
            if spread is not None:
                spread[unvisited] = 0
            terms.append(replace(term, scores=scores, spread=spread))
            intercept = intercept + term.mean
        return replace(self, terms=tuple(terms), intercept=intercept)

    def logged(self, edit: str, **changes: Any) -> "AdditiveModel":
        """The model with these fields changed, and one more sentence in `edits`."""
        return replace(self, edits=(*self.edits, edit), **changes)

    def _checked(self, X: np.ndarray) -> np.ndarray:
        X = np.asarray(X, dtype=float)
        if X.ndim != 2 or X.shape[1] != len(self.features):
            raise ValueError(f"X has shape {X.shape}; it needs {len(self.features)} columns.")
        return X

    def _bins(self, X: np.ndarray) -> Bins:
        fine = [feature.bins(x) for feature, x in zip(self.features, X.T)]
        return [(bins, f.bin_map(in_pair=True)[bins]) for f, bins in zip(self.features, fine)]

    def _look_up(self, term: Term, bins: Bins, table: np.ndarray | None = None) -> np.ndarray:
        """Each row's entry in a table shaped like the term's scores; by default, in those."""
        table = term.scores if table is None else table
        return table.reshape(-1, *np.shape(self.intercept)).take(term.cells(bins), axis=0)


def find_feature(feature: Any, names: Sequence[str | int], parameter: str) -> int:
    """The column that a name or a position refers to.

    >>> find_feature("b", ["a", "b"], "exclude"), find_feature(1, ["a", "b"], "exclude")
    (1, 1)

    An integer is a label wherever labels and positions could be confused.

    >>> find_feature(1, [1, 2], "exclude")
    0
    """
    texts = [str(name) for name in names]
    if isinstance(feature, str) and feature in texts:
        return texts.index(feature)
    by_position = not any(name in range(len(names)) for name in names)
    if isinstance(feature, Integral) and not isinstance(feature, bool):
        if feature in names:
            return names.index(feature)
        if by_position and 0 <= int(feature) < len(names):
            return int(feature)
    near = get_close_matches(str(feature), texts, n=1)
    raise ValueError(
        f"{parameter} refers to the unknown feature {feature!r}. Use a column name "
        f"({quote(names, 10)})"
        + (f" or a position from 0 to {len(names) - 1}." if by_position else ".")
        + (f" Did you mean {near[0]!r}?" if near else "")
    )


def _require(condition: bool | np.bool_, fault: str) -> None:
    if not condition:
        raise ValueError(f"{fault}.")


def _last_rows(ordered: np.ndarray, b: int, w: np.ndarray | None) -> np.ndarray:
    """Where the bins of plain.binning.equal_frequency_cuts end among these sorted values."""
    ends = np.flatnonzero(np.append(ordered[1:] != ordered[:-1], True))  # of each value's rows
    if w is None and len(ends) == len(ordered) > b:  # the same without ties, and far quicker
        return np.ceil((np.arange(1, b) - 5e-7) * len(ends) / b - 1.5).astype(int)
    sizes = np.diff(ends, prepend=-1)
    weights = sizes if w is None else np.add.reduceat(w, ends + 1 - sizes)
    return ends[np.flatnonzero(np.diff(equal_weight_groups(weights, b)))]


def _bisect(x: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    """plain.binning.bin_codes, for all rows in step: with no branch to guess, it is quicker."""
    bins, cuts = (~np.isnan(x)).astype(np.intp), np.asarray(cuts, dtype=float)
    searched = np.flatnonzero(x > cuts.min(initial=np.inf))  # in a column of counts, few rows
    x, below, depth = x.take(searched), np.zeros(len(searched), np.intp), len(cuts).bit_length()
    if len(x) > 4096 and 1e-300 < (reach := cuts[-1] / 2 - cuts[0] / 2) < 1e300:
        # An even grid gives a head start: only the cuts in a value's own cell are left to search.
        of_x, of_cuts = (
            ((np.minimum(v, cuts[-1]) - cuts[0]) * (2048 / reach)).astype(np.intp)
            for v in (x, cuts)
        )
        counts = np.bincount(of_cuts)
        below, depth = (counts.cumsum() - counts).take(of_x), int(counts.max()).bit_length()
    padded = np.concatenate([cuts, np.full(2**depth, np.inf)])
    for stride in 2 ** np.arange(depth)[::-1]:
        below += stride * (padded[stride - 1 :].take(below) < x)
    bins[searched] = below + 1
    return bins


def indicators(places: np.ndarray, width: int) -> csr_array:
    """One-hot coding: each row has a 1 at its place or, given a row of places, at each of them."""
    columns = places.astype(np.int32).ravel()
    starts = np.arange(len(places) + 1) * prod(places.shape[1:])
    return csr_array((np.ones(len(columns)), columns, starts), shape=(len(places), width))


def unvisited_edges(weights: np.ndarray) -> np.ndarray:
    """True for the cells of every missing or unseen bin that holds no training row."""
    unvisited = np.zeros(weights.shape, dtype=bool)
    for axis in range(weights.ndim):
        for edge in 0, -1:
            if not np.moveaxis(weights, axis, 0)[edge].any():
                np.moveaxis(unvisited, axis, 0)[edge] = True
    return unvisited
