"""The caller's end of one call, as a handler sees it."""

import asyncio
from collections.abc import Awaitable, Callable
from time import perf_counter
from typing import TYPE_CHECKING, Any

from diayn_serving.errors import DiaynError
from diayn_serving.local import Model
from diayn_serving.rpc.models import Models

if TYPE_CHECKING:
    from diayn_serving.rpc.metrics import Metrics


class Call:
    def __init__(
        self, name: str, streams: bool, context: Any, models: Models, metrics: "Metrics | None"
    ) -> None:
        self.name, self.streams, self.model_name = name, streams, ""
        self.heard, self.since_s = False, perf_counter()
        """Whether a message has come, and when the last one did or the call began."""
        self.cause: DiaynError | None = None
        self._context, self._models, self._metrics = context, models, metrics
        self._task = asyncio.current_task()
        self._timer: Callable[[float], None] | None = None

    def model(self, name: str) -> Model:
        """Choose the call's model, once. Its version stays, whatever is deployed later."""
        self.model_name = name = self._models.resolve(name)
        if metrics := self._metrics:
            self._timer = metrics.timer(name, self.name)
            if self.streams:
                metrics.streams(name, self.name).inc()
        return self._models.live[name].model

    async def read(self) -> bytes | None:
        """None once the caller has finished."""
        content = await self._context.read()
        self.heard, self.since_s = True, perf_counter()
        return content if isinstance(content, bytes) else None

    def write(self, content: bytes) -> Awaitable[None]:
        self.answered()
        return self._context.write(content)

    def answered(self) -> None:
        if self._timer:
            self._timer(perf_counter() - self.since_s)

    def end(self, cause: DiaynError) -> None:
        """From outside its handler."""
        if self._task and not self.cause:
            self.cause = cause
            self._task.cancel()
