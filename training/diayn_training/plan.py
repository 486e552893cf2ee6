"""What a run is asked to do: its robot, its settings and its budget."""

import shlex
from collections.abc import Mapping
from importlib.metadata import version
from typing import Any, Self, TypeVar

from pydantic import PositiveFloat, PositiveInt, ValidationError, model_validator

from diayn_serving.errors import one_line
from diayn_serving.manifest import Recipe, Skill
from diayn_serving.robot import Record
from diayn_training.errors import RunError
from diayn_training.objectives import OBJECTIVES
from diayn_training.settings import Settings
from diayn_training.simulation.robot_file import nearest

DEFAULT_MINUTES = 10.0
_OPTIONS = {
    "skills": ("skills", "seed", "objective", "device"),
    "meta": ("seed", "k"),
    "finetune": ("seed", "device"),
}
_Settings = TypeVar("_Settings", bound=Record)


def make_settings(changes: Mapping[str, Any]) -> Settings:
    """The objective's defaults, with these changes."""
    objective = changes.get("objective", Settings().objective)
    if objective not in OBJECTIVES:
        raise RunError(f"There is no objective '{objective}'. {nearest(objective, OBJECTIVES)}")
    return checked_settings(Settings, {**OBJECTIVES[objective].defaults, **changes})


def checked_settings(kind: type[_Settings], values: Mapping[str, Any]) -> _Settings:
    for key in values.keys() - kind.model_fields.keys():
        raise RunError(f"There is no setting '{key}'. {nearest(key, kind.model_fields)}")
    try:
        return kind(**values)
    except ValidationError as error:
        raise RunError(one_line(error)) from error


class Budget(Record):
    """How long to learn for. Only a number of steps gives a run that can be repeated exactly."""

    minutes: PositiveFloat | None = None
    steps: PositiveInt | None = None

    @model_validator(mode="after")
    def _just_one(self) -> Self:
        if (self.minutes is None) == (self.steps is None):
            raise ValueError("give --minutes or --steps, and not both")
        return self

    def progress(self, steps: int, elapsed_s: float) -> float:
        return steps / self.steps if self.steps else elapsed_s / (60 * (self.minutes or 0))


def make_budget(minutes: float | None, steps: int | None) -> Budget | None:
    """None where neither is given."""
    try:
        return None if minutes is None and steps is None else Budget(minutes=minutes, steps=steps)
    except ValidationError as error:
        raise RunError(one_line(error)) from error


class Plan(Record):
    """Stored in the run's folder, so that --resume needs no other option."""

    format_version: int = 1
    robot: str
    settings: Settings
    budget: Budget
    like: tuple[Skill, ...] = ()
    """The catalogue of the bundle whose numbers and names are to keep their meaning."""

    def recipe(self, steps: int) -> Recipe:
        defaults = make_settings({"objective": self.settings.objective})
        words = ["skills", self.robot, *(["--like", "OLD_BUNDLE"] if self.like else [])]
        return make_recipe(words, self.budget, self.settings, defaults, steps)


def make_recipe(
    words: list[str], budget: Budget, settings: Record, defaults: Record, steps: int
) -> Recipe:
    """`words` start the command. It names no folder and no time, so equal runs give equal ones."""
    options = _OPTIONS[words[0]]
    words = ["diayn-train", *words, "--out", "OUT" if "RUN" in words else "RUN"]
    for key, value in budget.model_dump(exclude_none=True).items():
        words += [f"--{key}", f"{value:.15g}"]
    values = settings.model_dump(mode="json")
    for key, value in values.items():
        if key in options:
            words += [f"--{key}", str(value)]
        elif value != getattr(defaults, key):
            words += ["--set", f"{key}={'null' if value is None else value}"]
    libraries = {name: version(name) for name in ("diayn-skills", "mujoco", "torch")}
    return Recipe(command=shlex.join(words), steps=steps, settings=values, libraries=libraries)
