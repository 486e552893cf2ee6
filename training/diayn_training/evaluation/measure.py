"""Judging a bundle by what its skills do, since frozen poses can be told apart perfectly."""

from dataclasses import dataclass

import numpy as np

from diayn_serving.arrays import Floats
from diayn_serving.bundle import Bundle
from diayn_serving.inference.answers import infer_skill
from diayn_serving.recording import Recording
from diayn_training.evaluation.rollouts import (
    DURATION_S,
    Rollouts,
    roll_out,
    steady_schedule,
    switching_schedule,
)
from diayn_training.simulation.world import World

REPEATS = 3


@dataclass(frozen=True)
class SkillScore:
    id: int
    name: str
    displacement: list[float]
    distance: float
    """The length of the mean displacement."""
    speed: float
    turning: float | None
    """In rad/s, where f(s) has it."""
    fall_rate: float
    effort: float
    roughness: float
    """The RMS change of an action in one step."""
    accuracy: float


@dataclass(frozen=True)
class Evaluation:
    version: str
    cells: int
    moving: int
    fall_rate: float
    accuracy: float
    switching_fall_rate: float
    """With the skill drawn again at random every second."""
    separation: float
    """The least distance between two skills' mean displacements."""
    skills: list[SkillScore]
    confusion: list[list[int]]
    """For each skill, how many of its rollouts were given to each skill."""
    warnings: list[str]


def count_cells(rollouts: Rollouts, side: float) -> int:
    visited = np.concatenate([rollouts.start, rollouts.positions[rollouts.alive]])
    return len(np.unique(np.floor(visited / side), axis=0))


def by_skill(values: Floats, skills: int) -> Floats:
    """The mean over each skill's rollouts, for (N, ...) values from a steady schedule."""
    return values.reshape(skills, -1, *values.shape[1:]).mean(1)


def evaluate(
    bundle: Bundle, seed: int = 0, world: World | None = None
) -> tuple[Evaluation, Rollouts]:
    """Run every skill three times for ten seconds, on the bundle's ONNX files."""
    world = world or World.of_bundle(bundle)
    robot, count, rng = world.robot, len(bundle.skill_names), np.random.default_rng(seed)
    rollouts = roll_out(world, bundle.policy, steady_schedule(robot, count, REPEATS), rng)
    switches = switching_schedule(robot, count, REPEATS, 1.0, rng)
    switching = roll_out(world, bundle.policy, switches, rng)

    confusion = np.zeros((count, count), int)
    for index, length in enumerate(rollouts.lengths):
        rows = rollouts.observations[: max(length, 1), index]
        named = infer_skill(bundle, Recording.of(rows)).skill
        confusion[rollouts.skills[0, index], named] += 1
    scores = _score_skills(bundle, world, rollouts, confusion.diagonal() / REPEATS)
    ends = np.array([score.displacement for score in scores])
    apart = np.linalg.norm(ends[:, None] - ends, axis=2) + np.diag(np.full(count, np.inf))
    return Evaluation(
        version=bundle.version,
        cells=count_cells(rollouts, world.file.cell),
        moving=sum(score.distance > world.file.cell for score in scores),
        fall_rate=float(rollouts.fell.mean()),
        accuracy=float(confusion.trace() / confusion.sum()),
        switching_fall_rate=float(switching.fell.mean()),
        separation=float(apart.min()),
        skills=scores,
        confusion=confusion.tolist(),
        warnings=find_faults(scores, apart, world.file.cell),
    ), rollouts


def _score_skills(
    bundle: Bundle, world: World, rollouts: Rollouts, accuracy: Floats
) -> list[SkillScore]:
    count = len(bundle.skill_names)
    displacement = by_skill(rollouts.displacements, count)
    distance = np.linalg.norm(displacement, axis=1)
    features = by_skill(rollouts.mean(rollouts.features), count)
    along = features[:, : features.shape[1] - world.turns]
    speed = np.linalg.norm(along, axis=1) if world.travels else distance / DURATION_S
    changes = np.diff(rollouts.actions, axis=0, prepend=rollouts.actions[:1])
    roughness = np.sqrt(by_skill(rollouts.mean(changes**2).mean(1), count))
    effort = by_skill(rollouts.mean(rollouts.efforts)[:, 0], count)
    falls = by_skill(rollouts.fell.astype(float), count)
    return [
        SkillScore(
            id=skill,
            name=name,
            displacement=displacement[skill].tolist(),
            distance=float(distance[skill]),
            speed=float(speed[skill]),
            turning=float(features[skill, -1]) if world.turns else None,
            fall_rate=float(falls[skill]),
            effort=float(effort[skill]),
            roughness=float(roughness[skill]),
            accuracy=float(accuracy[skill]),
        )
        for skill, name in enumerate(bundle.skill_names)
    ]


def find_faults(scores: list[SkillScore], apart: Floats, cell: float) -> list[str]:
    """What a mean would hide. `apart` is the distance between each two skills' ends."""
    still = sorted(
        (s for s in scores if s.distance <= cell and not s.name.startswith("turn-")),
        key=lambda score: score.distance,
    )
    faults = []
    if len(still) == len(scores):
        faults.append("Nothing moves: every skill ends where it starts, whatever the accuracy.")
    elif len(still) > 1:
        # One skill is meant to stand still.
        faults.append(f"Dead skills, which go nowhere: {', '.join(s.name for s in still[1:])}.")
    moving = [score for score in scores if score.distance > cell]
    twins = [
        f"{later.name} (as {twin.name})"
        for index, later in enumerate(moving)
        if (twin := next((s for s in moving[:index] if apart[s.id, later.id] < cell), None))
    ]
    if twins:
        faults.append(f"Duplicate skills, which end where another does: {', '.join(twins)}.")
    if falling := [f"{s.name} ({s.fall_rate:.0%})" for s in scores if s.fall_rate > 0]:
        faults.append(f"Falling skills: {', '.join(falling)}.")
    return faults
