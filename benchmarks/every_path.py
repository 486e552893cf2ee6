"""Each feature that has no benchmark of its own, in seconds, beside its floor.

    python benchmarks/every_path.py ROBOT [--skills K]

ROBOT is as for skill_quality.py. Its skills are trained only briefly: their quality is no matter.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from rich.console import Console
from skill_quality import MODELS, WORK, robot_argument

from diayn_serving.bundle import Bundle
from diayn_serving.deployment.live import LiveModel
from diayn_serving.deployment.repository import deploy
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

BIN, STEPS = Path(sys.executable).parent, 25_600
OPEN = "import glob, sys, onnxruntime as o; [o.InferenceSession(f) for f in glob.glob(sys.argv[1])]"


def timed(call: Callable[[], Any]) -> tuple[float, Any]:
    started = time.perf_counter()
    result = call()
    return time.perf_counter() - started, result


def command_s(*words: object) -> float:
    """The best of three."""
    line = [str(word) for word in words]
    return min(
        timed(lambda: subprocess.run(line, check=True, capture_output=True))[0] for _ in "123"
    )


def show(feature: str, seconds: float, floor: str = "", floor_s: float = 0.0) -> None:
    beside = f", {seconds / floor_s:.1f} times {floor} ({floor_s:.2f})" if floor else ""
    print(f"{feature}: {seconds:.2f}{beside}", flush=True)


def learning_s(trainer: Any) -> float:
    """For `STEPS`, once updates have begun."""

    def until(steps: int) -> None:
        while trainer.steps < steps:
            trainer.iterate(0.9)

    until(STEPS)
    return timed(lambda: until(trainer.steps + STEPS))[0]


def physics_s(world: World, size: int, steps: int) -> float:
    simulation, rng = world.simulation(size, np.random.default_rng(0)), np.random.default_rng(1)
    low, high = np.array([actuator.range for actuator in world.robot.actuators]).T
    homes = np.array([actuator.offset for actuator in world.robot.actuators])
    commands = homes + 0.1 * (high - low) * rng.uniform(-1, 1, (steps, size, len(low)))
    return timed(lambda: [simulation.advance(each) for each in commands])[0]  # type: ignore[func-returns-value]


def time_training(robot: str, skills: int, folder: Path) -> Bundle:
    world, settings = World.load(robot), make_settings({"skills": skills})
    plan = Plan(robot=robot, settings=settings, budget=Budget(steps=1))
    with closing(Run.create(folder, plan, world)) as run:
        run.learn(Console(quiet=True))
        floor = "its physics", physics_s(world, 128, STEPS // 128)
        show(f"skills, {STEPS:,} steps", learning_s(run.trainer), *floor)
        task = load_task("run", world)
        tuner = task_trainer(run.trainer, task, 0, task_settings(settings, task, {}))
        show(f"finetune, {STEPS:,} steps", learning_s(tuner), *floor)
        took_s, files = timed(
            lambda: bundle_files(world, run.trainer.policy, settings, plan.recipe(1))
        )
        show("export", took_s)
        bundle = run.write_bundle(files)
    show(f"meta, {STEPS:,} steps", learning_s(MetaTrainer(bundle, task, MetaSettings())), *floor)
    took_s, (evaluation, rollouts) = timed(lambda: evaluate(bundle, world=world))
    steps, size = rollouts.alive.shape
    show("evaluate", took_s, "its physics", 2 * physics_s(world, size, steps))
    show("report", timed(lambda: render_report(bundle, world, evaluation, rollouts, []))[0])
    return bundle


def time_serving(bundle: Bundle, folder: Path) -> None:
    floor = "opening the graphs", command_s(sys.executable, "-c", OPEN, bundle.path / "*.onnx")
    np.save(rows := folder / "rows.npy", np.zeros((1000, len(bundle.robot.observation))))
    for words in (
        ("inspect", bundle.path),
        ("infer", rows, "--model", bundle.path),
        ("deploy", bundle.path, folder / "models"),
    ):
        show(f"diayn {words[0]}", command_s(BIN / "diayn", *words), *floor)
    deploy("builtin:half-cheetah", folder / "live")
    with closing(LiveModel(folder / "live", lambda _: None)) as live:
        version, started = deploy("builtin:cheetah-hurdles", folder / "live"), time.perf_counter()
        while live.model.bundle.version != version:
            time.sleep(0.002)
        show("reload", time.perf_counter() - started)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("robot")
    parser.add_argument("--skills", type=int, default=16)
    options = parser.parse_args()
    for name in ("diayn", "diayn-train"):
        show(f"{name} --help", command_s(BIN / name, "--help"))
    with tempfile.TemporaryDirectory() as scratch:
        robot = robot_argument(options.robot, folder := Path(scratch))
        if options.robot in MODELS:
            requirement, member = MODELS[options.robot]
            model = WORK / requirement.partition("=")[0] / member
            load = f"import mujoco; mujoco.MjModel.from_xml_path({str(model)!r})"
            floor = "loading the model", command_s(sys.executable, "-c", load)
            (again := folder / "again").mkdir()
            show("init", timed(lambda: robot_argument(options.robot, again))[0], *floor)
        time_serving(time_training(robot, options.skills, folder / "run"), folder)


if __name__ == "__main__":
    main()
