"""The node's side of the guard."""

import secrets
import time
from collections.abc import Callable
from typing import Any

from diayn_skills.msg import Heartbeat
from std_msgs.msg import UInt64

from diayn_ros.guard import ALARM, HEARTBEAT
from diayn_ros.output import Output, Posture

PERIOD_S = 0.02


class Pulse:
    def __init__(
        self,
        node: Any,
        output: Output,
        order: list[int],
        timeout_s: float,
        on_alarm: Callable[[], None],
    ) -> None:
        self._output, self._order = output, order
        self._posture: Posture | None = None
        self._message = Heartbeat(timeout_s=timeout_s, period_s=output.period_s)
        self._sent_s, self._on_alarm = time.monotonic(), on_alarm
        self.publisher = node.create_publisher(Heartbeat, HEARTBEAT, 1)
        self.subscription = node.create_subscription(
            UInt64, ALARM, self._hear, 1, callback_group=node.urgent
        )

    @property
    def guarded(self) -> bool:
        return self.publisher.get_subscription_count() > 0

    def _hear(self, alarm: UInt64) -> None:
        if alarm.data == self._message.session and self._message.commanding:
            self._surrender()

    def _surrender(self) -> None:
        if not self._message.surrendered:
            self._message.surrendered = True
            self._on_alarm()
            self.beat()

    def check(self, now_s: float) -> None:
        """Call it before each command: after a stall, the guard has the robot already."""
        message = self._message
        if message.commanding and now_s - self._sent_s > message.timeout_s and self.guarded:
            self._surrender()

    def set_commanding(self, commanding: bool) -> None:
        message = self._message
        if commanding != (message.commanding and not message.surrendered):
            message.commanding, message.surrendered = commanding, False
            if commanding:
                message.session = 1 + secrets.randbits(62)
            self.beat()

    def beat(self) -> None:
        if self._posture is not self._output.posture:
            self._posture, message = self._output.posture, self._message
            message.target, message.step = (
                [] if part is None else part[self._order].tolist()
                for part in self._output.rest_plan()
            )
        self._sent_s = time.monotonic()
        self.publisher.publish(self._message)

    def on_timer(self, now_s: float) -> None:
        """Call it at least twice in `PERIOD_S`."""
        if now_s - self._sent_s >= 0.7 * PERIOD_S:
            self.beat()
