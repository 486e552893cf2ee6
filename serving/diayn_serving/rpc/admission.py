"""Which calls may be open: not too many, none idle, and no more than memory can take in."""

import asyncio
from time import perf_counter

import psutil

from diayn_serving.errors import DeadlineError, LimitError
from diayn_serving.rpc.call import Call

MEMORY_BYTES = 512 * 2**20
"""Over what the server started with."""
_GROWTH_BYTES, _SPARED, _CHECK_S = 32 * 2**20, 2, 0.025


class Admission:
    def __init__(self, max_streams: int, idle_s: float) -> None:
        self._max_streams, self._idle_s = max_streams, idle_s
        # Counted apart, so that idle streams do not lock out the other calls. Oldest first.
        self._open: dict[bool, dict[Call, None]] = {True: {}, False: {}}

    def admit(self, call: Call) -> None:
        if len(self._open[call.streams]) >= self._max_streams:
            kind = "streams" if call.streams else "calls"
            raise LimitError(f"The server has its limit of {self._max_streams} {kind} open.")
        self._open[call.streams][call] = None

    def release(self, call: Call) -> None:
        self._open[call.streams].pop(call, None)

    def _calls(self) -> list[Call]:
        return [*self._open[False], *self._open[True]]

    async def watch(self) -> None:
        """Runs for ever."""
        await asyncio.gather(self._end_idle_calls(), self._shed_arrivals())

    async def _end_idle_calls(self) -> None:
        # One sweep over all calls is cheaper than a timer for every message.
        while True:
            await asyncio.sleep(self._idle_s / 10)
            long_ago_s = perf_counter() - self._idle_s
            for call in self._calls():
                if call.since_s < long_ago_s:
                    call.end(DeadlineError(f"The call was idle for over {self._idle_s:g} s."))

    async def _shed_arrivals(self) -> None:
        """grpc takes in each message whole, and does not say how large it is until then. So what
        is on its way in shows only as memory."""
        process = psutil.Process()
        mark = limit = process.memory_info().rss + MEMORY_BYTES
        while True:
            await asyncio.sleep(_CHECK_S)
            if sum(map(len, self._open.values())) <= _SPARED:
                continue
            # Freed memory may stay resident, so only further growth counts again.
            if (used := process.memory_info().rss) > mark:
                for call in [call for call in self._calls() if not call.heard][_SPARED:]:
                    call.end(LimitError("Too many large requests are arriving. Try again shortly."))
                mark = used + _GROWTH_BYTES
            mark = min(mark, max(limit, used + _GROWTH_BYTES))
