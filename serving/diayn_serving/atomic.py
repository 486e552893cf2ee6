"""Writing files so that a crash or a full disk never damages what was there."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)


@contextmanager
def atomically(target: Path) -> Iterator[Path]:
    """A path at which to write a file or a folder, which then takes `target`'s place at once."""
    draft = target.with_name(f".{target.name}.partial")
    _remove(draft)
    try:
        yield draft
        for path in [*draft.glob("*"), draft]:
            _sync(path)
        draft.replace(target)
        _sync(target.parent)
    finally:
        _remove(draft)
