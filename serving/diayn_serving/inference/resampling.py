"""From rows at any times to rows a control period apart."""

import numpy as np

from diayn_serving.arrays import Floats
from diayn_serving.errors import InvalidInputError

LONGEST_GAP_S = 0.5
_JITTER, _ROUNDING, _REMEMBERED = 0.1, 1e-3, 15


class Resampler:
    """Interpolates linearly, chunk by chunk. A gap of over half a second is skipped."""

    def __init__(self, period_s: float, what: str) -> None:
        self._period_s, self._what = period_s, what
        self._gap_s = max(LONGEST_GAP_S, 3 * period_s)
        self._last: tuple[Floats, Floats] | None = None
        self._intervals = np.zeros(0)
        self._origin_s = 0.0
        self._phase = 0.0
        """How far the last row lies past the last tick, in periods."""

    def __call__(self, rows: Floats, times: Floats, first_row: int) -> tuple[Floats, Floats]:
        """Maybe no rows, with their times from the very first. A refusal changes nothing."""
        if not np.isfinite(times).all():
            row = first_row + np.flatnonzero(~np.isfinite(times))[0]
            raise InvalidInputError(f"{self._what} has no time in row {row}, counting from 0.")
        if self._last is not None:
            rows, times = np.vstack([self._last[0], rows]), np.hstack([self._last[1], times])
            first_row -= 1
        intervals = np.diff(times)
        typical_s = self._typical_interval(intervals, first_row)
        steps = intervals / self._period_s
        if abs(typical_s / self._period_s - 1) < _JITTER:
            # Already at the right rate: interpolating for jitter would only blur a fast gait.
            steps, self._phase = np.maximum(steps.round(), intervals > 0), 0.0
        steps[intervals > self._gap_s] = 1
        places = self._phase + np.hstack([0, steps.cumsum()])
        ticks = np.arange(self._last is not None, np.floor(places[-1] + _ROUNDING) + 1)
        if self._last is None:
            self._origin_s = float(times[0])
        self._last = rows[-1:].copy(), times[-1:].copy()
        self._phase = places[-1] - np.floor(places[-1] + _ROUNDING)

        after = np.minimum(np.searchsorted(places, ticks - _ROUNDING), len(places) - 1)
        before = np.maximum(after - 1, 0)
        back = (places[after] - ticks) / np.maximum(places[after] - places[before], _ROUNDING)
        back[np.abs(back) < _ROUNDING] = 0
        at = times[after] - self._origin_s - back * (times[after] - times[before])
        if not back.any():
            return rows[after], at
        return rows[after] - back.astype(np.float32)[:, None] * (rows[after] - rows[before]), at

    def _typical_interval(self, intervals: Floats, first_row: int) -> float:
        if (intervals < 0).any():
            row = first_row + 1 + np.flatnonzero(intervals < 0)[0]
            raise InvalidInputError(
                f"{self._what} goes back in time at row {row}, counting from 0. Sort it by time, "
                "or give each episode by itself."
            )
        known = np.hstack([self._intervals, intervals])
        typical_s = float(np.sort(known)[len(known) // 2]) if len(known) else self._period_s
        if len(known) >= 4 and typical_s == 0:
            raise InvalidInputError(f"{self._what} repeats its times. Save them with more digits.")
        if len(known) >= 4 and typical_s > self._gap_s:
            raise InvalidInputError(
                f"{self._what} has rows {typical_s:.4g} s apart, too few to show a motion. If its "
                "time is not in seconds, call the column time_ms, time_us or time_ns."
            )
        self._intervals = known[-_REMEMBERED:]
        return typical_s
