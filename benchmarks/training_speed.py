"""Steps per second on HalfCheetah: our trainer beside Stable-Baselines3's SAC, in one run.

Both have the same networks, batch, update ratio, return length and number of simulations.
Needs the `benchmarks` dependency group.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from stable_baselines3 import SAC
from stable_baselines3.common.env_util import make_vec_env

from diayn_training.plan import make_settings
from diayn_training.simulation.world import World
from diayn_training.trainer import Trainer

Advance = Callable[[int], None]
"""Trains for this many more steps."""


def ours(**changes: Any) -> Advance:
    trainer = Trainer(World.load("half-cheetah"), make_settings(changes))

    def advance(steps: int) -> None:
        torch.set_num_threads(1)
        for _ in range(steps // trainer.settings.simulations):
            trainer.iterate(0.5)

    return advance


def stable_baselines(threads: int) -> Advance:
    settings = make_settings({})
    model = SAC(
        "MlpPolicy",
        make_vec_env("HalfCheetah-v5", settings.simulations),
        buffer_size=settings.replay,
        learning_starts=settings.warmup_steps,
        batch_size=settings.batch,
        gradient_steps=settings.simulations // settings.steps_per_update,
        n_steps=round(20 * settings.window_s),
        target_update_interval=2,
        policy_kwargs={"net_arch": [settings.width] * 2, "optimizer_kwargs": {"fused": True}},
        device="cpu",
    )

    def advance(steps: int) -> None:
        torch.set_num_threads(threads)
        model.learn(steps, reset_num_timesteps=False)

    return advance


CONTENDERS: dict[str, Callable[[], Advance]] = {
    "ours": ours,
    "ours, --objective diayn": partial(ours, objective="diayn"),
    "ours, in float32 with the actor in every update": partial(ours, bfloat16=False, actor_every=1),
    "Stable-Baselines3, 1 torch thread": partial(stable_baselines, 1),
    "Stable-Baselines3, 2 torch threads": partial(stable_baselines, 2),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=25_600, help="in each round")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    contenders = {name: make() for name, make in CONTENDERS.items()}
    speeds: dict[str, list[float]] = {name: [] for name in contenders}
    for advance in contenders.values():
        advance(make_settings({}).warmup_steps + 1280)
    for _ in range(options.rounds):
        for name, advance in contenders.items():
            started = time.perf_counter()
            advance(options.steps)
            speeds[name].append(options.steps / (time.perf_counter() - started))
    peer = max(statistics.median(v) for name, v in speeds.items() if name.startswith("Stable"))
    for name, values in speeds.items():
        median = statistics.median(values)
        spread = f"{min(values):,.0f} to {max(values):,.0f}"
        print(f"{name}: {median:,.0f} steps/s ({spread}), {median / peer:.2f} times the best peer")


if __name__ == "__main__":
    main()
