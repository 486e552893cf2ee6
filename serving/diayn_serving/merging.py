"""Messages from several sensors, each at its own rate, as the rows of one recording."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from diayn_serving.arrays import Floats
from diayn_serving.inference.resampling import LONGEST_GAP_S
from diayn_serving.ros_messages import IMU, JOINTS, ODOMETRY

Stream = tuple[str, tuple[str, ...]]
"""A kind of message, and its columns in sorted order."""

_PRIORITY = [JOINTS, IMU, ODOMETRY]
_MOST_KEPT = 2000


@lru_cache(256)
def stream_of(kind: str, columns: tuple[str, ...]) -> tuple[Stream, list[int]]:
    """And the order that sorts the message's values."""
    order = sorted(range(len(columns)), key=columns.__getitem__)
    return (kind, tuple(columns[at] for at in order)), order


class Merger:
    """A row for each message of the leading stream, with the nearest message of each other one."""

    def __init__(self, streams: Iterable[Stream]) -> None:
        ranked = sorted(streams, key=lambda s: (_PRIORITY.index(s[0]), -len(s[1]), s[1]))
        self._messages: dict[Stream, list[list[float]]] = {stream: [] for stream in ranked}
        names = [name for _, columns in ranked for name in columns]
        self.columns = tuple(dict.fromkeys(names))
        self._first = [names.index(name) for name in self.columns]

    def add(self, kind: str, columns: tuple[str, ...], stamp_s: float, values: list[float]) -> None:
        """A message of a stream that it was not made for is ignored."""
        stream, order = stream_of(kind, columns)
        if (messages := self._messages.get(stream)) is not None:
            messages.append([stamp_s, *(values[at] for at in order)])

    def take(self, final: bool = False) -> tuple[Floats, Floats]:
        """The rows, and their stamps, that no later message can change. There may be none."""
        lead, *others = self._messages.values()
        count = len(lead)
        if lead and others and not final:
            heard_s = min(other[-1][0] if other else -np.inf for other in others)
            due_s = max(heard_s, lead[-1][0] - LONGEST_GAP_S)
            count = next((at for at, message in enumerate(lead) if message[0] > due_s), count)
        taken = np.array(lead[:count])
        del lead[:count]
        rows, stamps = np.zeros((0, len(self.columns))), np.zeros(0)
        if count and all(others):
            stamps, parts, whole = taken[:, 0], [taken[:, 1:]], np.ones(count, bool)
            for messages in others:
                other = np.array(messages)
                nearest = np.searchsorted((other[1:, 0] + other[:-1, 0]) / 2, stamps)
                whole &= np.abs(other[nearest, 0] - stamps) <= LONGEST_GAP_S
                parts.append(other[nearest, 1:])
                del messages[: nearest[-1]]
            rows, stamps = np.hstack(parts)[whole][:, self._first], stamps[whole]
        for messages in others:
            del messages[:-_MOST_KEPT]
        return rows, stamps
