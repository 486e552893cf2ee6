"""All that exists between configure and cleanup: the topics and timers around a supervisor."""

import time
from array import array
from collections.abc import Callable
from functools import partial
from typing import Any

from nav_msgs.msg import Odometry
from rclpy.clock import Clock, ClockType
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Imu, JointState
from std_msgs.msg import Float64MultiArray

from diayn_ros import heartbeat, wiring
from diayn_ros.decisions import Decision, ErrorCode
from diayn_ros.expert import Expert
from diayn_ros.goals import Goal
from diayn_ros.guard import COMMANDS
from diayn_ros.parameters import read_parameters
from diayn_ros.process import given_model
from diayn_ros.sensors import Sensors
from diayn_ros.status import Status
from diayn_ros.supervisor import Supervisor
from diayn_serving import ros_messages
from diayn_serving.deployment.live import LiveModel
from diayn_serving.errors import DiaynError
from diayn_serving.ros_messages import IMU, JOINTS, ODOMETRY, stamp_of

_TYPES = {JOINTS: JointState, IMU: Imu, ODOMETRY: Odometry}
_SURVEY_S, _SURVEYS_IN_A_REPORT = 0.2, 5


class Connection:
    def __init__(self, node: Any, report: Callable[[Decision[Goal]], None], stop: Any) -> None:
        """`report` takes feedback and results. `stop` is the emergency stop's subscription."""
        self._node, self._report, self._stop = node, report, stop
        device, log = node.get_parameter("device").value, node.get_logger()
        self._live = LiveModel(given_model(node), lambda news: log.warning(news), device)
        self.model = model = self._live.model
        try:
            self._given = given = read_parameters(node, model)
        except DiaynError:
            self._live.close()
            raise
        self.active, self._surveys = False, 0
        self.sensors = Sensors(model, given.stale_periods)
        self.supervisor = Supervisor[Goal](model, self.sensors, given.shadow, self._rivals)
        self._expert = Expert(model, given.expert_view)

        topic = "~/shadow_commands" if given.shadow else COMMANDS
        self._commands = node.create_publisher(Float64MultiArray, topic, 1)
        self._command, self._status = Float64MultiArray(), Status(node)
        self._pulse = None
        if not given.shadow:
            plan = self.supervisor.output, given.order, given.guard_timeout_s
            self._pulse = heartbeat.Pulse(node, *plan, self._on_alarm)
        self._inputs = {JOINTS: self._subscribe(JOINTS, JOINTS, self._on_joints)}
        self._watching = [
            self._subscribe(kind, f"expert/{kind}", partial(self._on_expert, kind))
            for kind in (_TYPES if model.bundle.robot.base == "free" else [JOINTS])
        ]
        self._take_up()
        period_s = min(model.bundle.robot.period_s / 4, heartbeat.PERIOD_S / 2)
        node.urgent.set_watchdog(period_s, self._on_timer)
        # Under use_sim_time, the node's own clock stops when the simulator does.
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self._surveying = node.create_timer(_SURVEY_S, self._survey, clock=steady)

    def _subscribe(self, kind: str, topic: str, callback: Callable[[Any], None]) -> Any:
        # A best-effort subscriber hears both kinds of publisher.
        node, qos = self._node, qos_profile_sensor_data
        return node.create_subscription(
            _TYPES[kind], topic, callback, qos, callback_group=node.urgent
        )

    def _take_up(self) -> None:
        """Give new goals the newest model."""
        self.model = self._live.model
        self.supervisor.adopt(self.model)
        for topic in self.sensors.topics:
            if topic not in self._inputs:
                self._inputs[topic] = self._subscribe(topic, topic, partial(self._on_base, topic))
        self._status.announce(self.model.info(), self._given.order)

    def carry_out(self, decision: Decision[Goal]) -> None:
        if decision.command is not None:
            self._command.data = array("d", decision.command.take(self._given.order).tolist())
            self._commands.publish(self._command)
        if self._pulse:
            self._pulse.set_commanding(self.supervisor.commanding)
        self._report(decision)

    def decide(self, decision_at: Callable[[float], Decision[Goal]]) -> None:
        """Carry out what the supervisor decides now, once it knows whether it may still act."""
        self.carry_out(decision_at(self._check_for_stall()))

    def _check_for_stall(self) -> float:
        """After one, the guard has taken over, and the supervisor is told so. Gives the time."""
        now_s = time.monotonic()
        if self._pulse:
            self._pulse.check(now_s)
        return now_s

    def _on_alarm(self) -> None:
        self.carry_out(self.supervisor.surrender())

    def _on_joints(self, message: JointState) -> None:
        stamp_s, now_s = stamp_of(message), self._check_for_stall()
        if self.sensors.add_joints(
            message.name, message.position, message.velocity, stamp_s, now_s
        ):
            self.carry_out(decision := self.supervisor.on_state(now_s))
            if decision.command is not None:
                # All else keeps in step with the commands, and so out of the next one's way.
                self._node.urgent.lull()

    def _on_base(self, topic: str, message: Any) -> None:
        if topic == ODOMETRY:
            self.sensors.frames = message.header.frame_id, message.child_frame_id
            values = ros_messages.read_odometry(message)
        else:
            values, mount = ros_messages.read_imu(message), self._given.mount
            values = mount(values) if mount else values
        self.sensors.add_base(topic, values, stamp_of(message), time.monotonic())

    def _on_expert(self, kind: str, message: Any) -> None:
        if self.active:
            columns, values = ros_messages.read_columns(kind, message)
            self._expert.add(kind, columns, stamp_of(message), values, time.monotonic())

    def _on_timer(self) -> None:
        now_s = self._check_for_stall()
        if self._pulse:
            self._pulse.on_timer(now_s)
        if self._live.model is not self.model:
            self._take_up()
        if not self.active:
            return
        self.carry_out(self.supervisor.on_timer(now_s))
        if (model := self.supervisor.imitating or self.model) is not self._expert.model:
            self._expert = Expert(model, self._given.expert_view)
        if (seen := self._expert.poll(now_s)) is not None:
            if not isinstance(seen, str):
                self.supervisor.on_expert(seen)
            self._status.tell(seen, model.bundle.version)

    def _rivals(self) -> list[str]:
        return [] if self._given.shadow else wiring.rivals(self._node, self._commands)

    def preflight(self) -> list[str]:
        """All that is wrong, in words."""
        problems = self.supervisor.problems(time.monotonic())
        inputs = [*self._inputs.values(), self._stop]
        mismatches = wiring.mismatches(self._node, self._commands, inputs)
        if self._given.shadow:
            mismatches = [problem for problem in mismatches if "shadow_commands" not in problem]
        return problems + mismatches

    @property
    def unguarded(self) -> bool:
        return self._pulse is not None and not self._pulse.guarded

    def _survey(self) -> None:
        supervisor, self._surveys = self.supervisor, self._surveys + 1
        self._check_for_stall()
        if supervisor.commanding and not supervisor.fault and (rivals := self._rivals()):
            self.carry_out(supervisor.halt(ErrorCode.SECOND_PUBLISHER, f"{rivals[0]}."))
        if self._surveys % _SURVEYS_IN_A_REPORT:
            return
        # The check takes milliseconds, and what matters of it is a fault while a policy runs.
        warnings = [] if supervisor.skill else self.preflight()
        warnings += ["no diayn-guard is running"] * self.unguarded
        warnings += [self._live.problem] * bool(self._live.problem)
        interval_s = self.sensors.interval_s
        self._status.diagnose(
            self.model.bundle.robot.name,
            supervisor.fault,
            warnings,
            state=supervisor.mode.value if self.active else "inactive",
            skill=supervisor.skill,
            model_version=self.model.bundle.version,
            shadow=self._given.shadow,
            joint_states_hz=f"{1 / interval_s:.1f}" if interval_s else "",
            missed_periods=supervisor.missed,
        )

    def close(self) -> None:
        node, pulse = self._node, self._pulse
        self._live.close()
        node.urgent.set_watchdog()
        node.destroy_timer(self._surveying)
        for publisher in [self._commands, *self._status.publishers]:
            node.destroy_publisher(publisher)
        for subscription in [*self._inputs.values(), *self._watching]:
            node.destroy_subscription(subscription)
        if pulse:
            node.destroy_publisher(pulse.publisher)
            node.destroy_subscription(pulse.subscription)
