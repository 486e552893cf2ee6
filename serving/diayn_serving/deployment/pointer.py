"""The one file of a repository that ever changes."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, StringConstraints, ValidationError

from diayn_serving.errors import BundleError, one_line
from diayn_serving.robot import Record

POINTER_FILE, VERSIONS = "current.json", "versions"
_MAX_BYTES = 16 * 2**20


class Pointer(Record):
    format_version: Literal[1] = 1
    history: tuple[Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{12}$")], ...] = Field(
        min_length=1
    )
    """The current version comes last. A rollback goes to the one before."""


def is_repository(folder: Path) -> bool:
    return (folder / POINTER_FILE).exists()


def read_history(repository: Path) -> tuple[str, ...]:
    path = repository / POINTER_FILE
    try:
        with path.open("rb") as file:
            return Pointer.model_validate_json(file.read(_MAX_BYTES)).history
    except OSError as error:
        raise BundleError(f"Cannot read {path}: {error.strerror}. Is it a repository?") from error
    except ValidationError as error:
        raise BundleError(
            f"{path} is damaged, or from a newer release: {one_line(error)}. Remove it, and deploy "
            f"one of the folders in {repository / VERSIONS}."
        ) from error
