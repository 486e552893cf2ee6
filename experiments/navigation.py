"""2. In a square, the skills move away from one another."""

import numpy as np
from matplotlib.figure import Figure
from scipy.spatial.distance import pdist

from experiments.drawing import band, panels, paths
from experiments.playing import acting, play, spread
from experiments.skills import OBJECTIVES, small_trainer, stages
from experiments.trials import Row, Size, Trial, column, grid, select
from experiments.worlds import NAVIGATION

SKILLS = 6


def run(size: Size, objective: str, seed: int) -> Row:
    trainer = small_trainer(NAVIGATION, objective=objective, skills=SKILLS, seed=seed)
    steps, spreads = [], []
    for done in stages(trainer, size.steps(60_000), 6):
        seen = play(NAVIGATION, acting(trainer.policy, True), np.arange(SKILLS), seed).observations
        steps.append(done)
        spreads.append(spread(places := seen[50:].mean(0)))
    return {
        "spread_before": spreads[0],
        "spread": spreads[-1],
        "nearest": float(pdist(places).min()),
        "steps": steps,
        "spreads": spreads,
        "paths": seen[:30:2].swapaxes(0, 1).round(2),
    }


def trials(size: Size) -> list[Trial]:
    return grid(run, objective=OBJECTIVES, seed=size.seeds(5))


def draw(rows: list[Row], figure: Figure) -> None:
    *maps, curve = panels(figure, 3)
    for axes, objective in zip(maps, OBJECTIVES, strict=True):
        paths(axes, select(rows, objective=objective)[0]["paths"], objective)
        axes.set(xlim=(-0.05, 1.05), ylim=(-0.05, 1.05))
        band(curve, rows[0]["steps"], column(rows, "spreads", objective=objective), objective)
    curve.set(xlabel="training steps", ylabel="mean distance between skills")
    curve.legend()
