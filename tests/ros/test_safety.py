"""The guard, the stops, the preflight check and redeployment, as processes over real DDS."""

import signal
from pathlib import Path

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from diayn_skills.action import ExecuteSkill
from diayn_skills.msg import Catalogue
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Float64MultiArray
from std_srvs.srv import Trigger

from diayn_serving.deployment.repository import deploy

Result = ExecuteSkill.Result
PATIENT = {"stale_periods": 40.0, "guard_timeout_s": 0.6}
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
ZERO = [0.0] * 6


def moving(robot, model="builtin:half-cheetah", guard=False, **parameters):
    """The node's process, and the handle of a goal that is running."""
    robot.launch("diayn-sim", model)
    node = robot.launch("diayn-node", model, **PATIENT | parameters)
    if guard:
        robot.launch("diayn-guard")
    robot.preflight(lambda message: message == "Ready." if guard else "Ready." in message)
    goal = robot.send(1, 100_000)
    robot.until(lambda: len(robot.feedback) > 20)
    return node, goal


def test_the_guard_stops_a_robot_whose_node_is_killed(robot):
    node, _ = moving(robot, guard=True)
    assert any(robot.commands[-1])
    node.kill()
    robot.until(lambda: robot.commands[-5:] == [ZERO] * 5)


def test_a_node_that_wakes_from_a_hang_leaves_the_robot_to_the_guard(robot, arm_run):
    node, goal = moving(robot, arm_run.folder / "bundle", guard=True)
    result = goal.get_result_async()
    node.send_signal(signal.SIGSTOP)
    robot.until(lambda: len(set(map(tuple, robot.commands[-10:]))) == 1)
    held, robot.commands[:] = robot.commands[-1], []
    node.send_signal(signal.SIGCONT)
    assert robot.wait(result).result.error_code == Result.STALLED
    robot.listen(20)
    assert set(map(tuple, robot.commands)) == {tuple(held)}
    assert robot.run(0, 5).error_code == Result.FAULTED
    assert robot.call(Trigger, "diayn/reset").success
    assert robot.run(0, 5).error_code == Result.NONE


def test_an_emergency_stop_holds_through_the_lifecycle_until_released_and_reset(robot):
    button = robot.node.create_publisher(Bool, "emergency_stop", 1)
    _, goal = moving(robot)
    button.publish(Bool(data=True))
    assert robot.result(goal).result.error_code == Result.EMERGENCY_STOP
    robot.until(lambda: robot.commands[-1] == ZERO)
    assert not robot.call(Trigger, "diayn/reset").success
    button.publish(Bool(data=False))
    for label in ("deactivate", "cleanup", "configure", "activate"):
        request = ChangeState.Request(transition=Transition(label=label))
        assert robot.call(ChangeState, "diayn/change_state", request).success
    assert "emergency stop" in robot.run(0, 5).error_msg
    assert robot.call(Trigger, "diayn/reset").success
    robot.connect()
    goal = robot.send(1, 100_000)
    assert robot.call(Trigger, "diayn/emergency_stop").success
    assert robot.result(goal).result.error_code == Result.EMERGENCY_STOP


def test_a_second_publisher_stops_the_robot_and_is_named(robot):
    reports = robot.listen_to(DiagnosticArray, "/diagnostics")
    _, goal = moving(robot)
    robot.node.create_publisher(Float64MultiArray, "commands", 1)
    result = robot.result(goal).result
    assert result.error_code == Result.SECOND_PUBLISHER
    assert f"{robot.namespace}/user" in result.error_msg
    robot.until(lambda: reports and reports[-1].status[0].level == DiagnosticStatus.ERROR)
    assert reports[-1].status[0].message == result.error_msg
    robot.call(Trigger, "diayn/reset")
    assert robot.run(0, 5).error_code == Result.NOT_READY


