"""Robot state as ROS messages. ROS quaternions are xyzw, and ours wxyz."""

from typing import Any

from nav_msgs.msg import Odometry
from sensor_msgs.msg import Imu, JointState

from diayn_ros.sensors import BASE_FRAME, WORLD_FRAME
from diayn_serving.arrays import Floats
from diayn_serving.state import RobotState


def _write(part: Any, values: Floats | None, axes: str = "xyz") -> None:
    assert values is not None
    # rclpy sends a numpy scalar as garbage without a word: tolist gives Python's floats.
    for axis, value in zip(axes, values.tolist(), strict=True):
        setattr(part, axis, value)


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
