"""What a task is to training: rules that go into the bundle, and a reward that does not."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from diayn_serving.arrays import Bools, Floats, Ints
from diayn_serving.columns import ColumnReader, known_columns
from diayn_serving.robot import Bounds, Robot
from diayn_serving.state import RobotState
from diayn_serving.task import Boxes, Hurdles, Rules, Waypoints
from diayn_training.errors import TaskError
from diayn_training.simulation.robot_file import nearest
from diayn_training.simulation.world import World


class Columns:
    """Readers of single columns, made when they are first asked for."""

    def __init__(self, robot: Robot) -> None:
        self._robot = robot
        self._readers: dict[str, ColumnReader] = {}

    def __getitem__(self, name: str) -> ColumnReader:
        if name not in self._readers:
            known = [n for n, c in known_columns(self._robot).items() if c.frame != "action"]
            if name not in known:
                raise TaskError(f"The robot has no column '{name}'. {nearest(name, known)}")
            self._readers[name] = ColumnReader.of(self._robot, [name])
        return self._readers[name]


@dataclass(frozen=True)
class TaskStep:
    """One control period of N robots. `step["base.pos.x"]` is any column, truly, after it."""

    actions: Floats
    """(N, actuators). The others are (N,)."""
    reached: Ints
    """The marks that were reached in this step."""
    approach: Floats
    """How much nearer to the next mark, in m. 0 in a step that reaches one."""
    succeeded: Bools
    fell: Bools
    _state: RobotState
    _columns: Columns

    def __getitem__(self, name: str) -> Floats:
        return self._columns[name](self._state)[:, 0]


class Task:
    """Give a subclass a `name` and a `reward`, and change what else you need."""

    name = ""
    limit_s = 20.0
    skill_s = 0.25
    """For how long each chosen skill runs: the default k, in seconds."""
    horizon_s = 5.0
    """Rewards that are this far ahead count for 1/e."""
    observe: Sequence[str] = ()
    success: Mapping[str, Bounds] = {}
    course: Waypoints | Hurdles | None = None
    scenery: Sequence[Boxes] = ()
    """These four are those of `diayn_serving.task.Rules`."""

    def __init__(self, world: World) -> None:
        self.world = world

    def reward(self, step: TaskStep) -> Floats:
        """(N,)."""
        raise TaskError(f"The task '{self.name}' needs a method `reward(self, step)`.")

    def goals(self, rng: np.random.Generator, count: int) -> Floats:
        """(count, axes) goals to practise, from where the robot starts: anywhere within sight."""
        assert isinstance(self.course, Waypoints)
        axes = len(self.course.position)
        directions = rng.standard_normal((count, axes))
        distances = self.course.sight * rng.random((count, 1)) ** (1 / axes)
        return directions / np.linalg.norm(directions, axis=1, keepdims=True) * distances

    def steps(self, seconds: float) -> int:
        return max(1, math.floor(seconds * self.world.robot.rate_hz + 0.5))

    def rules(self) -> Rules:
        return Rules(
            steps=self.steps(self.limit_s),
            observe=self.observe,  # type: ignore[arg-type]
            course=self.course,
            success=self.success,  # type: ignore[arg-type]
            scenery=self.scenery,  # type: ignore[arg-type]
        )
