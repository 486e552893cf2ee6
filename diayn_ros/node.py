"""The lifecycle node: its states, its actions and its services."""

import time
from functools import partial
from typing import Any

from diayn_skills.action import Imitate, RunTask
from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.msg import SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn
from std_msgs.msg import Bool
from std_srvs.srv import Trigger

from diayn_ros.connection import Connection
from diayn_ros.decisions import Decision, ErrorCode, Result
from diayn_ros.frames import GoalPose
from diayn_ros.goals import Goal, GoalServer
from diayn_ros.lanes import Urgent
from diayn_ros.parameters import READ_AT_CONFIGURE, declare_parameters
from diayn_ros.process import declare
from diayn_ros.supervisor import Supervisor
from diayn_serving.errors import DiaynError
from diayn_serving.ros_messages import stamp_of

_FAREWELL_S = 0.2
# DDS needs a moment to find the robot, so the check at activation waits this long.
_DISCOVERY_S = 2.0
_STOPPED = "The emergency stop was pressed."


class SkillNode(LifecycleNode):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("diayn")
        declare_parameters(self)
        autostart = declare(self, "autostart", True, "Configure and activate at once.", True)
        self.add_on_set_parameters_callback(self._on_parameters)
        self._connection: Connection | None = None
        self._fault, self._pressed = "", False
        """The fault is kept here while there is no connection, so that only a reset clears it."""
        self._goals = GoalServer(self, self._on_goal, self._on_cancel)
        self.urgent = Urgent()
        self._stop = self.create_subscription(
            Bool, "emergency_stop", self._on_button, 10, callback_group=self.urgent
        )
        self.create_service(Trigger, "~/emergency_stop", self._on_stop)
        self.create_service(Trigger, "~/reset", self._on_reset)
        self.create_service(Trigger, "~/preflight", self._on_preflight)
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self._check = self.create_timer(_DISCOVERY_S, self._log_preflight, clock=steady)
        self._check.cancel()
        for service in self.services:
            if service.srv_type is ChangeState:
                service.callback = partial(_refuse_bad_transition, service.callback)
        if autostart:
            # Made here, so that a failure ends the process with its cause.
            self._connect()
            self.trigger_configure()
            self.trigger_activate()

    def _connect(self) -> None:
        if self._connection is None:
            self._connection = Connection(self, self._report, self._stop)
            if self._fault:
                self._connection.supervisor.halt(ErrorCode.FAULTED, self._fault)

    def on_configure(self, _: Any) -> Any:
        try:
            self._connect()
        except DiaynError as error:
            self.get_logger().error(str(error))
            return TransitionCallbackReturn.FAILURE
        return TransitionCallbackReturn.SUCCESS

    def on_activate(self, _: Any) -> Any:
        assert self._connection is not None
        self._connection.active, bundle = True, self._connection.model.bundle
        self.get_logger().info(f"Active with {bundle.robot.name}, version {bundle.version}")
        self._check.reset()
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, _: Any) -> Any:
        if (connection := self._connection) and connection.active:
            connection.decide(lambda _: connection.supervisor.release())
            connection.active = False
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, state: Any) -> Any:
        self.on_deactivate(state)
        if self._connection:
            self._fault = self._connection.supervisor.fault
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

    def _on_parameters(self, parameters: list[Any]) -> Any:
        # Or someone could set `shadow`, see it succeed, and believe that nothing is commanded.
        late = [p.name for p in parameters if self._connection and p.name in READ_AT_CONFIGURE]
        reason = f"{', '.join(late)} is read at configure: deactivate and clean up first."
        return SetParametersResult(successful=not late, reason=reason if late else "")

    def _report(self, decision: Decision[Goal]) -> None:
        self._goals.report(decision)
        for result in decision.results:
            if result.code not in (ErrorCode.NONE, ErrorCode.CANCELED, ErrorCode.PREEMPTED):
                self.get_logger().warning(result.message)

    def _on_goal(self, goal: Goal) -> None:
        if (connection := self._connection) and connection.active:
            connection.decide(partial(_start, connection.supervisor, goal))
        else:
            refusal = Result(goal, ErrorCode.INACTIVE, "The node is not active.")
            self._report(Decision(results=[refusal]))

    def _on_cancel(self, goal: Goal) -> None:
        if connection := self._connection:
            connection.decide(lambda _: connection.supervisor.cancel(goal))

    def _halt(self) -> None:
        if connection := self._connection:
            connection.decide(
                lambda _: connection.supervisor.halt(ErrorCode.EMERGENCY_STOP, _STOPPED)
            )
        else:
            self._fault = _STOPPED

    def _on_button(self, message: Bool) -> None:
        self._pressed = message.data
        if message.data:
            self._halt()

    def _on_stop(self, _: Any, response: Any) -> Any:
        self._halt()
        response.success, response.message = True, "Stopped until ~/reset is called."
        return response

    def _on_reset(self, _: Any, response: Any) -> Any:
        if self._pressed:
            response.message = "The topic emergency_stop is still true."
            return response
        connection, fault = self._connection, self._fault
        if connection:
            fault = connection.supervisor.fault
            connection.supervisor.reset()
            connection.carry_out(Decision())
        self._fault = ""
        response.success, response.message = True, f"Cleared: {fault}" if fault else "No fault."
        return response

    def _preflight(self) -> tuple[bool, str]:
        if (connection := self._connection) is None:
            return False, "The node is not configured."
        fault, problems = connection.supervisor.fault, connection.preflight()
        said = f"Not ready: {'; '.join(problems)}." if problems else "" if fault else "Ready."
        said += f" Stopped until ~/reset is called. {fault}" * bool(fault)
        said += " No diayn-guard is running." * connection.unguarded
        return not (problems or fault), said.strip()

    def _on_preflight(self, _: Any, response: Any) -> Any:
        response.success, response.message = self._preflight()
        return response

    def _log_preflight(self) -> None:
        self._check.cancel()
        if (verdict := self._preflight()) == (True, "Ready."):
            self.get_logger().info("Preflight: Ready.")
        else:
            self.get_logger().warning(f"Preflight: {verdict[1]}")


def _start(supervisor: Supervisor[Goal], goal: Goal, now_s: float) -> Decision[Goal]:
    request = goal.handle.request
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
