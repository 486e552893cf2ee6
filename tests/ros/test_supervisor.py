"""The node's decisions, with no ROS: sensors and time are played by the test."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from diayn_ros.decisions import ErrorCode
from diayn_ros.frames import GoalPose
from diayn_ros.sensors import Sensors
from diayn_ros.supervisor import Mode, Supervisor
from diayn_serving import Model


class Rig:
    def __init__(self, model, sensor_hz=None, **options):
        self.robot = robot = model.bundle.robot
        self.sensors = Sensors(model, 2.5)
        self.supervisor = Supervisor(model, self.sensors, **options)
        self.interval = 1 / (sensor_hz or robot.rate_hz)
        self.now, self.stamp = 0.0, 100.0
        homes = {actuator.joint: actuator.home for actuator in robot.actuators}
        self.positions = {name: homes.get(name, 0.0) for name in robot.joint_names}
        for joint in (joint for joint in robot.joints if None not in joint.range):
            self.positions[joint.name] = float(np.clip(self.positions[joint.name], *joint.range))
        self.velocity, self.orientation, self.obedient = 0.0, [1, 0, 0, 0], True
        self.commands, self.results, self.odometry, self.feedback = [], [], None, None
        self.sense(3)

    def take(self, decision):
        if decision.command is not None:
            self.commands.append(decision.command)
            if self.robot.command_mode == "position" and self.obedient:
                self.positions |= zip(self.robot.actuator_names, decision.command, strict=True)
        self.results += decision.results
        self.feedback = decision.feedback or self.feedback

    def send(self, names, stamp):
        values = [self.positions[name] for name in names], [self.velocity] * len(names)
        if self.sensors.add_joints(names, *values, stamp, self.now):
            self.take(self.supervisor.on_state(self.now))

    def sense(self, count=1, imu=True):
        for _ in range(count):
            self.now, self.stamp = self.now + self.interval, self.stamp + self.interval
            if imu:
                base = {"orientation": self.orientation, "angular_velocity": [0, 0, 0]}
                self.sensors.add_base("imu", base, self.stamp, self.now)
            if self.odometry:
                self.sensors.add_base("odom", self.odometry, self.stamp, self.now)
            self.send(self.robot.joint_names, self.stamp)

    def wait(self, periods):
        for _ in range(round(4 * periods)):
            self.now += self.robot.period_s / 4
            self.take(self.supervisor.on_timer(self.now))

    def start(self, goal="goal", skill="1", steps=1000):
        self.take(self.supervisor.start(goal, skill, steps, self.now))

    def locate(self, x, y, heading=0.0):
        turn = [np.cos(heading / 2), 0, 0, np.sin(heading / 2)]
        self.odometry = {"position": [x, y, 0.6], "orientation": turn, "linear_velocity": [0, 0, 0]}
        self.sense()

    def start_task(self, pose, task="goto", steps=0, goal="task"):
        self.take(self.supervisor.start_task(goal, task, pose, steps, self.now))

    @property
    def outcomes(self):
        return [(result.goal, result.code, result.steps_done) for result in self.results]


@pytest.fixture
def rig(cheetah):
    return Rig(cheetah)


@pytest.fixture(scope="module")
def quadruped(quadruped_run):
    return Model(quadruped_run.folder / "bundle")


@pytest.fixture(scope="module")
def arm(arm_run):
    return Model(arm_run.folder / "bundle")


def test_nothing_is_commanded_before_the_first_goal(rig):
    rig.sense(5)
    rig.wait(10)
    assert rig.commands == []


def test_a_goal_gives_k_commands_and_then_rests(rig, cheetah):
    rig.start(steps=4)
    rig.sense(4)
    assert rig.results == []
    rig.sense(3)
    expected = cheetah.act(np.zeros(17), 1) * [120, 90, 60, 120, 60, 30]
    np.testing.assert_allclose(rig.commands, [expected] * 4 + [np.zeros(6)], rtol=1e-6)
    assert rig.outcomes == [("goal", ErrorCode.NONE, 4)]


@pytest.mark.parametrize("sensor_hz", [20, 30, 50, 1000])
def test_the_bundles_rate_is_held_under_jitter(cheetah, sensor_hz):
    rig, rng = Rig(cheetah, sensor_hz), np.random.default_rng(0)
    rig.start()
    for index in range(1, 5 * sensor_hz + 1):
        rig.now += rig.interval
        rig.send(rig.robot.joint_names, rig.stamp + (index + rng.uniform(-0.1, 0.1)) * rig.interval)
    assert len(rig.commands) in (100, 101)


def test_joints_may_come_in_parts_and_in_any_order(cheetah):
    whole, parts = Rig(cheetah), Rig(cheetah)
    names = whole.robot.joint_names
    for rig in (whole, parts):
        rig.start()
        rig.positions = dict(zip(names, np.linspace(-0.2, 0.2, 9), strict=True))
    whole.sense()
    parts.send(names[:3:-1], whole.stamp)
    assert parts.commands == []
    parts.send(names[3::-1], whole.stamp)
    assert np.array(parts.commands).tolist() == np.array(whole.commands).tolist()


def test_the_newest_valid_goal_wins(rig):
    rig.start("old")
    rig.sense(2)
    rig.start("typo", skill="-1")
    rig.start("empty", steps=0)
    rig.sense()
    rig.start("new", steps=2)
    rig.sense(3)
    assert rig.outcomes == [
        ("typo", ErrorCode.UNKNOWN_SKILL, 0),
        ("empty", ErrorCode.INVALID_GOAL, 0),
        ("old", ErrorCode.PREEMPTED, 3),
        ("new", ErrorCode.NONE, 2),
    ]
    assert [bool(command.any()) for command in rig.commands] == [True] * 5 + [False]


@pytest.mark.parametrize("failure", ["silence", "repeated stamp", "one joint"])
def test_stale_sensors_stop_the_robot_within_three_periods_until_reset(rig, failure):
    rig.start()
    rig.sense(2)
    for period in range(1, 4):
        assert rig.results == []
        rig.wait(0.75)
        if failure == "repeated stamp":
            rig.send(rig.robot.joint_names, rig.stamp)
        elif failure == "one joint":
            rig.send(rig.robot.joint_names[:-1], rig.stamp + period * rig.interval)
        rig.wait(0.25)
    assert rig.outcomes == [("goal", ErrorCode.STALE_SENSORS, 2)]
    assert "ffoot" in rig.results[0].message

    rig.sense(5)
    rig.start("again")
    rig.sense(2)
    assert rig.results[-1].code == ErrorCode.FAULTED
    assert not np.any(rig.commands[2:])
    rig.supervisor.reset()
    rig.start("after reset", steps=1)
    rig.sense(2)
    assert rig.outcomes[-1] == ("after reset", ErrorCode.NONE, 1)


@pytest.mark.parametrize(
    ("change", "code"),
    [
        (lambda rig: setattr(rig, "velocity", np.nan), ErrorCode.INVALID_STATE),
        (lambda rig: setattr(rig, "velocity", 3e38), ErrorCode.INVALID_STATE),
        (lambda rig: rig.positions.update(rooty=3.0), ErrorCode.FELL),
        (lambda rig: setattr(rig, "stamp", 0.0), ErrorCode.TIME_JUMPED),
    ],
)
def test_a_bad_state_gets_the_safe_command(rig, change, code):
    rig.start()
    rig.sense()
    change(rig)
    rig.sense(3)
    assert rig.outcomes == [("goal", code, 1)]
    assert [bool(command.any()) for command in rig.commands] == [True, False]


def test_a_robot_that_is_not_ready_is_told_all_that_is_wrong(cheetah):
    rig = Rig(cheetah, sensor_hz=10)
    rig.positions["bshin"], rig.velocity = 35.0, np.nan
    rig.sense()
    rig.start()
    (result,) = rig.results
    assert result.code == ErrorCode.NOT_READY
    assert "10.0 Hz" in result.message
    assert "bshin is at 35, outside its range of -0.785 to 0.785 rad" in result.message
    assert "ffoot has no finite velocity" in result.message
    assert rig.commands == []


def test_a_missing_imu_is_named(quadruped):
    rig = Rig(quadruped)
    rig.sense(5, imu=False)
    rig.start()
    assert "no imu" in rig.results[0].message


def test_a_robot_that_lies_down_is_ramped_home_first(quadruped):
    rig = Rig(quadruped)
    rig.positions["fl_knee"] = -2.5
    rig.sense()
    rig.start()
    rig.sense(60)
    knee = np.array([-2.5] + [command[1] for command in rig.commands])
    assert rig.supervisor.mode is Mode.RAMP
    assert np.abs(np.diff(knee)).max() == pytest.approx(0.02)
    assert knee[-1] == pytest.approx(-1.4)
    rig.sense(20)
    assert rig.supervisor.mode is Mode.RUN


def test_a_joint_that_does_not_follow_the_ramp_is_a_fault(quadruped):
    rig = Rig(quadruped)
    rig.positions["fl_knee"], rig.obedient = -2.5, False
    rig.sense()
    rig.start()
    rig.sense(100)
    assert rig.outcomes == [("goal", ErrorCode.RAMP_FAILED, 0)]
    assert "fl_knee" in rig.results[0].message


def test_a_walker_rests_in_its_stand_skill_with_no_gap(quadruped):
    rig = Rig(quadruped)
    rig.start(steps=5)
    rig.sense(300)
    assert rig.outcomes == [("goal", ErrorCode.NONE, 5)]
    assert (len(rig.commands), rig.supervisor.mode) == (300, Mode.REST)
    assert rig.supervisor.skill == "stand"


@pytest.mark.parametrize(
    ("steps", "fallen", "most"), [(5, False, 0), (99, False, 1), (99, True, 0.02)]
)
def test_a_stop_is_quick_only_for_a_walker_that_is_up(quadruped, steps, fallen, most):
    rig = Rig(quadruped)
    rig.positions["fl_knee"] = -1.8
    rig.sense()
    rig.start()
    rig.sense(steps)
    rig.supervisor.output.last = last = rig.commands[-1] + 0.1
    if fallen:
        rig.orientation = [0, 1, 0, 0]
        rig.sense()
    rig.take(rig.supervisor.halt(ErrorCode.EMERGENCY_STOP, "Pressed."))
    assert rig.commands[-1] == pytest.approx(np.clip([0.7, -1.4] * 4, last - most, last + most))


def test_an_arm_holds_its_pose_and_the_next_goal_starts_from_there(arm):
    rig = Rig(arm)
    rig.start(skill="1", steps=100)
    rig.sense(120)
    pose = rig.commands[-1]
    rig.wait(2)
    assert np.abs(pose).max() > 0.5
    assert rig.commands[-1].tolist() == pose.tolist()
    rig.sense()
    rig.start(skill="1", steps=10)
    rig.sense(11)
    assert rig.commands[-1] == pytest.approx(pose, abs=0.1)


EVENTS = ["start", "sense", "many", "wait", "cancel", "release", "reset", "jump", "nan", "heal"]
EVENTS += ["leap", "stop", "stall", "imitate", "tip", "no imu", "repeat"]


@settings(max_examples=300)
@given(
    st.booleans(), st.lists(st.sampled_from(EVENTS + ["start", "many", "reset"] * 3), max_size=40)
)
def test_any_sequence_gives_safe_commands_and_one_result_a_goal(cheetah, quadruped, legs, events):
    rig, goals = Rig(quadruped if legs else cheetah), []
    for event in events:
        faulted, sent = rig.supervisor.mode is Mode.FAULT, len(rig.commands)
        match event:
            case "imitate":
                goals.append(object())
                rig.take(rig.supervisor.start_imitation(goals[-1], False, 10, rig.now))
            case "leap":
                rig.stamp += 50
            case "stop":
                rig.take(rig.supervisor.halt(ErrorCode.EMERGENCY_STOP, "Stop."))
            case "stall":
                rig.take(rig.supervisor.surrender())
            case "tip":
                rig.orientation, rig.positions["rooty"] = [0, 1, 0, 0], 3.0
            case "no imu":
                rig.sense(4, imu=False)
            case "repeat":
                rig.wait(1)
                rig.send(rig.robot.joint_names, rig.stamp)
            case "start":
                goals.append(object())
                rig.start(goals[-1], str(len(goals) % 3), 10)
            case "sense" | "many":
                rig.sense(1 if event == "sense" else 9)
            case "wait":
                rig.wait(2)
            case "cancel" if goals:
                rig.take(rig.supervisor.cancel(goals[-1]))
            case "release":
                rig.take(rig.supervisor.release())
            case "reset":
                rig.supervisor.reset()
            case "jump":
                rig.stamp -= 5
            case "nan" | "heal":
                rig.velocity = np.nan if event == "nan" else 0.0
                rig.orientation, rig.positions["rooty"] = [1, 0, 0, 0], 0.0
        if faulted and event != "reset":
            assert rig.supervisor.mode is Mode.FAULT
            safe = [actuator.home * legs for actuator in rig.robot.actuators]
            away = np.abs(np.reshape(rig.commands[max(sent - 1, 0) :], (-1, len(safe))) - safe)
            assert (np.diff(away, axis=0) <= 0).all()
    rig.take(rig.supervisor.release())

    assert sorted(id(result.goal) for result in rig.results) == sorted(map(id, goals))
    commands = np.reshape(rig.commands, (-1, len(rig.robot.actuators)))
    low, high = np.transpose([actuator.range for actuator in rig.robot.actuators])
    most = [actuator.rate_limit * rig.robot.period_s + 1e-9 for actuator in rig.robot.actuators]
    assert ((low <= commands) & (commands <= high)).all()
    assert (np.abs(np.diff(commands, axis=0)) <= most).all()


@pytest.mark.parametrize("pose", [GoalPose(1, 5, "odom", 3.0), GoalPose(3, 0, "/base_link")])
def test_a_goal_is_placed_by_the_odometrys_heading_and_not_the_imus(ant, pose):
    rig = Rig(ant)
    rig.locate(1, 2, np.pi / 2)
    rig.start_task(pose)
    rig.sense()
    assert rig.feedback[1].distance == pytest.approx(3)
    rig.locate(1, 5)
    assert rig.outcomes == [("task", ErrorCode.NONE, 1)]


@pytest.mark.parametrize(
    ("pose", "task", "code", "cause"),
    [
        (GoalPose(1, 1, "map"), "goto", ErrorCode.WRONG_FRAME, "'odom' or 'base_link'"),
        (GoalPose(), "goto", ErrorCode.WRONG_FRAME, "frame is ''"),
        (GoalPose(1, 1, "base_link", 90.0), "goto", ErrorCode.WRONG_FRAME, "10.2 s ago"),
        (GoalPose(np.nan, 1, "odom"), "goto", ErrorCode.INVALID_GOAL, "nan"),
        (GoalPose(1, 1, "odom"), "waypoints", ErrorCode.INVALID_GOAL, "takes no goal"),
        (GoalPose(), "fly", ErrorCode.UNKNOWN_TASK, "waypoints"),
    ],
)
def test_a_task_that_cannot_be_read_leaves_the_running_goal_alone(ant, pose, task, code, cause):
    rig = Rig(ant)
    rig.locate(0, 0)
    rig.start()
    rig.start_task(pose, task)
    assert rig.outcomes == [("task", code, 0)]
    assert cause in rig.results[0].message
    assert rig.supervisor.mode is Mode.RUN


def test_a_task_times_out(ant):
    rig = Rig(ant)
    rig.locate(0, 0)
    rig.start_task(GoalPose(), "waypoints", steps=3)
    rig.sense(4)
    assert rig.outcomes == [("task", ErrorCode.TIMED_OUT, 3)]
    assert rig.results[0].progress.distance == pytest.approx(8**0.5)


def test_odometry_is_needed_only_while_a_task_runs(quadruped_goto):
    rig = Rig(Model(quadruped_goto))
    rig.start()
    rig.sense(60)
    rig.start_task(GoalPose(3, 0, "odom"))
    assert rig.outcomes == [("task", ErrorCode.NOT_READY, 0)]
    assert "no odom" in rig.results[0].message
    rig.locate(0, 0)
    rig.start_task(GoalPose(3, 0, "odom"))
    rig.odometry = None
    rig.sense(12)
    assert rig.supervisor.mode is Mode.RUN
    rig.sense(1)
    assert rig.outcomes[-1] == ("task", ErrorCode.STALE_SENSORS, 12)


def test_an_emergency_stop_before_any_goal_commands_nothing(quadruped):
    rig = Rig(quadruped)
    rig.take(rig.supervisor.halt(ErrorCode.EMERGENCY_STOP, "Pressed."))
    rig.wait(5)
    rig.start()
    assert (rig.commands, rig.outcomes) == ([], [("goal", ErrorCode.FAULTED, 0)])


@pytest.mark.parametrize(("rival", "last"), [(True, 1), (False, 0)])
def test_it_falls_silent_for_a_rival_or_the_guard(rig, rival, last):
    rig.start()
    rig.sense(3)
    halt = rig.supervisor.halt
    rig.take(halt(ErrorCode.SECOND_PUBLISHER, "Two.") if rival else rig.supervisor.surrender())
    rig.wait(5)
    rig.sense(5)
    assert np.reshape(rig.commands[3:], (-1, 6)).tolist() == [[0] * 6] * last


def test_in_shadow_the_robot_need_not_follow_the_ramp(quadruped):
    rig = Rig(quadruped, shadow=True)
    rig.obedient = False
    rig.positions[rig.robot.actuator_names[0]] += 0.5
    rig.sense()
    rig.start(steps=5)
    rig.sense(60)
    assert rig.outcomes == [("goal", ErrorCode.NONE, 5)]


def test_a_slow_or_broken_imu_is_named_with_the_rest(quadruped):
    rig = Rig(quadruped, obstacles=lambda: ["a rival"])
    rig.orientation, rig.positions[rig.robot.actuator_names[0]] = [0, 0, 0, 0], 45.0
    for _ in range(30):
        rig.sense(imu=False)
        rig.sense()
    rig.start()
    for cause in ("imu comes more slowly", "length 0", "is at 45", "degrees", "a rival"):
        assert cause in rig.results[0].message


def test_a_goal_from_rest_starts_with_a_fresh_history(arm):
    rig, firsts = Rig(arm), []
    rig.start(skill="2", steps=40)
    rig.sense(70)
    rig.obedient = False
    rig.positions |= dict.fromkeys(rig.positions, 0.0)
    for skill in ("1", "3", "1"):
        rig.start(skill=skill, steps=1)
        rig.sense()
        firsts.append(rig.supervisor._execution.executor.last_action)
        rig.sense()
    assert firsts[0].tolist() == firsts[2].tolist() != firsts[1].tolist()


def test_a_running_goal_keeps_its_version_and_the_next_takes_the_new_one(rig, cheetah):
    new = Model("builtin:cheetah-hurdles")
    rig.start("old", steps=5)
    rig.sense(2)
    rig.supervisor.adopt(new)
    rig.sense(4)
    rig.start_task(GoalPose(), "hurdles", steps=2)
    rig.sense(3)
    assert [(r.code, r.version) for r in rig.results] == [
        (ErrorCode.NONE, model.bundle.version) for model in (cheetah, new)
    ]


def test_ten_thousand_goals_get_one_result_each(rig):
    for goal, choice in enumerate(np.random.default_rng(0).integers(3, size=10_000).tolist()):
        rig.start(goal, steps=1)
        if choice == 0:
            rig.take(rig.supervisor.cancel(goal))
        rig.sense(2 * (choice == 1))
    rig.take(rig.supervisor.release())
    assert [result.goal for result in rig.results] == list(range(10_000))
    assert {ErrorCode.NONE, ErrorCode.CANCELED, ErrorCode.PREEMPTED} <= {
        result.code for result in rig.results
    }
