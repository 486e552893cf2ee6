"""Large messages, which are worked on away from the control streams."""

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from diayn_serving.errors import LimitError
from diayn_serving.rpc.wire import MAX_MESSAGE_BYTES

INLINE_BYTES = 4096
MAX_BACKLOG_BYTES = 2 * MAX_MESSAGE_BYTES

_Result = TypeVar("_Result")


class Bulk:
    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        workers = max(1, (os.cpu_count() or 1) - 1)
        # Two queues, so that a stream's rows never wait behind someone's whole recording.
        self._calls, self._streams = ThreadPoolExecutor(workers), ThreadPoolExecutor(workers)
        self._backlog = 0

    async def run(
        self, work: Callable[[bytes], _Result], content: bytes, streaming: bool = False
    ) -> _Result:
        if len(content) <= INLINE_BYTES:
            return work(content)
        # A request that is small beside the limit is never turned away for the large ones.
        allowed = MAX_BACKLOG_BYTES * (1 if len(content) > 2**20 else 1.25)
        if self._backlog + len(content) > allowed:
            raise LimitError(
                f"Over {MAX_BACKLOG_BYTES >> 20} MiB of requests are waiting. Try again shortly."
            )
        self._backlog += len(content)
        try:
            pool = self._streams if streaming else self._calls
            return await self._loop.run_in_executor(pool, work, content)
        finally:
            self._backlog -= len(content)
