"""The server's log: a JSON object on each line of standard error."""

import json
import os
import queue
import threading
from contextlib import suppress
from datetime import UTC, datetime

_BACKLOG, _FLUSH_S = 10_000, 0.5


class EventLog:
    """Written by a thread, so that a full pipe costs lines and never a control period."""

    def __init__(self) -> None:
        self._lines: queue.Queue[str] = queue.Queue(_BACKLOG)
        self._writer = threading.Thread(target=self._write, daemon=True)
        self._writer.start()

    def __call__(self, level: str, event: str, **fields: object) -> None:
        time = datetime.now(UTC).isoformat(timespec="milliseconds")
        self._put(json.dumps({"time": time, "level": level, "event": event, **fields}) + "\n")

    def _put(self, line: str) -> None:
        with suppress(queue.Full):
            self._lines.put_nowait(line)

    def _write(self) -> None:
        # Not through sys.stderr, whose lock a blocked thread would still hold at exit.
        while line := self._lines.get():
            with suppress(OSError):
                os.write(2, line.encode())

    def close(self) -> None:
        self._put("")
        self._writer.join(_FLUSH_S)
