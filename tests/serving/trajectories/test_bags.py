import sys

import numpy as np
import pytest
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore
from scipy.spatial.transform import Rotation

from diayn_serving import InvalidInputError, read_trajectory

STORE = get_typestore(Stores.ROS2_JAZZY)


def make(name, *fields):
    return STORE.types[name.replace("/", "/msg/")](*fields)


def header(stamp_ns):
    return make("std_msgs/Header", make("builtin_interfaces/Time", *divmod(stamp_ns, 10**9)), "")


def joints(stamp_ns, names, positions, velocities):
    values = np.array(positions, float), np.array(velocities, float), np.zeros(0)
    return make("sensor_msgs/JointState", header(stamp_ns), list(names), *values)


def write(path, messages, storage=StoragePlugin.MCAP):
    with Writer(path, version=9, storage_plugin=storage) as bag:
        kinds = {topic: message.__msgtype__ for topic, message in messages}
        topics = {t: bag.add_connection(t, kind, typestore=STORE) for t, kind in kinds.items()}
        for logged, (topic, message) in enumerate(messages):
            bag.write(topics[topic], logged, STORE.serialize_cdr(message, message.__msgtype__))
    return path


@pytest.fixture(scope="module")
def gait(cheetah, motion):
    """At 100 Hz, from two drivers, with the joints in any order."""
    names, rng = np.array(cheetah.bundle.robot.joint_names), np.random.default_rng(0)
    return [
        ("/joint_states", joints(10**9 + step * 10**7, *(x[part] for x in values)))
        for step, row in enumerate(np.repeat(motion("forward"), 5, axis=0))
        for values in [(names, np.array([0, *row[:8]]), row[8:])]
        for part in (rng.permutation(3), 3 + rng.permutation(6))
    ]


@pytest.mark.parametrize("storage", StoragePlugin)
def test_a_bag_gives_the_answer_of_its_rows(tmp_path, cheetah, motion, gait, storage):
    folder = write(tmp_path / "bag", gait, storage)
    for path in (folder, next(folder.glob("bag*"))):
        assert cheetah.infer(read_trajectory(path)) == cheetah.infer(motion("forward"))


def test_imu_and_odometry_join_the_joints_by_their_stamps(tmp_path, ant, gym_rollout):
    options = {"name": "Ant-v5", "include_cfrc_ext_in_observation": False}
    rows, _ = gym_rollout(lambda row: ant.act(row, "left"), 60, **options)
    messages = []
    for step, row in enumerate(rows):
        stamp, turn = 10**9 + step * 5 * 10**7, make("geometry_msgs/Quaternion", *row[[2, 3, 4, 1]])
        local = Rotation.from_quat(row[1:5], scalar_first=True).inv().apply(row[13:16])
        speed, spin = (make("geometry_msgs/Vector3", *x) for x in (local, row[16:19]))
        pose = make("geometry_msgs/Pose", make("geometry_msgs/Point", 0, 0, row[0]), turn)
        twist, small, large = make("geometry_msgs/Twist", speed, spin), np.zeros(9), np.zeros(36)
        parts = (
            make("geometry_msgs/PoseWithCovariance", pose, large),
            make("geometry_msgs/TwistWithCovariance", twist, large),
        )
        messages += [
            ("/joints", joints(stamp, ant.bundle.robot.joint_names, row[5:13], row[19:])),
            ("/imu", make("sensor_msgs/Imu", header(stamp), turn, small, spin, small, spin, small)),
            ("/odom", make("nav_msgs/Odometry", header(stamp), "", *parts)),
        ]
    path = write(tmp_path / "bag", messages)
    for topics, view in (((), "observation"), (["odom"], "base"), (["/joints"], "joints")):
        answer = ant.infer(read_trajectory(path, topics))
        assert answer.view == view
        assert answer.probabilities == pytest.approx(ant.infer(rows, view=view).probabilities, 1e-3)


def test_rival_topics_must_be_chosen_between(tmp_path, cheetah, gait):
    path = write(tmp_path / "bag", gait + [("/expert", message) for _, message in gait])
    with pytest.raises(InvalidInputError, match=r"/expert, /joint_states. Give --topic"):
        read_trajectory(path)
    with pytest.raises(InvalidInputError, match="has these topics"):
        read_trajectory(path, ["/other"])
    assert cheetah.infer(read_trajectory(path, ["/expert"])).name == "forward"


@pytest.mark.parametrize("storage", StoragePlugin)
@pytest.mark.parametrize("share", [0, 0.01, 0.6])
def test_a_bag_that_was_cut_short_is_refused(tmp_path, cheetah, gait, storage, share):
    path = next(write(tmp_path / "bag", gait, storage).glob("bag*"))
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(InvalidInputError, match=r"Cannot read .* as a ROS 2 bag"):
        cheetah.infer(read_trajectory(path))


def test_another_robots_bag_is_refused_with_the_missing_joints(refusal, server, shared_data):
    for where in (("--model", "builtin:half-cheetah"), ("--server", server)):
        line = refusal("diayn", "infer", shared_data / "abitobot.mcap", *where)
        assert "bthigh, bshin, bfoot, fthigh, fshin, ffoot" in line


def test_a_missing_extra_is_named(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "rosbags.rosbag2", None)
    (path := tmp_path / "walk.mcap").touch()
    with pytest.raises(InvalidInputError, match="'bags' extra"):
        read_trajectory(path)
