"""The whole loop: train, export, run a skill as a ROS action, and recognise it over gRPC.

`make demo` runs this with DDS kept on this machine.
"""

import argparse
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import rclpy
from diayn_skills.action import ExecuteSkill
from rclpy.action import ActionClient
from sensor_msgs.msg import JointState

from diayn_serving import Client, Model

COMMANDS = Path(sys.executable).parent
STEPS = 300


@contextmanager
def running(command: str, *arguments: object) -> Iterator[subprocess.Popen[str]]:
    words = [str(word) for word in (COMMANDS / command, *arguments)]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()


def wait(node: Any, future: Any, what: str) -> Any:
    rclpy.spin_until_future_complete(node, future, timeout_sec=60)
    return future.result() if future.done() else sys.exit(f"error: no answer to {what}.")


def run_as_action(skill: str) -> list[JointState]:
    """Send the goal, and return what the robot reported while it ran."""
    node = rclpy.create_node("demo")
    states: list[JointState] = []
    node.create_subscription(JointState, "joint_states", states.append, 100)
    action = ActionClient(node, ExecuteSkill, "diayn/execute_skill")
    deadline_s, result = time.monotonic() + 60, None
    # The node refuses goals until it has found the simulator.
    while result is None or result.error_code == ExecuteSkill.Result.NOT_READY:
        if time.monotonic() > deadline_s:
            sys.exit("error: the simulator or the node did not start.")
        rclpy.spin_once(node, timeout_sec=0.1)
        if action.server_is_ready() and len(states) >= 20:
            states.clear()
            sent = action.send_goal_async(ExecuteSkill.Goal(skill=skill, steps=STEPS))
            result = wait(node, wait(node, sent, "the goal").get_result_async(), "the goal").result
    node.destroy_node()
    if result.error_code:
        sys.exit(f"error: the action ended with code {result.error_code}: {result.error_msg}")
    along = states[0].name.index("rootx")
    distance = states[-1].position[along] - states[0].position[along]
    print(f"ROS action: {skill} ran {result.steps_done} steps, and moved {distance:+.1f} m")
    return states


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", default="2", help="how long to train")
    parser.add_argument("--bundle", help="skip training, and use this HalfCheetah bundle")
    options = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]

    bundle, origin = options.bundle, "as given"
    if bundle is None:
        run = Path("runs", time.strftime("demo-%Y%m%d-%H%M%S"))
        train = ["skills", "half-cheetah", "--out", str(run), "--minutes", options.minutes]
        if status := subprocess.run([str(COMMANDS / "diayn-train"), *train]).returncode:
            sys.exit(status)
        bundle, origin = run / "bundle", "trained just now"
    model = Model(bundle)
    print(f"\nUsing {bundle} (version {model.bundle.version}), {origin}")
    fastest = max(model.bundle.manifest.skills, key=lambda skill: abs(skill.displacement[0]))

    with ExitStack() as stack:
        for command in ("diayn-sim", "diayn-node"):
            stack.enter_context(running(command, "--ros-args", "-p", f"model:={bundle}"))
        server = stack.enter_context(running("diayn", "serve", bundle, "--listen", "127.0.0.1:0"))
        assert server.stdout is not None
        print(announcement := server.stdout.readline().strip() or sys.exit(1))
        rclpy.init(args=[])
        stack.callback(rclpy.try_shutdown)
        states = run_as_action(fastest.name)

        columns = [f"{joint}.{kind}" for kind in ("pos", "vel") for joint in states[0].name]
        rows = [[*state.position, *state.velocity] for state in states]
        with Client(announcement.split()[-1]) as client:
            answer = client.infer(rows, columns)
        print(
            f"gRPC InferSkill: that motion was {answer.name}, with probability "
            f"{answer.probabilities[answer.skill]:.2f} (known: {answer.known})"
        )
    print("Stopped the simulator, the node and the server.")


if __name__ == "__main__":
    main()
