"""The GA2M as scikit-learn estimators: they check the input and hand the work to the engine."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from ga2m_ref._estimators.predicting import AdditiveClassifier, AdditiveRegressor
from ga2m_ref._fit.boosting.fit import fit_model
from ga2m_ref._fit.boosting.settings import DEFAULT_INTERACTIONS, DEFAULT_MAX_BINS, Settings
from ga2m_ref._fit.records import Fit, Rows
from ga2m_ref._inputs.engine_settings import check_against_data, read_settings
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
        learning_rate: The largest share of a Newton step that is taken, above 0 and at most 1.
            The rate starts low, and rises towards this while validation improves.
        max_rounds: The most rounds, for the main effects and again for the pairs.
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
