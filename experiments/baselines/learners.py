"""The baselines' settings."""

from typing import Any

import numpy as np
import torch
from sb3_contrib import TRPO
from stable_baselines3 import SAC
from stable_baselines3.common.vec_env import VecNormalize

from diayn_training.settings import Settings
from experiments.baselines.vime import Vime


def make_learner(method: str, environment: Any, seed: int) -> Any:
    """SAC has our trainer's networks and updates. TRPO has the batch and step of VIME's paper."""
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    count, ours = environment.num_envs, Settings()
    common: dict[str, Any] = {"gamma": 0.995, "seed": seed, "device": "cpu"}
    if method == "SAC":
        return SAC(
            "MlpPolicy",
            VecNormalize(environment, norm_reward=False),
            learning_rate=1e-3,
            learning_starts=ours.warmup_steps,
            batch_size=ours.batch,
            gradient_steps=count // ours.steps_per_update,
            policy_kwargs={"net_arch": [ours.width] * 2, "optimizer_kwargs": {"fused": True}},
            **common,
        )
    normalised = VecNormalize(Vime(environment) if method == "VIME" else environment, gamma=0.995)
    steps = 5000 // count
    return TRPO(
        "MlpPolicy",
        normalised,
        n_steps=steps,
        batch_size=steps * count // 4,
        n_critic_updates=5,
        cg_max_steps=10,
        target_kl=0.01,
        **common,
    )


def mean_return(learner: Any, environment: Any, deterministic: bool) -> float:
    """Of the first episode in each simulation."""
    seen, count = environment.reset(), environment.num_envs
    returns, running = np.zeros(count), np.ones(count, bool)
    while running.any():
        actions, _ = learner.predict(learner.env.normalize_obs(seen), deterministic=deterministic)
        seen, rewards, ended, _ = environment.step(actions)
        returns += running * rewards
        running &= ~ended
    return float(returns.mean())
