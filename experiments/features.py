"""10. A discriminator on f(s), the ant's position, against one on its whole state."""

import numpy as np
from matplotlib.figure import Figure

from diayn_serving.bundle import Bundle
from diayn_training.evaluation.measure import REPEATS, evaluate
from experiments.drawing import panels, paths
from experiments.skills import robot_skills
from experiments.trials import Row, Size, Trial, grid, select

OBJECTIVES = ("diayn", "diayn-features", "anchored")


def run(size: Size, objective: str, seed: int) -> Row:
    bundle = Bundle(robot_skills(size, "ant-gear-30", objective, seed) / "bundle")
    measured, rollouts = evaluate(bundle, seed + 1000)
    steps = np.minimum(np.arange(0, len(rollouts.alive), 20)[:, None], rollouts.lengths - 1)
    lines = rollouts.positions[steps, np.arange(steps.shape[1])]
    return {
        "cells": measured.cells,
        "moving": measured.moving,
        "distance": np.mean([skill.distance for skill in measured.skills]),
        "paths": lines[:, ::REPEATS].swapaxes(0, 1).round(1),
    }


def trials(size: Size) -> list[Trial]:
    return grid(run, objective=OBJECTIVES, seed=size.seeds(3))


def draw(rows: list[Row], figure: Figure) -> None:
    maps = panels(figure, 3, sharex=True, sharey=True)
    for axes, objective in zip(maps, OBJECTIVES, strict=True):
        paths(axes, select(rows, objective=objective)[0]["paths"], objective)
        axes.set(xlabel="x, m", ylabel="y, m")
