"""A bundle's skills, in this process. The gRPC server and the ROS node stand on this too."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from diayn_serving.arrays import CHUNK_ROWS, Floats, checked_rows
from diayn_serving.bundle import Bundle
from diayn_serving.calls import Execution, Inference, ModelInfo, Reply, Watch
from diayn_serving.catalogue import skill_id
from diayn_serving.errors import InvalidInputError
from diayn_serving.executor import MAX_STEPS, Executor, Outcome, Pilot, Progress, RobotInterface
from diayn_serving.inference.answers import LocalWatch, infer_skill
from diayn_serving.named_state import NamedState, StateMapper
from diayn_serving.pilots import Imitator, TaskPilot
from diayn_serving.recording import Recording


class Model:
    """The calls of `Client`, on a bundle's folder or `builtin:NAME`. Threads may share it."""

    def __init__(self, source: str | Path, device: str = "cpu") -> None:
        self.bundle = bundle = Bundle(source, device)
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
            task_names=tuple(task.name for task in self.bundle.manifest.tasks),
            views={view.name: view.columns for view in self.bundle.manifest.views},
            model_names=(robot.name,),
        )

    def act(self, observation: ArrayLike, skill: int | str) -> Floats:
        """The action for one (d,) observation, or the actions for (N, d)."""
        number = skill_id(skill, self.bundle.skill_names)
        rows = checked_rows(observation, self.interface.observation.names, "The observation")
        if rows.ndim == 1:
            return self.bundle.action(rows, number)
        chunks = (rows[start : start + CHUNK_ROWS] for start in range(0, len(rows), CHUNK_ROWS))
        return np.concatenate(
            [self.bundle.policy(chunk, np.full(len(chunk), number, np.int64)) for chunk in chunks]
        )

    def infer(
        self,
        observations: ArrayLike | Recording,
        columns: Sequence[str] | None = None,
        stamps_s: ArrayLike | None = None,
        view: str = "",
    ) -> Inference:
        """The skill behind (T, d) consecutive rows, and their segments.

        Rows are the policy's observations unless `columns` names them, and are at the bundle's
        rate unless `stamps_s` or a time column says otherwise. The columns choose the `view`.
        """
        return infer_skill(self.bundle, Recording.of(observations, columns, stamps_s), view)

    def watch(self, view: str = "") -> Watch:
        """Start following a motion as it happens."""
        return LocalWatch(self.bundle, view)

    def execute(self, skill: int | str, steps: int) -> "LocalExecution":
        """Start running a skill."""
        number = skill_id(skill, self.bundle.skill_names)
        return LocalExecution(self, Pilot(Progress(number, self.bundle.skill_names[number])), steps)

    def run_task(
        self,
        task: str,
        goal: ArrayLike | None = None,
        frame: str = "world",
        steps: int | None = None,
    ) -> "LocalExecution":
        """Start a task. `goal` is x and y in the `world` or `base` frame, where it takes one.
        `steps` replaces its time limit."""
        found = self.bundle.task(task)
        pilot = TaskPilot(self.bundle, found, goal, frame)
        return LocalExecution(self, pilot, found.rules.steps if steps is None else steps)

    def imitate(
        self, steps: int | None = None, nearest: bool = False, view: str = ""
    ) -> "LocalExecution":
        """Start following the expert that the goal's `watch` is shown, by default with no end."""
        pilot = Imitator(self.bundle, nearest)
        return LocalExecution(self, pilot, MAX_STEPS if steps is None else steps, view)


class LocalExecution(Execution):
    def __init__(self, model: Model, pilot: Pilot, steps: int, view: str = "") -> None:
        super().__init__(pilot.progress, model.bundle.version)
        self.executor = Executor(model.interface, pilot, steps)
        self.model = model
        self._expert = model.watch(view) if isinstance(pilot, Imitator) else None

    def exchange(self, given: ArrayLike | NamedState) -> Reply:
        seen = self.observe(given)
        return seen if isinstance(seen, Reply) else self.act(seen)

    def observe(self, given: ArrayLike | NamedState) -> Floats | Reply:
        """The first half of `exchange`: an observation for `act`, or a reply that ends the goal."""
        executor = self.executor
        if isinstance(given, NamedState):
            seen = executor.observe(self.model.mapper(given))
        else:
            seen = executor.observe_ready(given)
        if isinstance(seen, Outcome):
            return Reply(None, None, executor.steps_done, seen, executor.pilot.progress)
        return seen

    def act(self, observation: Floats, action: Floats | None = None) -> Reply:
        """The second half. `action` is the policy's, if a batch has given it already."""
        executor = self.executor
        if (skill := executor.skill) is None:
            action = executor.idle_action()
        elif action is None:
            action = self.model.bundle.action(observation, skill)
        command = executor.commit(action)
        progress = executor.pilot.progress
        return Reply(action, command, executor.steps_done, executor.outcome, progress)

    def show(self, expert: Recording) -> Inference:
        pilot = self.executor.pilot
        if self._expert is None or not isinstance(pilot, Imitator):
            raise InvalidInputError("Only a goal that imitates takes an expert's motion.")
        pilot.see(seen := self._expert.exchange(expert))
        return seen
