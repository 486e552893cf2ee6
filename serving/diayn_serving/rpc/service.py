"""The calls of `diayn.v1.Skills`, as thin adapters around a `Model`."""

import os
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TypeVar

import grpc
from google.protobuf.message import DecodeError, Message

from diayn_serving.arrays import Floats
from diayn_serving.calls import Reply, Watch
from diayn_serving.errors import InvalidInputError
from diayn_serving.inference.answers import Inquiry
from diayn_serving.local import LocalExecution, Model
from diayn_serving.recording import Chunk, Recording
from diayn_serving.rpc import diayn_pb2 as pb
from diayn_serving.rpc import wire
from diayn_serving.rpc.batching import Batcher
from diayn_serving.rpc.bulk import Bulk
from diayn_serving.rpc.call import Call
from diayn_serving.rpc.dispatch import Dispatcher

_Request = TypeVar("_Request", bound=Message)


def _parse(kind: type[_Request], content: bytes) -> _Request:
    # Left to grpc, a message that does not parse would come back as UNKNOWN.
    try:
        return kind.FromString(content)
    except DecodeError as error:
        raise InvalidInputError(f"The message is not a valid {kind.__name__}.") from error


async def _required(call: Call) -> bytes:
    if (content := await call.read()) is None:
        raise InvalidInputError(f"{call.name} ended where it needs a message.")
    return content


def _motion(message: pb.Motion) -> Recording:
    def parts() -> Iterator[Chunk]:
        for number, part in enumerate(whole.in_parts()):
            if number:
                # Linux would let a control thread that woke on this core wait out our time slice.
                os.sched_yield()
            yield part

    whole = wire.decode_motion(message)
    return replace(whole, chunks=parts())


def _start(model: Model, goal: pb.Goal) -> LocalExecution:
    if goal.HasField("task"):
        task = goal.task
        position, frame = task.position[:] or None, task.frame or "world"
        return model.run_task(task.name, position, frame, goal.steps or None)
    if goal.HasField("imitate"):
        return model.imitate(goal.steps or None, goal.imitate.nearest, goal.imitate.view)
    return model.execute(goal.skill, goal.steps)


def _act(call: Call, content: bytes) -> bytes:
    request = _parse(pb.ActRequest, content)
    model = call.model(request.model)
    rows = wire.decode_matrix(request.observations, "The observation")
    actions = model.act(rows[0] if len(rows) == 1 else rows, request.skill)
    response = pb.ActResponse(version=model.bundle.version)
    wire.fill_matrix(response.actions, actions, "The answer")
    return response.SerializeToString()


def _inquire(inquiry: Inquiry, message: pb.Motion) -> None:
    for chunk in (motion := _motion(message)).chunks:
        inquiry.add(replace(motion, chunks=[chunk]))
        # Sparse rows become many more at the bundle's rate.
        wire.check_length(inquiry.steps, motion.name)


def _infer(call: Call, content: bytes) -> bytes:
    request = _parse(pb.InferSkillRequest, content)
    inquiry = Inquiry(call.model(request.model).bundle, request.view)
    _inquire(inquiry, request.motion)
    return wire.encode_inference(inquiry.answer()).SerializeToString()


def _infer_part(inquiry: Inquiry, content: bytes) -> bytes:
    """Empty until the last part."""
    request = _parse(pb.InferRecordingRequest, content)
    _inquire(inquiry, request.part.motion)
    inference = wire.encode_inference(inquiry.answer()) if request.last else None
    return pb.InferRecordingResponse(inference=inference).SerializeToString()


def _follow(watch: Watch, content: bytes) -> bytes:
    motion = _motion(_parse(pb.WatchSkillRequest, content).motion)
    return wire.encode_sighting(watch.exchange(motion)).SerializeToString()


def _show(execution: LocalExecution, content: bytes) -> bytes:
    request = _parse(pb.ExecuteRequest, content)
    if not request.HasField("expert"):
        raise InvalidInputError(f"A step is over the limit of {wire.MAX_STEP_BYTES} bytes.")
    sighting = wire.encode_sighting(execution.show(_motion(request.expert)))
    return pb.ExecuteResponse(expert=sighting).SerializeToString()


