"""3. Skills share a hallway, and part in the room beyond."""

import numpy as np
from matplotlib.figure import Figure

from experiments.drawing import band, panels, paths
from experiments.playing import acting, play, spread
from experiments.skills import OBJECTIVES, small_skills
from experiments.trials import Row, Size, Trial, column, grid, select
from experiments.worlds import HALLWAY, HALLWAY_HALF_WIDTH, HALLWAY_LENGTH

SKILLS = 6


def run(size: Size, objective: str, seed: int) -> Row:
    trainer = small_skills(
        HALLWAY, size.steps(100_000), objective=objective, skills=SKILLS, seed=seed
    )
    seen = play(HALLWAY, acting(trainer.policy), np.arange(SKILLS), seed).observations
    through = seen[-1, :, 0] >= HALLWAY_LENGTH
    apart = [spread(row[through]) if through.sum() > 1 else 0.0 for row in seen[:41]]
    return {
        "in_the_room": int(through.sum()),
        "apart_at_step_5": apart[5],
        "apart_at_step_40": apart[40],
        "apart": apart,
        "paths": seen[:41:2].swapaxes(0, 1).round(2),
    }


def trials(size: Size) -> list[Trial]:
    return grid(run, objective=OBJECTIVES, seed=size.seeds(5))


def draw(rows: list[Row], figure: Figure) -> None:
    *maps, curve = panels(figure, 3)
    x = np.array([0, 1, 1, 1, 1]) * HALLWAY_LENGTH + (0, 0, 0, 1, 1)
    y = np.array([HALLWAY_HALF_WIDTH, HALLWAY_HALF_WIDTH, 0.5, 0.5, 0])
    for axes, objective in zip(maps, OBJECTIVES, strict=True):
        axes.plot(x, y, x, -y, color="grey")
        paths(axes, select(rows, objective=objective)[0]["paths"], objective)
        band(curve, range(41), column(rows, "apart", objective=objective), objective)
    curve.set(xlabel="step of the episode", ylabel="distance between skills\nthat reach the room")
    curve.legend()
