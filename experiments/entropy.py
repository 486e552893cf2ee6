"""4. A larger alpha trades being told apart for exploring."""

import numpy as np
from matplotlib.figure import Figure

from experiments.drawing import band, panels
from experiments.playing import acting, information, play
from experiments.skills import small_skills
from experiments.trials import Row, Size, Trial, column, grid
from experiments.worlds import NAVIGATION

ALPHAS, SKILLS, REPEATS, BINS = (0.01, 0.1, 1.0, 10.0), 6, 20, 10


def run(size: Size, alpha: float, seed: int) -> Row:
    changes = {"objective": "diayn", "skills": SKILLS, "entropy_scale": alpha, "seed": seed}
    trainer = small_skills(NAVIGATION, size.steps(60_000), **changes)
    skills = np.arange(SKILLS).repeat(REPEATS)
    seen = play(NAVIGATION, acting(trainer.policy, explore=True), skills, seed).observations
    cells = np.minimum(seen * BINS, BINS - 1).astype(int) @ (BINS, 1)
    visits = np.array(
        [np.bincount(cells[:, skills == z].ravel(), minlength=BINS**2) for z in range(SKILLS)]
    )
    return {
        "information": information(visits),
        "cells": float(np.mean([len(np.unique(episode)) for episode in cells.T])),
    }


def trials(size: Size) -> list[Trial]:
    return grid(run, alpha=ALPHAS, seed=size.seeds(5))


def draw(rows: list[Row], figure: Figure) -> None:
    labels = {"information": "I(S; Z), nats", "cells": "cells of 100 visited in an episode"}
    for axes, (key, label) in zip(panels(figure, 2), labels.items(), strict=True):
        band(axes, ALPHAS, np.array([column(rows, key, alpha=alpha) for alpha in ALPHAS]).T)
        axes.set(xscale="log", xlabel="alpha", ylabel=label)
