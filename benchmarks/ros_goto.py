"""Send goto goals to diayn-node and diayn-sim, and measure where the robot comes to rest.

    python -m diayn_ros.isolation python benchmarks/ros_goto.py builtin:ant-waypoints

Each goal is drawn within 5 m of where the last one left the robot. It runs in real time.
"""

import argparse
import math
import random
from collections import Counter
from typing import Any

from diayn_skills.action import RunTask
from nav_msgs.msg import Odometry
from rclpy.action import ActionClient
from ros_rig import Rig

RESTING_S = 1.5


class User(Rig):
    def __init__(self) -> None:
        super().__init__("goto")
        self.at: Any = None
        self.node.create_subscription(Odometry, "odom", self._hear, 10)
        self.action = ActionClient(self.node, RunTask, "diayn/run_task")

    def _hear(self, message: Odometry) -> None:
        self.at = message.pose.pose.position

    def goto(self, distance: float, angle: float) -> tuple[int, float]:
        """The error code, and how far from the goal the robot rests."""
        goal = RunTask.Goal(task="goto")
        goal.goal.header.frame_id, to = "odom", goal.goal.pose.position
        to.x, to.y = self.at.x + distance * math.cos(angle), self.at.y + distance * math.sin(angle)
        handle = self.wait(self.action.send_goal_async(goal))
        code = self.wait(handle.get_result_async()).result.error_code
        self.pause(RESTING_S)
        miss = math.hypot(self.at.x - to.x, self.at.y - to.y)
        for name in ("diayn_sim", "diayn") if code else ():
            self.call(f"{name}/reset")
            self.pause(RESTING_S)
        return code, miss


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("bundle")
    parser.add_argument("--goals", type=int, default=60)
    parser.add_argument("--seed", type=int, default=301)
    options = parser.parse_args()
    rng = random.Random(options.seed)
    with User() as user:
        for name in ("diayn-sim", "diayn-node"):
            user.launch(name, options.bundle)
        user.ready()
        user.pause(RESTING_S)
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
