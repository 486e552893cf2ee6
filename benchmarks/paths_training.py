"""The part of every_path.py that `diayn-train` does."""

import os
from argparse import Namespace
from contextlib import closing
from functools import partial
from itertools import count
from typing import Any
from unittest.mock import patch

from rich.console import Console
from skill_quality import MODELS, model_file, robot_argument
from timing import BIN, beside, command, medians_s, python, show, time_inside, timed

from diayn_training.evaluation.measure import evaluate
from diayn_training.export.writer import bundle_files
from diayn_training.finetune import task_settings, task_trainer
from diayn_training.meta.q_learning import MetaSettings
from diayn_training.meta.trainer import MetaTrainer
from diayn_training.plan import Budget, Plan, make_settings
from diayn_training.report.page import render_report
from diayn_training.run import Run
from diayn_training.simulation.world import World
from diayn_training.tasks.loading import load_task

STEPS, TRAIN = 25_600, BIN / "diayn-train"
PHYSICS = ("diayn_training.simulation.physics.MujocoSimulation.advance",)
NETWORKS = ("torch.bmm", "torch.baddbmm", "torch.addmm", "onnxruntime.InferenceSession.run")
PIXELS = ("PIL.Image.Image.save", "PIL.Image.Image.reduce")
ARITHMETIC = "Its physics and matrix products"


def _learning(name: str, trainer: Any) -> None:
    """The floor shares the work perfectly between the cores, but keeps the products on one."""

    def until(steps: int) -> None:
        while trainer.steps < steps:
            trainer.iterate(0.9)

    until(STEPS)
    with time_inside(*NETWORKS) as products:
        took_s, _ = timed(lambda: until(trainer.steps + STEPS))
    with time_inside(*PHYSICS) as physics, patch.object(trainer, "_learn"):
        until(trainer.steps + STEPS)
    floor_s = max(sum(products), sum(physics) + sum(products) / (os.cpu_count() or 1))
    show(f"`{name}`, {STEPS:,} steps", took_s, ARITHMETIC, floor_s)


def _once(feature: str, call: Any, floor: str, functions: tuple[str, ...]) -> Any:
    with time_inside(*functions) as inside:
        took_s, result = timed(call)
    show(feature, took_s, floor, sum(inside))
    return result


def measure(options: Namespace) -> None:
    show("`diayn-train --help`", medians_s(command(TRAIN, "--help"))[0])
    robot, files = robot_argument(options.robot, options.out), count()
    if options.robot in MODELS:
        model = model_file(options.robot)
        beside(
            "`init`",
            lambda: command(TRAIN, "init", model, "--out", options.out / f"{next(files)}.yaml")(),
            "Loading the model",
            python(f"import mujoco; mujoco.MjModel.from_xml_path({str(model)!r})"),
        )
    start = python("import diayn_training.run")
    beside("`skills`, start-up", start, "Importing torch", python("import torch, mujoco"))

    world, settings = World.load(robot), make_settings({"skills": options.skills})
    plan = Plan(robot=robot, settings=settings, budget=Budget(steps=1))
    with closing(Run.create(options.bundle.parent, plan, world)) as run:
        run.learn(Console(quiet=True))
        task = load_task("run", world)
        _learning("skills", run.trainer)
        tuner = task_trainer(run.trainer, task, 0, task_settings(settings, task, {}))
        _learning("finetune", tuner)
        export = partial(bundle_files, world, run.trainer.policy, settings, plan.recipe(1))
        bundle = run.write_bundle(_once("Export", export, ARITHMETIC, PHYSICS + NETWORKS))
    _learning("meta", MetaTrainer(bundle, task, MetaSettings()))
    scores, rollouts = _once(
        "`evaluate`", partial(evaluate, bundle, 0, world), ARITHMETIC, PHYSICS + NETWORKS
    )
    report = partial(render_report, bundle, world, scores, rollouts, [])
    _once("The report", report, "Scaling and encoding its pictures", PIXELS)
