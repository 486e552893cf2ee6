"""Skills for the experiments, from the product's trainer."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from diayn_serving.atomic import atomically
from diayn_serving.bundle import write_bundle
from diayn_training.checkpoint import History, save_checkpoint
from diayn_training.export.writer import bundle_files
from diayn_training.plan import Budget, Plan, make_settings
from diayn_training.run import CHECKPOINT_FILE, PLAN_FILE
from diayn_training.simulation.world import World
from diayn_training.trainer import Trainer
from experiments.playing import ROBOTS, acting, play
from experiments.trials import Size

OBJECTIVES = ("diayn", "anchored")
AMONG_HURDLES = "cheetah-among-hurdles"
RETURNS_FILE = "returns.json"
_SMALL = {"width": 64, "batch": 256, "simulations": 32, "steps_per_update": 32}
# Few skills, so that each gets much practice. The default's are held long, to reach their speed.
_FEW: dict[str, Any] = {"skills": 3, "batch": 256, "steps_per_update": 32}
_AMONG_HURDLES = {"diayn": _FEW, "anchored": _FEW | {"skill_s": 10.0, "anchor_width": 0.6}}


def train(trainer: Trainer, steps: int, share: float = 1.0) -> Trainer:
    """Up to this share of a run of `steps`."""
    while trainer.steps < steps * share:
        trainer.iterate(trainer.steps / steps)
    return trainer


def stages(trainer: Trainer, steps: int, count: int) -> Iterator[int]:
    """Trains for `steps`. It pauses at the start, and after each of `count` equal parts."""
    return (train(trainer, steps, part / count).steps for part in range(count + 1))


def small_trainer(environment: str, **changes: Any) -> Trainer:
    """For a Gymnasium environment with a few observations."""
    settings = make_settings(_SMALL | {"warmup_steps": 3200} | changes)
    return Trainer(World.load(f"gym:{environment}"), settings)


def small_skills(environment: str, steps: int, **changes: Any) -> Trainer:
    return train(small_trainer(environment, **changes), steps)


def skill_steps(robot: str) -> int:
    return 900_000 if robot == AMONG_HURDLES else 500_000


def robot_skills(size: Size, robot: str, objective: str, seed: int) -> Path:
    """The folder of a run of skills, which is trained the first time that it is asked for.

    With `diayn-features`, f(s) is the position on the floor, as in the paper.
    """
    folder = size.work / f"{robot}-{objective}-{seed}"
    with FileLock(f"{folder}.lock"):
        if not folder.exists():
            world = World.load(robot)
            if objective == "diayn-features":
                file = world.file.model_copy(update={"features": world.file.track})
                world = World(file, world.packed_model)
            changes = {"objective": objective, "seed": seed, "replay": size.steps(250_000)}
            changes |= _AMONG_HURDLES[objective] if robot == AMONG_HURDLES else {}
            settings = make_settings(changes | {"discriminator_updates": size.steps(1000) + 1})
            plan = Plan(
                robot=robot, settings=settings, budget=Budget(steps=size.steps(skill_steps(robot)))
            )
            with atomically(folder) as draft:
                _train(draft, world, plan)
    return folder


def _train(folder: Path, world: World, plan: Plan) -> None:
    trainer, skills = Trainer(world, plan.settings, threads=1), np.arange(plan.settings.skills)
    returns = []
    for _ in stages(trainer, plan.budget.steps or 0, 4):
        if name := ROBOTS.get(plan.robot):
            played = play(name, acting(trainer.policy), skills, plan.settings.seed + 1000)
            returns.append(played.returns.tolist())
    files = bundle_files(world, trainer.policy, plan.settings, plan.recipe(trainer.steps))
    write_bundle(folder / "bundle", files)
    save_checkpoint(folder / CHECKPOINT_FILE, trainer, History())
    (folder / PLAN_FILE).write_text(plan.model_dump_json())
    (folder / RETURNS_FILE).write_text(json.dumps(returns))
