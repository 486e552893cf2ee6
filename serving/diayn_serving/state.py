"""Robot state, as the simulator, the ROS node and callers fill it in."""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from diayn_serving.arrays import Floats


def _quaternion_products() -> Floats:
    """The (16, 10) map from the products q_i q_j to the rotation times |q|², and to |q|²."""
    eye = np.eye(3)
    table = np.zeros((4, 4, 3, 3))
    table[0, 0] = eye
    for i in range(3):
        table[0, i + 1] = 2 * np.cross(eye, eye[i])
        for j in range(3):
            table[i + 1, j + 1] = 2 * np.outer(eye[i], eye[j]) - eye[i, j] * eye
    return np.column_stack([table.reshape(16, 9), np.eye(4).ravel()])


_PRODUCTS = _quaternion_products()


def rotation_matrix(quaternion: Floats) -> Floats:
    """(..., 4) quaternions in wxyz order, of any length but zero, as (..., 3, 3) matrices."""
    lead = quaternion.shape[:-1]
    products = (quaternion[..., :, None] * quaternion[..., None, :]).reshape(*lead, 16)
    sums = products @ _PRODUCTS
    return (sums[..., :9] / sums[..., 9:]).reshape(*lead, 3, 3)


def heading(rotation: Floats) -> Floats:
    """Where the x axes of (..., 3, 3) rotations point, as angles to the left of the world's."""
    return np.arctan2(rotation[..., 1, 0], rotation[..., 0, 0])


def turned(vectors: Floats, angle: Floats) -> Floats:
    """(..., 2) vectors, turned to the left by (...,) angles."""
    result = (vectors[..., 0] + 1j * vectors[..., 1]) * np.exp(1j * angle)
    return np.stack([result.real, result.imag], axis=-1)


@dataclass(frozen=True)
class RobotState:
    """One robot, or a batch along the leading axis. What was not measured is None.

    Joints are in the order of `Robot.joints`; one that was not measured is NaN. The world has z
    up. The base frame has x forward, y left and z up.
    """

    stamp_s: float | None = None
    joint_position: Floats | None = None
    joint_velocity: Floats | None = None
    orientation: Floats | None = None
    """The base in the world, as a wxyz quaternion."""
    angular_velocity: Floats | None = None
    """In the base frame, as a gyroscope reads it."""
    position: Floats | None = None
    """The base in the world."""
    linear_velocity: Floats | None = None
    """In the base frame, as an odometry twist gives it."""
    tip_position: Floats | None = None
    """The end effector in the world. Only a simulator knows it."""
    external: Floats | None = None
    """The observation of a Gymnasium environment."""

    @cached_property
    def rotation(self) -> Floats:
        """(..., 3, 3): takes a vector from the base frame to the world."""
        assert self.orientation is not None
        return rotation_matrix(self.orientation)

    def row(self, index: int) -> "RobotState":
        """One robot of a batch."""
        arrays = {name: getattr(self, name) for name in _ARRAYS}
        return RobotState(self.stamp_s, **{k: v[index] for k, v in arrays.items() if v is not None})


_ARRAYS = [field.name for field in fields(RobotState) if field.name != "stamp_s"]
