"""The refusals that callers can catch."""

from pydantic import ValidationError


class DiaynError(Exception):
    """Base of every refusal. The message names the cause and, where there is one, the remedy."""


class InvalidInputError(DiaynError):
    """A request, state or trajectory that cannot be answered."""


class UnknownSkillError(InvalidInputError):
    """A skill name or number that the bundle does not have."""


class BundleError(DiaynError):
    """A bundle that is missing, damaged, or from a newer release."""


def one_line(error: ValidationError) -> str:
    """Every complaint of a validation error, each after the key that it is about."""
    return "; ".join(
        f"{'.'.join(map(str, item['loc']))}: {item['msg']}".removeprefix(": ")
        for item in error.errors()
    )
