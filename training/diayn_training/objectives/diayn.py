"""DIAYN, as in Eysenbach et al., 2018."""

import math
from typing import Any, ClassVar

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from diayn_training.networks import Mlp, fast_dtype
from diayn_training.objectives.base import Objective
from diayn_training.replay import Batch
from diayn_training.sac import descend
from diayn_training.settings import Settings
from diayn_training.simulation.world import World


def diversity_reward(logits: Tensor, skills: Tensor, log_prior: Tensor) -> Tensor:
    """log q(z | s) - log p(z): positive where the state gives the skill away."""
    return -cross_entropy(logits, skills, reduction="none") - log_prior[skills]


class Diayn(Objective):
    """A fixed uniform prior, and a discriminator on the whole state."""

    defaults: ClassVar[dict[str, Any]] = {
        "entropy_scale": 0.1,
        "discount": 0.99,
        "window_s": 0.0,
        "skill_s": 0.0,
    }
    log_prior: Tensor

    def __init__(self, world: World, settings: Settings) -> None:
        super().__init__(world, settings)
        self._seen = self.seen_columns()
        self.discriminator = Mlp(len(self._seen), settings.width, settings.skills)
        self.register_buffer("log_prior", torch.full((settings.skills,), -math.log(settings.skills)))
        self.to(settings.device)
        self._dtype = fast_dtype(torch.device(settings.device))
        self._weights = list(self.discriminator.parameters())
        self.optimiser: torch.optim.Optimizer = torch.optim.Adam(self._weights, fused=True)

    def seen_columns(self) -> list[int]:
        return self.sensed

    def reward(self, batch: Batch) -> tuple[Tensor, dict[str, Tensor]]:
        logits = self.discriminator(self.normaliser(batch.next_states)[:, self._seen], self._dtype)
        reward = diversity_reward(logits, batch.skills, self.log_prior)
        descend(self.optimiser, self._weights, -reward.mean())
        return reward.detach(), {"objective/accuracy": logits.argmax(1) == batch.skills}


class DiaynOnFeatures(Diayn):
    """The same, with a discriminator that sees only f(s)."""

    def seen_columns(self) -> list[int]:
        return list(range(self.features.start, self.features.stop))
