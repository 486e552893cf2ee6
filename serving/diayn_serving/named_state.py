"""Robot state from outside, with its joints matched by name."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from diayn_serving.arrays import Floats, Ints
from diayn_serving.errors import InvalidInputError
from diayn_serving.robot import Robot
from diayn_serving.state import RobotState

BASE_COLUMNS = {
    "orientation": [f"base.quat.{axis}" for axis in "wxyz"],
    "angular_velocity": [f"base.gyro.{axis}" for axis in "xyz"],
    "position": [f"base.pos.{axis}" for axis in "xyz"],
    "linear_velocity": [f"base.vel.{axis}" for axis in "xyz"],
}
"""The base's fields, as the columns of a recording."""
_ABSENT = np.array([np.nan])


@dataclass(frozen=True, slots=True)
class NamedState:
    """What a robot's sensors report, in the units and frames of `RobotState`.

    Joints may come in any order, and those that the model does not have are ignored. Leave out
    what the model does not observe.
    """

    joint_names: Sequence[str]
    joint_positions: ArrayLike
    joint_velocities: ArrayLike
    stamp_s: float | None = None
    orientation: ArrayLike | None = None
    """wxyz."""
    angular_velocity: ArrayLike | None = None
    position: ArrayLike | None = None
    linear_velocity: ArrayLike | None = None


def checked_vector(values: ArrayLike | None, size: int, what: str) -> Floats | None:
    if values is None:
        return None
    try:
        vector = np.array(values, float)
    except (TypeError, ValueError) as error:
        raise InvalidInputError(f"The state's {what} must be {size} numbers.") from error
    if vector.shape != (size,):
        raise InvalidInputError(f"The state's {what} has {vector.size} values, not {size}.")
    return vector


def is_rotation(quaternion: Iterable[float]) -> bool:
    """Near enough to length 1 to be a sensor's estimate, and not a field that was left empty."""
    return 0.8 < math.hypot(*quaternion) < 1.2


class StateMapper:
    """Puts named state in the robot's order."""

    def __init__(self, robot: Robot) -> None:
        self._names = robot.joint_names
        observed = set(robot.observation_names)
        self.needed = [n for n in self._names if {f"{n}.pos", f"{n}.vel"} & observed]
        """The joints that the policy observes."""
        self._order = lru_cache(16)(self._find_order)

    def _find_order(self, names: tuple[str, ...]) -> Ints:
        places = {name: place for place, name in enumerate(names)}
        if len(places) < len(names):
            raise InvalidInputError("The state names a joint twice.")
        if missing := [name for name in self.needed if name not in places]:
            raise InvalidInputError(f"The state lacks the joints {', '.join(missing)}.")
        # A joint that is absent reads the NaN that follows the others.
        return np.array([places.get(name, len(names)) for name in self._names], np.intp)

    def __call__(self, named: NamedState) -> RobotState:
        order, count = self._order(tuple(named.joint_names)), len(named.joint_names)
        if named.stamp_s is not None and not math.isfinite(named.stamp_s):
            raise InvalidInputError(f"The state's stamp is {named.stamp_s}.")

        def in_order(values: ArrayLike, what: str) -> Floats | None:
            vector = checked_vector(values, count, what)
            return None if vector is None else np.concatenate((vector, _ABSENT))[order]

        orientation = checked_vector(named.orientation, 4, "orientation")
        if orientation is not None and not is_rotation(orientation.tolist()):
            length = math.hypot(*orientation)
            raise InvalidInputError(f"The state's orientation has length {length:.3g}, not 1.")
        return RobotState(
            stamp_s=named.stamp_s,
            joint_position=in_order(named.joint_positions, "joint_positions"),
            joint_velocity=in_order(named.joint_velocities, "joint_velocities"),
            orientation=orientation,
            angular_velocity=checked_vector(named.angular_velocity, 3, "angular_velocity"),
            position=checked_vector(named.position, 3, "position"),
            linear_velocity=checked_vector(named.linear_velocity, 3, "linear_velocity"),
        )
