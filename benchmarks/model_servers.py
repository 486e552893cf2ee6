"""Our server beside KServe, MLServer, Triton and a bare echo, in turn and on the same ONNX files.

    python benchmarks/model_servers.py --install
    python -m diayn_ros.isolation python benchmarks/model_servers.py

KServe listens on every interface, so it runs only in a network namespace.
"""

import argparse
import asyncio
import multiprocessing
import socket
import statistics
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import partial
from typing import Any

import grpc
import numpy as np
import psutil
from contenders import MODEL, PEERS, SKILL, Contender, Echo, Ours, Peer, keep_busy, peer_python

from diayn_serving import Client, Model
from diayn_serving.arrays import Floats
from diayn_serving.graph import open_graph
from diayn_serving.rpc import diayn_pb2 as pb
from diayn_serving.rpc import wire
from diayn_training.evaluation.rollouts import roll_out
from diayn_training.simulation.world import World


def real_motion() -> Floats:
    """1,000 steps of the cheetah, with four skills in turn."""
    model = Model(MODEL)
    world = World.of_bundle(model.bundle)
    schedule = np.arange(1000)[:, None] // 250 + 1
    return roll_out(world, model.bundle.policy, schedule, np.random.default_rng(7)).observations[
        :, 0
    ]


SHORT = real_motion()
ROW, ROWS = SHORT[0], np.tile(SHORT, (100, 1))


def in_turn(title: str, rounds: int, measures: Mapping[str, Callable[[], float]]) -> None:
    figures: dict[str, list[float]] = {name: [] for name in measures}
    for _ in range(rounds):
        for name, measure in measures.items():
            figures[name].append(measure())
    medians = (f"{name} {np.nanmedian(values):,.0f}" for name, values in figures.items())
    print(f"{title}: {', '.join(medians)}", flush=True)


def latency_us(step: Callable[[Any], Any], count: int = 200, pause_s: float = 0.0) -> list[float]:
    times = []
    for row in ROWS[:count]:
        if pause_s:
            time.sleep(pause_s)
        started = time.perf_counter()
        step(row)
        times.append(1e6 * (time.perf_counter() - started))
    return times


def p50_us(step: Callable[[Any], Any]) -> float:
    return statistics.median(latency_us(step))


def cpu_us(clock: Callable[[], float], call: Callable[[], object], count: int = 200) -> float:
    started = clock()
    for _ in range(count):
        call()
    return 1e6 * (clock() - started) / count


def steps_per_cpu_second(contender: Contender) -> float:
    try:
        started = contender.cpu_s()
        return asyncio.run(keep_busy(contender, 64, 1.5)) / (contender.cpu_s() - started)
    except (grpc.RpcError, psutil.NoSuchProcess):
        print(f"{contender.name} failed a round, which is left out.")
        return np.nan


def send_trajectories(address: str, sending: Any, whole: bool) -> None:
    wire.fill_matrix((request := pb.InferSkillRequest()).motion.rows, ROWS, "")
    with Client(address) as client, grpc.insecure_channel(address) as channel:
        send: Any = channel.unary_unary(
            f"/{wire.SERVICE}/InferSkill", type(request).SerializeToString
        )
        while sending.wait():
            send(request) if whole else client.infer(ROWS)


def beside_trajectories(ours: Contender, whole: bool) -> None:
    context, step = multiprocessing.get_context("spawn"), ours.stream()
    sending = context.Event()
    sender = context.Process(None, send_trajectories, args=(ours.address, sending, whole))
    sender.start()
    time.sleep(3)
    times: dict[bool, list[float]] = {False: [], True: []}
    for busy in (True, False) * 4:
        (sending.set if busy else sending.clear)()
        time.sleep(0.3)
        times[busy] += latency_us(step, 400, 0.005)
    sender.kill()
    alone, beside = (np.quantile(values, 0.99) for values in times.values())
    how = "in one message" if whole else "from Client"
    print(f"p99 at 200 Hz, us: alone {alone:,.0f}, beside 100,000 rows {how} {beside:,.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--install", action="store_true", help="the peers, in runs/peers")
    parser.add_argument("--peers", nargs="*", choices=list(PEERS), default=list(PEERS))
    options = parser.parse_args()
    if options.install:
        return print(*map(peer_python, options.peers), sep="\n")
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("Run this in a network namespace: see --help.")
    makers: dict[str, Callable[..., Contender]] = {"diayn": Ours}
    makers |= {name: partial(Peer, name=name) for name in options.peers}
    ports = iter(range(20_000, 30_000, 10))

    def start_ms(make: Callable[..., Contender]) -> float:
        with make(next(ports), ROW) as contender:
            return 1e3 * contender.start_s

    in_turn("First answer, ms", 3, {name: partial(start_ms, make) for name, make in makers.items()})
    with ExitStack() as stack:
        servers = {
            name: stack.enter_context(make(next(ports), ROW)) for name, make in makers.items()
        }
        everyone = servers | {"echo": stack.enter_context(Echo(next(ports), ROW))}
        steps = {name: each.stream() for name, each in everyone.items() if each.streams}
        model = Model(MODEL)
        for name, each in servers.items():
            for call in (each.act, steps.get(name, each.act)):
                np.testing.assert_allclose(call(ROW), model.act(ROW, SKILL), 1e-6, err_msg=name)
            assert each.infer(SHORT) == model.infer(SHORT).skill, name

        calls: dict[str, Any] = {f"{name} unary": each.act for name, each in everyone.items()}
        calls |= {f"{name} stream": step for name, step in steps.items()}
        in_turn("One action, p50, us", 15, {n: partial(p50_us, call) for n, call in calls.items()})
        graph = open_graph(model.bundle.read("discriminator.onnx"))
        costs = {n: partial(cpu_us, s.cpu_s, partial(s.infer, SHORT)) for n, s in servers.items()}
        bare = partial(cpu_us, time.thread_time, partial(graph.run, None, {"obs": SHORT}))
        in_turn("1,000 rows, server CPU, us", 5, costs | {"onnxruntime": bare})
        in_turn("Resident memory, MB", 1, {name: each.memory_mb for name, each in servers.items()})
        for whole in (False, True):
            beside_trajectories(servers["diayn"], whole)
        # Last, since Triton can crash under this load.
        loads = {name: partial(steps_per_cpu_second, each) for name, each in everyone.items()}
        in_turn("64 callers, steps in a second of server CPU", 3, loads)
    return None


if __name__ == "__main__":
    main()
