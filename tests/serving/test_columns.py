import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from diayn_serving import InvalidInputError, Model
from diayn_serving.columns import ColumnReader, known_columns
from diayn_serving.state import RobotState


@pytest.fixture(scope="module")
def ant():
    return Model("builtin:ant").bundle.robot


@given(st.floats(-3, 3), st.floats(-1, 1), st.floats(-1, 1))
def test_a_tilted_turning_base_agrees_with_scipy(ant, yaw, pitch, roll):
    turn = Rotation.from_euler("ZYX", [yaw, pitch, roll])
    velocity, gyro = np.array([1.0, -2.0, 0.5]), np.array([0.3, 0.2, -0.7])
    state = RobotState(
        orientation=1.05 * turn.as_quat(scalar_first=True),
        linear_velocity=velocity,
        angular_velocity=gyro,
    )

    def read(name, axes):
        return ColumnReader.of(ant, [f"base.{name}.{axis}" for axis in axes])(state)

    in_heading = Rotation.from_euler("Z", -yaw).apply(turn.apply(velocity))
    assert read("gravity", "xyz") == pytest.approx(turn.inv().apply([0, 0, -1]), abs=1e-9)
    assert read("world_vel", "xyz") == pytest.approx(turn.apply(velocity), abs=1e-9)
    assert read("heading_vel", "xy") == pytest.approx(in_heading[:2], abs=1e-9)
    assert ColumnReader.of(ant, ["base.yaw_rate"])(state) == pytest.approx(turn.apply(gyro)[2:])


def test_a_missing_sensor_is_named(ant):
    with pytest.raises(InvalidInputError, match="no orientation"):
        ColumnReader.of(ant, ["base.gravity.z"])(RobotState())


def test_clipping_does_not_hide_an_infinite_reading():
    hopper = Model("builtin:hopper")
    speeds = np.array([50, np.inf, 0, 0, 0, 0])
    row = hopper.interface.observation(RobotState(None, np.zeros(6), speeds))
    assert row[5:7].tolist() == [10, np.inf]


def test_a_wrapped_column_starts_again_and_still_shows_an_infinite_reading():
    robot = Model("builtin:hopper").bundle.robot
    plain = known_columns(robot)["rootx.pos"]
    read = ColumnReader(robot, [plain.model_copy(update={"wrap": 3.0}), plain])
    positions = np.zeros((3, 6))
    positions[:, 0] = 7, -0.5, np.inf
    assert read(RobotState(None, positions)).T.tolist() == [[1, 2.5, np.inf], [7, -0.5, np.inf]]
    assert "wrap" not in plain.model_dump()
