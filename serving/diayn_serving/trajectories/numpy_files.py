"""Trajectories in .npy and .npz files. Nothing is unpickled."""

import tokenize
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.npyio import NpzFile
from numpy.typing import NDArray

from diayn_serving.arrays import CHUNK_ROWS
from diayn_serving.errors import InvalidInputError
from diayn_serving.recording import Recording, names_state, time_unit

MAX_UNPACKED_BYTES = 4 * 2**30
_KEYS = ("observations", "observation", "obs", "states")
_NAME_KEYS = ("columns", "names", "observation_names")
_DAMAGE = (
    EOFError,
    MemoryError,
    OverflowError,
    RuntimeError,
    SyntaxError,
    TypeError,
    ValueError,
    tokenize.TokenError,
    zipfile.BadZipFile,
    zlib.error,
)


def read_numpy(path: Path) -> Recording:
    try:
        content = np.load(path, mmap_mode="r", allow_pickle=False)
        if isinstance(content, NpzFile):
            with content:
                return _from_archive(path, content)
    except _DAMAGE as error:
        objects = "pickle" in str(error) or "Python objects" in str(error)
        cause = "it holds Python objects, or is not a NumPy file" if objects else error
        raise InvalidInputError(
            f"Cannot read {path}: {cause}. Save the whole array of numbers with numpy.save."
        ) from error
    if content.dtype.names:
        return _from_columns(path, {name: content[name] for name in content.dtype.names})
    return Recording.of(content, name=str(path))


def _from_archive(path: Path, archive: NpzFile) -> Recording:
    keys = archive.files
    assert archive.zip is not None
    sizes = dict(zip(keys, (item.file_size for item in archive.zip.infolist()), strict=True))

    def load(wanted: list[str]) -> dict[str, NDArray[Any]]:
        if sum(sizes[key] for key in wanted) > MAX_UNPACKED_BYTES:
            raise InvalidInputError(
                f"{path} unpacks to over {MAX_UNPACKED_BYTES >> 30} GiB. Save it as .npy, or in "
                "parts."
            )
        return {key: archive[key] for key in wanted}

    times = [key for key in keys if time_unit(key)]
    names = [key for key in keys if key.lower() in _NAME_KEYS]
    others = [key for key in keys if key not in times + names]
    tables = [key for key in others if key.lower() in _KEYS]
    if not tables and (columns := [key for key in others if names_state(key)]):
        return _from_columns(path, load(columns + times))
    tables = others if len(others) == 1 else tables
    if len(tables) != 1 or len(times) > 1 or len(names) > 1:
        raise InvalidInputError(
            f"{path} has the arrays {', '.join(keys[:20]) or '(none)'}. It needs an array for each "
            f"column, or just one table among: {', '.join(_KEYS)}, with at most one `columns` and "
            "one `time`."
        )
    arrays = load(tables + times + names)
    labels = arrays[names[0]].astype(str).ravel().tolist() if names else None
    stamps = _numbers(arrays[times[0]]) * time_unit(times[0]) if times else None
    return Recording.of(arrays[tables[0]], labels, stamps, str(path))


def _from_columns(path: Path, arrays: dict[str, NDArray[Any]]) -> Recording:
    usable = {k: v for k, v in arrays.items() if v.ndim == 1 and v.dtype.kind in "fiumM"}
    if len(lengths := {len(values) for values in usable.values()}) != 1:
        raise InvalidInputError(f"{path} needs columns of numbers that are all of one length.")
    parts = (slice(start, start + CHUNK_ROWS) for start in range(0, lengths.pop(), CHUNK_ROWS))
    chunks = (
        (np.column_stack([_numbers(values[part]) for values in usable.values()]), None)
        for part in parts
    )
    return Recording(str(path), tuple(usable), chunks).timed()


def _numbers(values: NDArray[Any]) -> NDArray[Any]:
    """Dates and durations become seconds."""
    if values.dtype.kind == "M":
        values = values - np.datetime64(0, "s")
    return values / np.timedelta64(1, "s") if values.dtype.kind == "m" else values
