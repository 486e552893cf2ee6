"""Skills in Gymnasium's own environments, whose rewards they never saw."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np
import torch
from scipy.spatial.distance import pdist
from scipy.stats import entropy

from diayn_serving.arrays import Bools, Floats, Ints
from diayn_training.policy import Policy, SquashedGaussian

Act = Callable[[Floats, Ints], Floats]
ROBOTS = {"half-cheetah": "HalfCheetah-v5", "hopper": "Hopper-v5", "ant": "Ant-v5"}
CLASSIC = {"pendulum": "InvertedPendulum-v5", "mountain-car": "MountainCarContinuous-v0"}


def acting(policy: Policy, explore: bool = False) -> Act:
    def act(observations: Floats, skills: Ints) -> Floats:
        rows, chosen = torch.from_numpy(observations), torch.from_numpy(skills)
        if not explore:
            return policy(rows, chosen).numpy()
        draw = SquashedGaussian(policy.output(rows, chosen), torch.randn(len(rows), policy.actions))
        return policy.action(rows, draw.choices).numpy()

    return act


@dataclass(frozen=True)
class Played:
    observations: Floats
    """(T, N, d). An episode that has ended stays in its last state."""
    returns: Floats
    lengths: Ints
    terminated: Bools


def play(name: str, act: Act, skills: Ints, seed: int, steps: int | None = None) -> Played:
    """An episode for each of `skills`."""
    options: dict[str, Any] = {"include_cfrc_ext_in_observation": False} if name == "Ant-v5" else {}
    with closing(gymnasium.make(name, steps, disable_env_checker=True, **options)) as first:
        copies = [gymnasium.make(first.spec) for _ in skills]  # type: ignore[arg-type]
    rows = np.array([e.reset(seed=seed + at)[0] for at, e in enumerate(copies)], np.float32)
    returns, lengths = np.zeros(len(skills)), np.zeros(len(skills), int)
    terminated, timed_out = np.zeros((2, len(skills)), bool)
    seen = [rows.copy()]
    while len(running := np.flatnonzero(~(terminated | timed_out))):
        for at, action in zip(running, act(rows[running], skills[running]), strict=True):
            rows[at], reward, terminated[at], timed_out[at], _ = copies[at].step(action)
            returns[at] += float(reward)
        lengths[running] += 1
        seen.append(rows.copy())
    return Played(np.array(seen), returns, lengths, terminated)


def spread(points: Floats) -> float:
    """The mean distance between two of these (N, d) points."""
    return float(pdist(points).mean())


def information(counts: Floats | Ints) -> float:
    """I(S; Z) in nats, from (skills, states) visits."""
    return float(entropy(counts.sum(0)) + entropy(counts.sum(1)) - entropy(counts.ravel()))
