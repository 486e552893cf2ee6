"""Trajectories in CSV and TSV files, as scripts and spreadsheets save them."""

import csv
import io
import math
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

import numpy as np

from diayn_serving.arrays import Floats
from diayn_serving.errors import InvalidInputError
from diayn_serving.recording import Chunk, Recording, time_unit
from diayn_serving.trajectories.layout import Layout, find_layout, number, seconds, split

MAX_LINE = 2**17
_BLOCK, _SURVEYED_LINES = 2**20, 60


def _open(path: Path) -> TextIO:
    return path.open(encoding="utf-8-sig", errors="replace")


def _line(path: Path, file: TextIO) -> str:
    if len(line := file.readline(MAX_LINE)) == MAX_LINE:
        raise InvalidInputError(f"{path} has a line of over {MAX_LINE:,} characters.")
    return line


def read_table(path: Path) -> Recording:
    with _open(path) as file:
        lines = [line for _ in range(_SURVEYED_LINES) if (line := _line(path, file))]
    if any("\0" in line for line in lines):
        raise InvalidInputError(f"{path} is not UTF-8 text. Save it as CSV in UTF-8.")
    layout = find_layout(path, lines)
    return Recording(str(path), layout.names, _chunks(path, layout)).timed()


def _chunks(path: Path, layout: Layout) -> Iterator[Chunk]:
    with _open(path) as file:
        for _ in range(line := layout.skip):
            _line(path, file)
        while text := file.read(_BLOCK) + _line(path, file):
            # A quoted note may run over several lines.
            for _ in range(_SURVEYED_LINES):
                if '"' in text and text.count('"') % 2:
                    text += _line(path, file)
            rows = _parse_plain(text, layout)
            rows = _parse_cells(path, text, layout, line) if rows is None else rows
            line += text.count("\n")
            if len(rows):
                yield rows, None


def _parse_plain(text: str, layout: Layout) -> Floats | None:
    """At numpy's speed. None for a block with anything unusual in it."""
    separator, every = layout.separator, len(layout.used) == layout.width
    if text.isspace():
        return None
    try:
        rows = np.loadtxt(
            (text if separator == "," else text.replace(",", ".")).split("\n"),
            delimiter=separator.strip(" ") or None,
            usecols=None if every else layout.used,
            comments=None,
            quotechar='"' if '"' in text else None,
            ndmin=2,
        )
    except ValueError:
        return None
    if every:
        return rows if rows.shape[1] == layout.width else None
    return rows if text.count(separator) == len(rows) * (layout.width - 1) else None


def _parse_cells(path: Path, text: str, layout: Layout, lines_before: int) -> Floats:
    """Rows with no number in them, such as blank ones and a repeated header, are left out."""
    names = layout.names or [f"column {at + 1}" for at in layout.used]
    parsers = [seconds if time_unit(name) else number for name in names]
    rows, reader = [], split(io.StringIO(text), layout.separator)

    def refusal(cause: str) -> InvalidInputError:
        line = lines_before + reader.line_num  # type: ignore[attr-defined]
        return InvalidInputError(f"Line {line} of {path} {cause}")

    try:
        for cells in reader:
            used = [cells[at] if at < len(cells) else "" for at in layout.used]
            values = [parse(cell) for parse, cell in zip(parsers, used, strict=True)]
            if all(value is None or math.isnan(value) for value in values):
                continue
            if len(cells) <= layout.used[-1] or any(cells[layout.width :]):
                raise refusal(
                    f"has {len(cells)} values, and the table has {layout.width} columns. Numbers "
                    "with decimal commas need quotes, or another separator."
                )
            if None in values:
                at = values.index(None)
                raise refusal(f"has {used[at]!r:.40} for '{names[at]}', which is not a number.")
            rows.append(values)
    except csv.Error as error:
        raise refusal(f"cannot be read: {error}.") from error
    return np.array(rows, float).reshape(-1, len(names))
