"""The node under load, with its defaults, its guard and the simulator.

    python -m diayn_ros.isolation python benchmarks/ros_endurance.py soak BUNDLE
    python -m diayn_ros.isolation python benchmarks/ros_endurance.py goals builtin:half-cheetah

`soak` runs goals for ten minutes, with 100 deploys, beside a gRPC server that is kept busy with
streams on the same repository. `goals` sends 10,000 goals, and cancels or preempts most of them.
"""

import argparse
import json
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from ros_rig import COMMANDS, Rig
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from diayn_ros.decisions import ErrorCode
from diayn_serving import Client
from diayn_serving.bundle import locate
from diayn_serving.deployment.repository import deploy
from diayn_serving.manifest import MANIFEST_FILE, version_of


def streams(address: str) -> None:
    """Prints the version of each stream that completes. Any failure ends it."""
    with Client(address) as client:
        row = np.zeros(len(client.info().observation_names))
        while True:
            with client.execute(1, 1000) as goal:
                while goal.outcome is None:
                    goal.step(row)
            print(goal.version, flush=True)


def robot(rig: Rig, model: object) -> subprocess.Popen[Any]:
    rig.launch("diayn-sim", model)
    rig.launch("diayn-guard")
    node = rig.launch("diayn-node", model)
    rig.ready(guarded=True)
    return node


def renumber(folder: Path) -> None:
    """Make the bundle another version."""
    document = json.loads((folder / MANIFEST_FILE).read_bytes())
    document["recipe"]["steps"] += 1
    (folder / MANIFEST_FILE).write_text(json.dumps(document | {"version": version_of(document)}))


def soak(source: str, deploys: int) -> None:
    with tempfile.TemporaryDirectory() as scratch, Rig("soak") as rig:
        bundle, models = Path(scratch, "bundle"), Path(scratch, "models")
        deploy(shutil.copytree(locate(source), bundle), models)
        stamps: dict[Any, list[float]] = {JointState: [], Float64MultiArray: []}
        for kind, topic in ((JointState, "joint_states"), (Float64MultiArray, "commands")):

            def note(message: Any, info: Any) -> None:
                stamps[type(message)].append(info["source_timestamp"] / 1e9)

            rig.node.create_subscription(kind, topic, note, 1000)
        serve = COMMANDS / "diayn", "serve", models, "--listen", "127.0.0.1:0"
        server = rig.start(*serve, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
        assert server.stdout is not None
        with (log := Path(scratch, "streams")).open("w") as file:
            address = server.stdout.readline().split()[-1]
            caller = rig.start(sys.executable, __file__, "streams", address, stdout=file)
        robot(rig, models)
        results, rng = [], random.Random(0)
        for number in range(2 * deploys + 1):
            handle = rig.send(rng.randrange(16), 10**6)
            results.append(handle.get_result_async())
            if number % 2:
                renumber(bundle)
                rig.start(COMMANDS / "diayn", "deploy", bundle, models, stdout=subprocess.DEVNULL)
            rig.pause(3.0)
            if results[-1].done():
                print(f"At {3 * number} s: {results[-1].result().result.error_msg}", flush=True)
                rig.call("diayn_sim/reset")
                rig.call("diayn/reset")
        ended = [future.result().result for future in results[:-1]]
        states, commands = (np.array(times) for times in stamps.values())
        answers, _ = np.histogram(commands, states[states > commands[0]][:-5])
        print(f"Goals: {dict(Counter(ErrorCode(result.error_code).name for result in ended))}")
        print(f"They ran on {len({result.model_version for result in ended})} versions.")
        print(f"{(answers == 0).sum()} of {len(answers)} states had no command before the next.")
        print(f"{len(answers) - answers.sum()} fewer commands than states.")
        versions, state = log.read_text().split(), "failed" if caller.poll() else "none failed"
        print(f"{len(versions)} streams of 1,000 steps, on {len(set(versions))} versions: {state}")


def goals(source: str, count: int) -> None:
    with Rig("goals") as rig:
        rig.node.create_subscription(Float64MultiArray, "commands", lambda _: None, 1)
        status = Path(f"/proc/{robot(rig, source).pid}/statm")
        rng, codes, times, open_goals = random.Random(0), Counter[str](), [], 0

        def count_result(future: Any) -> None:
            nonlocal open_goals
            codes[ErrorCode(future.result().result.error_code).name] += 1
            open_goals -= 1

        for number in range(1, count + 1):
            started = time.monotonic()
            handle = rig.send("stand", 1)
            times.append(time.monotonic() - started)
            open_goals += 1
            (result := handle.get_result_async()).add_done_callback(count_result)
            if (chance := rng.random()) < 0.3:
                rig.wait(handle.cancel_goal_async())
            elif chance < 0.33:
                rig.wait(result)
            if number % (count // 10) == 0:
                memory_mb = int(status.read_text().split()[1]) * 4096 / 1e6
                accept_ms = 1e3 * statistics.median(times[-count // 10 :])
                print(f"{number:,}: accepted in {accept_ms:.1f} ms, {memory_mb:.1f} MB", flush=True)
        rig.pause(2.0)
        print(f"Results: {dict(codes)}. Goals with none: {open_goals}.")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("trial", choices=["soak", "goals", "streams"])
    parser.add_argument("bundle")
    parser.add_argument("--count", type=int, help="of deploys, or of goals")
    options = parser.parse_args()
    if options.trial == "soak":
        soak(options.bundle, options.count or 100)
    elif options.trial == "goals":
        goals(options.bundle, options.count or 10_000)
    else:
        streams(options.bundle)


if __name__ == "__main__":
    main()
