"""Array types, and the check that numbers from outside pass before a network sees them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from diayn_serving.errors import InvalidInputError

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

# A graph's working memory grows with the rows that it is given at once.
CHUNK_ROWS = 1024


def all_finite(values: Floats) -> bool:
    # For a robot's few numbers, `.all()` takes several times as long as the test itself.
    return b"\0" not in np.isfinite(values).tobytes()


def as_rows(values: ArrayLike, what: str) -> NDArray[Any]:
    """`values` as numbers of shape (d,) or (N, d), and not empty. `what` names them in errors."""
    try:
        given = np.asarray(values)
    except ValueError as error:
        raise InvalidInputError(f"{what} has rows of different lengths.") from error
    if given.dtype.kind not in "fiu":
        raise InvalidInputError(f"{what} holds {given.dtype} values, and must hold numbers.")
    if given.size == 0:
        raise InvalidInputError(f"{what} is empty.")
    if given.ndim not in (1, 2):
        raise InvalidInputError(f"{what} has shape {given.shape}, and must be a row or rows.")
    return given


def checked_rows(values: ArrayLike, names: Sequence[str], what: str) -> Floats:
    """As `as_rows`, in finite float32, with a value for each of these names."""
    given = as_rows(values, what)
    if given.shape[-1] != len(names):
        raise InvalidInputError(
            f"{what} has {given.shape[-1]} values in a row, and must have {len(names)}; "
            "`diayn inspect` lists them."
        )
    rows = given
    if given.dtype != np.float32:
        with np.errstate(over="ignore"):
            rows = given.astype(np.float32)
    if not all_finite(rows):
        index = tuple(np.argwhere(~np.isfinite(rows))[0])
        where = f" in row {index[0]}" if rows.ndim == 2 else ""
        raise InvalidInputError(
            f"{what} has {given[index]} for '{names[index[-1]]}'{where}; "
            "every value must be a finite float32."
        )
    return rows


def as_point(values: ArrayLike) -> Floats:
    """A goal's x, or its x and y."""
    point = as_rows([values] if isinstance(values, int | float) else values, "The goal")
    if point.ndim != 1 or len(point) > 2 or not (np.abs(point) < 1e9).all():
        raise InvalidInputError(f"The goal is {point.tolist()!s:.80}. Give its x and y, in m.")
    return point.astype(float)
