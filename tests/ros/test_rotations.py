import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from diayn_ros.rotations import Mount, in_odometrys_frame

ANGLES = st.tuples(st.floats(-3, 3), st.floats(-1.4, 1.4), st.floats(-3, 3))


def quaternion(rotation):
    return rotation.as_quat(scalar_first=True).tolist()


def apart(wxyz, rotation):
    return (Rotation.from_quat(wxyz, scalar_first=True) * rotation.inv()).magnitude()


@given(ANGLES, ANGLES)
def test_a_turned_imu_gives_the_bases_orientation_and_spin(pose, rpy):
    base, mount, spin = Rotation.from_euler("xyz", pose), Rotation.from_euler("xyz", rpy), [1, 2, 3]
    imu = {"orientation": quaternion(base * mount), "angular_velocity": mount.inv().apply(spin)}
    read = Mount(*rpy)(imu)
    assert apart(read["orientation"], base) < 1e-9
    assert read["angular_velocity"] == pytest.approx(spin)


@given(ANGLES, st.floats(-3, 3))
def test_the_tilt_is_the_imus_and_the_heading_the_odometrys(pose, drift):
    imu = Rotation.from_euler("xyz", np.add(pose, [0, 0, drift]))
    level = Rotation.from_euler("z", pose[2])
    joined = in_odometrys_frame(quaternion(imu), quaternion(level))
    assert apart(joined, Rotation.from_euler("xyz", pose)) < 1e-9
