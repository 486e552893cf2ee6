"""Trajectories in .npy and .npz files. Nothing is unpickled."""

import tokenize
import zipfile
import zlib
from pathlib import Path

import numpy as np
from numpy.lib.npyio import NpzFile

from diayn_serving.arrays import Floats, as_rows
from diayn_serving.errors import InvalidInputError

MAX_UNPACKED_BYTES = 4 * 2**30
_KEYS = ("observations", "observation", "obs", "states")
_DAMAGE = (
    EOFError,
    MemoryError,
    RuntimeError,
    SyntaxError,
    TypeError,
    ValueError,
    tokenize.TokenError,
    zipfile.BadZipFile,
    zlib.error,
)


def read_numpy(path: Path) -> Floats:
    try:
        content = np.load(path, mmap_mode="r", allow_pickle=False)
        if isinstance(content, NpzFile):
            with content:
                content = _observations(path, content)
    except _DAMAGE as error:
        objects = "pickle" in str(error) or "Python objects" in str(error)
        cause = "it holds Python objects, or is not a NumPy file" if objects else error
        raise InvalidInputError(
            f"Cannot read {path}: {cause}. Save the whole array of numbers with numpy.save."
        ) from error
    return as_rows(content, str(path))


def _observations(path: Path, archive: NpzFile) -> Floats:
    keys = archive.files
    matches = keys if len(keys) == 1 else [key for key in keys if key.lower() in _KEYS]
    if len(matches) != 1:
        raise InvalidInputError(
            f"{path} has the arrays {', '.join(keys[:20]) or '(none)'}. It needs just one array, "
            f"or just one with a name among: {', '.join(_KEYS)}."
        )
    assert archive.zip is not None
    if archive.zip.infolist()[keys.index(matches[0])].file_size > MAX_UNPACKED_BYTES:
        raise InvalidInputError(
            f"{path} unpacks to over {MAX_UNPACKED_BYTES >> 30} GiB. Save it as .npy, or in parts."
        )
    return archive[matches[0]]
