"""Following a task's rules, for one robot or a batch. Training and serving share it."""

import numpy as np

from diayn_serving.arrays import Bools, Floats
from diayn_serving.columns import ColumnReader, bounds_arrays
from diayn_serving.robot import Robot
from diayn_serving.state import RobotState, turned
from diayn_serving.task import Hurdles, Rules, Waypoints


class Tracker:
    """Its methods take `values`: the (N, columns) that `read` gives."""

    def __init__(self, robot: Robot, rules: Rules, size: int = 1) -> None:
        self.rules, self._course = rules, rules.course
        self._reader = ColumnReader.of(robot, rules.columns) if rules.columns else None
        self._axes = len(rules.course.position) if rules.course else 0
        end = len(rules.columns) - len(rules.observe)
        self._success, self._observed = slice(end - len(rules.success), end), slice(end, None)
        self._low, self._high = bounds_arrays(rules.success.values())
        self.reached = np.zeros(size, int)
        """How many marks, which are waypoints or hurdles."""
        self._next: Floats = np.zeros((size, self._axes))

    def read(self, state: RobotState) -> Floats:
        if self._reader is None:
            return np.zeros((len(self.reached), 0))
        return np.atleast_2d(self._reader(state))

    def begin(self, which: Bools, values: Floats, goals: Floats | None = None) -> None:
        """Start these robots' tasks. `goals` is (N, axes), for a task that takes one."""
        course = self._course
        self.reached[which] = 0
        if isinstance(course, Hurdles):
            self._next[which, 0] = self._hurdle_after(course, values[which, 0])
        elif course is not None:
            self._next[which] = course.points[0] if goals is None else goals[which]

    @staticmethod
    def _hurdle_after(course: Hurdles, position: Floats) -> Floats:
        passed = np.maximum(np.floor((position - course.first) / course.spacing) + 1, 0)
        return course.first + passed * course.spacing

    def distance(self, values: Floats) -> Floats:
        """(N,): to the next mark. 0 where there is no course."""
        return np.linalg.norm(self._next - values[:, : self._axes], axis=1)

    def advance(self, values: Floats) -> Bools:
        """Count the marks that this state reaches, and say which tasks have succeeded."""
        course, bounded = self._course, values[:, self._success]
        within = np.asarray(((bounded >= self._low) & (bounded <= self._high)).all(1))
        if course is None:
            return within & self.rules.can_succeed
        if isinstance(course, Hurdles):
            ahead = np.maximum(self._hurdle_after(course, values[:, 0]), self._next[:, 0])
            self.reached += np.round((ahead - self._next[:, 0]) / course.spacing).astype(int)
            self._next[:, 0] = ahead
            return np.zeros_like(within)
        count = len(course.points) or 1
        counts = (self.reached < count - 1) | (within & (self.reached < count))
        self.reached += (self.distance(values) <= course.radius) & counts
        if course.points:
            self._next[:] = np.array(course.points)[np.minimum(self.reached, count - 1)]
        return self.reached == count

    def observe(self, observations: Floats, values: Floats) -> Floats:
        """What the meta-controller sees, given the policy's (N, d) observations."""
        course, parts = self._course, [observations, values[:, self._observed]]
        offset: Floats = self._next - values[:, : self._axes]
        if isinstance(course, Hurdles):
            parts.append(np.minimum(offset, 2 * course.spacing))
        elif isinstance(course, Waypoints):
            if course.turned:
                offset = turned(offset, -values[:, 2])
            distance = np.linalg.norm(offset, axis=1, keepdims=True)
            # Fades out within the radius, where the direction swings about.
            direction = offset / np.maximum(distance, course.radius)
            near = np.minimum(distance, course.sight)
            share = self.reached[:, None] / (len(course.points) or 1)
            parts += [direction, direction * near, near, share]
        return np.concatenate(parts, axis=1, dtype=np.float32)
