"""The node's parameters: their descriptions, and their checks against the bundle."""

import math
from dataclasses import dataclass
from typing import Any

from diayn_ros.process import MODEL_HELP, declare
from diayn_ros.rotations import Mount
from diayn_serving.errors import InvalidInputError
from diayn_serving.local import Model

_DESCRIBED = {
    "model": ("", MODEL_HELP),
    "device": ("cpu", "cpu or cuda. Single steps are faster on the CPU."),
    "command_joints": ([""], "The controller's joint order. Empty is the bundle's."),
    "stale_periods": (2.5, "The age, in control periods, at which a sensor is stale."),
    "guard_timeout_s": (0.075, "For how long the node may be silent before the guard steps in."),
    "imu_rpy": ([0.0, 0.0, 0.0], "Roll, pitch and yaw of the IMU on the base, in rad."),
    "shadow": (False, "Run everything, and publish ~/shadow_commands in place of commands."),
    "expert_view": ("", "The view for the expert. Empty lets its topics choose."),
}
READ_AT_CONFIGURE = frozenset(_DESCRIBED)


def declare_parameters(node: Any) -> None:
    for name, (default, description) in _DESCRIBED.items():
        declare(node, name, default, f"{description} Read at configure.")


@dataclass(frozen=True)
class Parameters:
    order: list[int]
    """The bundle's actuators, in the controller's order."""
    stale_periods: float
    guard_timeout_s: float
    mount: Mount | None
    shadow: bool
    expert_view: str


def read_parameters(node: Any, model: Model) -> Parameters:
    given = {name: node.get_parameter(name).value for name in _DESCRIBED}
    robot, views, rpy = model.bundle.robot, model.info().views, list(given["imu_rpy"])
    if robot.command_mode == "none":
        raise InvalidInputError(f"{robot.name} has no joints that ROS could command.")
    joints = robot.actuator_names
    names = [name for name in given["command_joints"] if name] or joints
    checks = {
        "command_joints": (
            sorted(names) == sorted(joints),
            f"list these, in any order: {', '.join(joints)}",
        ),
        "stale_periods": (1 < given["stale_periods"] < 1e6, "be above 1"),
        "guard_timeout_s": (0.04 <= given["guard_timeout_s"] < 1e6, "be at least 0.04"),
        "imu_rpy": (
            len(rpy) == 3 and all(abs(angle) <= math.tau for angle in rpy),
            "be three angles in radians",
        ),
        "expert_view": (given["expert_view"] in ("", *views), f"be one of: {', '.join(views)}"),
    }
    if faults := [
        f"{k} is {given[k]!r}, and must {how}." for k, (ok, how) in checks.items() if not ok
    ]:
        raise InvalidInputError(" ".join(faults))
    return Parameters(
        order=[joints.index(name) for name in names],
        stale_periods=given["stale_periods"],
        guard_timeout_s=given["guard_timeout_s"],
        mount=Mount(*rpy) if any(rpy) else None,
        shadow=given["shadow"],
        expert_view=given["expert_view"],
    )
