"""What happens around every call: its token, the limits, its status, and the records of it."""

import asyncio
import hmac
import traceback
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any

import grpc

from diayn_serving.errors import AuthenticationError, DiaynError, LimitError
from diayn_serving.rpc import statuses
from diayn_serving.rpc.admission import Admission
from diayn_serving.rpc.call import Call
from diayn_serving.rpc.events import EventLog
from diayn_serving.rpc.models import Models

if TYPE_CHECKING:
    from diayn_serving.rpc.metrics import Metrics

# A status message travels in a header, percent-encoded, and clients drop those over 8 KiB.
_MAX_DETAILS_BYTES = 2000

Handler = Callable[[Call], Awaitable[bytes | None]]


class Dispatcher:
    def __init__(
        self,
        models: Models,
        log: EventLog,
        metrics: "Metrics | None",
        header: str | None,
        admission: Admission,
    ) -> None:
        """`header` is the `authorization` that callers must give, if any."""
        self.models, self.metrics, self.admission = models, metrics, admission
        self._log, self._header = log, header

    def method(self, name: str, handler: Handler, streams: bool) -> Any:
        """Unary calls are taken as streams too, which they are on the wire: else grpc would read
        a whole message before its token could be checked."""

        async def handle(_: Any, context: Any) -> bytes | None:
            call = Call(name, streams, context, self.models, self.metrics)
            code, details = grpc.StatusCode.CANCELLED, ""
            try:
                self._authenticate(context)
                self.admission.admit(call)
                answer = await handler(call)
                if not streams:
                    call.answered()
                code = grpc.StatusCode.OK
                return answer
            except (Exception, asyncio.CancelledError) as error:
                if isinstance(error, asyncio.CancelledError) and not call.cause:
                    raise
                code, details = self._status(call.cause or error)
            finally:
                self.admission.release(call)
                self._record(call, code, details, context)
            await context.abort(code, details)
            return None

        kind = grpc.stream_stream_rpc_method_handler if streams else None
        return (kind or grpc.stream_unary_rpc_method_handler)(handle)

    def _authenticate(self, context: Any) -> None:
        if self._header is not None:
            given = dict(context.invocation_metadata()).get("authorization", "")
            if not hmac.compare_digest(given.encode(), self._header.encode()):
                raise AuthenticationError("The bearer token is missing or wrong.")

    def _status(self, error: BaseException) -> tuple[grpc.StatusCode, str]:
        if isinstance(error, MemoryError):
            error = LimitError("The server has too little memory for this request.")
        if isinstance(error, DiaynError):
            details = str(error).encode()[:_MAX_DETAILS_BYTES].decode(errors="ignore")
            return statuses.status_of(error), details
        if isinstance(error, grpc.aio.BaseError):
            return grpc.StatusCode.CANCELLED, "The caller has gone."
        self._log("error", "failure", traceback="".join(traceback.format_exception(error)))
        return grpc.StatusCode.INTERNAL, "The server failed. Its log has the cause."

    def _record(self, call: Call, code: grpc.StatusCode, details: str, context: Any) -> None:
        if metrics := self.metrics:
            metrics.ended(call.model_name, call.name, code.name).inc()
            if call.streams and call.model_name:
                metrics.streams(call.model_name, call.name).dec()
        if details or call.streams:
            fields = {"call": call.name, "model": call.model_name, "code": code.name}
            level = "warning" if details else "info"
            self._log(level, "call", **fields, peer=context.peer(), message=details)
