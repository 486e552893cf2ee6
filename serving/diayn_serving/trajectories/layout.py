"""Working out a text table's separator, header and columns from its first lines."""

import csv
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from diayn_serving.errors import InvalidInputError
from diayn_serving.recording import names_state, time_unit

SEPARATORS = ("\t", ";", ",", "|", " ")
_BLANKS = {"", "na", "n/a", "#n/a", "null", "none", "-"}
_CLOCK = re.compile(r"(?:(\d+) days?,? )?(?:\S+[ T])?(?:(\d+):)?(\d+):(\d+(?:[.,]\d*)?)")


def number(cell: str) -> float | None:
    """With a decimal point or comma. NaN for a blank, and None for text."""
    try:
        return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return math.nan if cell.strip().lower() in _BLANKS else None


def seconds(cell: str) -> float | None:
    """As `number`, but also for an ISO date and time, and for a time of day after any date."""
    if (value := number(cell)) is not None:
        return value
    if match := _CLOCK.fullmatch(cell := cell.strip()):
        units = zip(match.groups("0"), (86400, 3600, 60, 1), strict=True)
        value = sum(float(part.replace(",", ".")) * unit for part, unit in units)
    try:
        moment = datetime.fromisoformat(cell)
    except ValueError:
        return value
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def split(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    if separator == " ":
        lines = (line.strip() for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _numbers(cells: list[str]) -> int:
    return sum((value := number(cell)) is not None and not math.isnan(value) for cell in cells)


@dataclass(frozen=True)
class Layout:
    separator: str
    skip: int
    """The lines before the first row of numbers."""
    width: int
    used: list[int]
    """The columns that hold numbers."""
    names: tuple[str, ...]
    """Of those, unless there is no header."""


def find_layout(path: Path, lines: list[str]) -> Layout:
    bare = [line.lstrip("#") if line.startswith("# ") else line for line in lines]
    # Line by line, so that a row's place is its line's.
    tables = {s: [next(split([line], s), []) for line in bare] for s in SEPARATORS}
    separator = max(tables, key=lambda s: _fit(tables[s]))
    rows = tables[separator]
    counts = [_numbers(row) for row in rows]
    if not any(counts):
        raise InvalidInputError(
            f"{path} is empty, or has no numbers in its first lines. It must be a table of text."
        )
    usual = Counter(count for count in counts if count).most_common(1)[0][0]
    named = [sum(map(_is_name, row)) for row in rows]
    if any(named):
        # Of a title and a header that look alike, the header is nearer to the numbers.
        top = named.index(max(named))
        first = next((at for at in range(top + 1, len(rows)) if 2 * counts[at] > usual), len(rows))
        header = next(rows[at] for at in reversed(range(first)) if named[at] == max(named))
    else:
        first = next(at for at, count in enumerate(counts) if 2 * count > usual)
        above = [row for row in rows[:first] if sum(map(bool, row)) >= max(usual - 1, 2)]
        header = above[-1] if above else []
        if [cell for cell in rows[first] if cell.isdigit()] == [*map(str, range(counts[first]))]:
            header, first = rows[first], first + 1
    data = [row for row, count in zip(rows[first:], counts[first:], strict=True) if count]
    if not data:
        raise InvalidInputError(f"{path} is empty: it has no rows under its header.")
    return _columns(path, separator, first, header, data)


def _is_name(cell: str) -> bool:
    return number(cell) is None and (names_state(cell) or bool(time_unit(cell)))


def _fit(rows: list[list[str]]) -> tuple[int, int]:
    """How well a separator suits: by the header that it gives, and then by the numbers."""
    return max((sum(map(_is_name, row)) for row in rows), default=0), sum(map(_numbers, rows))


def _columns(
    path: Path, separator: str, skip: int, header: list[str], data: list[list[str]]
) -> Layout:
    width = len(header) or max(map(len, data))
    cells = [[row[at] for row in data if at < len(row)] for at in range(width)]
    if not header:
        return Layout(separator, skip, width, [at for at in range(width) if any(cells[at])], ())
    names = [name.strip() for name in header]
    if not (names[0] or any(map(time_unit, names))) and cells[0]:
        index = cells[0][-1]
        if number(index) is None and seconds(index) is not None:
            names[0] = "time"
        elif (value := number(index)) and value % 1 > 0:
            raise InvalidInputError(
                f"The first column of {path} has no name, and is no row number: it holds {index}. "
                "If it is the time, call it time; if not, remove it."
            )
    used = [
        at
        for at, name in enumerate(names)
        if time_unit(name) or (name and 2 * _numbers(cells[at]) >= len(cells[at]) > 0)
    ]
    if not used:
        raise InvalidInputError(f"{path} has no column of numbers under its header.")
    return Layout(separator, skip, width, used, tuple(names[at] for at in used))
