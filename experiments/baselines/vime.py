"""VIME: the task's reward, plus what each step teaches a model of the dynamics."""

from collections import deque
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.vec_env import VecEnvWrapper

from diayn_training.networks import Normaliser
from experiments.baselines.dynamics import Dynamics

_ETA, _POOL, _EPOCH_STEPS, _UPDATES, _BATCH = 1e-4, 100_000, 5000, 100, 128
# In median gains. As the median falls, rare states come to be worth hundreds, and then a learner
# gives up the task's reward so as not to end its episode.
_MOST_GAIN = 10.0


class Vime(VecEnvWrapper):  # type: ignore[misc]
    def __init__(self, environment: Any) -> None:
        super().__init__(environment)
        (observed,), (actions,) = self.observation_space.shape, self.action_space.shape
        hidden = [32] if observed < 5 else [64, 64]
        self._sizes = [observed + actions, observed]
        self._model = Dynamics([observed + actions, *hidden, observed])
        self._optimiser = torch.optim.Adam(self._model.parameters(), 1e-3, fused=True)
        self._normaliser = Normaliser(sum(self._sizes))
        self._pool: deque[torch.Tensor] = deque(maxlen=_POOL // self.num_envs)
        self._medians: deque[float] = deque(maxlen=10)
        self._steps = 0

    def reset(self) -> Any:
        self._before = self.venv.reset()
        return self._before

    def step_async(self, actions: Any) -> None:
        self._actions = actions
        self.venv.step_async(actions)

    def step_wait(self) -> Any:
        after, rewards, ended, infos = self.venv.step_wait()
        arrived = [i.get("terminal_observation", row) for row, i in zip(after, infos, strict=True)]
        parts = [self._before, self._actions, np.array(arrived) - self._before]
        self._pool.append(rows := torch.tensor(np.hstack(parts), dtype=torch.float32))
        self._before, self._steps = after, self._steps + 1
        if self._medians:
            gains = self._gain(rows).numpy() / np.mean(self._medians)
            rewards = rewards + _ETA * np.minimum(gains, _MOST_GAIN)
        if self._steps % (_EPOCH_STEPS // self.num_envs) == 0:
            self._fit()
        return after, rewards, ended, infos

    def _gain(self, rows: torch.Tensor) -> torch.Tensor:
        # The learner collects its steps with gradients turned off.
        with torch.enable_grad():
            return self._model.information_gain(*self._normaliser(rows).split(self._sizes, 1))

    def _fit(self) -> None:
        pool = torch.cat(list(self._pool))
        newest = pool[-_EPOCH_STEPS:]
        self._normaliser.update(newest)
        for _ in range(_UPDATES):
            rows = self._normaliser(pool[torch.randint(len(pool), (_BATCH,))])
            x, wanted = rows.split(self._sizes, 1)
            self._optimiser.zero_grad()
            with torch.enable_grad():
                self._model.loss(x, wanted, len(pool)).backward()
            self._optimiser.step()
        self._medians.append(float(self._gain(newest).median()))
