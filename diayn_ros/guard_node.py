"""`diayn-guard`: sends the safe command when the node dies or hangs."""

import time
from typing import Any

from diayn_skills.msg import Heartbeat
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from std_msgs.msg import Float64MultiArray, UInt64

from diayn_ros.guard import ALARM, COMMANDS, HEARTBEAT, Beat, Guard

_POLL_S = 0.01


class GuardNode(Node):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("diayn_guard")
        self._guard, self._told = Guard(), 0
        # Best effort, so that a guard that hangs can never hold up the node's publishers.
        newest = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
        self.create_subscription(Heartbeat, HEARTBEAT, self._on_beat, newest)
        self.create_subscription(Float64MultiArray, COMMANDS, self._on_command, newest)
        self._alarm = self.create_publisher(UInt64, ALARM, 1)
        self._commands = self.create_publisher(Float64MultiArray, COMMANDS, 1)
        self.create_timer(_POLL_S, self._poll, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def _on_beat(self, message: Heartbeat) -> None:
        times = message.timeout_s, message.period_s
        plan = message.target.tolist(), message.step.tolist()
        beat = Beat(message.session, message.commanding, message.surrendered, *times, *plan)
        self._guard.on_beat(beat, time.monotonic())

    def _on_command(self, message: Float64MultiArray) -> None:
        self._guard.on_command(message.data.tolist())

    def _poll(self) -> None:
        if (command := self._guard.command(time.monotonic())) is not None:
            self._commands.publish(Float64MultiArray(data=command))
        if tripped := self._guard.tripped:
            if command is not None or tripped != self._told:
                self._alarm.publish(UInt64(data=tripped))
            if tripped != self._told:
                self.get_logger().error("The node has died or hung. Sending the safe command.")
        self._told = tripped

    def wind_down(self, _: Any) -> None:
        """The node gives its own last command."""
