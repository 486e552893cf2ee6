"""A sweep's files on the user's machine, so that workers need no shared disk."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from diayn_training.storage import replacing


def read_files(folder: Path, paths: Iterable[Path]) -> dict[str, bytes]:
    visible = (path for path in paths if path.is_file() and not path.name.startswith("."))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in visible}


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """In order, each of them whole or not at all."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with replacing(folder / name) as draft:
            draft.write_bytes(content)


class Archive:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def fetch(self, run: str) -> dict[str, bytes]:
        """What a worker needs to start it, or to go on from its checkpoint."""
        return read_files(self._folder / run, (self._folder / run).glob("*"))

    def store(self, run: str, files: Mapping[str, bytes]) -> None:
        write_files(self._folder / run, files)
