"""The part of every_path.py that ROS does. ros_timing.py has the control step."""

import statistics
import time
from argparse import Namespace

from paths_serving import OPENING, opening
from ros_rig import Rig
from timing import medians_s, show, timed


def _start_s(number: int, options: Namespace) -> float:
    with Rig(f"start_{number}") as rig:
        started = time.perf_counter()
        rig.launch("diayn-node", options.bundle)
        rig.until(rig.skills.server_is_ready)
        return time.perf_counter() - started


def measure(options: Namespace) -> None:
    bare = opening(options.bundle, "rclpy.node; rclpy.init(); rclpy.node.Node('n'); import sys")
    start_s = statistics.median(_start_s(number, options) for number in range(3))
    show("`diayn-node`, start-up", start_s, f"{OPENING}, and a node", medians_s(bare)[0])
    with Rig("goals") as rig:
        for name in ("diayn-sim", "diayn-node"):
            rig.launch(name, options.bundle)
        rig.ready()
        accepted, answered = [], []
        for _ in range(100):
            rig.pause(0.013)
            accepted.append(timed(lambda: rig.send(0, 1))[0])
            answered.append(timed(lambda: rig.call("diayn_sim/reset"))[0])
    floor = "A service of a plain rclpy node"
    show("Accepting a ROS goal", statistics.median(accepted), floor, statistics.median(answered))
