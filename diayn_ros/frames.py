"""A goal pose's frame: one of the two that the node knows, or a refusal. No ROS in here."""

from dataclasses import dataclass

from diayn_ros.sensors import Sensors
from diayn_serving.errors import InvalidInputError
from diayn_serving.manifest import Task

_OLDEST_S = 0.5


class WrongFrameError(InvalidInputError):
    """A goal pose that cannot be placed in the odometry's frame."""


@dataclass(frozen=True)
class GoalPose:
    x: float = 0.0
    y: float = 0.0
    frame: str = ""
    stamp_s: float = 0.0
    """0 is now."""


def resolve(pose: GoalPose, task: Task, sensors: Sensors) -> tuple[list[float] | None, str]:
    """The goal and frame for `Model.run_task`."""
    position = [pose.x, pose.y]
    if not task.rules.takes_goal:
        return (position if any(position) else None), "world"
    frame, (world, base) = pose.frame.lstrip("/"), (name.lstrip("/") for name in sensors.frames)
    if not frame or frame not in (world, base):
        raise WrongFrameError(
            f"The goal's frame is {frame!r:.80}. Give it in '{world}' or '{base}': the node does "
            "not read tf."
        )
    if frame == world:
        return position, "world"
    if pose.stamp_s and sensors.stamp_s and abs(pose.stamp_s - sensors.stamp_s) > _OLDEST_S:
        raise WrongFrameError(
            f"The goal is in '{base}' as that was {sensors.stamp_s - pose.stamp_s:.1f} s ago, and "
            f"the robot may have moved. Leave its stamp at 0, or give it in '{world}'."
        )
    return position, "base"
