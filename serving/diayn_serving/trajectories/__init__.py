"""Reading recorded trajectories. A new format is a file here and a line in `_READERS`."""

from collections.abc import Callable
from pathlib import Path

from diayn_serving.arrays import Floats
from diayn_serving.errors import InvalidInputError
from diayn_serving.trajectories.numpy_files import read_numpy

_READERS: dict[str, Callable[[Path], Floats]] = {".npy": read_numpy, ".npz": read_numpy}


def read_trajectory(path: Path) -> Floats:
    """The observations in a file, a row for each control period."""
    if (reader := _READERS.get(path.suffix.lower())) is None:
        raise InvalidInputError(f"{path} is not a trajectory file: give {' or '.join(_READERS)}.")
    try:
        return reader(path)
    except OSError as error:
        raise InvalidInputError(f"Cannot read {path}: {error.strerror or error}.") from error
