"""The part of every_path.py that serves: commands, deployment, and single calls."""

import shutil
import socket
import subprocess
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from contenders import Echo
from timing import BIN, Call, beside, command, medians_s, python, show

from diayn_serving import Client, Model, NamedState
from diayn_serving.bundle import write_bundle
from diayn_serving.deployment.live import LiveModel
from diayn_serving.deployment.repository import deploy, rollback
from diayn_serving.graph import open_graph
from diayn_training.export.draft import Draft

DIAYN, OPENING = BIN / "diayn", "Opening the graphs"


def opening(bundle: Path, imports: str = "sys") -> Call:
    graphs = [str(path) for path in bundle.glob("*.onnx")]
    return python(f"import {imports}, onnxruntime as o; [*map(o.InferenceSession, {graphs})]")


@contextmanager
def serving(bundle: Path) -> Iterator[str]:
    words = [str(DIAYN), "serve", str(bundle), "--listen", "127.0.0.1:0"]
    options: Any = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen(words, **options) as server:
        assert server.stdout is not None
        try:
            yield server.stdout.readline().split()[-1]
        finally:
            server.kill()


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def _commands(bundle: Path, out: Path) -> None:
    def start_server() -> None:
        with serving(bundle):
            pass

    def deploy_anew() -> None:
        command(DIAYN, "deploy", bundle, out / f"models-{next(repositories)}")()

    repositories = count(time.time_ns())
    show("`diayn --help`", medians_s(command(DIAYN, "--help"))[0])
    beside("`inspect`", command(DIAYN, "inspect", bundle), OPENING, opening(bundle))
    beside("`deploy`", deploy_anew, OPENING, opening(bundle))
    beside("`serve`, start-up", start_server, f"{OPENING}, and grpc", opening(bundle, "grpc"))


def _reload(model: Model, out: Path) -> None:
    shutil.rmtree(folder := out / "reload", ignore_errors=True)
    draft = Draft.of(model.bundle)
    draft.parts["recipe"] = draft.parts["recipe"].model_copy(update={"steps": 0})
    versions = model.bundle.path, write_bundle(folder / "other", draft.sealed()).path
    deploy(str(versions[0]), models := folder / "models")
    with closing(LiveModel(models, lambda _: None)) as live:
        times = []
        for change in (partial(deploy, str(versions[1])), rollback) * 3:
            version, started = change(models), time.perf_counter()
            while live.model.bundle.version != version:
                time.sleep(0.002)
            times.append(time.perf_counter() - started)
    graphs = [path.read_bytes() for path in model.bundle.path.glob("*.onnx")]
    (floor_s,) = medians_s(lambda: [open_graph(graph) for graph in graphs])
    show("From a deploy to its use", float(np.median(times)), f"{OPENING}, in process", floor_s)


def _calls(model: Model, client: Client) -> None:
    bundle, names = model.bundle, model.bundle.robot.joint_names
    row = np.zeros(len(bundle.robot.observation), np.float32)
    base: Any = {"orientation": [1, 0, 0, 0], "angular_velocity": [0, 0, 0]}
    state = NamedState(names, np.zeros(len(names)), np.zeros(len(names)), **base)
    policy, judge = (
        open_graph(bundle.read(f"{name}.onnx")) for name in ("policy", "discriminator")
    )
    acting = partial(policy.run, None, {"obs": row[None], "skill": np.array([1])})
    judging = partial(judge.run, None, {"obs": np.stack([row, row])[:, bundle.robot.sensed]})
    with ExitStack() as stack:
        echo = stack.enter_context(Echo(_free_port(), row))
        unary, stream = partial(echo.act, row), partial(echo.stream(), row)
        for interface, caller in (("Python", model), ("gRPC", client)):
            goal = stack.enter_context(caller.execute(1, 10**6))
            watch = stack.enter_context(caller.watch())
            for feature, call, graph, trip in (
                ("`act`", partial(caller.act, row, 1), acting, unary),
                ("A goal's `step`", partial(goal.step, row), acting, stream),
                ("A goal's `command`", partial(goal.command, state), acting, stream),
                ("A watch's `add`", partial(watch.add, row), judging, stream),
            ):
                bare: list[Call] = [graph, trip] if caller is client else [graph]
                seconds, *floors_s = medians_s(call, *bare, repeats=500)
                floor = "onnxruntime" + " and an echo" * (caller is client)
                show(f"{feature}, {interface}", seconds, floor, sum(floors_s))


def measure(options: Namespace) -> None:
    model = Model(options.bundle)
    _commands(options.bundle, options.out)
    _reload(model, options.out)
    with serving(options.bundle) as address, Client(address) as client:
        _calls(model, client)
