"""The skill of the moment, from the discriminator's scores for the last half second."""

import numpy as np

from diayn_serving.arrays import Bools, Floats, Ints

WINDOW_S = 0.5
HOLD_S = 0.15
"""For how long a new answer must lead before it is given."""
# So that one odd row cannot outvote the others in its window.
_LEAST_LOG_PROB = -4.0


class _Debouncer:
    def __init__(self, hold: int, first: int) -> None:
        self._hold, self.value = hold, first
        self._candidate, self._age = -1, 0

    def __call__(self, values: Ints) -> Ints:
        """For each of these, the latest value that has come `hold` times running."""
        if self._candidate == self.value and not np.count_nonzero(values != self.value):
            self._age += len(values)
            return values
        places = np.arange(len(values))
        changed = values != np.concatenate(([self._candidate], values[:-1]))
        ages = places + 1 - np.maximum.accumulate(np.where(changed, places, -self._age))
        settled = np.maximum.accumulate(np.where(ages >= self._hold, places, -1))
        held = np.where(settled >= 0, values[settled], self.value)
        self._candidate, self._age, self.value = int(values[-1]), int(ages[-1]), int(held[-1])
        return held


class Follower:
    """Takes rows one by one or in chunks, with the same result, in constant memory."""

    def __init__(self, skills: int, rate_hz: float) -> None:
        self.recent = np.zeros((max(2, round(WINDOW_S * rate_hz)), skills + 1))
        """The last rows of log q(z | s), each followed by its excess of surprise."""
        hold = max(2, round(HOLD_S * rate_hz))
        self._skill, self._known = _Debouncer(hold, -1), _Debouncer(hold, False)

    def __call__(self, log_probs: Floats, excess: Floats) -> tuple[Ints, Bools]:
        """For each row, the skill, and whether the motion is known."""
        window = len(self.recent)
        joined = np.empty((window + len(excess), self.recent.shape[1]))
        joined[:window], joined[window:, :-1], joined[window:, -1] = self.recent, log_probs, excess
        self.recent = joined[-window:].copy()
        np.maximum(joined, _LEAST_LOG_PROB, out=joined)
        totals = joined.cumsum(0, out=joined)
        sums = totals[window:] - totals[:-window]
        leaders = sums[:, :-1].argmax(1)
        skills = self._skill(leaders)
        known = self._known((sums[:, -1] < 0).astype(int))
        return np.where(skills < 0, leaders, skills), known.astype(bool)
