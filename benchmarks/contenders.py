"""Our server, three general model servers and a bare echo, behind the same few calls."""

import asyncio
import functools
import queue
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import grpc
import numpy as np
import psutil
from google.protobuf import descriptor_pb2, message_factory

from diayn_serving import Client, DiaynError
from diayn_serving.arrays import Floats
from diayn_serving.bundle import locate
from diayn_serving.rpc import diayn_pb2 as pb
from diayn_serving.rpc.endpoint import step_request

MODEL, SKILL = "builtin:half-cheetah", 1
PEERS = {
    "KServe": ["kserve==0.21.0"],
    "MLServer": ["mlserver==1.7.1"],
    # With numpy 2 it returns empty tensors.
    "Triton": ["nvidia-pytriton==0.7.0", "numpy==1.26.4"],
}
_PEER_SERVER = str(Path(__file__).with_name("peer_server.py"))
Step = Callable[[Floats], Any]


def peer_python(name: str) -> Path:
    """Installs the peer the first time, which needs a network."""
    python = Path("runs/peers", name.lower(), "bin/python").absolute()
    if not python.exists():
        import onnxruntime

        subprocess.run([sys.executable, "-m", "venv", python.parents[1]], check=True)
        wanted = [*PEERS[name], f"onnxruntime=={onnxruntime.__version__}"]
        subprocess.run([python, "-m", "pip", "install", "-q", *wanted], check=True)
    return python


class Contender(ExitStack[Any]):
    name: str
    load: tuple[str, list[bytes], bytes]
    """For a load test: a method, what opens its stream, and one step."""
    streams = True

    def __init__(self, port: int, row: Floats, *command: object) -> None:
        super().__init__()
        self.address, started = f"127.0.0.1:{port}", time.perf_counter()
        quiet = subprocess.DEVNULL
        self._process = psutil.Popen(list(map(str, command)), stdout=quiet, stderr=quiet)
        self.callback(self._end)
        self.channel = self.enter_context(grpc.insecure_channel(self.address))
        while not self._answers(port, row):
            if self._process.poll() is not None or time.perf_counter() - started > 30:
                self.close()
                sys.exit(f"{self.name} did not start: {' '.join(map(str, command))}")
            time.sleep(0.01)
        self.start_s = time.perf_counter() - started

    def _answers(self, port: int, row: Floats) -> bool:
        # A channel that has been refused once waits a second before it tries again.
        with suppress(OSError, grpc.RpcError, DiaynError):
            socket.create_connection(("127.0.0.1", port)).close()
            return self.act(row) is not None
        return False

    def _family(self) -> list[Any]:
        return [self._process, *self._process.children(recursive=True)]

    def _end(self) -> None:
        with suppress(psutil.NoSuchProcess):
            for process in self._family():
                process.kill()
        self._process.wait()

    def cpu_s(self) -> float:
        return sum(sum(process.cpu_times()[:2]) for process in self._family())

    def memory_mb(self) -> float:
        return sum(process.memory_info().rss for process in self._family()) / 2**20

    def _stream(self, method: Any) -> Callable[[Any], Any]:
        requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
        responses = method(iter(requests.get, None))
        self.callback(requests.put, None)

        def exchange(request: Any) -> Any:
            requests.put(request)
            return next(responses)

        return exchange

    def act(self, row: Floats) -> Any:
        raise NotImplementedError

    def stream(self) -> Step:
        raise NotImplementedError

    def infer(self, rows: Floats) -> int:
        raise NotImplementedError


class Ours(Contender):
    name = "diayn"

    def __init__(self, port: int, row: Floats) -> None:
        self._client = Client(f"127.0.0.1:{port}")
        words = "serve", MODEL, "--listen", self._client.address, "--metrics", port + 1
        super().__init__(port, row, Path(sys.executable).with_name("diayn"), *words)
        goal = pb.ExecuteRequest(goal=pb.Goal(skill=str(SKILL), steps=10**9)).SerializeToString()
        self.load = "/diayn.v1.Skills/Execute", [goal], step_request(row).SerializeToString()

    def act(self, row: Floats) -> Any:
        return self._client.act(row, SKILL)

    def stream(self) -> Step:
        return self.enter_context(self._client.execute(SKILL, 10**9)).step

    def infer(self, rows: Floats) -> int:
        return self._client.infer(rows).skill


