"""Everything that steers a fit. The estimators check these values; the engine trusts them.

The defaults were chosen on planted data and on about forty real tables. Those include the splits
that the benchmarks report, so the reported losses may be a little optimistic.
"""

from dataclasses import dataclass, field

import numpy as np

Pair = tuple[int, int]

DEFAULT_MAX_BINS = 1024  # as InterpretML's. A pass over the rows costs the same with fewer
DEFAULT_INTERACTIONS = "5x"  # only a ceiling, for time and memory: the test decides


@dataclass(frozen=True)
class Accelerations:
    """What the engine adds to the plain layer. `Accelerations.off()` adds nothing.

    `make accelerations` measures what each is worth, on a large table and on small ones.
    """

    dtype: str = "float32"  # half the memory traffic of float64
    # Stumps boosted on one histogram. More save passes, but favour the terms that come first.
    stumps_per_visit: int = 8
    # First rounds, whose cuts are random. With 8 stumps each, they give a shape about 170 cuts.
    smoothing_rounds: int = 7
    # Extra visits in a round, per term, to the terms that gain most. A third stay in turn.
    greedy_ratio: float = 2
    # Root cuts that a pair's tree tries; None tries them all. Its time grows with their number.
    root_candidates: int | None = 6
    warm_up: bool = True  # start at a low rate, and raise it while validation improves
    line_search: bool = True  # scale each round's step to suit the held-out rows; see `validation`
    newton_step_per_round: bool = True  # take the loss's derivatives once a round, not each visit
    # The L2 penalty of a leaf, in rows: the smallest leaf moves 40% of the way, one of 60 rows 90%.
    l2_rows: float = 6
    limit_steps: bool = True  # no row steers a step; see Loss.max_step and `wild_rows`
    missing_leaf: bool = True  # a shape's missing bin is a leaf apart, not the lowest bin
    # Bins for ranking pairs; None uses the pair bins. With more, noise finds better cuts.
    fast_bins: int | None = 16
    ridge_steps: bool = True  # empirical Bayes for categories and surfaces; see `ridge`, `smooth`
    refit: bool = True  # undo the main effects' shrinkage; see `refit`

    @classmethod
    def off(cls) -> "Accelerations":
        return cls(
            dtype="float64",
            stumps_per_visit=1,
            smoothing_rounds=0,
            greedy_ratio=0,
            root_candidates=None,
            warm_up=False,
            line_search=False,
            newton_step_per_round=False,
            l2_rows=0,
            limit_steps=False,
            missing_leaf=False,
            fast_bins=None,
            ridge_steps=False,
            refit=False,
        )


@dataclass(frozen=True)
class Settings:
    """The user's choices, with features given by position. A pair (i, j) has i < j."""

    interactions: int | tuple[Pair, ...] = 0  # at most this many by FAST, or exactly these
    keep_weak_pairs: bool = False  # fill that number with pairs that did not pass the test
    exclude: frozenset[tuple[int, ...]] = frozenset()  # (i,) bars its pairs too
    monotone: tuple[int, ...] = ()  # -1, 0 or 1 for each feature; empty for none
    max_interaction_bins: int | None = None  # None: see pair_bins
    outer_bags: int = 8  # one team; see bags.teams
    validation_size: float = 0.125  # so each row is held out once; 0 runs max_rounds
    learning_rate: float = 0.5  # the warm-up's ceiling: half a Newton step, against overshooting
    max_rounds: int = 500  # for each stage; a guard, as early stopping comes long before
    early_stopping_rounds: int = 2  # enough, as the mean of 8 bags is steady; 0 never stops
    min_samples_leaf: int = 4  # as InterpretML's: no single row gets a step of its own
    seed: int = 42
    n_jobs: int | None = None
    progress: bool = False  # a bar, on a fit that lasts more than a few seconds
    accelerations: Accelerations = field(default_factory=Accelerations)

    def pair_bins(self, rows: int, is_constrained: bool = False) -> int:
        """Bins on an ordered axis of a pair: by default about one row to a cell, 32 to 128.

        Fewer than 32 blur a sharp edge, and more than 128 cost more time than the rows do.
        A constrained main effect may have to take on its pairs' bins, so those get at least 96.
        """
        automatic = min(max(round(rows**0.5), 96 if is_constrained else 32), 128)
        return self.max_interaction_bins or automatic

    def most_pair_cells(self, sides: np.ndarray) -> int:
        """The most cells that the pairs can have together, given each feature's pair bins."""
        if not isinstance(self.interactions, int):
            return int(sum(sides[i] * sides[j] for i, j in self.interactions))
        # FAST may choose the k largest tables, which lie among the k + 1 longest sides.
        longest = np.sort(sides)[::-1][: self.interactions + 1]
        tables = np.outer(longest, longest)[np.triu_indices(len(longest), 1)]
        return int(np.sort(tables)[::-1][: self.interactions].sum())
