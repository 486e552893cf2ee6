"""Which parts of a MuJoCo model are the robot."""

from typing import Any

import mujoco
import numpy as np

from diayn_training.errors import RobotError

_Joint = mujoco.mjtJoint


class Anatomy:
    """The robot is the tree of bodies that the actuators drive. The rest is scenery."""

    def __init__(self, model: Any) -> None:
        if model.nu == 0:
            raise RobotError(
                "The model has no actuators, so there is nothing to control. "
                "Add an <actuator> section with a <motor> or <position> for each driven joint."
            )
        for index in np.flatnonzero(model.actuator_trntype != mujoco.mjtTrn.mjTRN_JOINT.value):
            raise RobotError(
                f"Actuator '{model.actuator(index).name or index}' drives a tendon, site or body, "
                "and only joints can be commanded. Give it `joint=`, or remove it."
            )
        self.driven: list[int] = model.actuator_trnid[:, 0].tolist()
        """The joint of each actuator."""
        roots = set(model.body_rootid[model.jnt_bodyid[self.driven]].tolist())
        if len(roots) > 1:
            names = ", ".join(model.body(root).name for root in sorted(roots))
            raise RobotError(f"The actuators drive several robots ({names}). Keep one of them.")
        self.root: int = roots.pop()
        self.bodies = np.flatnonzero(model.body_rootid == self.root)
        self.free_joint: int | None = None
        self.joints: list[int] = []
        """The hinges and slides, driven or not."""
        for joint in np.flatnonzero(np.isin(model.jnt_bodyid, self.bodies)).tolist():
            body = model.body(model.jnt_bodyid[joint])
            if model.jnt_type[joint] == _Joint.mjJNT_FREE.value:
                self.free_joint = joint
            elif model.jnt_type[joint] != _Joint.mjJNT_BALL.value:
                if not model.joint(joint).name:
                    raise RobotError(
                        f"A joint of body '{body.name or body.id}' has no name, and sensors and "
                        'commands are matched by name. Give it name="..." in the model.'
                    )
                self.joints.append(joint)
        for joint in self.driven:
            if joint not in self.joints or self.driven.count(joint) > 1:
                raise RobotError(
                    f"Joint '{model.joint(joint).name}' must be a hinge or a slide with one "
                    "actuator. Change the joint, or remove the actuator."
                )
        self.positions = model.jnt_qposadr[self.joints]
        """Where `joints` are in qpos."""
        self.velocities = model.jnt_dofadr[self.joints]


def is_slide(model: Any, joint: int) -> bool:
    return bool(model.jnt_type[joint] == _Joint.mjJNT_SLIDE.value)


def is_motor(model: Any, actuator: int) -> bool:
    """Whether the actuator's effort is simply proportional to its control."""
    return bool(
        model.actuator_dyntype[actuator] == mujoco.mjtDyn.mjDYN_NONE.value
        and model.actuator_gaintype[actuator] == mujoco.mjtGain.mjGAIN_FIXED.value
        and model.actuator_biastype[actuator] == mujoco.mjtBias.mjBIAS_NONE.value
    )


def effort_per_control(model: Any) -> Any:
    """For each motor, the joint effort of one unit of control."""
    return model.actuator_gear[:, 0] * model.actuator_gainprm[:, 0]
