"""diayn-node and diayn-sim as processes, over real DDS."""

import signal

import numpy as np
import pytest
from action_msgs.msg import GoalStatus
from diayn_skills.action import ExecuteSkill, Imitate, RunTask
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger

from diayn_ros import messages
from diayn_ros.decisions import ErrorCode
from diayn_serving import Model, NamedState
from diayn_serving.ros_messages import read_imu, read_odometry
from diayn_training.simulation.world import World

Result = ExecuteSkill.Result
# A busy test machine is not a sensor fault. The supervisor's tests hold the default to its bound.
PATIENT = {"stale_periods": 40.0}


def test_the_error_codes_are_the_actions_constants():
    results = Result, RunTask.Result, Imitate.Result
    constants = [(n, getattr(result, n)) for result in results for n in dir(result) if n.isupper()]
    constants = {(name, value) for name, value in constants if isinstance(value, int)}
    assert constants == {(code.name, code.value) for code in ErrorCode}


def test_the_fastest_skill_goes_as_far_as_in_gymnasium(robot, cheetah, fastest, gym_rollout):
    robot.launch("diayn-sim")
    robot.launch("diayn-node", **PATIENT)
    robot.listen(40)
    assert robot.states[-1].name == cheetah.bundle.robot.joint_names
    assert robot.commands == []
    robot.connect()
    before = robot.position("rootx")
    answer = robot.result(robot.send(fastest.name, 200))

    _, infos = gym_rollout(lambda row: cheetah.act(row, fastest.id))
    expected = infos[-1]["x_position"] - infos[0]["x_position"]
    travelled = robot.position("rootx") - before
    print(f"{fastest.name}: {travelled:.1f} m over ROS, {expected:.1f} m in Gymnasium")
    assert travelled == pytest.approx(expected, rel=0.2)
    assert answer.status == GoalStatus.STATUS_SUCCEEDED
    assert answer.result == Result(steps_done=200, model_version=cheetah.bundle.version)
    assert {feedback.skill for feedback in robot.feedback} == {fastest.name}
    assert robot.feedback[-1].steps_done > 190


def test_goals_are_refused_preempted_and_canceled(robot):
    robot.launch("diayn-sim")
    node = robot.launch("diayn-node", **PATIENT)
    robot.connect()
    first = robot.send("stand", 10_000)
    assert robot.run(-1, 5).error_code == Result.UNKNOWN_SKILL
    assert "forward-fast" in robot.run("moonwalk", 5).error_msg
    assert robot.run(0, 0).error_code == Result.INVALID_GOAL
    second = robot.send(1, 10_000)
    preempted = robot.result(first)
    assert (preempted.status, preempted.result.error_code) == (
        GoalStatus.STATUS_ABORTED,
        Result.PREEMPTED,
    )

    robot.wait(second.cancel_goal_async())
    canceled = robot.result(second)
    assert (canceled.status, canceled.result.error_code) == (
        GoalStatus.STATUS_CANCELED,
        Result.CANCELED,
    )
    robot.until(lambda: robot.commands[-1:] == [[0.0] * 6])

    last = robot.send(1, 10_000).get_result_async()
    robot.until(lambda: any(robot.commands[-1]))
    node.send_signal(signal.SIGINT)
    assert robot.wait(last).result.error_code == Result.INACTIVE
    robot.until(lambda: robot.commands[-1] == [0.0] * 6)
    assert node.wait(30) == 0


def test_a_stalled_robot_is_stopped_until_reset(robot):
    simulator = robot.launch("diayn-sim")
    robot.launch("diayn-node", stale_periods=10.0)
    robot.connect()
    goal = robot.send(1, 10_000)
    robot.until(lambda: robot.feedback)
    simulator.send_signal(signal.SIGSTOP)
    assert robot.result(goal).result.error_code == Result.STALE_SENSORS
    robot.until(lambda: robot.commands[-1] == [0.0] * 6)

    simulator.send_signal(signal.SIGCONT)
    assert robot.call(Trigger, "diayn_sim/reset").success
    robot.listen(5)
    assert robot.run(0, 5).error_code == Result.FAULTED
    assert "Stale" in robot.call(Trigger, "diayn/reset").message
    assert robot.run(0, 5).error_code == Result.NONE


