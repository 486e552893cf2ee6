"""Between this package's errors and gRPC's statuses."""

from typing import Any

from grpc import StatusCode

from diayn_serving.errors import (
    AuthenticationError,
    DeadlineError,
    DiaynError,
    InvalidInputError,
    LimitError,
    NotFoundError,
    ServiceError,
    UnavailableError,
)

_ERRORS: dict[StatusCode, type[DiaynError]] = {
    StatusCode.NOT_FOUND: NotFoundError,
    StatusCode.INVALID_ARGUMENT: InvalidInputError,
    StatusCode.UNAUTHENTICATED: AuthenticationError,
    StatusCode.RESOURCE_EXHAUSTED: LimitError,
    StatusCode.DEADLINE_EXCEEDED: DeadlineError,
    StatusCode.UNAVAILABLE: UnavailableError,
}


def status_of(error: DiaynError) -> StatusCode:
    codes = (code for code, kind in _ERRORS.items() if isinstance(error, kind))
    return next(codes, StatusCode.INVALID_ARGUMENT)


def error_of(failure: Any, address: str) -> DiaynError:
    """For a `grpc.RpcError`."""
    code, details = failure.code(), failure.details()
    kind = _ERRORS.get(code, ServiceError)
    if issubclass(kind, InvalidInputError):
        return kind(details)
    return kind(f"The call to {address} failed with {code.name}: {details}")


def silence(address: str, timeout_s: float | None = None) -> DiaynError:
    """For a stream that ended with no answer, or that gave none in this time."""
    if timeout_s is None:
        return ServiceError(f"The stream to {address} is closed. Start another.")
    return DeadlineError(f"{address} did not answer within {timeout_s} s.")
