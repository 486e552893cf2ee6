"""Reading ROS sensor messages, from rclpy or from a bag. ROS quaternions are xyzw, ours wxyz."""

from functools import lru_cache
from typing import Any

from diayn_serving.named_state import BASE_COLUMNS

JOINTS, IMU, ODOMETRY = "joint_states", "imu", "odom"


def stamp_of(message: Any) -> float:
    return message.header.stamp.sec + 1e-9 * message.header.stamp.nanosec


def _read(part: Any, axes: str = "xyz") -> list[float]:
    return [getattr(part, axis) for axis in axes]


def read_imu(message: Any) -> dict[str, list[float]]:
    """Fields of `NamedState`, for an IMU whose axes are the base's."""
    # A covariance that starts with -1 marks an estimate that the IMU does not make.
    unknown = message.orientation_covariance[0] == -1
    return {
        "orientation": [0.0] * 4 if unknown else _read(message.orientation, "wxyz"),
        "angular_velocity": _read(message.angular_velocity),
    }


def read_odometry(message: Any) -> dict[str, list[float]]:
    """Fields of `NamedState`. The twist is in the child frame, which is the base's."""
    return {
        "orientation": _read(message.pose.pose.orientation, "wxyz"),
        "position": _read(message.pose.pose.position),
        "angular_velocity": _read(message.twist.twist.angular),
        "linear_velocity": _read(message.twist.twist.linear),
    }


@lru_cache(64)
def _joint_columns(joints: tuple[str, ...], endings: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(joint + ending for ending in endings for joint in joints)


def read_columns(kind: str, message: Any) -> tuple[tuple[str, ...], list[float]]:
    """A message of one of the three kinds, as a recording's columns and their values."""
    endings: list[str] = []
    values: list[float] = []
    if kind == JOINTS:
        for ending, numbers in ((".pos", message.position), (".vel", message.velocity)):
            if len(numbers) == len(message.name):
                endings.append(ending)
                values += numbers.tolist()
        return _joint_columns(tuple(message.name), tuple(endings)), values
    names: list[str] = []
    for field, vector in (read_imu if kind == IMU else read_odometry)(message).items():
        if field != "orientation" or any(vector):
            names += BASE_COLUMNS[field]
            values += vector
    return tuple(names), values
