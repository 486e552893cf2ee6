"""The guard's decisions. It imports little, so that little can go wrong with it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

HEARTBEAT, ALARM, COMMANDS = "diayn_heartbeat", "diayn_alarm", "commands"


@dataclass(frozen=True)
class Beat:
    """The fields of the message `Heartbeat`."""

    session: int
    commanding: bool
    surrendered: bool
    timeout_s: float
    period_s: float
    target: Sequence[float]
    step: Sequence[float]


class Guard:
    """Once it has tripped, it commands until a node starts a goal."""

    def __init__(self) -> None:
        self.tripped = 0
        """The session that it has taken over, or 0."""
        self._beat: Beat | None = None
        self._last: Sequence[float] = ()
        self._heard_s = self._sent_s = -math.inf

    def on_beat(self, beat: Beat, now_s: float) -> None:
        same = self._beat is not None and beat.session == self._beat.session
        # Another node that is passive, such as one started again, must not call the guard off.
        if self.tripped if same else not beat.commanding:
            return
        if not same:
            self._last = ()
        self._beat, self._heard_s, self.tripped = beat, now_s, 0

    def on_command(self, command: Sequence[float]) -> None:
        if not self.tripped and all(map(math.isfinite, command)):
            self._last = command

    def command(self, now_s: float) -> Sequence[float] | None:
        """Call it every few milliseconds."""
        beat = self._beat
        if beat is None or not beat.commanding:
            return None
        if beat.surrendered or now_s - self._heard_s > beat.timeout_s:
            self.tripped = beat.session
        if not self.tripped or now_s - self._sent_s < beat.period_s:
            return None
        if not beat.step:
            self._last = beat.target or self._last
        elif len(self._last) == len(beat.step):
            moves = zip(self._last, beat.target or self._last, beat.step, strict=True)
            self._last = [min(max(to, at - step), at + step) for at, to, step in moves]
        else:
            # With no command heard there is nothing to undo, and no place to ramp from.
            return None
        self._sent_s = now_s
        return self._last
