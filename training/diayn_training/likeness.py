"""`--like`: checking that a run can keep an earlier bundle's meanings."""

from typing import Any

from diayn_serving.deployment.changes import require_same_robot
from diayn_serving.manifest import Manifest
from diayn_training.errors import RunError
from diayn_training.simulation.world import World


def settings_like(old: Manifest, world: World, changes: dict[str, Any]) -> dict[str, Any]:
    """The changes, with the old bundle's number of skills."""
    require_same_robot(old.robot, world.robot)
    if (names := list(old.skills[0].features)) != [column.name for column in world.features]:
        raise RunError(f"--like needs the old bundle's features: {', '.join(names)}.")
    kept = {"skills": len(old.skills), "objective": "anchored"}
    for key in (key for key in kept if str(changes.get(key, kept[key])) != str(kept[key])):
        raise RunError(f"With --like, {key} must be {kept[key]}.")
    return changes | kept
