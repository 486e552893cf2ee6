"""The server over time, and under a memory cap.

python benchmarks/server_endurance.py soak      streams, reconnects and redeploys
python benchmarks/server_endurance.py limits    the largest requests, all at once
"""

import argparse
import asyncio
import itertools
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import grpc
import numpy as np
import psutil

from diayn_serving import AsyncClient, DiaynError
from diayn_serving.deployment.repository import deploy
from diayn_serving.rpc import diayn_pb2 as pb
from diayn_serving.rpc.wire import MAX_MESSAGE_BYTES

VERSIONS = "builtin:half-cheetah", "builtin:cheetah-hurdles"
ROWS = np.random.default_rng(0).normal(size=(1000, 17)).astype(np.float32)
CAP_BYTES = 2 * 2**30


@contextmanager
def serving(model: object) -> Iterator[tuple[str, Any]]:
    command = [
        sys.executable,
        "-m",
        "diayn_serving",
        "serve",
        str(model),
        "--listen",
        "127.0.0.1:0",
    ]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with psutil.Popen([*command, "--metrics", "0"], text=True, **pipes) as server:
        server.rlimit(resource.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES))
        try:
            yield server.stdout.readline().split()[-1], server
        finally:
            server.terminate()


async def visit(address: str, end_s: float, counts: Counter[str]) -> None:
    """A new connection each time, and a goal at 50 Hz of which every other one is abandoned."""
    for number in itertools.takewhile(lambda _: time.monotonic() < end_s, itertools.count()):
        try:
            async with AsyncClient(address) as client:
                async with client.execute(number % 16, 100 + number % 2) as goal:
                    for row in ROWS[:100]:
                        await asyncio.gather(goal.step(row), asyncio.sleep(0.02))
                async with client.watch() as watch:
                    await watch.add(ROWS[:50])
                await client.act(ROWS[0], 0)
                counts[f"visits to {(await client.infer(ROWS)).version}"] += 1
        except DiaynError as error:
            counts[f"error: {error}"] += 1


async def soak(minutes: float) -> None:
    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        deploy(VERSIONS[0], Path(folder))
        with serving(folder) as (address, server):
            end_s, memory = time.monotonic() + 60 * minutes, []
            visitors = asyncio.gather(*(visit(address, end_s, counts) for _ in range(4)))
            while time.monotonic() < end_s:
                await asyncio.sleep(5)
                memory.append(server.memory_info().rss / 2**20)
                await asyncio.to_thread(deploy, VERSIONS[len(memory) % 2], Path(folder), True)
            await visitors
    print(f"{len(memory)} deploys; {dict(counts)}")
    print("MB in each tenth:", *(f"{np.median(p):.1f}" for p in np.array_split(memory, 10)))


async def limits() -> None:
    rows = pb.Matrix(columns=17, data=bytes(68 * (MAX_MESSAGE_BYTES // 68 - 1)))
    motion = pb.Motion(rows=rows)
    requests: dict[str, Any] = {
        "InferSkill": pb.InferSkillRequest(motion=motion),
        "WatchSkill": pb.WatchSkillRequest(motion=motion),
        "Act": pb.ActRequest(skill="0", observations=rows),
    }

    async def send(address: str, name: str, content: bytes) -> str:
        options = [("grpc.use_local_subchannel_pool", 1), ("grpc.max_receive_message_length", -1)]
        async with grpc.aio.insecure_channel(address, options) as channel:
            method: Any = channel.unary_unary(f"/diayn.v1.Skills/{name}")
            call = method(content)
            with suppress(grpc.RpcError):
                await call
            return (await call.code()).name

    for name, request in requests.items():
        with serving(VERSIONS[0]) as (address, server):
            content, started = request.SerializeToString(), time.monotonic()
            codes = await asyncio.gather(*(send(address, name, content) for _ in range(24)))
            took_s, status = time.monotonic() - started, Path(f"/proc/{server.pid}/status")
            peak_mb = int(status.read_text().partition("VmHWM:")[2].split()[0]) >> 10
            print(f"24 of {name}: {dict(Counter(codes))} in {took_s:.0f} s, peak {peak_mb} MB")
    with serving(VERSIONS[0]) as (address, server):
        async with AsyncClient(address) as client:
            blocks = [client.execute(0, 5) for _ in range(1100)]
            goals = await asyncio.gather(*(b.__aenter__() for b in blocks), return_exceptions=True)
            await client.act(ROWS[0], 0)
            kinds = Counter(type(goal).__name__ for goal in goals)
            print(f"1,100 streams: {dict(kinds)}, {server.memory_info().rss >> 20} MB")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("trial", choices=["soak", "limits"])
    parser.add_argument("--minutes", type=float, default=20)
    options = parser.parse_args()
    asyncio.run(soak(options.minutes) if options.trial == "soak" else limits())


if __name__ == "__main__":
    main()
