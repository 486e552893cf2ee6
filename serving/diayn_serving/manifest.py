"""The schema of a bundle's `manifest.json`."""

import hashlib
import json
from typing import Annotated, Any, Self

from pydantic import (
    Field,
    JsonValue,
    PositiveFloat,
    PositiveInt,
    StringConstraints,
    model_validator,
)

from diayn_serving.columns import known_columns
from diayn_serving.robot import Record, Robot
from diayn_serving.task import Rules

FORMAT_VERSION = 1
MANIFEST_FILE = "manifest.json"
POLICY_FILE = "policy.onnx"

FileName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$")]
TASK_NAME = r"^[a-z][a-z0-9-]{0,63}$"


class Recipe(Record):
    """How the bundle was made."""

    command: str
    steps: int
    settings: dict[str, JsonValue]
    libraries: dict[str, str]


class Skill(Record):
    """An entry of the catalogue, with what the skill did when the bundle was made."""

    id: int
    name: str
    features: dict[str, float]
    """The mean of each column of f(s)."""
    displacement: tuple[float, ...]
    """Where it ended, from where it started."""
    fall_rate: float
    recipe: Recipe | None = None
    """Of a skill that was fine-tuned later."""


class View(Record):
    """A set of columns from which a skill can be recognised, and the graph that does it."""

    name: str
    columns: tuple[str, ...]
    file: FileName
    evidence_scale: PositiveFloat
    evidence_power: float = Field(ge=0, le=1)
    """Steps are not independent: T of them count as `evidence_scale * T ** evidence_power`."""
    novelty_threshold: float
    """A trajectory whose mean surprise is above this is none of ours."""
    brief_margin: float = 0.0
    """Added to that for less than two seconds of motion, whose mean varies more."""


class Task(Record):
    """A task, and the meta-controller that picks skills for it."""

    name: Annotated[str, StringConstraints(pattern=TASK_NAME)]
    file: FileName
    rules: Rules
    skill_steps: PositiveInt
    """k: for how many control periods each chosen skill runs."""
    recipe: Recipe


class Probe(Record):
    """A test vector: inputs of one graph, and what torch gave for them."""

    file: FileName
    inputs: dict[str, list[JsonValue]]
    outputs: dict[str, list[JsonValue]]


class Manifest(Record):
    format_version: int
    version: str
    """A digest of everything else here, the file hashes included."""
    files: dict[FileName, str]
    """The SHA-256 of every other file in the bundle."""
    robot: Robot
    skills: tuple[Skill, ...] = Field(min_length=1)
    views: tuple[View, ...] = Field(min_length=1)
    tasks: tuple[Task, ...] = ()
    recipe: Recipe
    test_vectors: tuple[Probe, ...]

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        if [skill.id for skill in self.skills] != list(range(len(self.skills))):
            raise ValueError("skills must be numbered from 0, in order")
        if len({skill.name for skill in self.skills}) != len(self.skills):
            raise ValueError("two skills have the same name")
        if len({task.name for task in self.tasks}) != len(self.tasks):
            raise ValueError("two tasks have the same name")
        graphs = {POLICY_FILE, *(v.file for v in self.views), *(t.file for t in self.tasks)}
        if graphs != {probe.file for probe in self.test_vectors} or not graphs <= set(self.files):
            raise ValueError("every graph needs a hash and test vectors")
        named = {*self.robot.observation_names, *self.robot.upright}
        named.update(name for view in self.views for name in view.columns)
        named.update(name for task in self.tasks for name in task.rules.columns)
        if unknown := named - set(known_columns(self.robot)):
            raise ValueError(f"the robot has no column {', '.join(sorted(unknown))}")
        robot = self.robot
        strangers = set(robot.actuator_names) - set(robot.joint_names)
        if strangers and robot.command_mode != "none":
            raise ValueError(f"the robot has no joint {', '.join(sorted(strangers))}")
        self._check_widths(POLICY_FILE, obs=len(robot.observation), actions=len(robot.actuators))
        for view in self.views:
            self._check_widths(view.file, obs=len(view.columns), log_probs=len(self.skills))
        for task in self.tasks:
            # Skills that were added later are not among its choices.
            choices = min(self._width(task.file, "values"), len(self.skills)) or 1
            seen = len(robot.observation) + task.rules.width
            self._check_widths(task.file, obs=seen, values=choices)
        return self

    def _width(self, file: str, name: str) -> int:
        """The test vectors are replayed on the graph, so they vouch for its shapes."""
        probe = next(probe for probe in self.test_vectors if probe.file == file)
        rows = (probe.inputs | probe.outputs).get(name)
        return len(rows[0]) if rows and isinstance(rows[0], list) else 0

    def _check_widths(self, file: str, **widths: int) -> None:
        for name, width in widths.items():
            if self._width(file, name) != width:
                raise ValueError(f"'{name}' of {file} does not have the shape (N, {width})")


def version_of(document: dict[str, Any]) -> str:
    """The version of a manifest as parsed from JSON, so that later schemas give the same one."""
    content = {key: value for key, value in document.items() if key != "version"}
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:12]
