"""The Python client."""

from collections.abc import Sequence
from typing import Any, Self

import grpc
import numpy as np
from numpy.typing import ArrayLike

from diayn_serving.arrays import Floats, as_point
from diayn_serving.calls import Execution, Inference, ModelInfo, Reply, Watch
from diayn_serving.executor import checked_steps
from diayn_serving.named_state import NamedState
from diayn_serving.recording import Recording
from diayn_serving.rpc import diayn_pb2 as pb
from diayn_serving.rpc import wire
from diayn_serving.rpc.stream import Stream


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
        self._watch = method(channel.stream_stream, "WatchSkill")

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

    def infer(
        self,
        observations: ArrayLike | Recording,
        columns: Sequence[str] | None = None,
        stamps_s: ArrayLike | None = None,
        view: str = "",
    ) -> Inference:
        """As `Model.infer`."""
        motion = wire.encode_motion(Recording.of(observations, columns, stamps_s))
        request = pb.InferSkillRequest(model=self._model, motion=motion, view=view)
        return wire.decode_inference(self._call(self._infer, request))

    def watch(self, view: str = "") -> Watch:
        """As `Model.watch`. Use it, and each goal below, in a `with` block: it holds a stream."""
        return _RemoteWatch(Stream(self._watch, self.address, self.timeout_s), self._model, view)

    def execute(self, skill: int | str, steps: int) -> Execution:
        """As `Model.execute`."""
        return self._start(checked_steps(steps), skill=str(skill))

    def run_task(
        self,
        task: str,
        goal: ArrayLike | None = None,
        frame: str = "world",
        steps: int | None = None,
    ) -> Execution:
        """As `Model.run_task`."""
        position = [] if goal is None else as_point(goal).tolist()
        return self._start(steps, task=pb.TaskGoal(name=task, position=position, frame=frame))

    def imitate(self, steps: int | None = None, nearest: bool = False, view: str = "") -> Execution:
        """As `Model.imitate`."""
        return self._start(steps, imitate=pb.ImitationGoal(nearest=nearest, view=view))

    def _start(self, steps: int | None, **kind: Any) -> Execution:
        goal = pb.Goal(
            model=self._model, steps=0 if steps is None else checked_steps(steps), **kind
        )
        return _RemoteExecution(Stream(self._execute, self.address, self.timeout_s), goal)

    def close(self) -> None:
        self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class _RemoteWatch(Watch):
    def __init__(self, stream: Stream, model: str, view: str) -> None:
        self._stream, self._model, self._view = stream, model, view

    def exchange(self, recording: Recording) -> Inference:
        motion = wire.encode_motion(recording)
        request = pb.WatchSkillRequest(model=self._model, motion=motion, view=self._view)
        return wire.decode_inference(self._stream.exchange(request))

    def close(self) -> None:
        self._stream.close()


class _RemoteExecution(Execution):
    def __init__(self, stream: Stream, goal: pb.Goal) -> None:
        accepted = stream.exchange(pb.ExecuteRequest(goal=goal)).accepted
        super().__init__(wire.decode_progress(accepted.progress), accepted.version)
        self._stream = stream

    def exchange(self, given: ArrayLike | NamedState) -> Reply:
        if isinstance(given, NamedState):
            request = pb.ExecuteRequest(state=wire.encode_state(given))
        else:
            request = pb.ExecuteRequest(observation=wire.encode_matrix(given, "The observation"))
        reply = wire.decode_reply(self._stream.exchange(request), self.progress)
        if reply.outcome:
            self._stream.close()
        return reply

    def show(self, expert: Recording) -> Inference:
        request = pb.ExecuteRequest(expert=wire.encode_motion(expert))
        return wire.decode_inference(self._stream.exchange(request).expert)

    def close(self) -> None:
        self._stream.close()