class SkillsService:
    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher, self._bulk, self._batcher = dispatcher, Bulk(), Batcher()
        self._stepped = 0

    def handler(self) -> grpc.GenericRpcHandler:
        unary = {"GetModel": self.get_model, "Act": self.act, "InferSkill": self.infer_skill}
        streams = {"Execute": self.execute, "WatchSkill": self.watch_skill}
        streams["InferRecording"] = self.infer_recording
        methods = {
            name: self._dispatcher.method(name, handler, name in streams)
            for name, handler in [*unary.items(), *streams.items()]
        }
        return grpc.method_handlers_generic_handler(wire.SERVICE, methods)

    async def get_model(self, call: Call) -> bytes:
        model = call.model(_parse(pb.GetModelRequest, await _required(call)).model)
        names = tuple(self._dispatcher.models.live)
        info = replace(model.info(), name=call.model_name, model_names=names)
        return wire.encode_info(info).SerializeToString()

    async def act(self, call: Call) -> bytes:
        return await self._bulk.run(partial(_act, call), await _required(call))

    async def infer_skill(self, call: Call) -> bytes:
        return await self._bulk.run(partial(_infer, call), await _required(call))

    async def _opening(self, kind: type[_Request], content: bytes) -> _Request:
        """A stream's first message, which names its model, and may be large."""
        return await self._bulk.run(partial(_parse, kind), content, streaming=True)

    async def infer_recording(self, call: Call) -> None:
        inquiry, answer = None, b""
        while not answer:
            content = await _required(call)
            if inquiry is None:
                first = (await self._opening(pb.InferRecordingRequest, content)).part
                inquiry = Inquiry(call.model(first.model).bundle, first.view)
                del first
            answer = await self._bulk.run(partial(_infer_part, inquiry), content)
            await call.write(answer)

    async def watch_skill(self, call: Call) -> None:
        watch = None
        while (content := await call.read()) is not None:
            if watch is None:
                first = await self._opening(pb.WatchSkillRequest, content)
                watch = call.model(first.model).watch(first.view)
                del first
            await call.write(await self._bulk.run(partial(_follow, watch), content, streaming=True))

    async def execute(self, call: Call) -> None:
        first = await self._opening(pb.ExecuteRequest, await call.read() or b"")
        if not first.HasField("goal"):
            raise InvalidInputError("The first message of Execute must be a goal.")
        execution = _start(call.model(first.goal.model), first.goal)
        progress = execution.progress
        accepted = pb.Accepted(progress=wire.encode_progress(progress), version=execution.version)
        await call.write(pb.ExecuteResponse(accepted=accepted).SerializeToString())

        while (content := await call.read()) is not None:
            large = len(content) > wire.MAX_STEP_BYTES
            request = None if large else _parse(pb.ExecuteRequest, content)
            if request is None or (kind := request.WhichOneof("content")) == "expert":
                answer = await self._bulk.run(partial(_show, execution), content, streaming=True)
                await call.write(answer)
                continue
            if kind == "observation":
                seen = execution.observe(wire.decode_matrix(request.observation, "The observation"))
            elif kind == "state":
                seen = execution.observe(wire.decode_state(request.state))
            else:
                raise InvalidInputError("After the goal, send a state or an observation.")
            reply = seen if isinstance(seen, Reply) else await self._step(execution, seen)
            await call.write(wire.encode_reply(reply, progress).SerializeToString())
            progress = reply.progress
            if reply.outcome:
                return

    async def _step(self, execution: LocalExecution, seen: Floats) -> Reply:
        # Where no other goal has stepped since this one did, there is none to share a batch with.
        alone, self._stepped = self._stepped == id(execution), id(execution)
        if alone or (skill := execution.executor.skill) is None:
            return execution.act(seen)
        return execution.act(seen, await self._batcher.act(execution.model.bundle, seen, skill))
