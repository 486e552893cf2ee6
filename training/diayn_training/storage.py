"""A run's files, on a disk that may fill up."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from diayn_serving.atomic import atomically
from diayn_training.errors import RunError


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """As `atomically`, with a run's remedy for a failure."""
    try:
        with atomically(target) as draft:
            yield draft
    except OSError as error:
        raise RunError(
            f"Cannot write {target}: {error.strerror or error}. What was saved before is intact. "
            "Free some space, then continue with --resume."
        ) from error


def require_space(folder: Path, needed: int) -> None:
    """Refuse now, and not after hours of training, where `folder`'s disk is too full."""
    existing = next(path for path in [folder, *folder.resolve().parents] if path.exists())
    if (free := shutil.disk_usage(existing).free) < needed:
        raise RunError(
            f"The disk of {folder} is too full: it has {free / 1e6:.0f} MB free, and the run needs "
            f"{needed / 1e6:.0f} MB. Free some space, or give an --out on another disk."
        )