def test_preflight_names_everything_at_once(robot):
    node, names = robot.node, [f"{part}_{leg}" for leg in (1, 2, 3, 4) for part in ("hip", "ankle")]
    driver = node.create_publisher(JointState, "joint_states", 1)
    node.create_publisher(Bool, "odom", 1)
    node.create_publisher(Bool, "emergency_stop", qos_profile_sensor_data)
    node.create_publisher(Float64MultiArray, "commands", 1)
    node.create_subscription(Float64MultiArray, "commands", print, LATCHED)

    def publish():
        message = JointState(name=names[:-1], position=[25.0] * 7)
        message.header.stamp = node.get_clock().now().to_msg()
        driver.publish(message)

    node.create_timer(0.02, publish)
    robot.launch("diayn-node", "builtin:ant")
    causes = [
        "no joint_states for ankle_4",
        "no imu",
        "hip_1 has no finite velocity",
        "hip_1 is at 25, outside its range",
        "commands is also published by",
        "odom as std_msgs/msg/Bool",
        "emergency_stop does not match",
        "commands does not match",
        "No diayn-guard",
    ]
    assert not robot.preflight(lambda message: all(cause in message for cause in causes)).success


def test_shadow_mode_reports_and_commands_nothing(robot):
    shadowed = robot.listen_to(Float64MultiArray, "diayn/shadow_commands")
    robot.node.create_publisher(Float64MultiArray, "commands", 1)
    moving(robot, shadow="true", use_sim_time="true")
    assert any(shadowed[-1].data)
    assert (robot.commands, robot.node.count_publishers(f"{robot.namespace}/commands")) == ([], 1)
    change = SetParameters.Request(parameters=[Parameter("shadow", value=False).to_parameter_msg()])
    assert not robot.call(SetParameters, "diayn/set_parameters", change).results[0].successful


def test_two_robots_do_not_interfere(robot, other_robot):
    first, _ = moving(robot, guard=True)
    _, goal = moving(other_robot, guard=True)
    first.kill()
    robot.until(lambda: robot.commands[-5:] == [ZERO] * 5)
    other_robot.wait(goal.cancel_goal_async())
    assert other_robot.result(goal).result.error_code == Result.CANCELED


def test_the_example_configuration_commands_in_the_controllers_order(robot, arm_run):
    bundle, topic = arm_run.folder / "bundle", "position_controller/commands"
    file = str(Path(__file__).parents[2] / "config/controllers.yaml")
    sent = robot.listen_to(Float64MultiArray, topic, QoSProfile(depth=1))
    robot.launch("diayn-sim", bundle)
    robot.launch_file("node.launch.xml", model=str(bundle), params_file=file, commands=topic)
    robot.preflight(lambda message: message == "Ready.")
    robot.listen(5)
    robot.send(0, 5)
    robot.until(lambda: sent)
    pose = [robot.position(joint) for joint in ("elbow", "shoulder", "pan")]
    assert np.array(sent[0].data) == pytest.approx(pose, abs=0.025)
    catalogues = robot.listen_to(Catalogue, "diayn/catalogue", LATCHED)
    robot.until(lambda: catalogues)
    assert catalogues[0].command_joints == ["elbow", "shoulder", "pan"]


def test_a_deploy_reaches_new_goals_and_a_damaged_one_is_reported(robot, tmp_path):
    old = deploy("builtin:half-cheetah", tmp_path)
    _, goal = moving(robot, tmp_path)
    catalogues = robot.listen_to(Catalogue, "diayn/catalogue", LATCHED)
    reports = robot.listen_to(DiagnosticArray, "/diagnostics")
    robot.until(lambda: catalogues)
    new = deploy("builtin:cheetah-hurdles", tmp_path)
    robot.until(lambda: len(catalogues) == 2)
    assert [(c.model_version, c.tasks) for c in catalogues] == [(old, []), (new, ["hurdles"])]
    assert robot.run(0, 5).model_version == new
    result = robot.result(goal).result
    assert (result.error_code, result.model_version) == (Result.PREEMPTED, old)

    (tmp_path / "versions" / old / "policy.onnx").write_bytes(b"")
    (tmp_path / "current.json").write_text(f'{{"history": ["{old}"]}}')
    robot.until(lambda: reports and "policy.onnx is truncated" in reports[-1].status[0].message)
    assert robot.run(0, 5).model_version == new
