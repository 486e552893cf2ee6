"""The tasks that come with the package."""

from diayn_serving.arrays import Floats
from diayn_serving.task import Boxes, Hurdles, Waypoints
from diayn_training.errors import TaskError
from diayn_training.simulation.physics import natural_speed
from diayn_training.simulation.world import World
from diayn_training.tasks.base import Task, TaskStep


def _floor(world: World, task: str, axes: tuple[int, ...]) -> tuple[str, ...]:
    """The columns that say where the robot is on the floor."""
    position = tuple(column.name for column in world.track)
    if world.robot.base not in ("free", "planar") or len(position) not in axes:
        where = "along a line" if axes == (1,) else "over the floor"
        raise TaskError(
            f"The task '{task}' is for a robot that travels {where}, and {world.robot.name} tracks "
            f"{', '.join(position)}. Write a task of your own for it."
        )
    return position


def _velocity(world: World, position: tuple[str, ...]) -> list[str]:
    """Along the floor, in the frame in which the skills were learned."""
    if world.robot.base == "planar":
        return [f"{name.removesuffix('.pos')}.vel" for name in position]
    seen = [*world.robot.observation_names, *(column.name for column in world.features)]
    frame = "world" if "base.world_vel.x" in seen else "heading"
    return [f"base.{frame}_vel.{axis}" for axis in "xy"[: len(position)]]


class _Navigation(Task):
    def _aim(self, axes: tuple[int, ...], radius: float, *points: tuple[float, float]) -> list[str]:
        position = _floor(self.world, self.name, axes)
        velocity = _velocity(self.world, position)
        turned = velocity[-1] == "base.heading_vel.y"
        self.course = Waypoints(position=position, points=points, radius=radius, turned=turned)
        self.observe = [n for n in velocity if n not in self.world.robot.observation_names]
        return velocity


class Goto(_Navigation):
    """Come nearly to a stop within 0.3 m of the goal, so as to come to rest within 0.5 m."""

    name = "goto"
    limit_s = 30.0
    skill_s = 0.2

    def __init__(self, world: World) -> None:
        super().__init__(world)
        velocity = self._aim((1, 2), 0.3)
        slow = round(0.15 * natural_speed(world.model, world.file), 2)
        self.success = dict.fromkeys(velocity, (-slow, slow))

    def reward(self, step: TaskStep) -> Floats:
        return step.approach + 5.0 * step.succeeded


class FiveWaypoints(_Navigation):
    """The paper's: 1 for each corner of a square, in order, and for the first again."""

    name = "waypoints"
    limit_s = 50.0
    skill_s = 0.2
    horizon_s = 10.0

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._aim((2,), 0.5, (2, 2), (2, -2), (-2, -2), (-2, 2), (2, 2))

    def reward(self, step: TaskStep) -> Floats:
        return step.reached.astype(float)


class JumpHurdles(Task):
    """The paper's: 1 the first time that each box ahead is cleared."""

    name = "hurdles"
    limit_s = 50.0
    horizon_s = 10.0
    scenery = (Boxes(centre=(-1, 0, 0.125), size=(0.1, 1.0, 0.25), count=150, step=(3, 0, 0)),)

    def __init__(self, world: World) -> None:
        super().__init__(world)
        (position,) = _floor(world, self.name, (1,))
        # A metre past the box, where a cheetah's hind foot is over it too.
        self.course = Hurdles(position=(position,), first=3.0, spacing=3.0)

    def reward(self, step: TaskStep) -> Floats:
        return step.reached.astype(float)


class RunForward(Task):
    """The forward speed in each step, in m/s."""

    name = "run"
    horizon_s = 2.5

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self.limit_s = 1000 * world.robot.period_s
        self._speed = _velocity(world, _floor(world, self.name, (1, 2)))[0]

    def reward(self, step: TaskStep) -> Floats:
        return step[self._speed]


BUILTIN: dict[str, type[Task]] = {
    task.name: task for task in (Goto, FiveWaypoints, JumpHurdles, RunForward)
}
