"""The newest reading of every sensor, each with its own age. No ROS in here."""

import math
import statistics
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from diayn_ros.rotations import in_odometrys_frame
from diayn_serving.columns import ColumnReader
from diayn_serving.local import Model
from diayn_serving.named_state import NamedState, is_rotation
from diayn_serving.ros_messages import IMU, ODOMETRY

WORLD_FRAME, BASE_FRAME = "odom", "base_link"
_TOPIC_FIELDS = {
    IMU: {"orientation", "angular_velocity"},
    ODOMETRY: {"position", "linear_velocity"},
}
# Wide enough for soft limits, and far less than a reading in degrees is off by.
_RANGE_MARGIN = {"rad": 0.5, "m": 0.05}
_SLOWEST = 1.1
# For a sensor that only a task needs: odometry is often slower than the control loop.
_TASK_STALE_S = 0.25


class _Reading(NamedTuple):
    stamp_s: float
    received_s: float
    values: Any
    """A joint's position and velocity, or fields of `NamedState` for the base."""
    interval_s: float = 0.0
    """For the base's sensors, a running mean of the time between two readings."""


@dataclass(frozen=True)
class Needs:
    joints: tuple[str, ...]
    topics: tuple[str, ...]
    """Of imu and odom."""

    @cached_property
    def keys(self) -> frozenset[str]:
        return frozenset([*self.joints, *(f"/{topic}" for topic in self.topics)])


def _needs(model: Model, columns: Sequence[str]) -> Needs:
    """What the policy needs, and these columns."""
    robot, sources = model.bundle.robot, model.interface.observation.sources
    sources |= ColumnReader.of(robot, columns).sources if columns else set()
    named = {*model.mapper.needed, *robot.actuator_names, *(c.rpartition(".")[0] for c in columns)}
    topics = tuple(topic for topic, fields in _TOPIC_FIELDS.items() if fields & sources)
    return Needs(tuple(name for name in robot.joint_names if name in named), topics)


