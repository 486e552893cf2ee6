"""7. A learned prior, as in VIC, comes to draw only a few of the skills."""

import numpy as np
from matplotlib.figure import Figure
from scipy.stats import entropy

from diayn_training.objectives.diayn import Diayn
from experiments.drawing import band, panels
from experiments.playing import CLASSIC, ROBOTS
from experiments.skills import small_trainer, stages
from experiments.trials import Row, Size, Trial, column, grid

TASKS = {"half-cheetah": ROBOTS["half-cheetah"], **CLASSIC}
PRIORS = {"diayn": "fixed prior", "vic": "learned prior"}
SKILLS = 50


def run(size: Size, task: str, objective: str, seed: int) -> Row:
    trainer = small_trainer(TASKS[task], objective=objective, skills=SKILLS, seed=seed)
    assert isinstance(trainer.objective, Diayn)
    steps, effective = [], []
    for done in stages(trainer, size.steps(450_000), 15):
        steps.append(done)
        effective.append(np.exp(entropy(trainer.objective.log_prior.exp().numpy())))
    return {"effective_skills": effective[-1], "steps": steps, "effective": effective}


def trials(size: Size) -> list[Trial]:
    # A fixed prior has exp H(z) = 50 by its definition: one run shows the line.
    fixed = grid(run, task=TASKS, objective=["diayn"], seed=size.seeds(1))
    return fixed + grid(run, task=TASKS, objective=["vic"], seed=size.seeds(3))


def draw(rows: list[Row], figure: Figure) -> None:
    for axes, task in zip(panels(figure, 3, sharey=True), TASKS, strict=True):
        for objective, label in PRIORS.items():
            values = column(rows, "effective", task=task, objective=objective)
            band(axes, rows[0]["steps"], values, label)
        axes.set(title=task, xlabel="training steps", ylabel="exp H(z)", ylim=(0, SKILLS + 2))
    axes.legend()
