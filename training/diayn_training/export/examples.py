"""Labelled motion of the final policy, for the discriminators to be fitted to."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from diayn_serving.arrays import Bools, Floats, Ints
from diayn_serving.columns import ColumnReader
from diayn_training.evaluation.fleet import BatchPolicy
from diayn_training.simulation.episodes import Episodes
from diayn_training.simulation.world import World

_EPISODE_S, _SKILL_S, _SETTLING_S = 12.0, 2.0, 1.5


@dataclass(frozen=True)
class Examples:
    """N transitions, as the robot's sensors report them."""

    before: Floats
    after: Floats
    skills: Ints
    settled: Bools
    """Whether the skill has had time to reach its own f(s)."""
    flailing: Floats
    """Some states that random actions reached."""


def gather_examples(
    world: World,
    policy: BatchPolicy,
    skills: int,
    columns: Sequence[str],
    rows: int,
    rng: np.random.Generator,
) -> Examples:
    """About this many rows."""
    low, high = np.array(world.robot.action_ranges).T

    def flail(observations: Floats, _: Ints) -> Floats:
        return rng.uniform(low, high, (len(observations), len(low)))

    before, after, labels, settled = _run(world, policy, skills, columns, rows, rng)
    flailing = _run(world, flail, 1, columns, rows // 10, rng)[1]
    return Examples(before, after, labels, settled, flailing)


def _run(
    world: World,
    policy: BatchPolicy,
    skills: int,
    columns: Sequence[str],
    rows: int,
    rng: np.random.Generator,
) -> list[NDArray[Any]]:
    """A third of the robots keep one skill, and the rest keep changing."""
    robot = world.robot
    steps = max(2, round(_EPISODE_S * robot.rate_hz))
    size = skills * max(3, math.ceil(rows / steps / skills))
    simulation, read = world.simulation(size, rng), ColumnReader.as_observed(robot, columns)
    episodes = Episodes(robot, simulation, [], math.inf)
    running, ages = np.arange(size) % skills, np.zeros(size)
    chances = (np.arange(size) // skills % 3 > 0) * robot.period_s / _SKILL_S
    before, log = read(simulation.sense(simulation.state())), []
    for _ in range(steps):
        simulation.advance(episodes.commands(policy(episodes.states, running)))
        step = episodes.finish()
        after, kept = read(simulation.sense(step.state)), ~step.endings.blew_up
        pair = (values[kept].astype(np.float32) for values in (before, after))
        log.append((*pair, running[kept], ages[kept] >= _SETTLING_S))
        change = rng.random(size) < chances
        running = np.where(change, rng.integers(skills, size=size), running)
        ages = np.where(change | step.restarted, 0, ages + robot.period_s)
        before = after
        if step.restarted.any():
            before = read(simulation.sense(simulation.state()))
    return [np.concatenate(part) for part in zip(*log, strict=True)]
