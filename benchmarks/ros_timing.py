"""How soon the node answers a sensor, beside a bare rclpy echo, and how soon a robot is stopped.

    python -m diayn_ros.isolation python benchmarks/ros_timing.py BUNDLE

BUNDLE is for a 50 Hz robot. This process plays its driver. Times are between DDS's source stamps.
"""

import argparse
import math
import signal
import sys
import time
from typing import Any

import numpy as np
import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import qos_profile_sensor_data
from rclpy.time import Time
from ros_rig import Rig
from sensor_msgs.msg import Imu, JointState
from std_msgs.msg import Float64MultiArray

from diayn_serving.bundle import Bundle

RATE_HZ, ROUND_S, STOPS = 50, 5.0, 10


def echo(namespace: str) -> None:
    """Hears what the node hears, and answers as often, with no work in between."""
    rclpy.init(args=[])
    node, executor = rclpy.create_node("echo", namespace=namespace), SingleThreadedExecutor()
    publisher = node.create_publisher(Float64MultiArray, "commands", 1)

    def answer(message: JointState) -> None:
        if message.header.stamp.nanosec % (10**9 // RATE_HZ) == 0:
            publisher.publish(Float64MultiArray(data=message.position))

    node.create_subscription(JointState, "joint_states", answer, qos_profile_sensor_data)
    node.create_subscription(Imu, "imu", lambda _: None, qos_profile_sensor_data)
    executor.add_node(node)
    executor.spin()


class Driver(Rig):
    """A robot that stays in its home pose."""

    def __init__(self, name: str, source: str, rate_hz: int) -> None:
        super().__init__(name)
        robot, node, self._rate_hz = Bundle(source).robot, self.node, rate_hz
        homes = {actuator.joint: actuator.home for actuator in robot.actuators}
        pose = [homes.get(joint, 0.0) for joint in robot.joint_names]
        joints = JointState(name=robot.joint_names, position=pose, velocity=[0.0] * len(pose))
        self._messages = [(node.create_publisher(Imu, "imu", 5), Imu())] * (robot.base == "free")
        self._messages.append((node.create_publisher(JointState, "joint_states", 5), joints))
        self.sent: list[float] = []
        self.commands: list[tuple[float, list[float]]] = []
        self.subscription = node.create_subscription(Float64MultiArray, "commands", self._hear, 100)
        self.timer = node.create_timer(1 / rate_hz, self._publish)

    def _hear(self, message: Float64MultiArray, info: Any) -> None:
        self.commands.append((1e-9 * info["source_timestamp"], message.data.tolist()))

    def _publish(self) -> None:
        stamp = Time(nanoseconds=10**9 + len(self.sent) * (10**9 // self._rate_hz)).to_msg()
        for publisher, message in self._messages:
            message.header.stamp, now_s = stamp, time.time()
            publisher.publish(message)
        self.sent.append(now_s)

    def latencies(self, seconds: float) -> list[float]:
        """Each command answers one state in every so many: the latest that is always before it."""
        self.commands.clear()
        self.pause(seconds)
        sent, stride = np.array(self.sent), self._rate_hz // RATE_HZ
        times = np.array([time_s for time_s, _ in self.commands[5:]])
        delays = (
            times - sent[phase::stride][np.searchsorted(sent[phase::stride], times) - 1]
            for phase in range(stride)
        )
        # With the wrong state, at least the quickest answers seem to take nearly a whole period.
        return min(delays, key=lambda delay: np.quantile(delay, 0.99) + delay.mean()).tolist()


def latency(source: str, rate_hz: int, rounds: int) -> None:
    times: dict[str, list[float]] = {"echo": [], "node": []}
    for number in range(2 * rounds):
        kind = ("echo", "node")[number % 2]
        with Driver(name := f"at{rate_hz}_{number}", source, rate_hz) as driver:
            if kind == "echo":
                driver.start(sys.executable, __file__, "--echo", f"/{name}")
            else:
                driver.launch("diayn-node", source)
                driver.launch("diayn-guard")
                driver.ready(guarded=True)
                result = driver.send(1, 10**6).get_result_async()
            driver.until(lambda driver=driver: len(driver.commands) > 50)  # type: ignore[misc]
            times[kind] += driver.latencies(ROUND_S)
            if kind == "node" and result.done():
                sys.exit(f"The goal ended: {result.result().result.error_msg}")
    p50, p99 = ({k: 1e3 * np.quantile(v, q) for k, v in times.items()} for q in (0.5, 0.99))
    for label, figures in (("p50", p50), ("p99", p99)):
        ours, bare = figures["node"], figures["echo"]
        print(f"{rate_hz} Hz {label}: {ours:.2f} ms, echo {bare:.2f} ms, {ours / bare:.2f} times")


def stopping(fault: str, number: int) -> float:
    """From the fault to the first safe command, on the cheetah, whose safe command is plain."""
    source = "builtin:half-cheetah"
    with Driver(f"{fault}_{number}", source, 20) as driver:
        node = driver.launch("diayn-node", source)
        driver.launch("diayn-guard")
        driver.ready(guarded=True)
        driver.send(1, 10**6)
        driver.pause(0.5 + 0.0137 * number)
        if fault == "stale":
            driver.timer.cancel()
            since_s = driver.sent[-1]
        else:
            since_s = time.time()
            node.send_signal(signal.Signals[fault])
        heard = driver.subscription.get_publisher_count()
        driver.pause(0.4)
        if all(any(command) for _, command in driver.commands):
            print(f"Late, with {heard} publishers matched and {len(driver.commands)} commands.")
            driver.pause(5)
        safe = (time_s for time_s, command in driver.commands if not any(command))
        return next(safe, math.inf) - since_s


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("bundle")
    parser.add_argument("--echo", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("--only", choices=["latency", "stopping"])
    parser.add_argument("--rounds", type=int, default=4)
    options = parser.parse_args()
    if options.echo:
        return echo(options.bundle)
    for rate_hz in (RATE_HZ, 1000) if options.only != "stopping" else ():
        latency(options.bundle, rate_hz, options.rounds)
    for fault in ("SIGKILL", "SIGSTOP", "stale") if options.only != "latency" else ():
        times = [1e3 * stopping(fault, number) for number in range(STOPS)]
        print(f"{fault}: the safe command after {min(times):.0f} to {max(times):.0f} ms")
    return None


if __name__ == "__main__":
    main()
