"""Cutting a recording where the skill of the moment changes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from diayn_serving.arrays import Bools, Floats, Ints
from diayn_serving.calls import Segment
from diayn_serving.inference.following import HOLD_S, WINDOW_S

_UNKNOWN = -1
_LAG_S = WINDOW_S / 2 + HOLD_S
# A robot passes through other gaits on its way to a new one. They count towards that one.
_SHORTEST_S, _LONGEST_PASSAGE_S = 0.75, 2.0


@dataclass(slots=True)
class _Run:
    label: int
    start_s: float
    nearest: int = 0


class Segmenter:
    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self._runs: list[_Run] = []
        self._since_s = self._end_s = 0.0
        self._total = np.zeros(len(names))

    def add(self, skills: Ints, known: Bools, log_probs: Floats, times: Floats) -> None:
        labels = np.where(known, skills, _UNKNOWN)
        starts = np.hstack([0, np.flatnonzero(labels[1:] != labels[:-1]) + 1]).tolist()
        for start, end in zip(starts, [*starts[1:], len(labels)], strict=True):
            if not self._runs or labels[start] != self._runs[-1].label:
                self._begin(int(labels[start]), max(float(times[start]) - _LAG_S, 0.0))
            if labels[start] == _UNKNOWN:
                self._total += log_probs[start:end].sum(0)
                self._runs[-1].nearest = int(self._total.argmax())
        self._end_s = float(times[-1])

    def _begin(self, label: int, time_s: float) -> None:
        runs, start_s = self._runs, time_s
        brief = time_s - self._since_s < _SHORTEST_S
        if runs and brief and time_s - runs[-1].start_s < _LONGEST_PASSAGE_S:
            start_s = runs.pop().start_s
        self._since_s = time_s
        if runs and runs[-1].label == label:
            self._since_s = runs[-1].start_s
        else:
            runs.append(_Run(label, start_s))
            if label == _UNKNOWN:
                self._total[:] = 0

    def segments(self) -> tuple[Segment, ...]:
        ends = [*(run.start_s for run in self._runs[1:]), self._end_s]
        skills = [run.nearest if run.label == _UNKNOWN else run.label for run in self._runs]
        return tuple(
            Segment(round(run.start_s, 6), round(end, 6), skill, self._names[skill], run.label >= 0)
            for run, end, skill in zip(self._runs, ends, skills, strict=True)
        )
