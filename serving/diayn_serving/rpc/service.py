"""The calls of `diayn.v1.Skills`, as thin adapters around a `Model`."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, TypeVar

import grpc
from google.protobuf.message import DecodeError, Message

from diayn_serving.calls import Execution, Inference
from diayn_serving.deployment.live import LiveModel
from diayn_serving.errors import DiaynError, InvalidInputError, NotFoundError
from diayn_serving.local import Model
from diayn_serving.recording import Recording
from diayn_serving.rpc import diayn_pb2 as pb
from diayn_serving.rpc import wire

# More rows than this go to a thread, where they do not hold up anyone's control stream.
_INLINE_ROWS = 128
# A status message travels in a header, and clients drop those over 8 KiB.
_MAX_DETAILS = 2000

_Request = TypeVar("_Request", bound=Message)
_Result = TypeVar("_Result")
_Handler = Callable[[Any, Any], Awaitable[Any]]


def _parse(kind: type[_Request], content: bytes) -> _Request:
    # Left to grpc, a message that does not parse would come back as UNKNOWN.
    try:
        return kind.FromString(content)
    except DecodeError as error:
        raise InvalidInputError(f"The message is not a valid {kind.__name__}.") from error


def _refusing(handler: _Handler) -> _Handler:
    async def handle(request: Any, context: Any) -> Any:
        try:
            return await handler(request, context)
        except DiaynError as error:
            await context.abort(wire.status_of(error), str(error)[:_MAX_DETAILS])

    return handle


async def _compute(rows: int, call: Callable[[], _Result]) -> _Result:
    return call() if rows <= _INLINE_ROWS else await asyncio.to_thread(call)


async def _recognise(motion: pb.Motion, call: Callable[[Recording], Inference]) -> Inference:
    recording = wire.decode_motion(motion)
    return await _compute(sum(len(rows) for rows, _ in recording.chunks), lambda: call(recording))


def _start(model: Model, goal: pb.Goal) -> Execution:
    if goal.HasField("task"):
        task = goal.task
        position, frame = task.position[:] or None, task.frame or "world"
        return model.run_task(task.name, position, frame, goal.steps or None)
    if goal.HasField("imitate"):
        return model.imitate(goal.steps or None, goal.imitate.nearest, goal.imitate.view)
    return model.execute(goal.skill, goal.steps)


class SkillsService:
    def __init__(self, live: LiveModel) -> None:
        self._live = live

    def handler(self) -> grpc.GenericRpcHandler:
        unary = grpc.unary_unary_rpc_method_handler
        methods: dict[str, Any] = {
            "GetModel": unary(_refusing(self.get_model)),
            "Act": unary(_refusing(self.act)),
            "Execute": grpc.stream_stream_rpc_method_handler(_refusing(self.execute)),
            "InferSkill": unary(_refusing(self.infer_skill)),
            "WatchSkill": grpc.stream_stream_rpc_method_handler(_refusing(self.watch_skill)),
        }
        return grpc.method_handlers_generic_handler(wire.SERVICE, methods)

    def _model(self, name: str) -> Model:
        model = self._live.model
        if name and name != (own := model.bundle.robot.name):
            raise NotFoundError(f"There is no model {name!r:.80}. This server has '{own}'.")
        return model

    async def get_model(self, content: bytes, _: Any) -> bytes:
        model = self._model(_parse(pb.GetModelRequest, content).model)
        return wire.encode_info(model.info()).SerializeToString()

    async def act(self, content: bytes, _: Any) -> bytes:
        request = _parse(pb.ActRequest, content)
        model = self._model(request.model)
        rows = wire.decode_matrix(request.observations, "The observation")
        given = rows[0] if len(rows) == 1 else rows
        actions = await _compute(len(rows), lambda: model.act(given, request.skill))
        matrix = wire.encode_matrix(actions, "The answer")
        return pb.ActResponse(actions=matrix, version=model.bundle.version).SerializeToString()

    async def infer_skill(self, content: bytes, _: Any) -> bytes:
        request = _parse(pb.InferSkillRequest, content)
        model = self._model(request.model)
        inference = await _recognise(request.motion, partial(model.infer, view=request.view))
        return wire.encode_inference(inference).SerializeToString()

    async def watch_skill(self, _: Any, stream: Any) -> None:
        watch = None
        while isinstance(content := await stream.read(), bytes):
            request = _parse(pb.WatchSkillRequest, content)
            watch = watch or self._model(request.model).watch(request.view)
            sighting = await _recognise(request.motion, watch.exchange)
            await stream.write(wire.encode_sighting(sighting).SerializeToString())

    async def execute(self, _: Any, stream: Any) -> None:
        content = await stream.read()
        first = _parse(pb.ExecuteRequest, content if isinstance(content, bytes) else b"")
        if not first.HasField("goal"):
            raise InvalidInputError("The first message of Execute must be a goal.")
        execution = _start(self._model(first.goal.model), first.goal)
        progress = execution.progress
        accepted = pb.Accepted(progress=wire.encode_progress(progress), version=execution.version)
        await stream.write(pb.ExecuteResponse(accepted=accepted).SerializeToString())

        while isinstance(content := await stream.read(), bytes):
            request = _parse(pb.ExecuteRequest, content)
            kind = request.WhichOneof("content")
            if kind == "expert":
                sighting = wire.encode_sighting(await _recognise(request.expert, execution.show))
                await stream.write(pb.ExecuteResponse(expert=sighting).SerializeToString())
                continue
            if kind == "observation":
                reply = execution.exchange(
                    wire.decode_matrix(request.observation, "The observation")
                )
            elif kind == "state":
                reply = execution.exchange(wire.decode_state(request.state))
            else:
                raise InvalidInputError("After the goal, send a state or an observation.")
            await stream.write(wire.encode_reply(reply, progress).SerializeToString())
            progress = reply.progress
            if reply.outcome:
                return
