"""The refusals that callers can catch."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class DiaynError(Exception):
    """Base of every refusal. The message names the cause and, where there is one, the remedy."""


class InvalidInputError(DiaynError):
    """A request, state or trajectory that cannot be answered."""


class NotFoundError(InvalidInputError):
    """A skill, task, view or model that is not there."""


class GoalEndedError(DiaynError):
    """A step that got no action, because the goal has ended."""


class ServiceError(DiaynError):
    """A server that cannot start, cannot be reached, or did not answer in time."""


class UnavailableError(ServiceError):
    """A server that is down or stopping, or with which TLS could not be agreed."""


class DeadlineError(ServiceError):
    """An answer that did not come in time, or a stream that was left idle."""


class AuthenticationError(ServiceError):
    """A token that is missing or wrong."""


class LimitError(ServiceError):
    """A message that is too large, or a server that has too much to do."""


class BundleError(DiaynError):
    """A bundle that is missing, damaged, or from a newer release."""


class DeviceError(DiaynError):
    """A GPU that was asked for, and cannot be used."""


class DeploymentError(DiaynError):
    """A bundle that may not replace the one that is deployed."""


def one_line(error: "ValidationError") -> str:
    """Every complaint of a validation error, each after the key that it is about."""
    return "; ".join(
        f"{'.'.join(map(str, item['loc']))}: {item['msg']}".removeprefix(": ")
        for item in error.errors()
    ).replace("Value error, ", "")
