"""DIAYN with the learned prior of Variational Intrinsic Control (Gregor et al., 2016)."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import one_hot

from diayn_serving.arrays import Ints
from diayn_training.objectives.diayn import Diayn
from diayn_training.replay import Batch
from diayn_training.settings import Settings
from diayn_training.simulation.world import World

_AVERAGING = 0.002


class Vic(Diayn):
    """p(z) is proportional to exp E[log q(z | s)], so skills that are told apart are drawn more."""

    mean_log_q: Tensor

    def __init__(self, world: World, settings: Settings) -> None:
        super().__init__(world, settings)
        self.register_buffer("mean_log_q", self.log_prior.clone())

    def draw(self, rng: np.random.Generator, count: int) -> Ints:
        prior = self.log_prior.double().softmax(0).cpu().numpy()
        return rng.choice(len(prior), count, p=prior)

    def reward(self, batch: Batch, progress: float) -> tuple[Tensor, dict[str, Tensor]]:
        reward, curves = super().reward(batch, progress)
        log_q = reward + self.log_prior[batch.skills]
        # A product, because a GPU adds scattered values in no fixed order.
        members = one_hot(batch.skills, len(self.log_prior)).to(log_q)
        counts = members.sum(0)
        # A skill that the batch lacks keeps its value.
        self.mean_log_q.lerp_(log_q @ members / counts.clamp(min=1), _AVERAGING * counts.sign())
        self.log_prior.copy_(self.mean_log_q.log_softmax(0))
        effective = torch.exp(-(self.log_prior.exp() * self.log_prior).sum())
        return reward, curves | {"objective/effective_skills": effective}
