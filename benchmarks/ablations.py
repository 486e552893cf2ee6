"""Train for a fixed number of steps with each change in turn, and print a Markdown table.

    python benchmarks/ablations.py ant --steps 1000000 fall_cost=0 lead=0,window_s=0

A first row has the defaults, unless --no-default. The policy is measured in torch, with no export.
Results do not depend on the machine's load, so one run goes on each core.
"""

import argparse
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import torch
from skill_quality import robot_argument

from diayn_serving.arrays import Floats, Ints
from diayn_training.evaluation.measure import REPEATS, by_skill, count_cells
from diayn_training.evaluation.rollouts import roll_out, steady_schedule, switching_schedule
from diayn_training.plan import make_settings
from diayn_training.simulation.world import World
from diayn_training.trainer import Trainer

HEADINGS = ["Change", "Cells", "Moving", "Falls", "Falls, switching", "Roughness", "Drift, rad/s"]


def measure(robot: str, steps: int, seed: int, change: str) -> list[str]:
    changes = dict(word.split("=") for word in change.split(",") if word)
    world, settings = World.load(robot), make_settings({"seed": seed, **changes})
    trainer = Trainer(world, settings, threads=1)
    while trainer.steps < steps:
        trainer.iterate(trainer.steps / steps)

    def act(observations: Floats, skills: Ints) -> Floats:
        return trainer.policy(torch.from_numpy(observations), torch.from_numpy(skills)).numpy()

    rng, count = np.random.default_rng(seed + 1000), settings.skills
    steady = roll_out(world, act, steady_schedule(world.robot, count, REPEATS), rng)
    switching = roll_out(world, act, switching_schedule(world.robot, count, REPEATS, 1.0, rng), rng)
    distances = np.linalg.norm(by_skill(steady.displacements, count), axis=1)
    changed = np.diff(steady.actions, axis=0)[steady.alive[1:]]
    turning = np.abs(steady.mean(steady.features)[:, -1])
    return [
        f"`{change}`" if change else "none",
        str(count_cells(steady, world.file.cell)),
        str((distances > world.file.cell).sum()),
        f"{steady.fell.mean():.0%}",
        f"{switching.fell.mean():.0%}",
        f"{np.sqrt(np.square(changed).mean()):.2f}",
        # Most skills are meant to go straight.
        f"{np.median(turning):.2f}" if world.turns else "",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("robot", help="as for skill_quality.py")
    parser.add_argument("changes", nargs="*", metavar="KEY=VALUE[,KEY=VALUE]")
    parser.add_argument("--steps", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=201)
    parser.add_argument("--no-default", action="store_true")
    options = parser.parse_intermixed_args()
    changes = options.changes if options.no_default else ["", *options.changes]
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor() as pool:
        robot = robot_argument(options.robot, Path(folder))
        print(f"| {' | '.join(HEADINGS)} |\n{'|---' * len(HEADINGS)}|")
        for row in pool.map(partial(measure, robot, options.steps, options.seed), changes):
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