class Sensors:
    """Stamps are the sensors' time. `now_s` is a steady clock, which says how old a reading is."""

    def __init__(self, model: Model, stale_periods: float) -> None:
        self._robot = model.bundle.robot
        self._policy = _needs(model, ())
        self.needs = self._policy
        """Of the running goal. A sensor that only tasks need cannot stop a plain skill."""
        self.topics: tuple[str, ...] = ()
        """Those of imu and odom that any goal may need."""
        self._keys: set[str] = set()
        self._known_needs: dict[tuple[str, ...], Needs] = {(): self._policy}
        self.adopt(model)
        self.frames = WORLD_FRAME, BASE_FRAME
        """As the odometry names them."""
        self._stale_s = stale_periods * self._robot.period_s
        self._readings: dict[str, _Reading] = {}
        self._intervals: deque[float] = deque(maxlen=9)
        self.stamp_s: float | None = None
        """Up to when every joint has reported."""
        self.jumps = 0
        """How often time has gone back."""

    def adopt(self, model: Model) -> None:
        """Listen also for what this version's tasks need."""
        columns = [name for task in model.bundle.manifest.tasks for name in task.rules.columns]
        every = _needs(model, [*columns, *(["base.yaw"] if "base.pos.x" in columns else [])])
        self._model = model
        self.topics = tuple(dict.fromkeys([*self.topics, *every.topics]))
        self._keys |= every.keys

    def needs_of(self, columns: tuple[str, ...]) -> Needs:
        if columns not in self._known_needs:
            self._known_needs[columns] = _needs(self._model, columns)
        return self._known_needs[columns]

    def add_joints(
        self,
        names: Sequence[str],
        positions: Sequence[float],
        velocities: Sequence[float],
        stamp_s: float,
        now_s: float,
    ) -> bool:
        """Take a message with any joints in any order. True if it makes the whole state newer."""
        absent = [math.nan] * len(names)
        positions = positions if len(positions) == len(names) else absent
        velocities = velocities if len(velocities) == len(names) else absent
        for name, values in zip(names, zip(positions, velocities, strict=True), strict=True):
            self._add(name, _Reading(stamp_s, now_s, values))
        readings, previous_s = self._readings, self.stamp_s
        try:
            self.stamp_s = min([readings[name].stamp_s for name in self._policy.joints])
        except KeyError:
            return False
        if previous_s is not None and self.stamp_s > previous_s:
            self._intervals.append(self.stamp_s - previous_s)
        return self.stamp_s != previous_s

    def add_base(self, topic: str, values: dict[str, Any], stamp_s: float, now_s: float) -> None:
        """`values` are fields of `NamedState`."""
        interval_s = 0.0
        if last := self._readings.get(f"/{topic}"):
            # A pause is for `stale` to find, and is no rate.
            gap_s = min(max(stamp_s - last.stamp_s, 0.0), self._stale_s, 3 * self._robot.period_s)
            interval_s = last.interval_s + 0.1 * (gap_s - last.interval_s)
        self._add(f"/{topic}", _Reading(stamp_s, now_s, values, interval_s))

    def _add(self, key: str, reading: _Reading) -> None:
        if key not in self._keys:
            return
        last = self._readings.get(key)
        if last and reading.stamp_s < last.stamp_s - self._stale_s:
            if key in self.needs.keys:
                self._readings.clear()
                self._intervals.clear()
                self.stamp_s = None
                self.jumps += 1
        elif last and reading.stamp_s <= last.stamp_s:
            # A driver that repeats itself is as dead as a silent one.
            return
        self._readings[key] = reading

    @property
    def interval_s(self) -> float:
        """The usual time between two states. 0 until there have been two."""
        return statistics.median_low(self._intervals) if self._intervals else 0.0

    def state(self) -> NamedState:
        """Only once nothing is `stale`."""
        names = self.needs.joints
        base: dict[str, Any] = {}
        for topic in self.needs.topics:
            values = self._readings[f"/{topic}"].values
            base |= {field: values[field] for field in _TOPIC_FIELDS[topic]}
        if len(self.needs.topics) == 2:
            located = self._readings[f"/{ODOMETRY}"].values["orientation"]
            base["orientation"] = in_odometrys_frame(base["orientation"], located)
        positions, velocities = zip(*[self._readings[name].values for name in names], strict=True)
        return NamedState(names, positions, velocities, self.stamp_s, **base)

    def stale(self, now_s: float) -> list[str]:
        """What is needed and has not been heard from lately, in words."""
        needs, readings, since_s = self.needs, self._readings, now_s - self._stale_s
        silent = {
            key: limit_s
            for key in needs.keys
            if key not in readings or readings[key].received_s < since_s
            for limit_s in [max(self._stale_s, 0 if key in self._policy.keys else _TASK_STALE_S)]
            if key not in readings or readings[key].received_s < now_s - limit_s
        }
        if not silent:
            return []
        joints = [name for name in needs.joints if name in silent]
        missing = {joints[0]: f"joint_states for {', '.join(joints)}"} if joints else {}
        missing |= {f"/{topic}": topic for topic in needs.topics if f"/{topic}" in silent}
        return [
            f"no {what} with a new stamp in the last {1e3 * silent[key]:.0f} ms"
            for key, what in missing.items()
        ]

    def problems(self, now_s: float) -> list[str]:
        """Every reason not to start moving, in words."""
        problems = self.stale(now_s)
        robot = self._robot
        if not problems and not self._intervals:
            problems.append("joint_states has come only once")
        if self.interval_s > _SLOWEST * robot.period_s:
            problems.append(
                f"joint_states comes at {1 / self.interval_s:.1f} Hz, and the policy needs "
                f"{robot.rate_hz:g} Hz"
            )
        for topic in self.needs.topics:
            problems += self._base_problems(topic)
        for joint in robot.joints:
            if (reading := self._readings.get(joint.name)) is None:
                continue
            position, velocity = reading.values
            if not math.isfinite(position):
                problems.append(f"{joint.name} has no finite position")
            if not math.isfinite(velocity) and f"{joint.name}.vel" in robot.observation_names:
                problems.append(f"{joint.name} has no finite velocity")
            (low, high), margin = joint.range, _RANGE_MARGIN[joint.unit]
            if (
                low is not None
                and high is not None
                and abs(position - (low + high) / 2) > (high - low) / 2 + margin
            ):
                problems.append(
                    f"{joint.name} is at {position:.4g}, outside its range of {low:.4g} to "
                    f"{high:.4g} {joint.unit}"
                    + " (is it in degrees?)"
                    * (joint.unit == "rad" and abs(position) > math.tau)
                )
        return problems

    def _base_problems(self, topic: str) -> list[str]:
        if (reading := self._readings.get(f"/{topic}")) is None:
            return []
        problems = [
            f"{topic} has no finite {field}"
            for field in sorted(_TOPIC_FIELDS[topic])
            if not all(map(math.isfinite, reading.values[field]))
        ]
        if not is_rotation(orientation := reading.values["orientation"]):
            length = math.hypot(*orientation)
            problems.append(f"the orientation on {topic} has length {length:.3g}, not 1")
        if f"/{topic}" in self._policy.keys and reading.interval_s > 1.3 * self._robot.period_s:
            problems.append(
                f"{topic} comes more slowly than the policy's {self._robot.rate_hz:g} Hz"
            )
        return problems
