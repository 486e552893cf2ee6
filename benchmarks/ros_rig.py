"""What the ROS benchmarks share. Run them with `python -m diayn_ros.isolation python ...`."""

import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import rclpy
from diayn_skills.action import ExecuteSkill
from rclpy.action import ActionClient
from rclpy.executors import SingleThreadedExecutor
from std_srvs.srv import Trigger

COMMANDS = Path(sys.executable).parent


class Rig(ExitStack[Any]):
    """A user's node, and the processes that it starts in its namespace and ends on leaving."""

    def __init__(self, name: str) -> None:
        super().__init__()
        if not rclpy.ok():
            rclpy.init(args=[])
        self.node = rclpy.create_node("user", namespace=f"/{name}")
        self.executor = SingleThreadedExecutor()
        self.executor.add_node(self.node)
        self.skills = ActionClient(self.node, ExecuteSkill, "diayn/execute_skill")
        self.callback(self.node.destroy_node)
        self.callback(self.skills.destroy)
        self._services: dict[str, Any] = {}

    def start(self, *words: object, **options: Any) -> subprocess.Popen[Any]:
        process = self.enter_context(subprocess.Popen([str(word) for word in words], **options))
        self.callback(process.kill)
        return process

    def launch(self, command: str, model: object = "") -> subprocess.Popen[Any]:
        words = ["--ros-args", "-r", f"__ns:={self.node.get_namespace()}", "--log-level", "error"]
        return self.start(COMMANDS / command, *words, *(["-p", f"model:={model}"] if model else []))

    def until(self, condition: Callable[[], object]) -> None:
        while not condition():
            self.executor.spin_once(timeout_sec=0.02)

    def wait(self, future: Any) -> Any:
        self.until(future.done)
        return future.result()

    def pause(self, seconds: float) -> None:
        end_s = time.monotonic() + seconds
        self.until(lambda: time.monotonic() > end_s)

    def call(self, name: str) -> Any:
        if name not in self._services:
            self._services[name] = self.node.create_client(Trigger, name)
        self.until(self._services[name].service_is_ready)
        # A server that has not yet discovered this client drops its answer.
        while True:
            answer = self._services[name].call_async(Trigger.Request())
            self.executor.spin_until_future_complete(answer, 2.0)
            if answer.done():
                return answer.result()

    def ready(self, guarded: bool = False) -> None:
        while not (said := self.call("diayn/preflight")).success or (
            guarded and said.message != "Ready."
        ):
            self.pause(0.1)

    def send(self, skill: object, steps: int) -> Any:
        self.until(self.skills.server_is_ready)
        goal = ExecuteSkill.Goal(skill=str(skill), steps=steps)
        return self.wait(self.skills.send_goal_async(goal))
