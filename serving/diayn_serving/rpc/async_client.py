"""The Python client, for asyncio."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from functools import partial
from itertools import chain
from typing import Any, Self

import grpc
from numpy.typing import ArrayLike

from diayn_serving.arrays import Floats
from diayn_serving.calls import GoalState, Inference, ModelInfo
from diayn_serving.named_state import NamedState
from diayn_serving.recording import Recording
from diayn_serving.rpc import diayn_pb2 as pb
from diayn_serving.rpc import endpoint, statuses, wire


class _Stream:
    """As `Stream`."""

    def __init__(self, call: Any, address: str, timeout_s: float) -> None:
        self._call, self._address, self._timeout_s = call, address, timeout_s

    async def exchange(self, request: Any) -> Any:
        if self._call.cancelled():
            raise statuses.silence(self._address)
        try:
            async with asyncio.timeout(self._timeout_s):
                # If the server has ended the call, the read says why.
                with suppress(asyncio.InvalidStateError, grpc.RpcError):
                    await self._call.write(request)
                response = await self._call.read()
        except grpc.RpcError as failure:
            raise statuses.error_of(failure, self._address) from None
        except TimeoutError:
            # Its late answer would be taken for the next request's.
            self._call.cancel()
            raise statuses.silence(self._address, self._timeout_s) from None
        if response is grpc.aio.EOF:
            raise statuses.silence(self._address)
        return response

    async def finish(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._call.code(), self._timeout_s)


class AsyncWatch:
    def __init__(self, stream: _Stream, model: str, view: str) -> None:
        self._stream, self._request = stream, partial(endpoint.watch_request, model, view)

    async def add(
        self,
        motion: ArrayLike | NamedState,
        columns: Sequence[str] | None = None,
        stamps_s: ArrayLike | None = None,
    ) -> Inference:
        request = self._request(Recording.of(motion, columns, stamps_s))
        return wire.decode_inference(await self._stream.exchange(request))


class AsyncExecution(GoalState):
    def __init__(self, stream: _Stream, accepted: pb.Accepted) -> None:
        super().__init__(wire.decode_progress(accepted.progress), accepted.version)
        self._stream = stream

    async def step(self, observation: ArrayLike) -> Floats:
        return (await self._advance(observation))[0]

    async def command(self, state: NamedState) -> Floats:
        return (await self._advance(state))[1]

    async def watch(
        self,
        motion: ArrayLike | NamedState,
        columns: Sequence[str] | None = None,
        stamps_s: ArrayLike | None = None,
    ) -> Inference:
        self._require_running()
        request = endpoint.expert_request(Recording.of(motion, columns, stamps_s))
        return wire.decode_inference((await self._stream.exchange(request)).expert)

    async def _advance(self, given: ArrayLike | NamedState) -> tuple[Floats, Floats]:
        self._require_running()
        response = await self._stream.exchange(endpoint.step_request(given))
        if response.outcome:
            await self._stream.finish()
        return self._take(wire.decode_reply(response, self.progress))


class AsyncClient(endpoint.Endpoint):
    """As `Client`, with `await` on each call, and `async with` on each watch and goal."""

    _library = grpc.aio

    async def _call(self, name: str, request: Any) -> Any:
        try:
            return await self._methods[name](
                request, timeout=self.timeout_s, metadata=self._metadata
            )
        except grpc.RpcError as failure:
            raise statuses.error_of(failure, self.address) from None

    @asynccontextmanager
    async def _open(self, name: str) -> AsyncIterator[_Stream]:
        call = self._methods[name](metadata=self._metadata)
        try:
            yield _Stream(call, self.address, self.timeout_s)
        finally:
            call.cancel()

    async def info(self) -> ModelInfo:
        return wire.decode_info(await self._call("GetModel", pb.GetModelRequest(model=self._model)))

    async def act(self, observation: ArrayLike, skill: int | str) -> Floats:
        response = await self._call("Act", self._act_request(observation, skill))
        return endpoint.actions_of(response, observation)

    async def infer(
        self,
        observations: ArrayLike | Recording,
        columns: Sequence[str] | None = None,
        stamps_s: ArrayLike | None = None,
        view: str = "",
    ) -> Inference:
        parts = self._infer_parts(Recording.of(observations, columns, stamps_s), view)
        if (first := next(parts)).last:
            return wire.decode_inference(await self._call("InferSkill", first.part))
        async with self._open("InferRecording") as stream:
            for part in chain([first], parts):
                response = await stream.exchange(part)
            await stream.finish()
        return wire.decode_inference(response.inference)

    @asynccontextmanager
    async def watch(self, view: str = "") -> AsyncIterator[AsyncWatch]:
        async with self._open("WatchSkill") as stream:
            yield AsyncWatch(stream, self._model, view)

    def execute(self, skill: int | str, steps: int) -> AbstractAsyncContextManager[AsyncExecution]:
        return self._start(self._goal(steps, skill=str(skill)))

    def run_task(
        self,
        task: str,
        goal: ArrayLike | None = None,
        frame: str = "world",
        steps: int | None = None,
    ) -> AbstractAsyncContextManager[AsyncExecution]:
        return self._start(self._goal(steps, task=endpoint.task_goal(task, goal, frame)))

    def imitate(
        self, steps: int | None = None, nearest: bool = False, view: str = ""
    ) -> AbstractAsyncContextManager[AsyncExecution]:
        return self._start(self._goal(steps, imitate=pb.ImitationGoal(nearest=nearest, view=view)))

    @asynccontextmanager
    async def _start(self, goal: pb.ExecuteRequest) -> AsyncIterator[AsyncExecution]:
        async with self._open("Execute") as stream:
            yield AsyncExecution(stream, (await stream.exchange(goal)).accepted)

    async def close(self) -> None:
        await self._channel.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
