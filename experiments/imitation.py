"""11. The discriminator picks the skill that is nearest to an expert from another seed."""

import numpy as np
from matplotlib.figure import Figure

from diayn_serving import Model
from experiments.drawing import LABELS, bars, panels
from experiments.playing import ROBOTS, play
from experiments.skills import OBJECTIVES, robot_skills
from experiments.trials import Row, Size, Trial, column, grid

CHOOSERS = ("discriminator", "random skill", "nearest mean", "best possible")
_STEPS = 200


def run(size: Size, robot: str, objective: str, seed: int) -> Row:
    """The distance between two trajectories is the mean distance of their states, step by step."""
    seeds = size.seeds(3)
    teacher = seeds[(seeds.index(seed) + 1) % len(seeds)]
    ours, theirs = (
        Model(robot_skills(size, robot, objective, s) / "bundle") for s in (seed, teacher)
    )
    skills = np.arange(len(ours.bundle.skill_names))
    experts, tried, known = (
        play(ROBOTS[robot], model.bundle.policy, skills, start, _STEPS)
        for model, start in ((theirs, 3000), (ours, 4000), (ours, 5000))
    )
    shown, done, stored = (
        np.pad(p.observations, ((0, _STEPS + 1 - len(p.observations)), (0, 0), (0, 0)), "edge")
        for p in (experts, tried, known)
    )
    distances = np.linalg.norm(shown[:, :, None] - done[:, None], axis=3).mean(0)
    named = [ours.infer(shown[: length + 1, at]).skill for at, length in enumerate(experts.lengths)]
    nearest = np.linalg.norm(shown.mean(0)[:, None] - stored.mean(0), axis=2).argmin(1)
    scores = distances[skills, named], distances, distances[skills, nearest], distances.min(1)
    return {name: values.mean() for name, values in zip(CHOOSERS, scores, strict=True)}


def trials(size: Size) -> list[Trial]:
    return grid(run, robot=ROBOTS, objective=OBJECTIVES, seed=size.seeds(3))


def draw(rows: list[Row], figure: Figure) -> None:
    cases = [(robot, objective) for objective in OBJECTIVES for robot in ROBOTS]
    for axes, (robot, objective) in zip(panels(figure, 3, 2), cases, strict=True):
        bars(axes, {key: column(rows, key, robot=robot, objective=objective) for key in CHOOSERS})
        axes.set(title=f"{robot}, {LABELS[objective]}", ylabel="distance from the expert")
