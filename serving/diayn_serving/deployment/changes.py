"""What a new bundle would change for those who call the old one."""

import math
from dataclasses import dataclass

from diayn_serving.errors import DeploymentError
from diayn_serving.manifest import Manifest, Skill
from diayn_serving.robot import Robot

MOST_SHIFT, MOST_MORE_FALLS = 0.25, 0.5

_PARTS = {"name": "name", "rate_hz": "rate", "command_mode": "command mode", "base": "base"}


def require_same_robot(old: Robot, new: Robot) -> None:
    """Drivers, controllers and callers are set up for all of this. Only `upright` may change."""
    differences = [
        f"its {_PARTS[key]} is {value}, not {getattr(old, key)}"
        if key in _PARTS
        else f"it differs in `{key}`"
        for key, value in new
        if key != "upright" and value != getattr(old, key)
    ]
    if differences:
        raise DeploymentError(
            f"The bundle is for another robot than {old.name} as deployed: "
            f"{'; '.join(differences)}. Deploy it to a new repository, and restart with that."
        )


@dataclass(frozen=True)
class SkillChange:
    old: Skill | None
    new: Skill | None
    shift: float = 0.0
    """How far its f(s) has moved, as a share of the old skills' spread."""
    fault: str = ""


@dataclass(frozen=True)
class Changes:
    skills: list[SkillChange]
    faults: list[str]
    """Those that would mislead a caller."""


def compare(old: Manifest, new: Manifest) -> Changes:
    points = [list(skill.features.values()) for skill in old.skills]
    centre = [math.fsum(column) / len(points) for column in zip(*points, strict=True)]
    spread = math.sqrt(math.fsum(math.dist(point, centre) ** 2 for point in points) / len(points))
    skills = [_compare(skill, new, spread or 1.0) for skill in old.skills]
    skills += [SkillChange(None, skill) for skill in new.skills[len(old.skills) :]]
    faults = [f"{c.old.name} {c.fault}" for c in skills if c.old and c.fault]
    for kind, before, after in (("task", old.tasks, new.tasks), ("view", old.views, new.views)):
        kept = {part.name for part in after}
        faults += [f"the {kind} {part.name} has gone" for part in before if part.name not in kept]
    rules = {task.name: task.rules for task in new.tasks}
    faults += [
        f"the task {task.name} has another course or end"
        for task in old.tasks
        if (now := rules.get(task.name))
        and (now.course, now.success) != (task.rules.course, task.rules.success)
    ]
    return Changes(skills, faults)


def _compare(old: Skill, manifest: Manifest, spread: float) -> SkillChange:
    if old.id >= len(manifest.skills):
        return SkillChange(old, None, fault="has vanished")
    new = manifest.skills[old.id]
    if list(new.features) != list(old.features):
        return SkillChange(old, new, fault="is measured by another f(s)")
    shift = math.dist(old.features.values(), new.features.values()) / spread
    fault = ""
    if new.name != old.name:
        fault = f"is no longer the name of skill {old.id}"
    elif shift > MOST_SHIFT:
        fault = "does something else"
    elif new.fall_rate - old.fall_rate > MOST_MORE_FALLS:
        fault = "now falls"
    return SkillChange(old, new, shift, fault)
