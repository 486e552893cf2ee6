"""A client's two-way stream."""

import math
import queue
import threading
import time
from contextlib import suppress
from typing import Any

import grpc

from diayn_serving.errors import DiaynError
from diayn_serving.rpc import statuses


class Stream:
    """One request and one response at a time. grpc's own deadline covers only a whole stream."""

    def __init__(self, method: Any, address: str, timeout_s: float) -> None:
        self._address, self._timeout_s = address, timeout_s
        self._requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._responses = method(iter(self._requests.get, None))
        self._due = math.inf
        self._late = False
        self._closed = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def _watch(self) -> None:
        while not self._closed.wait(min(self._timeout_s, self._due - time.monotonic())):
            if time.monotonic() >= self._due:
                self._late = True
                self.close()

    def exchange(self, request: Any) -> Any:
        if self._closed.is_set():
            raise statuses.silence(self._address)
        self._due = time.monotonic() + self._timeout_s
        self._requests.put(request)
        try:
            return next(self._responses)
        except (grpc.RpcError, StopIteration) as failure:
            self.close()
            raise self._error(failure) from None
        finally:
            self._due = math.inf

    def _error(self, failure: Exception) -> DiaynError:
        if self._late or isinstance(failure, StopIteration):
            return statuses.silence(self._address, self._timeout_s if self._late else None)
        return statuses.error_of(failure, self._address)

    def finish(self) -> None:
        """Wait for the status that follows the last response, so that it counts as no cancel."""
        self._due = time.monotonic() + self._timeout_s
        with suppress(grpc.RpcError):
            next(self._responses, None)
        self.close()

    def close(self) -> None:
        self._closed.set()
        self._requests.put(None)
        self._responses.cancel()
