"""Between ROS messages and robot state. ROS quaternions are xyzw, and ours wxyz."""

from typing import Any

from nav_msgs.msg import Odometry
from sensor_msgs.msg import Imu, JointState

from diayn_serving.arrays import Floats
from diayn_serving.state import RobotState

BASE_FRAME, WORLD_FRAME = "base_link", "odom"


def stamp_of(message: Any) -> float:
    return message.header.stamp.sec + 1e-9 * message.header.stamp.nanosec


def _read(part: Any, axes: str = "xyz") -> list[float]:
    return [getattr(part, axis) for axis in axes]


def _write(part: Any, values: Floats | None, axes: str = "xyz") -> None:
    assert values is not None
    # rclpy sends a numpy scalar as garbage without a word: tolist gives Python's floats.
    for axis, value in zip(axes, values.tolist(), strict=True):
        setattr(part, axis, value)


def read_imu(message: Imu) -> dict[str, Any]:
    """Fields of `NamedState`, for an IMU whose axes are the base's."""
    # A covariance that starts with -1 marks an estimate that the IMU does not make.
    unknown = message.orientation_covariance[0] == -1
    return {
        "orientation": [0.0] * 4 if unknown else _read(message.orientation, "wxyz"),
        "angular_velocity": _read(message.angular_velocity),
    }


def read_odometry(message: Odometry) -> dict[str, Any]:
    """Fields of `NamedState`. The twist is in the child frame, which is the base's."""
    return {
        "position": _read(message.pose.pose.position),
        "linear_velocity": _read(message.twist.twist.linear),
    }


def joint_state_message(state: RobotState, names: list[str]) -> JointState:
    assert state.joint_position is not None
    assert state.joint_velocity is not None
    positions, velocities = state.joint_position.tolist(), state.joint_velocity.tolist()
    return JointState(name=names, position=positions, velocity=velocities)


def imu_message(state: RobotState) -> Imu:
    message = Imu()
    message.header.frame_id = BASE_FRAME
    _write(message.orientation, state.orientation, "wxyz")
    _write(message.angular_velocity, state.angular_velocity)
    message.linear_acceleration_covariance[0] = -1.0
    return message


def odometry_message(state: RobotState) -> Odometry:
    message = Odometry(child_frame_id=BASE_FRAME)
    message.header.frame_id = WORLD_FRAME
    _write(message.pose.pose.position, state.position)
    _write(message.pose.pose.orientation, state.orientation, "wxyz")
    _write(message.twist.twist.linear, state.linear_velocity)
    _write(message.twist.twist.angular, state.angular_velocity)
    return message
