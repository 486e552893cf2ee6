"""The newest reading of every sensor, each with its own age. No ROS in here."""

import math
import statistics
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from diayn_serving.local import Model
from diayn_serving.named_state import NamedState

IMU, ODOMETRY = "imu", "odom"
_TOPIC_FIELDS = {
    IMU: {"orientation", "angular_velocity"},
    ODOMETRY: {"position", "linear_velocity"},
}
# Wide enough for soft limits, and far less than a reading in degrees is off by.
_RANGE_MARGIN = {"rad": 0.5, "m": 0.05}
_SLOWEST = 1.1


@dataclass(frozen=True)
class _Reading:
    stamp_s: float
    received_s: float
    values: dict[str, Any]


class Sensors:
    """Stamps are the sensors' time. `now_s` is a steady clock, which says how old a reading is."""

    def __init__(self, model: Model, stale_periods: float) -> None:
        self._robot = robot = model.bundle.robot
        self._joints = sorted(
            {*model.mapper.needed, *robot.actuator_names}, key=robot.joint_names.index
        )
        sources = model.interface.observation.sources
        self.topics = [topic for topic, fields in _TOPIC_FIELDS.items() if fields & sources]
        """Those of imu and odom that the policy needs."""
        self._stale_s = stale_periods * robot.period_s
        self._keys = {*self._joints, *(f"/{topic}" for topic in self.topics)}
        self._readings: dict[str, _Reading] = {}
        self._intervals: deque[float] = deque(maxlen=9)
        self.stamp_s: float | None = None
        """Up to when every joint has reported."""
        self.jumps = 0
        """How often time has gone back."""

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
        for name, position, velocity in zip(names, positions, velocities, strict=True):
            self._add(name, _Reading(stamp_s, now_s, {"position": position, "velocity": velocity}))
        if any(name not in self._readings for name in self._joints):
            return False
        previous_s = self.stamp_s
        self.stamp_s = min(self._readings[name].stamp_s for name in self._joints)
        if previous_s is not None and self.stamp_s > previous_s:
            self._intervals.append(self.stamp_s - previous_s)
        return self.stamp_s != previous_s

    def add_base(self, topic: str, values: dict[str, Any], stamp_s: float, now_s: float) -> None:
        """`values` are fields of `NamedState`."""
        self._add(f"/{topic}", _Reading(stamp_s, now_s, values))

    def _add(self, key: str, reading: _Reading) -> None:
        if key not in self._keys:
            return
        last = self._readings.get(key)
        if last and reading.stamp_s < last.stamp_s - self._stale_s:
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
        joints = [self._readings[name].values for name in self._joints]
        base = {
            k: v for topic in self.topics for k, v in self._readings[f"/{topic}"].values.items()
        }
        positions, velocities = (
            [joint[key] for joint in joints] for key in ("position", "velocity")
        )
        return NamedState(self._joints, positions, velocities, self.stamp_s, **base)

    def stale(self, now_s: float) -> list[str]:
        """What has not been heard from lately, in words."""
        oldest_s = now_s - self._stale_s
        silent = {
            key
            for key in self._keys
            if key not in self._readings or self._readings[key].received_s < oldest_s
        }
        if not silent:
            return []
        joints = [name for name in self._joints if name in silent]
        missing = [f"joint_states for {', '.join(joints)}"] if joints else []
        missing += [topic for topic in self.topics if f"/{topic}" in silent]
        return [
            f"no {what} with a new stamp in the last {1e3 * self._stale_s:.0f} ms"
            for what in missing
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
        for joint in robot.joints:
            if (reading := self._readings.get(joint.name)) is None:
                continue
            position, velocity = reading.values["position"], reading.values["velocity"]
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
                )
        return problems
