"""From a recording's rows to the discriminator's scores, a chunk at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from diayn_serving.arrays import Bools, Floats, Ints, all_finite
from diayn_serving.bundle import Bundle
from diayn_serving.errors import InvalidInputError
from diayn_serving.inference.following import Follower
from diayn_serving.inference.resampling import Resampler
from diayn_serving.inference.views import ViewReader
from diayn_serving.recording import Recording

# Matching names takes longer than scoring a short recording does.
_READERS: WeakKeyDictionary[Bundle, Callable[..., ViewReader]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Scores:
    """For T rows at the bundle's rate."""

    times: Floats
    log_probs: Floats
    excess: Floats
    """The surprise at arriving in each row, less the threshold for brief motion. 0 in the first."""
    skills: Ints
    known: Bools


class Scorer:
    """One motion, which may come in many parts. A part with another view starts it afresh."""

    def __init__(self, bundle: Bundle, view: str = "") -> None:
        self._bundle, self._asked = bundle, view
        self._reader: ViewReader | None = None
        self._columns: tuple[str, ...] = ()
        self.view = bundle.manifest.views[0]
        self._restart("")

    def _restart(self, what: str) -> None:
        robot = self._bundle.robot
        self.follower = Follower(len(self._bundle.skill_names), robot.rate_hz)
        self._resample = Resampler(robot.period_s, what)
        self._last: Floats | None = None
        self._given = self.steps = 0

    def __call__(self, recording: Recording) -> Iterator[Scores]:
        for rows, times in recording.in_parts():
            values = self._reader_for(recording, rows)(rows, self._given)
            if times is None:
                at = (self.steps + np.arange(len(rows))) * self._bundle.robot.period_s
            else:
                values, at = self._resample(values, times, self._given)
            if len(values):
                yield self._score(values, at, recording.name)
            self._given += len(rows)

    def _reader_for(self, recording: Recording, rows: NDArray[Any]) -> ViewReader:
        if self._reader is None or recording.columns != self._columns:
            bundle, columns = self._bundle, recording.columns
            if bundle not in _READERS:
                _READERS[bundle] = lru_cache(16)(partial(ViewReader, bundle.manifest))
            reader = _READERS[bundle](columns, rows.shape[1], recording.name, self._asked)
            if self._reader is None or reader.view is not self.view:
                self._restart(recording.name)
            self._reader, self._columns, self.view = reader, columns, reader.view
        return self._reader

    def _score(self, values: Floats, times: Floats, what: str) -> Scores:
        joined = np.concatenate([values[:1] if self._last is None else self._last, values])
        log_probs, surprise = self._bundle.discriminator(self.view, joined)
        if not (all_finite(log_probs) and all_finite(surprise)):
            raise InvalidInputError(f"{what} has values too large to be robot state.")
        excess = surprise - np.float32(self.view.novelty_threshold + self.view.brief_margin)
        if self._last is None:
            excess[0] = 0
        self._last, self.steps = joined[-1:], self.steps + len(values)
        return Scores(times, log_probs[1:], excess, *self.follower(log_probs[1:], excess))
