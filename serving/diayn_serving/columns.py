"""The one path from robot state to named numbers: observations, f(s) and the test for a fall."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from diayn_serving.arrays import Bools, Floats
from diayn_serving.errors import InvalidInputError
from diayn_serving.robot import Bounds, Column, Robot
from diayn_serving.state import RobotState, heading, turned


@dataclass(frozen=True, eq=False)
class _Group:
    """Columns that are worked out together, from these fields of the state."""

    columns: list[Column]
    sources: tuple[str, ...]
    read: Callable[[Any, Any], Floats]


def _to_world(state: RobotState, vector: Floats) -> Floats:
    return (state.rotation @ vector[..., None])[..., 0]


def _heading_velocity(state: Any, _: Any) -> Floats:
    """Velocity along the floor, forward and to the left of where the base points."""
    return turned(_to_world(state, state.linear_velocity), -heading(state.rotation))


def _field(name: str, columns: list[Column]) -> _Group:
    return _Group(columns, (name,), lambda state, _: getattr(state, name))


def _axes(name: str, unit: str, frame: str, axes: str = "xyz") -> list[Column]:
    return [Column(name=f"{name}.{axis}", unit=unit, frame=frame) for axis in axes]


_BASE_GROUPS = [
    _field("position", _axes("base.pos", "m", "world")),
    _field("orientation", _axes("base.quat", "1", "world", "wxyz")),
    _field("linear_velocity", _axes("base.vel", "m/s", "base")),
    _field("angular_velocity", _axes("base.gyro", "rad/s", "base")),
    _Group(
        _axes("base.gravity", "1", "base"), ("orientation",), lambda s, _: -s.rotation[..., 2, :]
    ),
    _Group(
        _axes("base.world_vel", "m/s", "world"),
        ("orientation", "linear_velocity"),
        lambda s, _: _to_world(s, s.linear_velocity),
    ),
    _Group(
        _axes("base.heading_vel", "m/s", "heading", "xy"),
        ("orientation", "linear_velocity"),
        _heading_velocity,
    ),
    _Group(
        [Column(name="base.yaw_rate", unit="rad/s", frame="world")],
        ("orientation", "angular_velocity"),
        lambda s, _: _to_world(s, s.angular_velocity)[..., 2:],
    ),
    _Group(
        [Column(name="base.yaw", unit="rad", frame="world")],
        ("orientation",),
        lambda s, _: heading(s.rotation)[..., None],
    ),
]


BASE_SOURCES = {c.name: set(group.sources) for group in _BASE_GROUPS for c in group.columns}
"""For each column of a free base, the fields of `RobotState` that it is worked out from."""


def _groups(robot: Robot) -> list[_Group]:
    if robot.base == "none":
        return [_field("external", list(robot.observation))]
    positions = [Column(name=f"{j.name}.pos", unit=j.unit, frame="joint") for j in robot.joints]
    speeds = [Column(name=f"{j.name}.vel", unit=f"{j.unit}/s", frame="joint") for j in robot.joints]
    actions = [Column(name=f"{n}.action", unit="1", frame="action") for n in robot.actuator_names]
    return [
        _field("joint_position", positions),
        _field("joint_velocity", speeds),
        _Group(actions, (), lambda _, last_action: last_action),
        *(_BASE_GROUPS if robot.base == "free" else []),
        _field("tip_position", _axes("tip.pos", "m", "world")),
    ]


def known_columns(robot: Robot) -> dict[str, Column]:
    """Every column that can be worked out for this robot, by name."""
    return {column.name: column for group in _groups(robot) for column in group.columns}


class ColumnReader:
    """Works out a fixed list of columns from one state or from a batch."""

    def __init__(self, robot: Robot, columns: Sequence[Column]) -> None:
        self.names = [column.name for column in columns]
        wanted = set(self.names)
        self._groups = [g for g in _groups(robot) if any(c.name in wanted for c in g.columns)]
        offered = [column.name for group in self._groups for column in group.columns]
        self._index = np.array([offered.index(name) for name in self.names], dtype=np.intp)
        clips = [column.clip or np.inf for column in columns]
        self._clip = np.array(clips) if any(column.clip for column in columns) else None
        self._wraps = [(at, column.wrap) for at, column in enumerate(columns) if column.wrap]
        self.sources = frozenset(source for group in self._groups for source in group.sources)
        """The fields of `RobotState` that must be filled in."""

    @classmethod
    def of(cls, robot: Robot, names: Iterable[str]) -> "ColumnReader":
        """A reader of these columns, as they truly are."""
        known = known_columns(robot)
        return cls(robot, [known[name] for name in names])

    @classmethod
    def as_observed(cls, robot: Robot, names: Iterable[str]) -> "ColumnReader":
        """As `of`, but wrapped and clipped wherever the policy's observation is."""
        known = known_columns(robot) | {column.name: column for column in robot.observation}
        return cls(robot, [known[name] for name in names])

    def __call__(self, state: RobotState, last_action: Floats | None = None) -> Floats:
        """(..., len(names)). Only `*.action` columns need `last_action`."""
        if missing := [source for source in self.sources if getattr(state, source) is None]:
            raise InvalidInputError(f"The robot state has no {' and no '.join(sorted(missing))}.")
        parts = [group.read(state, last_action) for group in self._groups]
        return self.bounded(np.concatenate(parts, axis=-1).take(self._index, -1))

    def bounded(self, values: Floats) -> Floats:
        """Wrapped, in place, and clipped."""
        for at, period in self._wraps:
            column = values[..., at]
            np.mod(column, period, out=column, where=np.isfinite(column))
        if self._clip is None:
            return values
        # Clipping must not turn a broken sensor's infinity into a plausible number.
        return np.where(np.isfinite(values), np.clip(values, -self._clip, self._clip), values)


def bounds_arrays(bounds: Collection[Bounds]) -> tuple[Floats, Floats]:
    """The lows and the highs, infinite on an open side."""
    lows = [-np.inf if low is None else low for low, _ in bounds]
    return np.array(lows), np.array([np.inf if high is None else high for _, high in bounds])


class FallDetector:
    """Says whether any of a non-empty set of columns has left its bounds."""

    def __init__(self, robot: Robot, upright: Mapping[str, Bounds]) -> None:
        self._read = ColumnReader.of(robot, upright)
        self._low, self._high = bounds_arrays(upright.values())

    def __call__(self, state: RobotState) -> Bools:
        values = self._read(state)
        return np.asarray(((values < self._low) | (values > self._high)).any(-1))
