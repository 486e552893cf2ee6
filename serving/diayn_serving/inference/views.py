"""Choosing a view by a recording's columns, and reading that view's columns from its rows."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from diayn_serving.arrays import Floats, all_finite
from diayn_serving.columns import BASE_SOURCES, ColumnReader, known_columns
from diayn_serving.errors import InvalidInputError, NotFoundError
from diayn_serving.manifest import Manifest, View
from diayn_serving.named_state import BASE_COLUMNS
from diayn_serving.recording import column_key
from diayn_serving.state import RobotState, rotation_matrix

_FIELDS = BASE_COLUMNS | {"world_velocity": [f"base.world_vel.{axis}" for axis in "xyz"]}


def _listed(names: Iterable[str], most: int = 24) -> str:
    names = list(names)
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")


class ViewReader:
    """Base columns that a recording lacks are worked out from those it has, where they can be."""

    def __init__(
        self, manifest: Manifest, columns: Sequence[str], width: int, what: str, view: str = ""
    ) -> None:
        """With no `view` named, it takes the first one that the columns allow."""
        self._manifest, self._what = manifest, what
        self._robot = robot = manifest.robot
        self._given = columns or self._unnamed(width)
        self._places = places = self._match()
        self._fields = {
            field: [places[name] for name in names]
            for field, names in _FIELDS.items()
            if places.keys() >= set(names)
        }
        self.view = self._choose(view)
        self._bounded = ColumnReader.as_observed(robot, self.view.columns).bounded
        self._index = np.array([places.get(name, 0) for name in self.view.columns])
        self._derived = [at for at, name in enumerate(self.view.columns) if name not in places]
        self._derive = ColumnReader.of(robot, [self.view.columns[at] for at in self._derived])

    def _unnamed(self, width: int) -> Sequence[str]:
        sensed, names = self._manifest.views[0].columns, self._robot.observation_names
        if width not in (len(sensed), len(names)):
            raise InvalidInputError(
                f"{self._what} has {width} values in a row, and must have {len(names)} unless its "
                "columns are named; `diayn inspect` lists them."
            )
        return names if width == len(names) else sensed

    def _match(self) -> dict[str, int]:
        """Where each of the robot's columns is, of those that are there."""
        known = known_columns(self._robot)
        by_key = {column_key(name): name for name in known}
        observed = self._robot.observation_names
        numbers = [column_key(name).removeprefix("obs").removeprefix(".") for name in self._given]
        if sum(number.isdigit() for number in numbers) == len(observed):
            # As pandas numbers the columns of an array.
            by_key |= {f"{p}{n}": c for n, c in enumerate(observed) for p in ("", "obs", "obs.")}
        names = [name if name in known else by_key.get(column_key(name)) for name in self._given]
        for name, count in Counter(names).items():
            if name is not None and count > 1:
                raise InvalidInputError(f"{self._what} has '{name}' {count} times. Keep one.")
        return {name: place for place, name in enumerate(names) if name is not None}

    def _missing(self, view: View) -> list[str]:
        fields = set(self._fields)
        if fields >= {"world_velocity", "orientation"}:
            fields.add("linear_velocity")
        derived = {name for name, sources in BASE_SOURCES.items() if sources <= fields}
        return [name for name in view.columns if name not in self._places and name not in derived]

    def _choose(self, name: str) -> View:
        views = [view for view in self._manifest.views if name.lower() in ("", view.name)]
        if not views:
            known = _listed(view.name for view in self._manifest.views)
            raise NotFoundError(f"There is no view {name!r:.80}. This bundle has: {known}.")
        usable = [view for view in views if not self._missing(view)]
        if not name:
            self._check_joints(usable)
        if usable:
            return usable[0]
        view = min(views, key=lambda view: len(self._missing(view)) / len(view.columns))
        raise self._lacking(self._missing(view), view)

    def _check_joints(self, usable: list[View]) -> None:
        """Falling back on a smaller view would hide a misspelt column, or the wrong robot."""
        robot, main = self._robot, self._manifest.views[0]
        hint = f" To go by the view '{usable[0].name}' all the same, ask for it." if usable else ""
        wanted = [
            [name for joint in robot.actuator_names if (name := f"{joint}.{kind}") in main.columns]
            for kind in ("pos", "vel")
        ]
        ours = {column_key(name) for name in known_columns(robot)}
        keys = {name: column_key(name) for name in self._given}
        others = [n for n, key in keys.items() if key.endswith(".pos") and key not in ours]
        if others and any(wanted) and not any(n in self._places for n in wanted[0] + wanted[1]):
            raise InvalidInputError(
                f"{self._what} lacks the joints of {robot.name}: {_listed(robot.actuator_names)}. "
                f"It has {_listed(others, 12)}. Is it another robot's?{hint}"
            )
        for names in wanted:
            if 0 < len(missing := [n for n in names if n not in self._places]) < len(names):
                raise self._lacking(missing, main, hint)

    def _lacking(self, missing: list[str], view: View, hint: str = "") -> InvalidInputError:
        return InvalidInputError(
            f"{self._what} has no column of numbers for {_listed(map(repr, missing))}. It has "
            f"{len(view.columns) - len(self._missing(view))} of the {len(view.columns)} in the "
            f"view '{view.name}' of {self._robot.name}; `diayn inspect` lists the views.{hint}"
        )

    def __call__(self, rows: NDArray[Any], first_row: int) -> Floats:
        """Finite float32 (T, the view's columns). `first_row` is for messages."""
        if rows.shape[1] != len(self._given):
            raise InvalidInputError(
                f"{self._what} has {rows.shape[1]} values in a row, and not {len(self._given)}."
            )
        with np.errstate(all="ignore"):
            values = rows.take(self._index, axis=1).astype(np.float32, copy=False)
            if self._derived:
                values[:, self._derived] = self._derive(self._state(rows))
        if not all_finite(values):
            row, column = np.argwhere(~np.isfinite(values))[0]
            raise InvalidInputError(
                f"{self._what} has {values[row, column]} for '{self.view.columns[column]}' in row "
                f"{first_row + row}, counting from 0; every value must be a finite float32."
            )
        return self._bounded(values).astype(np.float32, copy=False)

    def _state(self, rows: NDArray[Any]) -> RobotState:
        fields: dict[str, Any] = {f: rows[:, at].astype(float) for f, at in self._fields.items()}
        world = fields.pop("world_velocity", None)
        if world is not None and "orientation" in fields:
            local = (world[:, None] @ rotation_matrix(fields["orientation"]))[:, 0]
            fields.setdefault("linear_velocity", local)
        return RobotState(**fields)
