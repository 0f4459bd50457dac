"""The GA2M as scikit-learn estimators: they check the input and hand the work to the engine."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from ga2m_ref._estimators.predicting import AdditiveClassifier, AdditiveRegressor
from ga2m_ref._fit.boosting.fit import fit_model
from ga2m_ref._fit.boosting.progress import is_watched
from ga2m_ref._fit.boosting.settings import DEFAULT_INTERACTIONS, DEFAULT_MAX_BINS, Settings
from ga2m_ref._fit.records import Fit, Rows
from ga2m_ref._inputs import parameters
from ga2m_ref._inputs.parameters import MAX_BAGS, MAX_INTERACTION_BINS, one_of, share, whole_number
from ga2m_ref.explain._frame import Frame


@dataclass(kw_only=True, eq=False, repr=False)
class _Boosted:
    """What the regressor and the classifier share: the parameters, and the engine."""

    interactions: int | str | Sequence[Sequence[str | int]] | None = DEFAULT_INTERACTIONS
    keep_weak_pairs: bool = Settings.keep_weak_pairs
    max_bins: int = DEFAULT_MAX_BINS
    max_interaction_bins: int | None = Settings.max_interaction_bins
    outer_bags: int = Settings.outer_bags
    validation_size: float = Settings.validation_size
    learning_rate: float = Settings.learning_rate
    max_rounds: int = Settings.max_rounds
    early_stopping_rounds: int = Settings.early_stopping_rounds
    min_samples_leaf: int = Settings.min_samples_leaf
    feature_types: Sequence[Any] | Mapping[Any, Any] | None = None
    exclude: Sequence[Any] | None = None
    monotone_constraints: Sequence[int] | Mapping[Any, int] | None = None
    weight_kind: Literal["counts", "relative"] | None = None
    n_jobs: int | None = Settings.n_jobs
    random_state: int | np.random.RandomState | None = Settings.seed
    progress: bool | None = None

    @property
    def pair_ranking_(self: Any) -> pd.DataFrame:
        """The pairs that FAST ranked, strongest first. Empty if ``interactions`` is 0 or a list.

        The columns are ``pair``, ``i``, ``j`` (positions), ``strength``, ``in_model``, ``z`` and
        ``unproven``, which marks a pair that was kept without passing its test.
        z is the evidence for the pair, in standard deviations of chance, once the pairs chosen
        before it are accounted for. It is NaN for a pair too far down to be tested.
        """
        ranking = Frame(self._state.table("pair_ranking_"))
        terms = {term.features: term for term in self.model_.terms}
        found = [terms.get(pair) for pair in zip(ranking.i, ranking.j)]
        return ranking.assign(
            in_model=np.array([term is not None for term in found], bool),
            unproven=np.array([term is not None and term.unproven for term in found], bool),
        )

    @property
    def validation_curve_(self: Any) -> pd.DataFrame:
        """The mean deviance on the held-out rows (``loss``), by ``stage`` and ``round``.

        The stages are "mains" and "pairs", and round 0 is the start of each.
        """
        return Frame(self._state.table("validation_curve_"), copy=True)

    def _run_engine(self, rows: Rows) -> Fit:
        settings = read_settings(self, [feature.name for feature in rows.features])
        check_against_data(settings, rows)
        return fit_model(rows, settings)


@dataclass(kw_only=True, eq=False, repr=False)
class GA2MRegressor(_Boosted, AdditiveRegressor):
    """An Explainable Boosting Machine for a number: g(E[y]) = β₀ + Σ fᵢ(xᵢ) + Σ fᵢⱼ(xᵢ, xⱼ).

    A feature is given by its name or its position. If the columns have integer labels that
    could be mistaken for positions, an integer always means the label.

    Args:
        interactions: The most pairs to keep, as a count or as a multiple of the number of
            features (``"3x"``). A pair is kept if it passes a statistical test. Weaker ones are
            kept, and marked as unproven, if held-out rows show that they help as a whole. Or a
            list of pairs, which are all kept unless a feature is constant. 0 or None gives a GAM.
        keep_weak_pairs: Fill up that count with FAST's best pairs, though they failed the test.
            The loss is often a little lower, but such a pair may be only noise.
        max_bins: The most equal-frequency bins of a numeric feature's main effect.
        max_interaction_bins: The most bins along each axis of a pair. None chooses about
            √rows, from 32 to 128, and lets a category keep up to 1,024 levels.
        outer_bags: How many models are averaged, each with its own validation rows. They are
            also the jackknife that gives the intervals, so one bag gives none.
        validation_size: The share of the rows that each bag holds out. With 0, nothing stops
            the boosting before ``max_rounds``, no category is shrunk, and no pair is left out.
        learning_rate: The largest share of a Newton step that a tree takes, above 0 and at most 1.
            The rate starts low, and rises towards this while validation improves. With early
            stopping, the held-out rows then scale each round by a factor from 0 to 2.
        max_rounds: The most rounds of each stage: the main effects, the pairs, and any weak pairs.
        early_stopping_rounds: Stop after this many rounds without a better validation loss.
            0 never stops early.
        min_samples_leaf: The fewest training rows in a leaf of a tree. Categories and features
            with two values have no trees: a rare level is shrunk towards the mean instead.
        feature_types: A list with an entry for each feature, or a dict by name, of
            ``"continuous"``, ``"nominal"``, a list of the levels in order, or None to infer.
            ``"ordinal"`` sorts the levels, and ``"quantile"`` means ``"continuous"``.
        exclude: A list of features and pairs to leave out. An excluded feature is in no pair
            either, and its column is never read.
        monotone_constraints: A list, or a dict by name, of -1 (falling), 0 and 1 (rising). They
            hold for the whole prediction, pairs included, wherever the feature is not missing.
        objective: ``"rmse"``, or ``"pseudo_huber:delta=1.0"``, under which an error far above
            delta (in the unit of y) counts by its size and not its square. With a log link:
            ``"poisson_deviance"`` for counts, ``"gamma_deviance"`` for positive amounts, and
            ``"tweedie_deviance:variance_power=1.5"`` for amounts that are often 0. The colon
            and what follows it may be left out. None is ``"rmse"``, and refuses a few wild
            targets that would decide the fit.
        weight_kind: What ``sample_weight`` means. ``"counts"``: a weight of 2 is two rows.
            ``"relative"``: only the ratios matter, as with exposures or a survey's weights. None
            means relative, and refuses weights that could as well be counts.
        n_jobs: The number of joblib workers. The model does not depend on it. Bags run in teams
            of eight, or four from 100,000 rows, so it helps with more rows or bags than that.
        random_state: The seed: an integer, a ``RandomState``, or None for a new one each fit.
        progress: Whether a long fit shows a progress bar. None shows it in a terminal or a
            notebook, and not in a log file.

    Example:
        >>> x = np.repeat([0.0, 1.0], 200)
        >>> model = GA2MRegressor().fit(pd.DataFrame({"x": x}), 5 + 10 * x)
        >>> model.predict(pd.DataFrame({"x": [0, 1]})).round().tolist()
        [5.0, 15.0]
    """

    objective: str | None = None


class GA2MClassifier(_Boosted, AdditiveClassifier):
    """An Explainable Boosting Machine for two or more classes.

    With two classes, the terms add up to the log-odds of ``classes_[1]``. With more, each term
    has a score for each class, and the softmax turns their sums into probabilities.

    The parameters and attributes are those of :class:`GA2MRegressor`, without ``objective``.
    ``monotone_constraints`` needs two classes, and refers to the probability of ``classes_[1]``.

    Example:
        >>> X = pd.DataFrame({"colour": ["red", "green"] * 100})
        >>> GA2MClassifier().fit(X, ["ripe", "unripe"] * 100).predict(X[:2]).tolist()
        ['ripe', 'unripe']
    """


def read_settings(given: _Boosted, names: parameters.Names) -> Settings:
    """The settings of the given estimator, for a table with these columns."""
    features, pairs = parameters.read_exclude(given.exclude, names)
    interactions = parameters.read_interactions(given.interactions, names)
    if isinstance(interactions, tuple):
        for i, j in interactions:
            if (i, j) in pairs or features & {i, j}:
                raise ValueError(
                    f"interactions asks for the pair {(names[i], names[j])!r}, which exclude "
                    "rules out (excluding a feature excludes its pairs). Remove it from one."
                )
    elif interactions:
        remedy = "pass interactions=0 or a list of pairs"
        parameters.check_candidate_count(len(names) - len(features), remedy)

    progress = one_of(given.progress, "progress", (None, True, False))
    return Settings(
        interactions=interactions,
        keep_weak_pairs=one_of(given.keep_weak_pairs, "keep_weak_pairs", (True, False)),
        exclude=frozenset([*((i,) for i in features), *pairs]),
        monotone=parameters.read_monotone(given.monotone_constraints, names),
        max_interaction_bins=whole_number(
            given.max_interaction_bins, "max_interaction_bins", 2, MAX_INTERACTION_BINS, [None]
        ),
        outer_bags=whole_number(given.outer_bags, "outer_bags", 1, MAX_BAGS),
        validation_size=share(given.validation_size, "validation_size", ends=[0]),
        learning_rate=share(given.learning_rate, "learning_rate", ends=[1]),  # more can diverge
        max_rounds=whole_number(given.max_rounds, "max_rounds", 0),
        early_stopping_rounds=whole_number(given.early_stopping_rounds, "early_stopping_rounds", 0),
        min_samples_leaf=whole_number(given.min_samples_leaf, "min_samples_leaf", 1),
        seed=parameters.read_seed(given.random_state),
        n_jobs=parameters.read_workers(given.n_jobs),
        progress=is_watched() if progress is None else progress,
    )


def check_against_data(settings: Settings, rows: Rows) -> None:
    """The refusals that need to know the features' kinds, the classes or the groups."""
    outputs = int(rows.y.max()) + 1 if rows.loss.link == "softmax" else 1
    for feature, direction in zip(rows.features, settings.monotone):
        if direction:
            parameters.check_can_be_monotone(feature, outputs, "monotone_constraints")
    if rows.groups is not None and settings.validation_size and rows.groups.max() == 0:
        raise ValueError(
            "groups puts every row in one group, so none can be held out for validation. "
            "Pass at least two groups, or no groups."
        )

    copies = outputs * settings.outer_bags
    if len(rows.X) * copies > parameters.MAX_ROW_SCORES:
        raise ValueError(
            f"rows × class scores × outer_bags is {len(rows.X):,} × {outputs} × "
            f"{settings.outer_bags}; the limit is {parameters.MAX_ROW_SCORES:,}. "
            "Lower outer_bags, or fit a sample of the rows."
        )
    bins = np.array([feature.n_bins for feature in rows.features])
    sides = np.minimum(bins, settings.pair_bins(len(rows.X)) + 2)
    cells = int(bins.sum()) + settings.most_pair_cells(sides)
    if cells * copies > parameters.MAX_TABLE_SCORES:
        raise ValueError(
            f"table cells × class scores × outer_bags is {cells:,} × {outputs} × "
            f"{settings.outer_bags}; the limit is {parameters.MAX_TABLE_SCORES:,}. "
            "Lower interactions, max_interaction_bins, max_bins or outer_bags."
        )
