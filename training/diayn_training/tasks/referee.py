"""A task's rewards for a batch of simulations, from their true state."""

import numpy as np

from diayn_serving.arrays import Bools, Floats
from diayn_serving.state import RobotState
from diayn_serving.tracker import Tracker
from diayn_training.errors import TaskError
from diayn_training.simulation.interface import Endings
from diayn_training.tasks.base import Columns, Task, TaskStep
from diayn_training.tasks.loading import users_code


class Referee:
    def __init__(self, task: Task, size: int, rng: np.random.Generator) -> None:
        self.rules = task.rules()
        self.tracker = Tracker(task.world.robot, self.rules, size)
        self._task, self._rng, self._columns = task, rng, Columns(task.world.robot)
        self._what = f"The reward of '{task.name}'"
        self.distance: Floats = np.zeros(size)
        """To the next mark."""

    def begin(self, which: Bools, state: RobotState) -> Floats | None:
        """Start these robots' tasks. Gives the (N, axes) goals drawn, if the task takes one."""
        values, goals = self.tracker.read(state), None
        if self.rules.takes_goal:
            offsets = self._task.goals(self._rng, len(which))
            goals = values[:, : offsets.shape[1]] + offsets
        self.tracker.begin(which, values, goals)
        self.distance = np.where(which, self.tracker.distance(values), self.distance)
        return goals

    def score(self, state: RobotState, actions: Floats, endings: Endings) -> tuple[Floats, Bools]:
        """The (N,) rewards for the step that led here, and which tasks have succeeded."""
        tracker, sound = self.tracker, ~endings.blew_up
        values, before = tracker.read(state), tracker.reached.copy()
        values[~sound] = 0
        succeeded = tracker.advance(values) & sound & ~endings.fell
        reached, distance = tracker.reached - before, tracker.distance(values)
        approach, self.distance = (self.distance - distance) * (reached == 0), distance
        step = TaskStep(actions, reached, approach, succeeded, endings.fell, state, self._columns)
        with users_code(self._what):
            rewards = np.asarray(self._task.reward(step), float)
        if rewards.shape != sound.shape or not np.isfinite(rewards[sound]).all():
            raise TaskError(f"{self._what} must be a finite number for each robot: (N,).")
        return np.where(sound, rewards, 0), succeeded
