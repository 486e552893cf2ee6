"""The Python client."""

from collections.abc import Sequence
from contextlib import closing
from functools import partial
from itertools import chain
from typing import Any, Self

import grpc
from numpy.typing import ArrayLike

from diayn_serving.arrays import Floats
from diayn_serving.calls import Execution, Inference, ModelInfo, Reply, Watch
from diayn_serving.named_state import NamedState
from diayn_serving.recording import Recording
from diayn_serving.rpc import diayn_pb2 as pb
from diayn_serving.rpc import endpoint, statuses, wire
from diayn_serving.rpc.stream import Stream


class Client(endpoint.Endpoint):
    """The calls of `Model`, on a server. Every refusal is a `DiaynError`."""

    _library = grpc

    def _call(self, name: str, request: Any) -> Any:
        try:
            return self._methods[name](request, self.timeout_s, self._metadata)
        except grpc.RpcError as failure:
            raise statuses.error_of(failure, self.address) from None

    def _open(self, name: str) -> Stream:
        method = partial(self._methods[name], metadata=self._metadata)
        return Stream(method, self.address, self.timeout_s)

    def info(self) -> ModelInfo:
        return wire.decode_info(self._call("GetModel", pb.GetModelRequest(model=self._model)))

    def act(self, observation: ArrayLike, skill: int | str) -> Floats:
        """The action for one (d,) observation, or the actions for (N, d)."""
        response = self._call("Act", self._act_request(observation, skill))
        return endpoint.actions_of(response, observation)

    def infer(
        self,
        observations: ArrayLike | Recording,
        columns: Sequence[str] | None = None,
        stamps_s: ArrayLike | None = None,
        view: str = "",
    ) -> Inference:
        """As `Model.infer`."""
        parts = self._infer_parts(Recording.of(observations, columns, stamps_s), view)
        if (first := next(parts)).last:
            return wire.decode_inference(self._call("InferSkill", first.part))
        with closing(self._open("InferRecording")) as stream:
            for part in chain([first], parts):
                response = stream.exchange(part)
            stream.finish()
        return wire.decode_inference(response.inference)

    def watch(self, view: str = "") -> Watch:
        """As `Model.watch`. Use it, and each goal below, in a `with` block: it holds a stream."""
        return _RemoteWatch(self._open("WatchSkill"), self._model, view)

    def execute(self, skill: int | str, steps: int) -> Execution:
        """As `Model.execute`."""
        return self._start(self._goal(steps, skill=str(skill)))

    def run_task(
        self,
        task: str,
        goal: ArrayLike | None = None,
        frame: str = "world",
        steps: int | None = None,
    ) -> Execution:
        """As `Model.run_task`."""
        return self._start(self._goal(steps, task=endpoint.task_goal(task, goal, frame)))

    def imitate(self, steps: int | None = None, nearest: bool = False, view: str = "") -> Execution:
        """As `Model.imitate`."""
        return self._start(self._goal(steps, imitate=pb.ImitationGoal(nearest=nearest, view=view)))

    def _start(self, goal: pb.ExecuteRequest) -> Execution:
        return _RemoteExecution(self._open("Execute"), goal)

    def close(self) -> None:
        self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class _RemoteWatch(Watch):
    def __init__(self, stream: Stream, model: str, view: str) -> None:
        self._stream, self._request = stream, partial(endpoint.watch_request, model, view)

    def exchange(self, recording: Recording) -> Inference:
        return wire.decode_inference(self._stream.exchange(self._request(recording)))

    def close(self) -> None:
        self._stream.close()


class _RemoteExecution(Execution):
    def __init__(self, stream: Stream, goal: pb.ExecuteRequest) -> None:
        accepted = stream.exchange(goal).accepted
        super().__init__(wire.decode_progress(accepted.progress), accepted.version)
        self._stream = stream

    def exchange(self, given: ArrayLike | NamedState) -> Reply:
        response = self._stream.exchange(endpoint.step_request(given))
        reply = wire.decode_reply(response, self.progress)
        if reply.outcome:
            self._stream.finish()
        return reply

    def show(self, expert: Recording) -> Inference:
        return wire.decode_inference(self._stream.exchange(endpoint.expert_request(expert)).expert)

    def close(self) -> None:
        self._stream.close()
