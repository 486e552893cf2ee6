"""The Python client."""

import math
import queue
import threading
import time
from typing import Any, Self

import grpc
import numpy as np
from numpy.typing import ArrayLike

from diayn_serving.arrays import Floats
from diayn_serving.calls import Execution, Inference, ModelInfo, Reply
from diayn_serving.errors import DiaynError, ServiceError
from diayn_serving.executor import checked_steps
from diayn_serving.named_state import NamedState
from diayn_serving.rpc import diayn_pb2 as pb
from diayn_serving.rpc import wire


class Client:
    """The calls of `Model`, on a server. Every refusal is a `DiaynError`."""

    def __init__(
        self, address: str = "127.0.0.1:50051", *, model: str = "", timeout_s: float = 30.0
    ) -> None:
        """`timeout_s` bounds each call, and each step of a goal."""
        self.address, self.timeout_s = address, timeout_s
        self._model = model
        options = [("grpc.max_receive_message_length", wire.MAX_MESSAGE_BYTES)]
        self._channel = channel = grpc.insecure_channel(address, options)

        def method(kind: Any, name: str) -> Any:
            request, response = getattr(pb, f"{name}Request"), getattr(pb, f"{name}Response")
            return kind(f"/{wire.SERVICE}/{name}", request.SerializeToString, response.FromString)

        self._get_model = method(channel.unary_unary, "GetModel")
        self._act = method(channel.unary_unary, "Act")
        self._infer = method(channel.unary_unary, "InferSkill")
        self._execute = method(channel.stream_stream, "Execute")

    def _call(self, method: Any, request: Any) -> Any:
        try:
            return method(request, timeout=self.timeout_s)
        except grpc.RpcError as failure:
            raise wire.error_of(failure, self.address) from None

    def info(self) -> ModelInfo:
        return wire.decode_info(self._call(self._get_model, pb.GetModelRequest(model=self._model)))

    def act(self, observation: ArrayLike, skill: int | str) -> Floats:
        """The action for one (d,) observation, or the actions for (N, d)."""
        matrix = wire.encode_matrix(observation, "The observation")
        request = pb.ActRequest(model=self._model, skill=str(skill), observations=matrix)
        actions = wire.decode_matrix(self._call(self._act, request).actions, "The answer").copy()
        return actions[0] if np.ndim(observation) == 1 else actions

    def infer(self, observations: ArrayLike) -> Inference:
        """The skill behind (T, d) consecutive observations, taken at the bundle's rate."""
        matrix = wire.encode_matrix(observations, "The trajectory")
        request = pb.InferSkillRequest(model=self._model, observations=matrix)
        return wire.decode_inference(self._call(self._infer, request))

    def execute(self, skill: int | str, steps: int) -> Execution:
        """Start a goal. Use it in a `with` block, which closes its stream."""
        goal = pb.Goal(model=self._model, skill=str(skill), steps=checked_steps(steps))
        return _RemoteExecution(_Stream(self._execute, self.address, self.timeout_s), goal)

    def close(self) -> None:
        self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class _Stream:
    """One request and one response at a time. grpc's own deadline covers only a whole stream."""

    def __init__(self, method: Any, address: str, timeout_s: float) -> None:
        self._address, self._timeout_s = address, timeout_s
        self._requests: queue.SimpleQueue[pb.ExecuteRequest | None] = queue.SimpleQueue()
        self._responses = method(iter(self._requests.get, None))
        self._due = math.inf
        self._late = False
        self._closed = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def _watch(self) -> None:
        while not self._closed.wait(min(self._timeout_s, self._due - time.monotonic())):
            if time.monotonic() >= self._due:
                self._late = True
                self.close()

    def exchange(self, request: pb.ExecuteRequest) -> pb.ExecuteResponse:
        if self._closed.is_set():
            raise ServiceError("The goal's stream is closed. Start another goal.")
        self._due = time.monotonic() + self._timeout_s
        self._requests.put(request)
        try:
            return next(self._responses)
        except (grpc.RpcError, StopIteration) as failure:
            self.close()
            raise self._error(failure) from None
        finally:
            self._due = math.inf

    def _error(self, failure: Exception) -> DiaynError:
        if self._late:
            return ServiceError(f"{self._address} did not answer within {self._timeout_s} s.")
        if isinstance(failure, StopIteration):
            return ServiceError(f"{self._address} closed the goal's stream.")
        return wire.error_of(failure, self._address)

    def close(self) -> None:
        self._closed.set()
        self._requests.put(None)
        self._responses.cancel()


class _RemoteExecution(Execution):
    def __init__(self, stream: _Stream, goal: pb.Goal) -> None:
        accepted = stream.exchange(pb.ExecuteRequest(goal=goal)).accepted
        super().__init__(accepted.skill.id, accepted.skill.name, accepted.version)
        self._stream = stream

    def exchange(self, given: ArrayLike | NamedState) -> Reply:
        if isinstance(given, NamedState):
            request = pb.ExecuteRequest(state=wire.encode_state(given))
        else:
            request = pb.ExecuteRequest(observation=wire.encode_matrix(given, "The observation"))
        reply = wire.decode_reply(self._stream.exchange(request))
        if reply.outcome:
            self._stream.close()
        return reply

    def __exit__(self, *_: object) -> None:
        self._stream.close()
