"""6. What the skills of three robots do, and what they earn on rewards that they never saw."""

import json

import numpy as np
from matplotlib.figure import Figure

from diayn_serving.bundle import Bundle
from diayn_training.evaluation.measure import evaluate
from experiments.drawing import LABELS, band, panels
from experiments.playing import ROBOTS
from experiments.skills import OBJECTIVES, RETURNS_FILE, robot_skills
from experiments.trials import Row, Size, Trial, column, grid


def run(size: Size, robot: str, objective: str, seed: int) -> Row:
    folder = robot_skills(size, robot, objective, seed)
    measured, _ = evaluate(Bundle(folder / "bundle"), seed + 1000)
    returns = np.array(json.loads((folder / RETURNS_FILE).read_text()))
    return {
        "cells": measured.cells,
        "moving": measured.moving,
        "fall_rate": measured.fall_rate,
        "accuracy": measured.accuracy,
        "lowest_return": returns[-1].min(),
        "highest_return": returns[-1].max(),
        "deviation_before": returns[0].std(),
        "deviation": returns[-1].std(),
        "returns": returns.round(),
    }


def trials(size: Size) -> list[Trial]:
    return grid(run, robot=ROBOTS, objective=OBJECTIVES, seed=size.seeds(3))


def draw(rows: list[Row], figure: Figure) -> None:
    axes = panels(figure, 3, 2)
    for robot, dots, curve in zip(ROBOTS, axes[:3], axes[3:], strict=True):
        for at, objective in enumerate(OBJECTIVES):
            returns = column(rows, "returns", robot=robot, objective=objective)
            for seed, final in enumerate(returns[:, -1]):
                dots.plot(np.full(len(final), at + 0.2 * (seed - 1)), final, f"C{at}.")
            band(curve, np.linspace(0, 1, returns.shape[1]), returns.std(2), objective)
        dots.set_xticks(range(len(OBJECTIVES)), [LABELS[name] for name in OBJECTIVES])
        dots.set(title=robot, ylabel="each skill's return, by seed")
        curve.set(xlabel="share of training", ylabel="deviation of the returns")
    axes[3].legend()
