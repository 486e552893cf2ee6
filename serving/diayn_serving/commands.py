"""The one path from actions to joint commands."""

import numpy as np

from diayn_serving.arrays import Floats, all_finite
from diayn_serving.errors import InvalidInputError
from diayn_serving.robot import Robot
from diayn_serving.state import RobotState


class CommandMap:
    """Converts one action or a batch. Both sides are in the order of `Robot.actuators`."""

    def __init__(self, robot: Robot) -> None:
        self._offset = np.array([actuator.offset for actuator in robot.actuators])
        self._scale = np.array([actuator.scale for actuator in robot.actuators])
        self.low, self.high = np.array([actuator.range for actuator in robot.actuators]).T
        self._holds_position = robot.command_mode == "position"
        names = robot.joint_names
        self.joint_index = np.array(
            [names.index(name) for name in robot.actuator_names if name in names], dtype=np.intp
        )
        """Where each driven joint is in `Robot.joints`."""

    def __call__(self, action: Floats) -> Floats:
        """The command for an action: finite, and within each actuator's range."""
        # A NaN would pass through the limits below.
        if not all_finite(action):
            raise InvalidInputError("The action is not finite, so no command was made from it.")
        return np.minimum(np.maximum(self._offset + self._scale * action, self.low), self.high)

    def neutral_action(self, state: RobotState) -> Floats:
        """The history of a goal from rest: the action that holds the pose, or applies no effort."""
        if not self._holds_position or state.joint_position is None:
            return np.zeros_like(self._offset)
        position = state.joint_position[..., self.joint_index]
        return np.clip((position - self._offset) / self._scale, -1.0, 1.0)
