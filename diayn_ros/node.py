"""The lifecycle node: it feeds the supervisor, and publishes what that decides."""

import time
from functools import partial
from typing import Any

from diayn_skills.action import Imitate, RunTask
from diayn_skills.msg import InferredSkill
from lifecycle_msgs.srv import ChangeState
from nav_msgs.msg import Odometry
from rclpy.clock import Clock, ClockType
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Imu, JointState
from std_msgs.msg import Float64MultiArray
from std_srvs.srv import Trigger

from diayn_ros.expert import Expert
from diayn_ros.frames import GoalPose
from diayn_ros.goals import Goal, GoalServer
from diayn_ros.process import MODEL_HELP, declare, given_model
from diayn_ros.sensors import Sensors
from diayn_ros.supervisor import Decision, ErrorCode, Result, Supervisor
from diayn_serving.errors import DiaynError, InvalidInputError
from diayn_serving.local import Model
from diayn_serving.ros_messages import (
    IMU,
    JOINTS,
    ODOMETRY,
    read_columns,
    read_imu,
    read_odometry,
    stamp_of,
)

_TYPES = {JOINTS: JointState, IMU: Imu, ODOMETRY: Odometry}
_FAREWELL_S = 0.2


class _Connection:
    """All that exists between configure and cleanup."""

    def __init__(self, node: "SkillNode") -> None:
        self.model = Model(given_model(node))
        robot = self.model.bundle.robot
        if robot.command_mode == "none":
            raise InvalidInputError(f"{robot.name} has no joints that ROS could command.")
        names = [name for name in node.get_parameter("command_joints").value if name]
        if names and sorted(names) != sorted(robot.actuator_names):
            raise InvalidInputError(
                f"command_joints is {', '.join(names)}, and must list these, in any order: "
                f"{', '.join(robot.actuator_names)}."
            )
        if not 1 < (stale_periods := node.get_parameter("stale_periods").value) < 1e6:
            raise InvalidInputError(f"stale_periods is {stale_periods}, and must be above 1.")
        view, views = node.get_parameter("expert_view").value, self.model.info().views
        if view and view not in views:
            raise InvalidInputError(f"expert_view is '{view}'. Give one of: {', '.join(views)}.")
        self.order = [robot.actuator_names.index(name) for name in names or robot.actuator_names]
        self.sensors = Sensors(self.model, stale_periods)
        self.supervisor: Supervisor[Goal] = Supervisor(self.model, self.sensors)

        self._node = node
        self.publisher = node.create_publisher(Float64MultiArray, "commands", 1)
        # A best-effort subscriber hears both kinds of publisher.
        subscribe = partial(node.create_subscription, qos_profile=qos_profile_sensor_data)
        self._subscriptions = [
            subscribe(JointState, JOINTS, self._on_joints),
            *(subscribe(_TYPES[t], t, partial(self._on_base, t)) for t in self.sensors.topics),
            *(
                subscribe(_TYPES[topic], f"expert/{topic}", partial(self._on_expert, topic))
                for topic in (_TYPES if robot.base == "free" else [JOINTS])
            ),
        ]
        self._expert = Expert(self.model, view)
        self._inferred = node.create_publisher(InferredSkill, "~/inferred_skill", 10)
        # Under use_sim_time, the node's own clock stops when the simulator does.
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self._timer = node.create_timer(robot.period_s / 4, self._on_timer, clock=steady)

    def _on_joints(self, message: JointState) -> None:
        stamp_s, now_s = stamp_of(message), time.monotonic()
        if self.sensors.add_joints(
            message.name, message.position, message.velocity, stamp_s, now_s
        ):
            self._node.carry_out(self.supervisor.on_state(now_s))

    def _on_base(self, topic: str, message: Any) -> None:
        if topic == ODOMETRY:
            self.sensors.frames = message.header.frame_id, message.child_frame_id
        values = (read_imu if topic == IMU else read_odometry)(message)
        self.sensors.add_base(topic, values, stamp_of(message), time.monotonic())

    def _on_expert(self, topic: str, message: Any) -> None:
        if self._node.active:
            columns, values = read_columns(topic, message)
            self._expert.add(topic, columns, stamp_of(message), values, time.monotonic())

    def _watch_expert(self) -> None:
        if (seen := self._expert.poll(time.monotonic())) is None:
            return
        message = InferredSkill(model_version=self.model.bundle.version)
        message.header.stamp = self._node.get_clock().now().to_msg()
        if isinstance(seen, str):
            message.error_msg = seen
            self._node.get_logger().warning(seen, throttle_duration_sec=10.0)
        else:
            self.supervisor.on_expert(seen)
            message.skill, message.known, message.view = seen.name, seen.known, seen.view
            message.probabilities = list(seen.probabilities)
        self._inferred.publish(message)

    def _on_timer(self) -> None:
        if self._node.active:
            self._node.carry_out(self.supervisor.on_timer(time.monotonic()))
            self._watch_expert()

    def close(self) -> None:
        self._node.destroy_timer(self._timer)
        self._node.destroy_publisher(self.publisher)
        self._node.destroy_publisher(self._inferred)
        for subscription in self._subscriptions:
            self._node.destroy_subscription(subscription)


