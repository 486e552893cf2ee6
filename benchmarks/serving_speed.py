"""The time of each call through Python, gRPC and the command line, beside bare onnxruntime."""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from diayn_serving import Client, Model, NamedState
from diayn_serving.graph import open_graph

MODEL = "builtin:half-cheetah"
DIAYN = str(Path(sys.executable).with_name("diayn"))


def compare(title: str, repeats: int, calls: dict[str, Callable[[], object]]) -> None:
    """Print each call's median time, taking them in turn."""
    times: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(5):
        for name, call in calls.items():
            for _ in range(repeats):
                started = time.perf_counter()
                call()
                times[name].append(time.perf_counter() - started)
    medians = (f"{name} {1e3 * statistics.median(values):.3f} ms" for name, values in times.items())
    print(f"{title}: {', '.join(medians)}")


def time_steps(model: Model, client: Client) -> None:
    policy, row = open_graph(model.bundle.read("policy.onnx")), np.zeros(17, np.float32)
    bare = partial(policy.run, None, {"obs": row[None], "skill": np.array([1])})
    state = NamedState(model.bundle.robot.joint_names, np.zeros(9), np.zeros(9))
    act = {"Python": partial(model.act, row, 1), "gRPC": partial(client.act, row, 1)}
    compare("act", 400, {"onnxruntime": bare, **act})
    with model.execute(1, 10**6) as local, client.execute(1, 10**6) as remote:
        goals = {"Python": local, "gRPC": remote}
        compare("step", 400, {name: partial(goal.step, row) for name, goal in goals.items()})
        compare(
            "command", 400, {name: partial(goal.command, state) for name, goal in goals.items()}
        )
    with model.watch() as here, client.watch() as there:
        watches = {"Python": here, "gRPC": there}
        compare("watch", 400, {name: partial(each.add, row) for name, each in watches.items()})


def time_inference(model: Model, client: Client, count: int, file: Path) -> None:
    graph = open_graph(model.bundle.read("discriminator.onnx"))
    rows = np.random.default_rng(0).normal(size=(count, 17)).astype(np.float32)
    np.save(file, rows)
    chunks = np.array_split(rows, count // 1000)
    calls: dict[str, Callable[[], object]] = {
        "onnxruntime": lambda: [graph.run(None, {"obs": chunk}) for chunk in chunks],
        "Python": partial(model.infer, rows),
        "gRPC": partial(client.infer, rows),
    }
    compare(f"infer on {count:,} rows", max(1, 50_000 // count), calls)
    command = [DIAYN, "infer", str(file), "--model", MODEL]
    run = partial(subprocess.run, command, check=True, capture_output=True)
    compare(f"infer on {count:,} rows", 1, {"command line": run})


def main() -> None:
    model, serve = Model(MODEL), [DIAYN, "serve", MODEL, "--listen", "127.0.0.1:0"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout is not None
        try:
            with (
                Client(server.stdout.readline().split()[-1]) as client,
                tempfile.TemporaryDirectory() as scratch,
            ):
                time_steps(model, client)
                for count in (1000, 1_000_000):
                    time_inference(model, client, count, Path(scratch, "rows.npy"))
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
