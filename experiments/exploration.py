"""9b. A check of our VIME, on the sparse mountain car where its paper shows that it helps."""

import numpy as np
from matplotlib.figure import Figure

from experiments.drawing import band, panels
from experiments.trials import Row, Size, Trial, column, grid

METHODS, PARTS = ("TRPO", "VIME"), 10


def run(size: Size, method: str, seed: int) -> Row:
    from experiments.baselines.environments import sparse_mountain_car
    from experiments.baselines.learners import make_learner

    learner, steps = make_learner(method, sparse_mountain_car(seed), seed), size.steps(200_000)
    reached = []
    for _ in range(PARTS):
        learner.learn(steps // PARTS, reset_num_timesteps=False)
        reached.append(np.mean([episode["r"] for episode in learner.ep_info_buffer] or [0.0]))
    marks = steps * np.arange(1, PARTS + 1) // PARTS
    return {"success": reached[-1], "steps": marks, "reached": reached}


def trials(size: Size) -> list[Trial]:
    return grid(run, method=METHODS, seed=size.seeds(5))


def draw(rows: list[Row], figure: Figure) -> None:
    (axes,) = panels(figure, 1)
    for method in METHODS:
        band(axes, rows[0]["steps"], column(rows, "reached", method=method), method)
    axes.set(xlabel="steps", ylabel="episodes that reach the top")
    axes.legend()
