"""From an IMU's frames to the base's and the odometry's. Quaternions are wxyz. No ROS in here."""

import math
from collections.abc import Sequence

from diayn_serving.named_state import is_rotation

Vector = Sequence[float]


def _product(a: Vector, b: Vector) -> list[float]:
    (w, x, y, z), (p, q, r, s) = a, b
    return [
        w * p - x * q - y * r - z * s,
        w * q + x * p + y * s - z * r,
        w * r - x * s + y * p + z * q,
        w * s + x * r - y * q + z * p,
    ]


def _about(axis: int, angle: float) -> list[float]:
    return [math.cos(angle / 2), *(math.sin(angle / 2) * (axis == at) for at in range(3))]


def _heading(w: float, x: float, y: float, z: float) -> float:
    return math.atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)


def in_odometrys_frame(imu: Vector, odometry: Vector) -> Vector:
    """The IMU's tilt with the odometry's heading: an IMU counts its own from anywhere."""
    if not is_rotation(odometry):
        return odometry
    turn = _heading(*odometry) - _heading(*imu)
    return _product(_about(2, math.remainder(turn, math.tau)), imu)


class Mount:
    """How an IMU is turned on the base, as the roll, pitch and yaw of a URDF joint."""

    def __init__(self, roll: float, pitch: float, yaw: float) -> None:
        self._turn = _product(_about(2, yaw), _product(_about(1, pitch), _about(0, roll)))
        self._back = [self._turn[0], *(-part for part in self._turn[1:])]

    def __call__(self, imu: dict[str, list[float]]) -> dict[str, list[float]]:
        """What the IMU would report if its axes were the base's."""
        spin = _product(_product(self._turn, [0.0, *imu["angular_velocity"]]), self._back)
        orientation = _product(imu["orientation"], self._back)
        return {"orientation": orientation, "angular_velocity": spin[1:]}
