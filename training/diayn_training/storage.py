"""Writing files so that a crash or a full disk never damages what was there."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from diayn_training.errors import RunError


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
def replacing(target: Path) -> Iterator[Path]:
    """A path at which to write a file or a folder, which then takes `target`'s place at once."""
    draft = target.with_name(f".{target.name}.partial")
    _remove(draft)
    try:
        yield draft
        for path in [*draft.glob("*"), draft]:
            _sync(path)
        draft.replace(target)
        _sync(target.parent)
    except OSError as error:
        raise RunError(
            f"Cannot write {target}: {error.strerror or error}. What was saved before is intact. "
            "Free some space, then continue with --resume."
        ) from error
    finally:
        _remove(draft)


def require_space(folder: Path, needed: int) -> None:
    """Refuse now, and not after hours of training, where `folder`'s disk is too full."""
    existing = next(path for path in [folder, *folder.resolve().parents] if path.exists())
    if (free := shutil.disk_usage(existing).free) < needed:
        raise RunError(
            f"The disk of {folder} is too full: it has {free / 1e6:.0f} MB free, and the run needs "
            f"{needed / 1e6:.0f} MB. Free some space, or give an --out on another disk."
        )