@functools.cache
def _messages(name: str) -> dict[str, Any]:
    described = subprocess.run([peer_python(name), _PEER_SERVER, name], capture_output=True).stdout
    return message_factory.GetMessages(descriptor_pb2.FileDescriptorSet.FromString(described).file)


class Peer(Contender):
    """Through the Open Inference Protocol's own messages, with no client library in between."""

    def __init__(self, port: int, row: Floats, name: str) -> None:
        self.name, self.streams, self._messages = name, name != "KServe", _messages(name)
        super().__init__(port, row, peer_python(name), _PEER_SERVER, name, locate(MODEL), port)
        method = "ModelStreamInfer" if self.streams else "ModelInfer"
        step = self._policy_request(row).SerializeToString()
        self.load = f"/inference.GRPCInferenceService/{method}", [], step

    def _method(self, kind: Any, name: str, response: str) -> Any:
        request, answer = (
            self._messages[f"inference.{m}"] for m in ("ModelInferRequest", response)
        )
        path = f"/inference.GRPCInferenceService/{name}"
        return kind(path, request.SerializeToString, answer.FromString)

    @functools.cached_property
    def _unary(self) -> Any:
        return self._method(self.channel.unary_unary, "ModelInfer", "ModelInferResponse")

    def _request(self, model: str, **tensors: Any) -> Any:
        request = self._messages["inference.ModelInferRequest"](model_name=model)
        for name, values in tensors.items():
            datatype = "INT64" if name == "skill" else "FP32"
            request.inputs.add(name=name, datatype=datatype, shape=values.shape)
            request.raw_input_contents.append(values.tobytes())
        return request

    def _policy_request(self, row: Floats) -> Any:
        skill = np.array([[SKILL]] if self.name == "Triton" else [SKILL])
        return self._request("policy", obs=row[None], skill=skill)

    def act(self, row: Floats) -> Any:
        return np.frombuffer(self._unary(self._policy_request(row)).raw_output_contents[0], "<f4")

    def stream(self) -> Step:
        wrapped = self.name == "Triton"
        response = "ModelStreamInferResponse" if wrapped else "ModelInferResponse"
        exchange = self._stream(
            self._method(self.channel.stream_stream, "ModelStreamInfer", response)
        )

        def step(row: Floats) -> Any:
            answer = exchange(self._policy_request(row))
            raw = (answer.infer_response if wrapped else answer).raw_output_contents
            return np.frombuffer(raw[0], "<f4")

        return step

    def infer(self, rows: Floats) -> int:
        answer = self._unary(self._request("discriminator", obs=rows))
        at = [output.name for output in answer.outputs].index("log_probs")
        log_probs = np.frombuffer(answer.raw_output_contents[at], "<f4").reshape(len(rows), -1)
        return int(log_probs.sum(0).argmax())


class Echo(Contender):
    name = "echo"

    def __init__(self, port: int, row: Floats) -> None:
        super().__init__(
            port, row, sys.executable, Path(__file__).with_name("echo_server.py"), port
        )
        self.load = "/Echo/Stream", [], row.tobytes()

    @functools.cached_property
    def _unary(self) -> Any:
        return self.channel.unary_unary("/Echo/Unary")

    def act(self, row: Floats) -> Any:
        return self._unary(row.tobytes())

    def stream(self) -> Step:
        exchange = self._stream(self.channel.stream_stream("/Echo/Stream"))
        return lambda row: exchange(row.tobytes())


async def keep_busy(contender: Contender, callers: int, seconds: float) -> int:
    """Each caller sends its next step as soon as it has an answer. Gives the steps taken."""
    (path, opening, step), end_s = contender.load, time.monotonic() + seconds

    async def caller(channel: Any) -> int:
        steps = 0
        if not contender.streams:
            method = channel.unary_unary(path)
            while time.monotonic() < end_s:
                steps += bool(await method(step))
            return steps
        call = channel.stream_stream(path)()
        for message in opening:
            await call.write(message)
            await call.read()
        while time.monotonic() < end_s:
            await call.write(step)
            steps += bool(await call.read())
        await call.done_writing()
        return steps

    async with grpc.aio.insecure_channel(contender.address) as channel:
        return sum(await asyncio.gather(*(caller(channel) for _ in range(callers))))
