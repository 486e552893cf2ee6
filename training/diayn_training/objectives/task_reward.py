"""A task's reward, for one skill. Fine-tuning alone uses it."""

from collections import deque

import numpy as np
import torch
from torch import Tensor

from diayn_serving.arrays import Floats, Ints
from diayn_training.objectives.base import Objective
from diayn_training.replay import Batch
from diayn_training.settings import Settings
from diayn_training.simulation.episodes import Step
from diayn_training.tasks.base import Task
from diayn_training.tasks.referee import Referee


class TaskReward(Objective):
    """It shows the networks what `source` did, so that they can start from that run's weights."""

    signal_width = 1

    def __init__(self, task: Task, settings: Settings, source: Objective, skill: int) -> None:
        self._extras = source.extras
        super().__init__(task.world, settings)
        self._codes, self._skill, size = source.codes(), skill, settings.simulations
        self._referee = Referee(task, size, np.random.default_rng(settings.seed))
        self._fresh = np.ones(size, bool)
        self._means: deque[float] = deque(maxlen=100)

    def more_extras(self, world: object) -> list[str]:
        return self._extras

    def codes(self) -> Tensor:
        return self._codes

    def draw(self, rng: np.random.Generator, count: int) -> Ints:
        return np.full(count, self._skill)

    def watch(self, step: Step, progress: float) -> Floats:
        if self._fresh.any():
            self._referee.begin(self._fresh, step.state)
        self._fresh = step.restarted
        rewards, _ = self._referee.score(step.state, step.actions, step.endings)
        self._means.append(float(rewards.mean()))
        return rewards[:, None]

    def reward(self, batch: Batch, progress: float) -> tuple[Tensor, dict[str, Tensor]]:
        pace = sum(self._means) / len(self._means)
        return batch.signals[:, 0], {"task/return": torch.tensor(pace * self._referee.rules.steps)}
