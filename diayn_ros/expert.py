"""Watching an expert's topics. No ROS in here."""

import math

from diayn_serving.calls import Inference
from diayn_serving.errors import InvalidInputError
from diayn_serving.local import Model
from diayn_serving.merging import Merger, Stream, stream_of
from diayn_serving.pilots import SILENCE_S
from diayn_serving.recording import Recording

_MOST_STREAMS = 64


class Expert:
    """The topics that are being heard choose the view. `now_s` is a steady clock."""

    def __init__(self, model: Model, view: str = "") -> None:
        self.model, self._view = model, view
        self._watch = model.watch(view)
        self._heard: dict[Stream, tuple[float, float]] = {}
        """The newest stamp of each stream, and when it came."""
        self._merger: Merger | None = None
        self._due_s = -math.inf

    def add(
        self, kind: str, columns: tuple[str, ...], stamp_s: float, values: list[float], now_s: float
    ) -> None:
        stream, stamp_s = stream_of(kind, columns)[0], stamp_s or now_s
        last = self._heard.get(stream)
        if not columns or (last is None and len(self._heard) == _MOST_STREAMS):
            return
        if last and stamp_s < last[0] - SILENCE_S:
            # As when a bag starts again.
            self._heard.clear()
            self._watch, last = self.model.watch(self._view), None
        elif last and stamp_s <= last[0]:
            return
        self._heard[stream] = stamp_s, now_s
        if last is None or self._merger is None:
            self._merger = Merger(self._heard)
        self._merger.add(kind, columns, stamp_s, values)

    def poll(self, now_s: float) -> Inference | str | None:
        """The skill of the moment, why there is none, or None where nothing is new."""
        if self._merger is None or now_s < self._due_s:
            return None
        # A little under a period, so that a fast expert costs no more than one at our own rate.
        self._due_s = now_s + 0.7 * self.model.bundle.robot.period_s
        live = {s: heard for s, heard in self._heard.items() if now_s - heard[1] <= SILENCE_S}
        if len(live) < len(self._heard):
            self._heard, self._merger = live, Merger(live) if live else None
        if self._merger is None:
            self._watch = self.model.watch(self._view)
            return "The expert has fallen silent."
        rows, stamps = self._merger.take()
        if not len(rows):
            self._due_s = now_s
            return None
        try:
            recording = Recording("The expert", self._merger.columns, [(rows, stamps)])
            return self._watch.exchange(recording)
        except InvalidInputError as error:
            self._watch, self._due_s = self.model.watch(self._view), now_s + SILENCE_S
            return str(error)
