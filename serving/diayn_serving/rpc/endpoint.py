"""What the two clients share: the channel, and the requests."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from diayn_serving.arrays import Floats, as_point
from diayn_serving.errors import InvalidInputError, ServiceError
from diayn_serving.executor import checked_steps
from diayn_serving.named_state import NamedState
from diayn_serving.recording import Recording
from diayn_serving.rpc import diayn_pb2 as pb
from diayn_serving.rpc import wire
from diayn_serving.rpc.security import Tls, bearer, is_loopback

_PART_ROWS = 2048
_OPTIONS = [
    ("grpc.max_receive_message_length", wire.MAX_MESSAGE_BYTES),
    # Spreads calls over the replicas that a name resolves to.
    ("grpc.lb_policy_name", "round_robin"),
    # Else a client may take two minutes to notice that its server is back.
    ("grpc.max_reconnect_backoff_ms", 2000),
]


class Endpoint:
    _library: Any
    """`grpc` or `grpc.aio`."""

    def __init__(
        self,
        address: str = "127.0.0.1:50051",
        *,
        model: str = "",
        timeout_s: float = 30.0,
        tls: Tls | None = None,
        token: str | None = None,
    ) -> None:
        """`timeout_s` bounds each call, and each step of a goal."""
        self.address, self.timeout_s, self._model = address, timeout_s, model
        if token is not None and not (tls or is_loopback(address.rpartition(":")[0])):
            raise ServiceError(f"Without TLS, the token would cross the network to {address} bare.")
        self._metadata = None if token is None else (("authorization", bearer(token)),)
        if tls:
            self._channel = self._library.secure_channel(address, tls.for_client(), _OPTIONS)
        else:
            self._channel = self._library.insecure_channel(address, _OPTIONS)
        self._methods = {
            method.name: self._method(method.name, method.client_streaming)
            for method in pb.DESCRIPTOR.services_by_name["Skills"].methods
        }

    def _method(self, name: str, streams: bool) -> Any:
        kind = self._channel.stream_stream if streams else self._channel.unary_unary
        request, response = getattr(pb, f"{name}Request"), getattr(pb, f"{name}Response")
        return kind(f"/{wire.SERVICE}/{name}", request.SerializeToString, response.FromString)

    def _act_request(self, observation: ArrayLike, skill: int | str) -> pb.ActRequest:
        request = pb.ActRequest(model=self._model, skill=str(skill))
        wire.fill_matrix(request.observations, observation, "The observation")
        return request

    def _infer_parts(self, recording: Recording, view: str) -> Iterator[pb.InferRecordingRequest]:
        """At least one. Each is held back until it is known whether it is the last."""
        if isinstance(recording.chunks, list):
            # Where the length is known, the server's limit need not be found by reaching it.
            wire.check_length(sum(len(rows) for rows, _ in recording.chunks), recording.name)
        held = None
        for rows, times in recording.in_parts(_PART_ROWS):
            if held:
                yield held
            held = pb.InferRecordingRequest(part={"model": self._model, "view": view})
            wire.fill_motion(held.part.motion, replace(recording, chunks=[(rows, times)]))
        if held is None:
            raise InvalidInputError(f"{recording.name} is empty.")
        held.last = True
        yield held

    def _goal(self, steps: int | None, **kind: Any) -> pb.ExecuteRequest:
        count = 0 if steps is None else checked_steps(steps)
        return pb.ExecuteRequest(goal=pb.Goal(model=self._model, steps=count, **kind))


def actions_of(response: pb.ActResponse, observation: ArrayLike) -> Floats:
    actions = wire.decode_matrix(response.actions, "The answer").copy()
    return actions[0] if np.ndim(observation) == 1 else actions


def task_goal(task: str, goal: ArrayLike | None, frame: str) -> pb.TaskGoal:
    position = [] if goal is None else as_point(goal).tolist()
    return pb.TaskGoal(name=task, position=position, frame=frame)


def step_request(given: ArrayLike | NamedState) -> pb.ExecuteRequest:
    request = pb.ExecuteRequest()
    if isinstance(given, NamedState):
        wire.fill_state(request.state, given)
    else:
        wire.fill_matrix(request.observation, given, "The observation")
    return request


def expert_request(expert: Recording) -> pb.ExecuteRequest:
    request = pb.ExecuteRequest()
    wire.fill_motion(request.expert, expert)
    return request


def watch_request(model: str, view: str, recording: Recording) -> pb.WatchSkillRequest:
    request = pb.WatchSkillRequest(model=model, view=view)
    wire.fill_motion(request.motion, recording)
    return request
