"""The guesses for a robot that travels."""

from typing import Any

import mujoco
import numpy as np

from diayn_training.scaffold.draft import Draft
from diayn_training.scaffold.servos import short
from diayn_training.simulation.anatomy import Anatomy, is_slide
from diayn_training.simulation.robot_file import Start

_LOWEST, _TILT_RAD = 0.55, 0.8
_FALL = "A fall is a tilt of 45 degrees, or sinking to 55% of the standing height."


def _carriers(model: Any, anatomy: Anatomy) -> list[int]:
    """The undriven joints between the world and the base."""
    on_base = [joint for joint in anatomy.joints if model.jnt_bodyid[joint] == anatomy.root]
    return [joint for joint in on_base if joint not in anatomy.driven]


def rails(model: Any, anatomy: Anatomy) -> list[str]:
    """The level, endless slides that carry a planar robot."""
    return [
        model.joint(joint).name
        for joint in _carriers(model, anatomy)
        if is_slide(model, joint)
        and not model.jnt_limited[joint]
        and abs(model.jnt_axis[joint, 2]) < 0.5
    ]


def complete_free(draft: Draft, _: Any, anatomy: Anatomy) -> None:
    data = draft.hold_home(0)
    model = data.model
    own = np.isin(model.geom_bodyid, anatomy.bodies)
    solid = (model.geom_contype | model.geom_conaffinity) != 0
    floors = np.flatnonzero(solid & ~own & (model.geom_type == mujoco.mjtGeom.mjGEOM_PLANE.value))
    gaps = [
        mujoco.mj_geomDistance(model, data, floor, geom, 100.0, None)
        for floor in floors
        for geom in np.flatnonzero(solid & own)
    ]
    height = float(data.xpos[anatomy.root, 2] - min(gaps, default=0.0))
    draft.set("start", Start(height=short(1.03 * height, 3)), "The feet are just above the floor.")
    observation = "base.gravity.*", "base.gyro.*", *draft.file.observation
    draft.set("observation", observation, "Only what joint encoders and an IMU measure.")
    features = "base.heading_vel.x", "base.heading_vel.y", "base.yaw_rate"
    draft.set("features", features, "Skills differ in the base's velocity and rate of turning.")
    draft.set("track", ("base.pos.x", "base.pos.y"))
    upright = {"base.gravity.z": (None, -0.7), "base.pos.z": (short(_LOWEST * height, 2), None)}
    _finish(draft, anatomy, upright, height)


def complete_planar(draft: Draft, model: Any, anatomy: Anatomy) -> None:
    height, along = float(model.body_pos[anatomy.root, 2]), rails(model, anatomy)[:2]
    seen = [name for joint in anatomy.joints if (name := model.joint(joint).name) not in along]
    observation = *(f"{name}.pos" for name in seen), "*.vel", "*.action"
    draft.set("observation", observation, "Every joint, but not how far the robot has come.")
    draft.set("features", tuple(f"{n}.vel" for n in along), "Skills differ in the base's velocity.")
    draft.set("track", tuple(f"{name}.pos" for name in along))
    upright: dict[str, Any] = {}
    for joint in _carriers(model, anatomy):
        column, rest = f"{model.joint(joint).name}.pos", model.joint(joint).qpos0[0]
        vertical = model.jnt_axis[joint, 2] > 0.5
        if is_slide(model, joint) and vertical:
            upright[column] = short(rest - (1 - _LOWEST) * height, 2), None
        elif not is_slide(model, joint) and not vertical:
            upright[column] = short(rest - _TILT_RAD), short(rest + _TILT_RAD)
    _finish(draft, anatomy, upright, height)


def _finish(draft: Draft, anatomy: Anatomy, upright: dict[str, Any], height: float) -> None:
    draft.set("smoothing_s", 0.03)
    draft.set("upright", upright, _FALL if upright else "It cannot fall.")
    held = draft.hold_home(2.0)
    if held.xpos[anatomy.root, 2] < _LOWEST * height or held.xmat[anatomy.root, 8] < 0.7:
        draft.warnings.append(
            "Held in the home pose, the robot does not stay up. That is expected of one that must "
            "balance; otherwise correct `home` or raise `kp` under `joints`."
        )
