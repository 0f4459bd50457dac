"""The boosting schedule: each round's learning rate and kind of cuts, and when to stop.

smoothing   The first rounds draw their cuts at random, which gives smooth shapes. They end
            early if a round does not lower the validation loss.
searching   The later rounds take the best cuts, which find the jumps.
warm-up     The rate starts low, and grows after each round that made progress.
stopping    The stage ends after `patience` searching rounds in a row without progress.

Pairs begin with their smooth surfaces instead, so they need neither smoothing nor a warm-up.
Under a constraint they do, because a long step that is then made monotone can do harm.
"""

from ga2m_ref._fit.boosting.settings import Settings

_FIRST_RATE = 0.04  # low enough that a table of pure noise stops before it has fitted any
_GROWTH = 1.2  # reaches the default rate in 14 rounds
_TOLERANCE = 2e-3  # of the loss, per unit of rate: a smaller gain is no progress


class Schedule:
    """Read `rate` and `is_smoothing` before a round, and call `advance` after it."""

    def __init__(self, settings: Settings, validates: bool, starts_gently: bool) -> None:
        self.patience = settings.early_stopping_rounds if validates else 0  # 0 never stops
        quick, self.top_rate = settings.accelerations, settings.learning_rate
        warms_up = starts_gently and quick.warm_up
        self.rate = min(_FIRST_RATE, self.top_rate) if warms_up else self.top_rate
        self.rounds_left = settings.max_rounds
        self.smoothing_left = min(starts_gently * quick.smoothing_rounds, settings.max_rounds // 2)
        self.rounds_without_progress = 0

    @property
    def is_smoothing(self) -> bool:
        return self.smoothing_left > 0

    @property
    def is_over(self) -> bool:
        return self.rounds_left == 0 or 0 < self.patience <= self.rounds_without_progress

    def advance(self, curve: list[float]) -> bool:
        """Plan the next round from the validation losses so far. True if the last is the best."""
        self.rounds_left -= 1
        gain = min(curve[:-1]) - curve[-1] if self.patience else float("inf")
        if self.is_smoothing:
            self.smoothing_left = self.smoothing_left - 1 if gain > 0 else 0
        elif self.patience:
            made_progress = gain > _TOLERANCE * self.rate * curve[-1]
            self.rounds_without_progress = 0 if made_progress else self.rounds_without_progress + 1
        if not self.rounds_without_progress:
            self.rate = min(self.rate * _GROWTH, self.top_rate)
        return gain > 0