def test_a_driver_and_a_controller_may_each_have_their_own_order(robot, cheetah):
    names = cheetah.bundle.robot.joint_names
    positions, velocities = np.linspace(-0.2, 0.2, 9), np.linspace(1, -1, 9)
    driver = robot.node.create_publisher(JointState, "driver", qos_profile_sensor_data)

    def publish():
        order = np.random.default_rng(len(robot.commands)).permutation(9)
        name, position, velocity = (
            np.array(x)[order].tolist() for x in (names, positions, velocities)
        )
        message = JointState(name=name, position=position, velocity=velocity)
        message.header.stamp = robot.node.get_clock().now().to_msg()
        driver.publish(message)

    order = f"[{','.join(names[:2:-1])}]"
    robot.launch("diayn-node", remaps=["joint_states:=driver"], command_joints=order, **PATIENT)
    assert "no joint_states" in robot.run(3, 10).error_msg
    robot.node.create_timer(0.01, publish)
    robot.until(lambda: robot.run(3, 10).error_code == Result.NONE)
    expected = cheetah.execute(3, 1).command(NamedState(names, positions, velocities))
    assert robot.commands[0] == pytest.approx(expected[::-1])


def test_the_lifecycle_can_be_managed_from_outside(robot):
    def change(label):
        request = ChangeState.Request(transition=Transition(label=label))
        return robot.call(ChangeState, "diayn/change_state", request).success

    robot.launch("diayn-sim")
    robot.launch("diayn-node", autostart="false", **PATIENT)
    assert robot.call(GetState, "diayn/get_state").current_state.label == "unconfigured"
    assert robot.run(0, 5).error_code == Result.INACTIVE
    too_early = ChangeState.Request(transition=Transition(id=Transition.TRANSITION_ACTIVATE))
    assert not robot.call(ChangeState, "diayn/change_state", too_early).success
    for _ in range(2):
        assert change("configure")
        assert robot.run(0, 5).error_code == Result.INACTIVE
        assert change("activate")
        robot.connect()
        goal = robot.send(1, 10_000)
        assert change("deactivate")
        assert robot.result(goal).result.error_code == Result.INACTIVE
        assert change("cleanup")


def test_a_node_that_cannot_start_says_why(refusal, bundle_copy):
    model = "--ros-args", "-p", f"model:={bundle_copy}"
    assert "model:=MODEL" in refusal("diayn-node")
    assert "bthigh" in refusal("diayn-node", *model, "-p", "command_joints:=[hip]")
    assert "give cpu or cuda" in refusal("diayn-node", *model, "-p", "device:=tpu")
    (bundle_copy / "policy.onnx").unlink()
    assert "policy.onnx" in refusal("diayn-node", *model)
    assert "policy.onnx" in refusal("diayn-sim", *model)


def test_a_tilted_robot_is_observed_the_same_through_messages():
    ant = Model("builtin:ant")
    simulation = World.of_bundle(ant.bundle).simulation(1, np.random.default_rng(0))
    simulation.advance(np.full((1, 8), 90.0))
    state = simulation.state().row(0)
    joints = messages.joint_state_message(state, ant.bundle.robot.joint_names)
    imu = messages.imu_message(state)
    base = read_imu(imu) | read_odometry(messages.odometry_message(state))
    heard = ant.mapper(NamedState(joints.name, joints.position, joints.velocity, **base))
    assert ant.interface.observation(heard).tolist() == ant.interface.observation(state).tolist()
    assert (imu.orientation.w, imu.orientation.z) == tuple(simulation.poses()[0, [3, 6]])


def test_a_users_own_robot_runs_on_its_imu(robot, quadruped_run):
    for name, parameters in (("diayn-sim", {}), ("diayn-node", PATIENT)):
        robot.launch(name, quadruped_run.folder / "bundle", **parameters)
    robot.connect()
    result = robot.run(0, 25)
    assert (result.error_msg, result.steps_done) == ("", 25)
    assert robot.commands[-1] == pytest.approx([0.7, -1.4] * 4, abs=0.2)


def test_the_launch_files_start_a_working_robot_with_its_guard(robot):
    robot.launch_file("sim.launch.xml")
    assert robot.preflight(lambda message: message == "Ready.").success
    assert robot.run("stand", 3).error_msg == ""