class SkillNode(LifecycleNode):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("diayn")
        declare(self, "model", "", f"{MODEL_HELP} Read at configure.")
        declare(self, "command_joints", [""], "The controller's joint order. Read at configure.")
        declare(
            self, "stale_periods", 2.5, "The age at which a sensor is stale. Read at configure."
        )
        declare(self, "expert_view", "", "Empty lets the topics choose. Read at configure.")
        autostart = declare(self, "autostart", True, "Configure and activate at once.", True)
        self.active = False
        self._connection: _Connection | None = None
        self._goals = GoalServer(self, self._on_goal, self._on_cancel)
        self.create_service(Trigger, "~/reset", self._on_reset)
        for service in self.services:
            if service.srv_type is ChangeState:
                service.callback = partial(_refuse_bad_transition, service.callback)
        if autostart:
            # Made here, so that a failure ends the process with its cause.
            self._connection = _Connection(self)
            self.trigger_configure()
            self.trigger_activate()

    def on_configure(self, _: Any) -> Any:
        try:
            self._connection = self._connection or _Connection(self)
        except DiaynError as error:
            self.get_logger().error(str(error))
            return TransitionCallbackReturn.FAILURE
        return TransitionCallbackReturn.SUCCESS

    def on_activate(self, _: Any) -> Any:
        assert self._connection is not None
        self.active, bundle = True, self._connection.model.bundle
        self.get_logger().info(f"Active with {bundle.robot.name}, version {bundle.version}")
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, _: Any) -> Any:
        if self.active and self._connection:
            self.carry_out(self._connection.supervisor.release())
        self.active = False
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, state: Any) -> Any:
        self.on_deactivate(state)
        if self._connection:
            self._connection.close()
        self._connection = None
        return TransitionCallbackReturn.SUCCESS

    on_error = on_cleanup

    def on_shutdown(self, state: Any) -> Any:
        # The publisher stays, so that the safe command is still delivered.
        return self.on_deactivate(state)

    def wind_down(self, executor: Any) -> None:
        self.on_deactivate(None)
        until_s = time.monotonic() + _FAREWELL_S
        while time.monotonic() < until_s:
            executor.spin_once(timeout_sec=0.02)

    def carry_out(self, decision: Decision[Goal]) -> None:
        connection = self._connection
        if connection and decision.command is not None:
            data = decision.command[connection.order].tolist()
            connection.publisher.publish(Float64MultiArray(data=data))
        self._goals.report(decision, connection.model.bundle.version if connection else "")
        for result in decision.results:
            if result.code not in (ErrorCode.NONE, ErrorCode.CANCELED, ErrorCode.PREEMPTED):
                self.get_logger().warning(result.message)

    def _on_goal(self, goal: Goal) -> None:
        if self.active and self._connection:
            self.carry_out(_start(self._connection.supervisor, goal))
        else:
            refusal = Result(goal, ErrorCode.INACTIVE, "The node is not active.")
            self.carry_out(Decision(results=[refusal]))

    def _on_cancel(self, goal: Goal) -> None:
        if self._connection:
            self.carry_out(self._connection.supervisor.cancel(goal))

    def _on_reset(self, _: Any, response: Any) -> Any:
        if self._connection:
            supervisor = self._connection.supervisor
            response.message = f"Cleared: {supervisor.fault}" if supervisor.fault else "No fault."
            supervisor.reset()
        response.success = self._connection is not None
        return response


def _start(supervisor: Supervisor[Goal], goal: Goal) -> Decision[Goal]:
    request, now_s = goal.handle.request, time.monotonic()
    if goal.action is RunTask:
        at, frame = request.goal.pose.position, request.goal.header.frame_id
        pose = GoalPose(at.x, at.y, frame, stamp_of(request.goal))
        return supervisor.start_task(goal, request.task, pose, request.steps, now_s)
    if goal.action is Imitate:
        return supervisor.start_imitation(goal, request.nearest, request.steps, now_s)
    return supervisor.start(goal, request.skill, request.steps, now_s)


def _refuse_bad_transition(change_state: Any, request: Any, response: Any) -> Any:
    # rclpy lets a transition that the present state does not have end the process.
    try:
        return change_state(request, response)
    except rclpy_implementation.RCLError:
        response.success = False
        return response
