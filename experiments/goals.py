"""9a. In the square, more skills reach more goals."""

import numpy as np
from matplotlib.figure import Figure

from experiments.drawing import band, panels
from experiments.playing import acting, play
from experiments.skills import OBJECTIVES, small_skills
from experiments.trials import Row, Size, Trial, column, grid
from experiments.worlds import NAVIGATION

COUNTS = (2, 4, 8, 20)
GOALS = np.indices((5, 5)).reshape(2, -1).T / 4


def run(size: Size, objective: str, skills: int, seed: int) -> Row:
    """As in the paper, the meta-controller tries each skill once, and keeps the best."""
    trainer = small_skills(
        NAVIGATION, size.steps(60_000), objective=objective, skills=skills, seed=seed
    )
    seen = play(NAVIGATION, acting(trainer.policy), np.arange(skills), seed).observations[1:]
    returns = -np.square(seen[:, :, None] - GOALS).sum((0, 3))
    return {
        "return": returns.max(0).mean(),
        "at_rest": -len(seen) * np.square(0.5 - GOALS).sum(1).mean(),
    }


def trials(size: Size) -> list[Trial]:
    return grid(run, objective=OBJECTIVES, skills=COUNTS, seed=size.seeds(3))


def draw(rows: list[Row], figure: Figure) -> None:
    (axes,) = panels(figure, 1)
    for objective in OBJECTIVES:
        returns = [column(rows, "return", objective=objective, skills=count) for count in COUNTS]
        band(axes, COUNTS, np.array(returns).T, objective)
    axes.axhline(rows[0]["at_rest"], color="grey", label="staying in the centre")
    axes.set(xlabel="skills", ylabel="mean return for 25 goals", xticks=COUNTS)
    axes.legend()
