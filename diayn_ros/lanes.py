"""One thread that waits on the sensors, and looks at everything else in between.

rclpy's executor builds its wait set anew for every message. With the node's actions and services
in it, that takes longer than the control step does. Its EventsExecutor does not, but is
experimental. So the urgent topics are waited for as `rclpy.wait_for_message` waits for one.
"""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.executors import SingleThreadedExecutor, TimeoutException
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.subscription import Subscription
from rclpy.waitable import Waitable

_POLL_S = 0.007
# From one topic in one turn, so that a flood on it starves nothing else.
_MOST_MESSAGES = 10


class Urgent(ReentrantCallbackGroup):  # type: ignore[misc]
    """The subscriptions that are answered at once, and a watchdog on the steady clock."""

    def __init__(self) -> None:
        super().__init__()
        self.set_watchdog()

    def set_watchdog(
        self, period_s: float = math.inf, check: Callable[[], None] = lambda: None
    ) -> None:
        self.period_s, self.check = period_s, check
        self.lull()

    def lull(self) -> None:
        """Nothing urgent will come for a while, so this is the time for the rest."""
        self.check_due_s = self.others_due_s = 0.0

    def can_execute(self, entity: Any) -> bool:
        """Keeps them from rclpy's executor, which still gets their QoS events."""
        return not isinstance(entity, Subscription)


class Lanes:
    def __init__(self, node: Any) -> None:
        """For a node with an `urgent` group, which is never empty."""
        self._node, self._urgent, self._others = node, node.urgent, SingleThreadedExecutor()
        self._others.add_node(node)
        self._topics: list[Any] = []
        self._renew()

    def _renew(self) -> None:
        """The newest come first, so that the joints, which set off a step, follow imu and odom."""
        node = self._node
        topics = [s for s in node.subscriptions if s.callback_group is self._urgent][::-1]
        if topics != self._topics:
            sizes = len(topics), 0, 0, 0, 0, 0
            self._topics = topics
            self._waiting = rclpy_implementation.WaitSet(*sizes, node.context.handle)

    def spin_once(self, timeout_sec: float) -> None:
        urgent, waiting = self._urgent, self._waiting
        waiting.clear_entities()
        for topic in self._topics:
            waiting.add_subscription(topic.handle)
        wait_s = min(urgent.check_due_s, urgent.others_due_s) - time.monotonic()
        waiting.wait(int(1e9 * min(max(wait_s, 0.0), timeout_sec)))
        ready = waiting.get_ready_entities("subscription")
        for topic in self._topics:
            if topic.handle.pointer in ready:
                self._drain(topic)
        if (now_s := time.monotonic()) >= urgent.check_due_s:
            urgent.check_due_s = now_s + urgent.period_s
            urgent.check()
        if now_s >= urgent.others_due_s:
            urgent.others_due_s = now_s + _POLL_S
            # A goal's request leaves a task for the next turn.
            if self._run_others():
                self._run_others()
            self._renew()

    @staticmethod
    def _drain(topic: Any) -> None:
        for _ in range(_MOST_MESSAGES):
            if (taken := topic.handle.take_message(topic.msg_type, False)) is None:
                return
            topic.callback(taken[0])

    def _run_others(self) -> bool:
        """All that is ready. True if an action's request was among it."""
        found = False
        with suppress(TimeoutException):
            while True:
                handler, entity, _ = self._others.wait_for_ready_callbacks(0)
                handler()
                handler.result()
                found |= isinstance(entity, Waitable)
        return found
