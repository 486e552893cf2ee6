"""8. Fine-tuning the best skill, against a random start."""

import json

import numpy as np
from matplotlib.figure import Figure

from diayn_serving.arrays import Floats
from diayn_training.finetune import restored_trainer, task_settings, task_trainer
from diayn_training.settings import Settings
from diayn_training.simulation.world import World
from diayn_training.tasks.base import TaskStep
from diayn_training.tasks.builtin import RunForward
from experiments.drawing import band, panels
from experiments.playing import ROBOTS, acting, play
from experiments.skills import OBJECTIVES, RETURNS_FILE, robot_skills, stages
from experiments.trials import Row, Size, Trial, column, grid

STARTS = (*OBJECTIVES, "random")
# Gymnasium's: the reward for staying healthy, and the weight of the control cost.
_TERMS = {"half-cheetah": (0.0, 0.1), "hopper": (1.0, 1e-3), "ant": (1.0, 0.5)}


class GymnasiumsReward(RunForward):
    def reward(self, step: TaskStep) -> Floats:
        healthy, cost = _TERMS[self.world.robot.name]
        return super().reward(step) + healthy - cost * np.square(step.actions).sum(1)


def run(size: Size, robot: str, start: str, seed: int) -> Row:
    """Every start gets the same learner, so that they differ in their weights alone."""
    fresh, world = start == "random", World.load(robot)
    folder = robot_skills(size, robot, "diayn" if fresh else start, seed)
    source, task = restored_trainer(folder, world), GymnasiumsReward(world)
    best = int(np.argmax(json.loads((folder / RETURNS_FILE).read_text())[-1]))
    changes = {"seed": seed} | ({"warmup_steps": Settings().warmup_steps} if fresh else {})
    trainer = task_trainer(source, task, best, task_settings(Settings(), task, changes))
    if not fresh:
        trainer.sac.start_from(source.sac)
    steps, returns = [], []
    for done in stages(trainer, size.steps(300_000), 6):
        steps.append(done)
        played = play(ROBOTS[robot], acting(trainer.policy), np.full(3, best), seed + 2000)
        returns.append(played.returns.mean())
    return {
        "first": returns[0],
        "mean": np.mean(returns),
        "last": returns[-1],
        "steps": steps,
        "returns": returns,
    }


def trials(size: Size) -> list[Trial]:
    return grid(run, robot=ROBOTS, start=STARTS, seed=size.seeds(3))


def draw(rows: list[Row], figure: Figure) -> None:
    for axes, robot in zip(panels(figure, 3), ROBOTS, strict=True):
        for start in STARTS:
            band(axes, rows[0]["steps"], column(rows, "returns", robot=robot, start=start), start)
        axes.set(title=robot, xlabel="steps with the reward", ylabel="return")
    axes.legend()
