"""What is sent to the joints, and how fast that may change. No ROS in here."""

from enum import Enum

import numpy as np

from diayn_serving.arrays import Floats
from diayn_serving.local import Model

_GENTLE_SPEED = {"rad": 1.0, "m": 0.1}
_HOME_TOLERANCE = {"rad": 0.35, "m": 0.05}


class Posture(Enum):
    UNCHECKED = "unchecked"
    """On the way to the home pose, from wherever it lay."""
    UP = "up"
    FALLEN = "fallen"


class Output:
    """Every method that gives a command is for one control period, and remembers it."""

    def __init__(self, model: Model) -> None:
        self._robot = robot = model.bundle.robot
        self.period_s = robot.period_s
        self._map = model.interface.command
        units = [robot.joints[index].unit for index in self._map.joint_index]
        self._home = np.array([actuator.home for actuator in robot.actuators])
        self._most = robot.period_s * np.array([a.rate_limit or np.inf for a in robot.actuators])
        self._gentle = np.minimum(self._most, [robot.period_s * _GENTLE_SPEED[u] for u in units])
        self._tolerance = np.array([_HOME_TOLERANCE[unit] for unit in units])
        self.posture = Posture.UNCHECKED
        self.last: Floats = np.zeros(len(units))

    def take_over(self, joint_positions: Floats) -> None:
        """Start from where the joints are, so that the first position command is no jump."""
        measured = joint_positions[self._map.joint_index]
        limits = [self._robot.joints[index].range for index in self._map.joint_index]
        low, high = np.array(limits, float).T
        self.posture = Posture.UNCHECKED
        self.last = np.fmin(np.fmax(measured, low), high)

    def _towards(self, target: Floats, most: Floats) -> Floats:
        self.last = np.minimum(np.maximum(target, self.last - most), self.last + most)
        return self.last

    def follow(self, command: Floats) -> Floats:
        self.posture = Posture.UP
        return self._towards(command, self._most)

    def go_home(self) -> Floats:
        return self._towards(self._home, self._gentle)

    def rest_plan(self) -> tuple[Floats | None, Floats | None]:
        """The safe command, or None for the last one, and the most for a step there, if any."""
        if self._robot.rest == "zero_effort":
            return np.zeros_like(self._home), None
        if self._robot.rest == "hold" or self.posture is Posture.UNCHECKED:
            return None, self._gentle
        # A walker that is slow to put its feet down topples.
        return self._home, self._most if self.posture is Posture.UP else self._gentle

    def rest(self) -> Floats:
        """The safe command. It depends on no sensor."""
        target, step = self.rest_plan()
        if target is None:
            return self.last
        return self._towards(target, np.full_like(target, np.inf) if step is None else step)

    @property
    def is_home(self) -> bool:
        return bool((self.last == self._home).all())

    def astray(self, joint_positions: Floats) -> list[str]:
        """The joints that are not near the home pose."""
        near = np.abs(joint_positions[self._map.joint_index] - self._home) <= self._tolerance
        return [name for name, ok in zip(self._robot.actuator_names, near, strict=True) if not ok]
