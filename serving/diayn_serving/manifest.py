"""The schema of a bundle's `manifest.json`."""

import hashlib
import json
from typing import Annotated, Any, Self

from pydantic import Field, JsonValue, PositiveFloat, StringConstraints, model_validator

from diayn_serving.columns import known_columns
from diayn_serving.robot import Record, Robot

FORMAT_VERSION = 1
MANIFEST_FILE = "manifest.json"
POLICY_FILE = "policy.onnx"

FileName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$")]


class Skill(Record):
    """An entry of the catalogue, with what the skill did when the bundle was made."""

    id: int
    name: str
    features: dict[str, float]
    """The mean of each column of f(s)."""
    displacement: tuple[float, ...]
    """Where it ended, from where it started."""
    fall_rate: float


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


class Recipe(Record):
    """How the bundle was made."""

    command: str
    steps: int
    settings: dict[str, JsonValue]
    libraries: dict[str, str]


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
    recipe: Recipe
    test_vectors: tuple[Probe, ...]

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        if [skill.id for skill in self.skills] != list(range(len(self.skills))):
            raise ValueError("skills must be numbered from 0, in order")
        if len({skill.name for skill in self.skills}) != len(self.skills):
            raise ValueError("two skills have the same name")
        graphs = {POLICY_FILE, *(view.file for view in self.views)}
        if graphs != {probe.file for probe in self.test_vectors} or not graphs <= set(self.files):
            raise ValueError("every graph needs a hash and test vectors")
        named = {*self.robot.observation_names, *self.robot.upright}
        named.update(name for view in self.views for name in view.columns)
        if unknown := named - set(known_columns(self.robot)):
            raise ValueError(f"the robot has no column {', '.join(sorted(unknown))}")
        robot = self.robot
        strangers = set(robot.actuator_names) - set(robot.joint_names)
        if strangers and robot.command_mode != "none":
            raise ValueError(f"the robot has no joint {', '.join(sorted(strangers))}")
        self._check_widths(POLICY_FILE, obs=len(robot.observation), actions=len(robot.actuators))
        for view in self.views:
            self._check_widths(view.file, obs=len(view.columns), log_probs=len(self.skills))
        return self

    def _check_widths(self, file: str, **widths: int) -> None:
        """The test vectors are replayed on the graph, so they vouch for its shapes."""
        probe = next(probe for probe in self.test_vectors if probe.file == file)
        for name, width in widths.items():
            rows = (probe.inputs | probe.outputs).get(name)
            if not rows or not isinstance(rows[0], list) or len(rows[0]) != width:
                raise ValueError(f"'{name}' of {file} does not have the shape (N, {width})")


def version_of(document: dict[str, Any]) -> str:
    """The version of a manifest as parsed from JSON, so that later schemas give the same one."""
    content = {key: value for key, value in document.items() if key != "version"}
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:12]
