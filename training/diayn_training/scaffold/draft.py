"""A robot file in the making."""

from dataclasses import dataclass, field
from typing import Any

import mujoco

from diayn_training.simulation.model import build_model
from diayn_training.simulation.physics import home_pose
from diayn_training.simulation.robot_file import RobotFile


@dataclass
class Draft:
    packed_model: bytes
    file: RobotFile
    reasons: dict[str, str] = field(default_factory=dict)
    """Why, for each key of the file that needed a guess."""
    warnings: list[str] = field(default_factory=list)

    def set(self, key: str, value: Any, reason: str = "") -> None:
        self.file = self.file.model_copy(update={key: value})
        if reason:
            self.reasons[key] = reason

    def hold_home(self, seconds: float) -> Any:
        """The MjData after the servos have held the home pose for this long."""
        model = build_model(self.packed_model, self.file)
        data = mujoco.MjData(model)
        data.qpos[:] = home_pose(model, self.file)
        data.ctrl[:] = [servo.home for servo in self.file.joints.values()]
        mujoco.mj_step(model, data, round(seconds / model.opt.timestep))
        mujoco.mj_forward(model, data)
        return data
