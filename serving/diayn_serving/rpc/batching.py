"""One policy call for all the streams whose states have arrived together."""

import asyncio

import numpy as np

from diayn_serving.arrays import Floats
from diayn_serving.bundle import Bundle

_Step = tuple[Floats, int, asyncio.Future[Floats | None]]


class Batcher:
    """It has no timer: a batch is whatever came in the same turn of the event loop."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._due: dict[Bundle, list[_Step]] = {}

    def act(self, bundle: Bundle, observation: Floats, skill: int) -> asyncio.Future[Floats | None]:
        """The action. None if the batch failed: then ask alone, so that only the culprit fails."""
        if bundle not in self._due:
            self._due[bundle] = []
            self._loop.call_soon(self._run, bundle)
        answer = self._loop.create_future()
        self._due[bundle].append((observation, skill, answer))
        return answer

    def _run(self, bundle: Bundle) -> None:
        observations, skills, answers = zip(*self._due.pop(bundle), strict=True)
        try:
            actions = list(bundle.policy(np.array(observations), np.array(skills, np.int64)))
        except Exception:
            actions = [None] * len(answers)
        for answer, action in zip(answers, actions, strict=True):
            if not answer.cancelled():
                answer.set_result(action)
