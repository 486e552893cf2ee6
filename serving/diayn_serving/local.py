"""A bundle's skills, in this process. The gRPC server and the ROS node stand on this too."""

from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from diayn_serving.arrays import Floats, checked_rows
from diayn_serving.bundle import Bundle
from diayn_serving.calls import Execution, Inference, ModelInfo, Reply
from diayn_serving.catalogue import skill_id
from diayn_serving.executor import Executor, Outcome, RobotInterface
from diayn_serving.inference import CHUNK_ROWS, infer_skill
from diayn_serving.named_state import NamedState, StateMapper


class Model:
    """The calls of `Client`, on a bundle's folder or `builtin:NAME`. Threads may share it."""

    def __init__(self, source: str | Path) -> None:
        self.bundle = bundle = Bundle(source)
        self.interface = RobotInterface(bundle.robot)
        self.mapper = StateMapper(bundle.robot)

    def info(self) -> ModelInfo:
        robot = self.bundle.robot
        return ModelInfo(
            name=robot.name,
            version=self.bundle.version,
            rate_hz=robot.rate_hz,
            observation_names=tuple(robot.observation_names),
            actuator_names=tuple(robot.actuator_names),
            command_mode=robot.command_mode,
            skill_names=tuple(self.bundle.skill_names),
        )

    def act(self, observation: ArrayLike, skill: int | str) -> Floats:
        """The action for one (d,) observation, or the actions for (N, d)."""
        number = skill_id(skill, self.bundle.skill_names)
        rows = checked_rows(observation, self.interface.observation.names, "The observation")
        if rows.ndim == 1:
            return self.bundle.policy(rows[None], np.array([number], np.int64))[0]
        chunks = (rows[start : start + CHUNK_ROWS] for start in range(0, len(rows), CHUNK_ROWS))
        return np.concatenate(
            [self.bundle.policy(chunk, np.full(len(chunk), number, np.int64)) for chunk in chunks]
        )

    def infer(self, observations: ArrayLike) -> Inference:
        """The skill behind (T, d) consecutive observations, taken at the bundle's rate."""
        return infer_skill(self.bundle, observations)

    def execute(
        self, skill: int | str, steps: int, last_action: Floats | None = None
    ) -> "LocalExecution":
        """Start a goal. `last_action` carries the history over from one that it interrupts."""
        number = skill_id(skill, self.bundle.skill_names)
        return LocalExecution(self, Executor(self.interface, number, steps, last_action))


class LocalExecution(Execution):
    def __init__(self, model: Model, executor: Executor) -> None:
        bundle = model.bundle
        super().__init__(executor.skill, bundle.skill_names[executor.skill], bundle.version)
        self.executor = executor
        self._model = model
        self._skill = np.array([executor.skill], np.int64)

    def exchange(self, given: ArrayLike | NamedState) -> Reply:
        executor = self.executor
        if isinstance(given, NamedState):
            seen = executor.observe(self._model.mapper(given))
        else:
            seen = executor.observe_ready(given)
        if isinstance(seen, Outcome):
            return Reply(None, None, executor.steps_done, seen)
        action = self._model.bundle.policy(seen[None], self._skill)[0]
        command = executor.commit(action)
        return Reply(action, command, executor.steps_done, executor.outcome)
