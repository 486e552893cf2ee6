"""The goals whose skill changes as they run: a task, and imitation."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from diayn_serving.arrays import Floats, as_point, checked_rows
from diayn_serving.bundle import Bundle
from diayn_serving.calls import Inference
from diayn_serving.catalogue import STAND
from diayn_serving.columns import ColumnReader
from diayn_serving.errors import InvalidInputError
from diayn_serving.executor import Outcome, Pilot, Progress
from diayn_serving.manifest import Task
from diayn_serving.state import RobotState, turned
from diayn_serving.task import Waypoints
from diayn_serving.tracker import Tracker

SILENCE_S = 0.5
_DWELL_S = 0.5
_STUCK_S, _STUCK_M = 2.0, 0.05


class TaskPilot(Pilot):
    """Asks the task's meta-controller for a skill every k steps."""

    def __init__(
        self, bundle: Bundle, task: Task, goal: ArrayLike | None = None, frame: str = "world"
    ) -> None:
        """A goal in the `base` frame is fixed in the world at the first state."""
        super().__init__(Progress())
        self._bundle, self._task, self._frame = bundle, task, frame
        self._tracker = Tracker(bundle.robot, task.rules)
        self._goal = _checked_goal(task, goal, frame)
        self._heading = None
        if frame == "base" and self._goal is not None and bundle.robot.base == "free":
            self._heading = ColumnReader.of(bundle.robot, ["base.yaw"])
        self.columns = (*task.rules.columns, *(self._heading.names if self._heading else ()))
        self._moved = 0, math.inf
        """The step at which the distance to the mark last changed, and what it was."""
        if task.rules.can_succeed:
            self.time_up = Outcome.TIMED_OUT

    def steer(self, observation: Floats, state: RobotState | None, steps_done: int) -> bool:
        if state is None and self.columns and self._bundle.robot.base != "none":
            raise InvalidInputError(
                f"The task '{self._task.name}' needs named state, and not a ready observation."
            )
        state = state or RobotState(external=observation)
        tracker, skill = self._tracker, self.progress.skill
        values = tracker.read(state)
        if values.size:
            checked_rows(values[0], tracker.rules.columns, "The state")
        if skill is None:
            tracker.begin(np.ones(1, bool), values, self._goal_in_world(state, values))
        succeeded = bool(tracker.advance(values)[0])
        reached, distance = int(tracker.reached[0]), float(tracker.distance(values)[0])
        stuck = self._is_stuck(distance, steps_done)
        if skill is None or steps_done % self._task.skill_steps == 0:
            seen = tracker.observe(observation[None], values)
            worth = self._bundle.skill_values(self._task, seen)[0]
            if stuck:
                worth[skill] = -np.inf
            skill = int(worth.argmax())
        self.progress = Progress(skill, self._bundle.skill_names[skill], reached, distance)
        return succeeded

    def _is_stuck(self, distance: float, steps_done: int) -> bool:
        """A skill can freeze in a pose. Exploration shook it free in training, so the
        meta-controller has not learned that, and would choose the same skill for ever."""
        course = self._task.rules.course
        arrived = course is None or (isinstance(course, Waypoints) and distance <= course.radius)
        if arrived or abs(distance - self._moved[1]) > _STUCK_M:
            self._moved = steps_done, distance
        return (steps_done - self._moved[0]) * self._bundle.robot.period_s >= _STUCK_S

    def _goal_in_world(self, state: RobotState, values: Floats) -> Floats | None:
        goal = self._goal
        if goal is None or self._frame == "world":
            return goal
        if self._heading and goal.shape[1] == 2:
            goal = turned(goal, self._heading(state))
        return values[:, : goal.shape[1]] + goal


def _checked_goal(task: Task, goal: ArrayLike | None, frame: str) -> Floats | None:
    """(1, axes)."""
    if task.rules.takes_goal != (goal is not None):
        needs = "needs a" if goal is None else "takes no"
        raise InvalidInputError(f"The task '{task.name}' {needs} goal position.")
    if frame not in ("world", "base"):
        raise InvalidInputError(f"The goal's frame is {frame!r:.80}: give 'world' or 'base'.")
    course = task.rules.course
    if goal is None or not isinstance(course, Waypoints):
        return None
    point, axes = as_point(goal), len(course.position)
    if len(point) < axes:
        raise InvalidInputError("The goal has no y. Give its x and y, in m.")
    if np.abs(point[axes:]).max(initial=0) > course.radius:
        raise InvalidInputError(f"The goal has y = {point[1]:g}, but this robot keeps to a line.")
    return point[None, :axes]


class Imitator(Pilot):
    """Runs the skill that an expert was last seen to run. Its only clock is the steps."""

    def __init__(self, bundle: Bundle, nearest: bool) -> None:
        """With `nearest`, unknown motion gets the nearest skill. Silence always gets rest."""
        robot, names = bundle.robot, bundle.skill_names
        # An arm's `stand` would take it back to its start.
        stands = STAND in names and robot.base in ("free", "planar")
        self._rest = Progress(names.index(STAND), STAND) if stands else Progress()
        super().__init__(replace(self._rest, resting="silent"))
        self._nearest = nearest
        self._patience = math.ceil(SILENCE_S * robot.rate_hz)
        self._dwell = math.ceil(_DWELL_S * robot.rate_hz)
        self._seen: Inference | None = None
        self._unheard = self._held = 0

    def see(self, expert: Inference) -> None:
        self._seen, self._unheard = expert, 0

    def steer(self, observation: Floats, state: RobotState | None, steps_done: int) -> bool:
        seen, running = self._seen, self.progress
        self._unheard, self._held = self._unheard + 1, self._held + 1
        if seen is None or self._unheard > self._patience:
            self.progress = replace(self._rest, resting="silent")
        elif not (seen.known or self._nearest):
            self.progress = replace(self._rest, resting="unknown")
        elif running.resting or self._held >= self._dwell:
            self.progress = Progress(seen.skill, seen.name)
        if self.progress.skill != running.skill:
            self._held = 0
        return False
