"""The robot file: everything that training is told about a robot."""

import difflib
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    ValidationError,
    model_validator,
)

from diayn_serving.errors import one_line
from diayn_serving.robot import Bounds, Record
from diayn_serving.task import Boxes
from diayn_training.errors import RobotError

PRESETS = Path(__file__).parents[1] / "presets"
MAX_BYTES = 2**20

Share = Annotated[float, Field(ge=0, lt=1)]
_ANY_CASE = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)


def nearest(word: str, known: Iterable[str]) -> str:
    """The remedy for a name that is not among the known ones."""
    options = list(known)
    if close := difflib.get_close_matches(word, options, n=1):
        return f"Did you mean '{close[0]}'?"
    return f"Choose from: {', '.join(options)}."


class Section(Record):
    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        for key in data if isinstance(data, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key '{key}'. {nearest(str(key), cls.model_fields)}")
        return data


class Servo(Section):
    """A joint under position control. The policy's targets lie within `reach` of `centre`."""

    home: float
    reach: PositiveFloat
    centre: float | None = None
    """`home`, unless given."""
    kp: PositiveFloat
    kd: NonNegativeFloat
    effort: PositiveFloat
    range: tuple[float, float] | None = None
    """The model's own, unless given."""

    @model_validator(mode="after")
    def _home_in_range(self) -> Self:
        if self.range and not self.range[0] <= self.home <= self.range[1]:
            raise ValueError(f"home, {self.home}, is outside the range {list(self.range)}")
        return self


class Physics(Section):
    """Changes to the model. What is left out stays as the model has it."""

    timestep_s: PositiveFloat | None = None
    integrator: Annotated[Literal["euler", "rk4", "implicit", "implicitfast"], _ANY_CASE] | None = (
        None
    )
    add_floor: bool = False
    gear: PositiveFloat | None = None
    """For each of the model's own motors."""


class Start(Section):
    """Where episodes start: the home pose, with noise of these sizes."""

    height: float | None = None
    """Of a free base. The model's own, unless given."""
    joint_noise: NonNegativeFloat = 0.05
    base_noise: NonNegativeFloat = 0.0
    velocity_noise: NonNegativeFloat = 0.05
    velocity_distribution: Annotated[Literal["normal", "uniform"], _ANY_CASE] = "uniform"


class Randomize(Section):
    """How far the simulation strays from the model, so that skills survive a real robot."""

    joint_position_noise: NonNegativeFloat = 0.005
    joint_velocity_noise: NonNegativeFloat = 0.3
    orientation_noise: NonNegativeFloat = 0.02
    gyro_noise: NonNegativeFloat = 0.1
    delay_s: NonNegativeFloat = 0.015
    mass: Share = 0.15
    friction: Share = 0.4
    gains: Share = 0.1
    push: NonNegativeFloat = 0.25
    """A kick to the base every few seconds, as a share of sqrt(g * height)."""


class RobotFile(Section):
    name: str
    model: str
    """An MJCF file, from this file's folder; `gymnasium:FILE`; or `gym:ENV_ID`."""
    base: Annotated[Literal["free", "planar", "fixed", "none"], _ANY_CASE]
    rate_hz: PositiveFloat
    physics: Physics = Physics()
    command: Annotated[Literal["position", "effort", "none"], _ANY_CASE]
    """`effort` drives the model's own motors, and `position` the servos in `joints`."""
    joints: dict[str, Servo] = {}
    smoothing_s: NonNegativeFloat = 0.0
    """The time constant with which actions follow the network's output."""
    start: Start = Start()
    scenery: tuple[Boxes, ...] = Field(default=(), max_length=100)
    """What the skills are learned among."""
    tip: str | None = None
    """The site, or else the body, whose position is `tip.pos`."""
    observation: tuple[str, ...] = Field(min_length=1)
    clip: dict[str, PositiveFloat] = {}
    wrap: dict[str, PositiveFloat] = {}
    features: tuple[str, ...] = Field(min_length=1)
    """f(s): what the skills should differ in."""
    pace: Annotated[Literal["steady", "fast"], _ANY_CASE] = "steady"
    """Where f(s) is a velocity: skills keep to a walk for the robot's size, or go all out."""
    track: tuple[str, ...] = Field(min_length=1)
    """The position that evaluation follows."""
    cell: PositiveFloat = 1.0
    """The side of evaluation's cells, and how far a skill must go to count as moving."""
    upright: dict[str, Bounds] = {}
    collisions_end_episodes: bool = False
    randomize: Randomize | None = None

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        if (self.command == "position") != bool(self.joints):
            raise ValueError("`joints` lists the servos of `command: position`, and only those")
        if self.model.startswith("gym:") != (self.base == "none" and self.command == "none"):
            raise ValueError("`base: none` and `command: none` go with `model: gym:ENV_ID`")
        if self.base == "none" and (self.scenery or self.wrap):
            raise ValueError("`scenery` and `wrap` need a MuJoCo model")
        return self

    def to_yaml(self) -> str:
        """With every default written out, so that a later release reads it the same way."""
        return yaml.safe_dump(self.model_dump(mode="json"), sort_keys=False)


class _Loader(yaml.SafeLoader):
    """PyYAML lets the last of two equal keys win, which would hide a user's edit."""

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        keys = Counter(key.value for key, _ in node.value if isinstance(key, yaml.ScalarNode))
        for key in (key for key, count in keys.items() if count > 1):
            raise yaml.YAMLError(f"'{key}' is given twice. Keep one.")
        return super().construct_mapping(node, deep)


def preset_names() -> list[str]:
    return sorted(path.stem for path in PRESETS.glob("*.yaml"))


def parse_robot_file(content: bytes, source: object) -> RobotFile:
    """`source` names the file in messages."""
    if len(content) > MAX_BYTES:
        raise RobotError(f"{source} is over {MAX_BYTES} bytes, too large for a robot file.")
    try:
        return RobotFile.model_validate(yaml.load(content, _Loader))
    except (yaml.YAMLError, RecursionError) as error:
        raise RobotError(f"{source} is not valid YAML: {' '.join(str(error).split())}") from error
    except ValidationError as error:
        raise RobotError(f"{source}: {one_line(error)}") from error
