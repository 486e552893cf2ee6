"""A task as data: what its meta-controller observes, and when it ends."""

from typing import Annotated, Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from diayn_serving.robot import Bounds, Record


class Waypoints(Record):
    """Places to reach in order, in the world frame."""

    kind: Literal["waypoints"] = "waypoints"
    position: tuple[str, ...] = Field(min_length=1, max_length=2)
    """The columns that say where the robot is."""
    points: tuple[tuple[float, ...], ...] = ()
    """With none, there is one goal, which is given at run time."""
    radius: PositiveFloat = 0.5
    sight: PositiveFloat = 5.0
    """A place that is farther than this is shown at this distance."""
    turned: bool = False
    """Whether the place is shown as seen along the base's heading, or along the world's axes."""

    @model_validator(mode="after")
    def _sizes_agree(self) -> Self:
        if any(len(point) != len(self.position) for point in self.points):
            raise ValueError(f"each point needs {len(self.position)} numbers")
        if self.turned and len(self.position) != 2:
            raise ValueError("`turned` needs a position with two columns")
        return self


class Hurdles(Record):
    """Endless marks to pass along one column, at `first`, `first + spacing` and so on."""

    kind: Literal["hurdles"] = "hurdles"
    position: tuple[str]
    first: float
    spacing: PositiveFloat


Course = Annotated[Waypoints | Hurdles, Field(discriminator="kind")]


class Boxes(Record):
    """Fixed scenery for simulation: `count` boxes of this full size, each `step` from the last."""

    centre: tuple[float, float, float]
    size: tuple[PositiveFloat, PositiveFloat, PositiveFloat]
    count: Annotated[int, Field(gt=0, le=10_000)] = 1
    step: tuple[float, float, float] = (0, 0, 0)


class Rules(Record):
    steps: PositiveInt
    """The time limit, unless a goal gives its own."""
    observe: tuple[str, ...] = ()
    """Columns that the meta-controller sees after the policy's observation."""
    course: Course | None = None
    success: dict[str, Bounds] = {}
    """The task succeeds once these columns are within their bounds, at the last waypoint if any."""
    scenery: tuple[Boxes, ...] = ()

    @model_validator(mode="after")
    def _hurdles_are_endless(self) -> Self:
        if self.success and isinstance(self.course, Hurdles):
            raise ValueError("hurdles have no end, so they do not go with `success`")
        return self

    @property
    def takes_goal(self) -> bool:
        return isinstance(self.course, Waypoints) and not self.course.points

    @property
    def can_succeed(self) -> bool:
        """If not, it simply runs until its time is up."""
        return isinstance(self.course, Waypoints) or bool(self.success)

    @property
    def columns(self) -> list[str]:
        """All that is read from the robot's state, besides the policy's observation."""
        course = self.course
        heading = ["base.yaw"] if isinstance(course, Waypoints) and course.turned else []
        return [*(course.position if course else ()), *heading, *self.success, *self.observe]

    @property
    def width(self) -> int:
        """How many numbers the meta-controller sees after the policy's observation."""
        if isinstance(self.course, Waypoints):
            return len(self.observe) + 2 * len(self.course.position) + 2
        return len(self.observe) + (0 if self.course is None else 1)
