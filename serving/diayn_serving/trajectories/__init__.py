"""Reading recorded trajectories. A new format is a file here and a line in `_READERS`."""

from collections.abc import Callable, Sequence
from pathlib import Path

from diayn_serving.errors import InvalidInputError
from diayn_serving.recording import Recording
from diayn_serving.trajectories.bags import read_bag
from diayn_serving.trajectories.numpy_files import read_numpy
from diayn_serving.trajectories.tables import read_table

_READERS: dict[str, Callable[[Path], Recording]] = {
    ".npy": read_numpy,
    ".npz": read_numpy,
    ".csv": read_table,
    ".tsv": read_table,
    ".txt": read_table,
    ".mcap": read_bag,
    ".db3": read_bag,
}


def read_trajectory(path: str | Path, topics: Sequence[str] = ()) -> Recording:
    """A file, or a ROS 2 bag's folder, to be read once, in chunks. `topics` are for a bag."""
    path = Path(path)
    if (reader := read_bag if path.is_dir() else _READERS.get(path.suffix.lower())) is None:
        raise InvalidInputError(
            f"{path} is not a trajectory file: give {', '.join(_READERS)}, or a bag's folder."
        )
    if topics and reader is not read_bag:
        raise InvalidInputError(f"{path} is not a ROS bag, so it has no topics.")
    try:
        return read_bag(path, topics) if topics else reader(path)
    except OSError as error:
        raise InvalidInputError(f"Cannot read {path}: {error.strerror or error}.") from error
