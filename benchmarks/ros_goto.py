"""Send goto goals to diayn-node and diayn-sim, and measure where the robot comes to rest.

    python -m diayn_ros.isolation python benchmarks/ros_goto.py builtin:ant-waypoints

Each goal is drawn within 5 m of where the last one left the robot. It runs in real time.
"""

import argparse
import math
import random
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import rclpy
from diayn_skills.action import RunTask
from nav_msgs.msg import Odometry
from rclpy.action import ActionClient
from std_srvs.srv import Trigger

RESTING_S = 1.5


class User:
    def __init__(self, namespace: str) -> None:
        self.node = node = rclpy.create_node("user", namespace=namespace)
        self.at: Any = None
        node.create_subscription(Odometry, "odom", self._hear, 10)
        self.action = ActionClient(node, RunTask, "diayn/run_task")
        self.resets = [node.create_client(Trigger, f"{n}/reset") for n in ("diayn_sim", "diayn")]

    def _hear(self, message: Odometry) -> None:
        self.at = message.pose.pose.position

    def until(self, condition: Callable[[], object]) -> None:
        while not condition():
            rclpy.spin_once(self.node, timeout_sec=0.05)

    def wait(self, future: Any) -> Any:
        self.until(future.done)
        return future.result()

    def pause(self) -> None:
        end_s = time.monotonic() + RESTING_S
        self.until(lambda: time.monotonic() > end_s)

    def goto(self, distance: float, angle: float) -> tuple[int, float]:
        """The error code, and how far from the goal the robot rests."""
        goal = RunTask.Goal(task="goto")
        goal.goal.header.frame_id, to = "odom", goal.goal.pose.position
        to.x, to.y = self.at.x + distance * math.cos(angle), self.at.y + distance * math.sin(angle)
        handle = self.wait(self.action.send_goal_async(goal))
        code = self.wait(handle.get_result_async()).result.error_code
        self.pause()
        miss = math.hypot(self.at.x - to.x, self.at.y - to.y)
        for client in self.resets if code else ():
            self.wait(client.call_async(Trigger.Request()))
            self.pause()
        return code, miss


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("bundle")
    parser.add_argument("--goals", type=int, default=60)
    parser.add_argument("--seed", type=int, default=301)
    options = parser.parse_args()
    rng, namespace = random.Random(options.seed), "/benchmark"
    with ExitStack() as stack:
        for name in ("diayn-sim", "diayn-node"):
            words = ["--ros-args", "-r", f"__ns:={namespace}", "-p", f"model:={options.bundle}"]
            process = subprocess.Popen([Path(sys.executable).with_name(name), *words])
            stack.enter_context(process)
            stack.callback(process.terminate)
        rclpy.init(args=[])
        stack.callback(rclpy.try_shutdown)
        user = User(namespace)
        user.until(lambda: user.at and user.action.server_is_ready())
        user.pause()
        ends = [
            user.goto(5 * math.sqrt(rng.random()), math.tau * rng.random())
            for _ in range(options.goals)
        ]
    near = sum(code == 0 and miss <= 0.5 for code, miss in ends)
    codes = dict(Counter(code for code, _ in ends))
    farthest = max((miss for code, miss in ends if code == 0), default=math.nan)
    print(f"{near} of {len(ends)} succeed and rest within 0.5 m. Error codes: {codes}.")
    print(f"The farthest of those that succeed rests {farthest:.2f} m away.")


if __name__ == "__main__":
    main()
