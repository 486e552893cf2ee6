"""Guessing a home pose, and a position servo for each driven joint."""

import math
from typing import Any

import numpy as np

from diayn_serving.arrays import Floats
from diayn_training.simulation.anatomy import Anatomy, effort_per_control, is_motor, is_slide
from diayn_training.simulation.physics import GRAVITY
from diayn_training.simulation.robot_file import Servo

_LEG_REACH_RAD = 0.5
_HOME_KEYS = ("home", "stand", "standing", "default", "init")


def short(value: float, digits: int = 4) -> float:
    """Rounded for a person to read."""
    return float(f"{value:.{digits}g}")


def _limits(model: Any, joint: int) -> tuple[float, float]:
    """Rounded inwards, so that what is written stays within the model's range."""
    low, high = model.jnt_range[joint]
    if not model.jnt_limited[joint]:
        span = 0.5 if is_slide(model, joint) else math.pi
        low, high = model.joint(joint).qpos0[0] + np.array([-span, span])
    return math.ceil(low * 1e4) / 1e4, math.floor(high * 1e4) / 1e4


def _home(model: Any, anatomy: Anatomy) -> tuple[Floats, str]:
    keys = [model.key(index) for index in range(model.nkey)]
    key = next((key for key in keys if key.name.lower() in _HOME_KEYS), keys[0] if keys else None)
    pose = (model.qpos0 if key is None else key.qpos)[model.jnt_qposadr[anatomy.driven]]
    reason = "The home pose is " + (
        "the model's own" if key is None else f"the keyframe '{key.name}'"
    )
    low, high = np.transpose([_limits(model, joint) for joint in anatomy.driven])
    if (outside := (pose < low - 1e-3) | (pose > high + 1e-3)).any():
        reason += ", with the joints that were out of range at mid-range"
    return np.where(outside, (low + high) / 2, pose).round(4).clip(low, high), f"{reason}."


def _effort(model: Any, anatomy: Anatomy, actuator: int) -> float:
    joint, gear = anatomy.driven[actuator], abs(model.actuator_gear[actuator, 0])
    limits = []
    if model.actuator_forcelimited[actuator]:
        limits.append(model.actuator_forcerange[actuator] * gear)
    if model.jnt_actfrclimited[joint]:
        limits.append(model.jnt_actfrcrange[joint])
    if is_motor(model, actuator) and model.actuator_ctrllimited[actuator]:
        limits.append(model.actuator_ctrlrange[actuator] * effort_per_control(model)[actuator])
    # With no limit stated: enough to carry the whole robot on a short lever.
    lever = 1 if is_slide(model, joint) else 0.2 * model.stat.extent
    carrying = GRAVITY * model.body_subtreemass[anatomy.root] * lever
    return float(min((np.abs(limit).max() for limit in limits), default=carrying))


def guess_servos(model: Any, anatomy: Anatomy, arm: bool) -> tuple[dict[str, Servo], str]:
    """By joint name, and the reasons. An arm reaches its whole range, and a leg stays near home."""
    home, reason = _home(model, anatomy)
    servos, gains = {}, "The gains are those of the model's servos."
    for actuator, joint in enumerate(anatomy.driven):
        low, high = _limits(model, joint)
        effort, reach = _effort(model, anatomy, actuator), (high - low) / 2
        if not arm:
            reach = reach / 2 if is_slide(model, joint) else min(reach, _LEG_REACH_RAD)
        _, kp, kd = -model.actuator_biasprm[actuator, :3] * model.actuator_gear[actuator, 0] ** 2
        if is_motor(model, actuator) or kp <= 0:
            # A leg gives half its effort at the end of its reach. An arm must not sag.
            kp = effort / (0.1 * reach if arm else 2 * reach)
            kd = kp * (0.05 if arm else 0.02)
            gains = "Motors became servos, with gains from their effort limits."
        servos[model.joint(joint).name] = Servo(
            home=float(home[actuator]),
            reach=math.ceil(reach * 1e4 + arm) / 1e4,
            centre=round((low + high) / 2, 5) if arm else None,
            kp=short(kp),
            kd=short(abs(kd)),
            effort=short(effort),
            range=(low, high),
        )
    return servos, f"{reason} {gains}"
