"""Fine-tuning a half-cheetah run on `run`, beside the same SAC from scratch.

    python benchmarks/finetuning.py RUN --seeds 301 302 303

For each, it prints the return in Gymnasium's HalfCheetah-v5 as it learns, and the steps to 4,000.
"""

import argparse
import tempfile
from contextlib import closing
from pathlib import Path

import gymnasium
import numpy as np
import torch

from diayn_training.finetune import FinetuneRun, restored_trainer, task_settings, task_trainer
from diayn_training.plan import Budget
from diayn_training.settings import Settings
from diayn_training.tasks.builtin import RunForward
from diayn_training.trainer import Trainer

TARGET, EPISODES, EVERY = 4000, 3, 25_000


def gymnasium_return(trainer: Trainer, seed: int) -> float:
    """The mean over a few episodes of the deterministic policy, control cost included."""
    skills, total = torch.from_numpy(trainer.skills[:EPISODES]), 0.0
    with closing(gymnasium.make_vec("HalfCheetah-v5", EPISODES, "sync")) as environments:
        observations, _ = environments.reset(seed=seed + 1000)
        for _ in range(1000):
            actions = trainer.policy(torch.tensor(observations, dtype=torch.float32), skills)
            observations, rewards, *_ = environments.step(actions.numpy())
            total += float(np.mean(rewards))
    return total


def report(label: str, trainer: Trainer, steps: int, seed: int) -> None:
    curve = {0: gymnasium_return(trainer, seed)}
    for mark in range(EVERY, steps + 1, EVERY):
        while trainer.steps < mark:
            trainer.iterate(trainer.steps / steps)
        curve[mark] = gymnasium_return(trainer, seed)
    first = next((f"{mark:,}" for mark, value in curve.items() if value >= TARGET), "over that")
    values = " ".join(f"{value:.0f}" for value in curve.values())
    print(f"{label}, seed {seed}, of {steps:,} steps: {first} to {TARGET}. {values}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("run", type=Path, help="of `diayn-train skills half-cheetah`")
    parser.add_argument("--seeds", type=int, nargs="+", default=[301, 302, 303])
    parser.add_argument("--steps", type=int, default=400_000)
    parser.add_argument("--no-scratch", action="store_true")
    options = parser.parse_args()
    budget = Budget(steps=options.steps)
    for seed in options.seeds:
        with (
            tempfile.TemporaryDirectory() as out,
            closing(FinetuneRun(Path(out), options.run, "run", {"seed": seed}, budget)) as run,
        ):
            report("fine-tuned", run.trainer, options.steps, seed)
        if not options.no_scratch:
            task = RunForward(world := run.trainer.world)
            source = restored_trainer(options.run, world)
            changes = {"seed": seed, "warmup_steps": Settings().warmup_steps}
            scratch = task_trainer(source, task, 0, task_settings(source.settings, task, changes))
            report("from scratch", scratch, options.steps, seed)


if __name__ == "__main__":
    main()
