"""Names for skills, from what they measurably do."""

import re
from collections import Counter

import numpy as np

from diayn_serving.arrays import Floats
from diayn_serving.catalogue import STAND
from diayn_training.simulation.world import World

_TURNING_RAD_S = 0.3
_COMPASS = [
    "forward",
    "forward-left",
    "left",
    "backward-left",
    "backward",
    "backward-right",
    "right",
    "forward-right",
]
_SIDES = [("in", "forward"), ("right", "left"), ("low", "high")]


def name_skills(world: World, features: Floats, displacements: Floats) -> list[str]:
    """Unique names, from each skill's mean f(s) and displacement. Of namesakes, the first in
    strength keeps the plain name and the others get -2, -3 and so on."""
    distance = np.linalg.norm(displacements, axis=1)
    still = distance <= world.file.cell
    if world.travels:
        names, strength = _gaits(features, still, world.turns)
    elif [column.name for column in world.features] == ["tip.pos.x", "tip.pos.y", "tip.pos.z"]:
        names, strength = _reaches(features, still)
    else:
        names, strength = _extremes(features, [column.name for column in world.features])
    strength = np.where(np.array(names) == STAND, -distance, strength)
    seen: Counter[str] = Counter()
    for skill in np.argsort(-strength, kind="stable"):
        seen[names[skill]] += 1
        if (rank := seen[names[skill]]) > 1:
            names[skill] += f"-{rank}"
    return names


def _gaits(features: Floats, still: Floats, turns: bool) -> tuple[list[str], Floats]:
    velocity = features[:, 0] + 1j * (features[:, 1] if features.shape[1] > 1 else 0)
    speed = np.abs(velocity)
    names = np.array(_COMPASS, object)[np.round(np.angle(velocity) / (np.pi / 4)).astype(int) % 8]
    names[still.astype(bool)] = STAND
    if turns:
        names[features[:, 2] > _TURNING_RAD_S] = "turn-left"
        names[features[:, 2] < -_TURNING_RAD_S] = "turn-right"
    for direction in _COMPASS:
        group = np.flatnonzero(names == direction)
        if len(group) > 1:
            tiers = np.minimum(3 * speed[group] / speed[group].max(), 2).astype(int)
            if tiers.min() < 2:
                names[group] += np.array(["-slow", "", "-fast"], object)[tiers]
    return names.tolist(), speed


def _reaches(features: Floats, still: Floats) -> tuple[list[str], Floats]:
    offsets = features - features.mean(0)
    names = []
    for offset, stands in zip(offsets, still, strict=True):
        clear = np.abs(offset) >= 0.5 * np.abs(offset).max()
        words = [_SIDES[axis][int(offset[axis] > 0)] for axis in np.flatnonzero(clear)]
        names.append(STAND if stands else "-".join(["reach", *words]))
    return names, np.linalg.norm(offsets, axis=1)


def _extremes(features: Floats, columns: list[str]) -> tuple[list[str], Floats]:
    """After the column in which each skill stands out most."""
    scores = (features - features.mean(0)) / (features.std(0) + 1e-9)
    names = [
        f"{re.sub(r'[^a-z0-9]+', '-', columns[at].lower())}-{'high' if row[at] > 0 else 'low'}"
        for row, at in zip(scores, np.abs(scores).argmax(1), strict=True)
    ]
    return names, np.abs(scores).max(1)
