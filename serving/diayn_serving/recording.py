"""Motion from outside, whatever it came in: rows in chunks, with names and times if it has any."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from diayn_serving.arrays import CHUNK_ROWS, Floats, as_rows
from diayn_serving.errors import InvalidInputError
from diayn_serving.named_state import BASE_COLUMNS, NamedState, checked_vector

MAX_COLUMNS = 10_000
_TIME = re.compile(
    r"(?:t|secs?|seconds|elapsed|(?:.*\.)?(?:times?|(?:time)?stamps?|datetime))"
    r"(?:\.?(s|secs?|seconds|ms|us|ns))?"
)
_STATE = re.compile(r".+\.(pos|vel)|base\..+|obs\.?\d+")
_TIME_UNITS = {"ms": 1e-3, "us": 1e-6, "ns": 1e-9}
_SPELLINGS = {"position": "pos", "positions": "pos", "velocity": "vel", "velocities": "vel"}

Chunk = tuple[NDArray[Any], Floats | None]
"""(T, columns) rows, and their (T,) times in seconds. With no times they are a period apart."""


def column_key(name: str) -> str:
    """What is left of a column's name without letter case, separators and an SI unit."""
    bare = re.sub(r"[(\[]\s*(rad|m)(/s)?\s*[)\]]\s*$", "", name.lower())
    *words, last = re.findall(r"[^\W_]+", bare) or [""]
    return ".".join([*words, _SPELLINGS.get(last, last)])


def names_state(name: str) -> bool:
    """Whether some robot could have a column of this name."""
    return bool(_STATE.fullmatch(column_key(name)))


def time_unit(name: str) -> float:
    """In seconds, if this is the name of a time column, and else 0."""
    match = _TIME.fullmatch(column_key(name))
    return _TIME_UNITS.get(match[1], 1.0) if match else 0.0


@dataclass(frozen=True)
class Recording:
    name: str
    """For messages."""
    columns: tuple[str, ...]
    """Empty where the rows are the policy's observations."""
    chunks: Iterable[Chunk]

    @classmethod
    def of(
        cls,
        motion: "ArrayLike | NamedState | Recording",
        columns: Sequence[str] | None = None,
        stamps_s: ArrayLike | None = None,
        name: str = "The trajectory",
    ) -> "Recording":
        """From one row or many, a pandas table, or one named state."""
        if isinstance(motion, Recording):
            return motion
        if isinstance(motion, NamedState):
            return cls._of_state(motion)
        if columns is None:
            labels = list(getattr(motion, "columns", ()))
            columns = labels if any(isinstance(label, str) for label in labels) else ()
        rows = np.atleast_2d(as_rows(motion, name))
        if len(columns) not in (0, rows.shape[1]):
            raise InvalidInputError(
                f"{name} has {rows.shape[1]} values in a row, but {len(columns)} column names."
            )
        times = None
        if stamps_s is not None:
            times = as_rows(np.atleast_1d(stamps_s), f"{name}'s time").astype(float).ravel()
            if len(times) != len(rows):
                raise InvalidInputError(f"{name} has {len(rows)} rows, but {len(times)} stamps.")
        whole = cls(name, tuple(map(str, columns)), [(rows, times)])
        if times is not None or not whole.columns:
            return whole
        return cls(name, whole.columns, list(whole.timed().chunks))

    @classmethod
    def _of_state(cls, state: NamedState) -> "Recording":
        names = {
            "joint_positions": [f"{joint}.pos" for joint in state.joint_names],
            "joint_velocities": [f"{joint}.vel" for joint in state.joint_names],
            **BASE_COLUMNS,
        }
        values: list[tuple[str, float]] = []
        for field, columns in names.items():
            given = getattr(state, field)
            if given is not None and (not hasattr(given, "__len__") or len(given)):
                vector = checked_vector(given, len(columns), field)
                assert vector is not None
                values += zip(columns, vector.tolist(), strict=True)
        row, labels = [value for _, value in values], [name for name, _ in values]
        return cls.of(row, labels, state.stamp_s, "The state")

    def in_parts(self, rows_in_each: int = CHUNK_ROWS) -> Iterator[Chunk]:
        for rows, times in self.chunks:
            for start in range(0, len(rows), rows_in_each):
                part = slice(start, start + rows_in_each)
                yield rows[part], None if times is None else times[part]

    def timed(self) -> "Recording":
        """With its times taken from its time column, if it has one."""
        if len(self.columns) > MAX_COLUMNS:
            raise InvalidInputError(f"{self.name} has over {MAX_COLUMNS:,} columns.")
        units = {at: unit for at, name in enumerate(self.columns) if (unit := time_unit(name))}
        if not units:
            return self
        if len(units) > 1:
            names = ", ".join(f"'{self.columns[at]}'" for at in units)
            raise InvalidInputError(f"{self.name} has several time columns, {names}. Keep one.")
        ((at, unit),) = units.items()
        chunks = ((rows, rows[:, at].astype(float) * unit) for rows, _ in self.chunks)
        return Recording(self.name, self.columns, chunks)
