"""9c. Hurdles and waypoints: a meta-controller over skills, against SAC, TRPO and VIME."""

import tempfile
from contextlib import closing
from pathlib import Path

from matplotlib.figure import Figure
from rich.console import Console

from diayn_training.meta.q_learning import MetaSettings
from diayn_training.meta.run import MetaRun
from diayn_training.plan import Budget
from diayn_training.simulation.world import World
from diayn_training.tasks.loading import load_task
from experiments.drawing import bars, panels
from experiments.skills import AMONG_HURDLES, robot_skills, skill_steps
from experiments.trials import Row, Size, Trial, column, grid

ROBOTS = {"hurdles": "half-cheetah", "waypoints": "ant-gear-30"}
# For the waypoints, the paper gives its discriminator the ant's position.
OURS = {
    "hurdles": ("diayn", "anchored", "diayn-among", "anchored-among"),
    "waypoints": ("diayn-features", "anchored"),
}
BASELINES = ("SAC", "TRPO", "VIME")
STEPS = 1_000_000
"""For each method, with the skills' own training counted in ours."""


def ours(size: Size, task: str, method: str, seed: int) -> Row:
    """With `-among`, the skills are learned among the hurdles, and see what the baselines see."""
    objective = method.removesuffix("-among")
    robot = ROBOTS[task] if objective == method else AMONG_HURDLES
    bundle = str(robot_skills(size, robot, objective, seed) / "bundle")
    horizon_s = 2.5 if robot == AMONG_HURDLES else None
    settings = MetaSettings(
        seed=seed, k=10, horizon_s=horizon_s, simulations=32, choices_per_update=4
    )
    budget = Budget(steps=size.steps(STEPS - skill_steps(robot)))
    with (
        tempfile.TemporaryDirectory() as out,
        closing(MetaRun(Path(out), bundle, task, settings, budget)) as run,
    ):
        run.learn(Console(quiet=True))
        return {"return": run.export().mean_return}


def baseline(size: Size, task: str, method: str, seed: int) -> Row:
    """It is given the better of its returns with and without its exploration noise."""
    from experiments.baselines.environments import TaskEnvironment
    from experiments.baselines.learners import make_learner, mean_return

    loaded = load_task(task, World.load(ROBOTS[task]))
    environment = TaskEnvironment(loaded, 64, seed)
    learner = make_learner(method, environment, seed).learn(size.steps(STEPS))
    trial = TaskEnvironment(loaded, 32, seed + 1000)
    returns = [mean_return(learner, trial, deterministic) for deterministic in (True, False)]
    return {"return": max(returns), "rewards_in_training": environment.earned}


def trials(size: Size) -> list[Trial]:
    seeds = size.seeds(3)
    return [
        *(t for task in ROBOTS for t in grid(ours, task=[task], method=OURS[task], seed=seeds)),
        *grid(baseline, seed=seeds, task=ROBOTS, method=BASELINES),
    ]


def draw(rows: list[Row], figure: Figure) -> None:
    for axes, task in zip(panels(figure, 2), ROBOTS, strict=True):
        methods = (*OURS[task], *BASELINES)
        bars(axes, {name: column(rows, "return", task=task, method=name) for name in methods})
        axes.set(title=task, ylabel="return")
