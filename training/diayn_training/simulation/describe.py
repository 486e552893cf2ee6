"""From a robot file and its model to the description that serving works with."""

import math
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Any, Literal

from diayn_serving.columns import known_columns
from diayn_serving.robot import Actuator, Column, Joint, Robot
from diayn_training.errors import RobotError
from diayn_training.simulation.anatomy import Anatomy, effort_per_control, is_motor, is_slide
from diayn_training.simulation.robot_file import RobotFile, nearest


def smoothing_gain(file: RobotFile) -> float:
    """The share of the way to the network's output that an action goes in one step."""
    return -math.expm1(-1 / (file.rate_hz * file.smoothing_s)) if file.smoothing_s else 1.0


def select_columns(
    robot: Robot, file: RobotFile, key: str, patterns: Iterable[str]
) -> list[Column]:
    """The columns that these names or wildcards match, in order. `key` is for messages."""
    known = {
        n: c for n, c in known_columns(robot).items() if file.tip or not n.startswith("tip.pos.")
    }
    chosen: dict[str, Column] = {}
    for pattern in patterns:
        matches = {n: c for n, c in known.items() if n == pattern or fnmatchcase(n, pattern)}
        if not matches:
            raise RobotError(f"{key}: no column matches '{pattern}'. {nearest(pattern, known)}")
        chosen |= matches
    return list(chosen.values())


def describe_robot(file: RobotFile, model: Any) -> Robot:
    anatomy = Anatomy(model)
    if (file.base == "free") != (anatomy.free_joint is not None):
        has = "no" if anatomy.free_joint is None else "a"
        raise RobotError(f"base: is '{file.base}', but the robot has {has} free joint.")
    substeps = 1 / (file.rate_hz * model.opt.timestep)
    if not math.isclose(substeps, max(1, round(substeps)), rel_tol=1e-4):
        raise RobotError(
            f"rate_hz: a period at {file.rate_hz} Hz is not a whole number of the model's "
            f"{model.opt.timestep} s steps. Change it, or physics.timestep_s."
        )
    servos = file.command == "position"
    rest: Literal["home", "hold"] = "hold" if file.base == "fixed" else "home"
    robot = Robot(
        name=file.name,
        rate_hz=file.rate_hz,
        base=file.base,
        command_mode=file.command,
        pd_loop="driver" if servos else "none",
        rest=rest if servos else "zero_effort",
        joints=tuple(_joint(model, joint) for joint in anatomy.joints),
        actuators=tuple(
            (_servo if servos else _motor)(file, model, index) for index in range(model.nu)
        ),
        observation=(),
    )
    return robot.model_copy(
        update={
            "observation": _observation(robot, file),
            "upright": _by_column(robot, file, "upright"),
        }
    )


def _joint(model: Any, index: int) -> Joint:
    return Joint(
        name=model.joint(index).name,
        unit="m" if is_slide(model, index) else "rad",
        range=tuple(model.jnt_range[index].tolist()) if model.jnt_limited[index] else (None, None),
    )


def _servo(file: RobotFile, model: Any, index: int) -> Actuator:
    joint = _joint(model, model.actuator_trnid[index, 0])
    servo = file.joints[joint.name]
    centre = servo.home if servo.centre is None else servo.centre
    lows = [centre - servo.reach, joint.range[0], servo.range and servo.range[0]]
    highs = [centre + servo.reach, joint.range[1], servo.range and servo.range[1]]
    low = max(bound for bound in lows if isinstance(bound, float))
    high = min(bound for bound in highs if isinstance(bound, float))
    if not low <= servo.home <= high:
        raise RobotError(
            f"joints.{joint.name}: home, {servo.home}, is outside {low:.4g} to {high:.4g}, which "
            "is what its reach and the model's range allow. Angles are in radians."
        )
    return Actuator(
        joint=joint.name,
        offset=centre,
        scale=servo.reach,
        range=(low, high),
        home=servo.home,
        stiffness=servo.kp,
        damping=servo.kd,
        effort_limit=servo.effort,
        rate_limit=2 * servo.reach * smoothing_gain(file) * file.rate_hz,
    )


def _motor(file: RobotFile, model: Any, index: int) -> Actuator:
    joint = model.joint(model.actuator_trnid[index, 0])
    if not (is_motor(model, index) and model.actuator_ctrllimited[index]):
        raise RobotError(
            f"command: effort needs a <motor> with a ctrlrange on '{joint.name}'. "
            "Give it one, or use command: position."
        )
    first, last = (model.actuator_ctrlrange[index] * effort_per_control(model)[index]).tolist()
    return Actuator(
        joint=joint.name,
        offset=(first + last) / 2,
        scale=(last - first) / 2,
        range=(min(first, last), max(first, last)),
        home=float(joint.qpos0[0]),
        effort_limit=max(abs(first), abs(last)),
        rate_limit=abs(last - first) * smoothing_gain(file) * file.rate_hz,
    )


def _observation(robot: Robot, file: RobotFile) -> tuple[Column, ...]:
    clips, wraps = (_by_column(robot, file, key) for key in ("clip", "wrap"))
    columns = select_columns(robot, file, "observation", file.observation)
    names = {column.name for column in columns}
    if any(name.startswith("tip.pos.") for name in names):
        raise RobotError("observation: a real robot cannot measure tip.pos. Observe the joints.")
    if file.smoothing_s and not {f"{joint}.action" for joint in robot.actuator_names} <= names:
        raise RobotError("smoothing_s needs the last action: add '*.action' to observation.")
    if all(column.frame == "action" or column.name in wraps for column in columns):
        raise RobotError(
            "observation: has only past actions and wrapped columns. Add sensors, such as '*.pos'."
        )
    if unseen := wraps.keys() - names:
        raise RobotError(f"wrap: add {', '.join(sorted(unseen))} to observation, or leave it out.")
    return tuple(
        column.model_copy(update={"clip": clips.get(column.name), "wrap": wraps.get(column.name)})
        for column in columns
    )


def _by_column(robot: Robot, file: RobotFile, key: str) -> dict[str, Any]:
    """The file's values under this key, with its wildcards spelt out."""
    return {
        column.name: value
        for pattern, value in getattr(file, key).items()
        for column in (select_columns if key == "clip" else select_state)(
            robot, file, key, [pattern]
        )
    }


def select_state(robot: Robot, file: RobotFile, key: str, patterns: Iterable[str]) -> list[Column]:
    """As `select_columns`, where actions are not allowed."""
    columns = select_columns(robot, file, key, patterns)
    for column in columns:
        if column.frame == "action":
            raise RobotError(f"{key}: '{column.name}' is an action, and only state can be used.")
    return columns
