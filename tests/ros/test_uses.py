"""Tasks and imitation, with diayn-node and diayn-sim as processes, over real DDS."""

import itertools
import math

from diayn_skills.action import Imitate, RunTask
from diayn_skills.msg import InferredSkill
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Odometry
from rclpy.time import Time
from sensor_msgs.msg import JointState

PATIENT = {"stale_periods": 40.0}


def test_the_ant_goes_to_a_pose(robot):
    def goto(frame, **fields):
        pose = PoseStamped()
        pose.header.frame_id, pose.pose.position.x, pose.pose.position.y = frame, 2.0, -3.0
        return robot.result(robot.ask(RunTask, "run_task", task="goto", goal=pose, **fields)).result

    heard = []
    robot.node.create_subscription(Odometry, "odom", heard.append, 10)
    robot.launch("diayn-sim", "builtin:ant-waypoints")
    robot.launch("diayn-node", "builtin:ant-waypoints", **PATIENT)
    robot.connect()
    assert goto("map").error_code == RunTask.Result.WRONG_FRAME
    assert goto("odom", steps=2).error_code == RunTask.Result.TIMED_OUT
    result = goto("odom")
    assert (result.error_code, result.error_msg, result.reached) == (0, "", 1)
    robot.listen(20)
    at = heard[-1].pose.pose.position
    assert math.hypot(at.x - 2, at.y + 3) < 0.5
    assert robot.feedback[0].distance > 3 > 0.5 > robot.feedback[-1].distance
    assert len({feedback.skill for feedback in robot.feedback}) > 1


def test_the_cheetah_follows_an_expert_and_rests_when_it_falls_silent(robot, cheetah, motion):
    inferred, names = [], cheetah.bundle.robot.actuator_names
    robot.node.create_subscription(InferredSkill, "diayn/inferred_skill", inferred.append, 10)
    publisher = robot.node.create_publisher(JointState, "expert/joint_states", 10)
    rows, steps = motion("backward", "backward", "backward"), itertools.count()

    def publish():
        row = rows[(step := next(steps)) % len(rows)]
        message = JointState(name=names, position=row[2:8].tolist(), velocity=row[11:].tolist())
        message.header.stamp = Time(seconds=1 + step / 20).to_msg()
        publisher.publish(message)

    def last():
        return robot.feedback and (robot.feedback[-1].skill, robot.feedback[-1].resting)

    robot.launch("diayn-sim")
    robot.launch("diayn-node", **PATIENT)
    robot.connect()
    goal = robot.ask(Imitate, "imitate")
    robot.until(lambda: last() == ("stand", "silent"))
    timer = robot.node.create_timer(0.05, publish)
    robot.until(lambda: robot.position("rootx") < -8)
    assert last() == ("backward", "")
    assert (inferred[-1].skill, inferred[-1].known, inferred[-1].view) == (
        "backward",
        True,
        "joints",
    )

    timer.cancel()
    robot.until(lambda: last() == ("stand", "silent") and "silent" in inferred[-1].error_msg)
    names[0] = "tail"
    timer.reset()
    robot.until(lambda: "bthigh.pos" in inferred[-1].error_msg)
    assert last() == ("stand", "silent")
    robot.wait(goal.cancel_goal_async())
    assert robot.result(goal).result.error_code == Imitate.Result.CANCELED
