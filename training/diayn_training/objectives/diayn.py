"""DIAYN, as in Eysenbach et al., 2018."""

import math
from typing import Any, ClassVar

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from diayn_training.learner import Learner
from diayn_training.networks import Mlp
from diayn_training.objectives.base import Objective
from diayn_training.replay import Batch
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
        "noise_s": 0.0,
        "draft_share": 0.0,
    }
    log_prior: Tensor

    def __init__(self, world: World, settings: Settings) -> None:
        super().__init__(world, settings)
        self._seen = self.seen_columns()
        network = Mlp(len(self._seen), settings.width, settings.skills)
        self.discriminator = Learner(network, settings)
        self.register_buffer(
            "log_prior", torch.full((settings.skills,), -math.log(settings.skills))
        )

    def seen_columns(self) -> list[int]:
        return self.sensed

    def reward(self, batch: Batch, progress: float) -> tuple[Tensor, dict[str, Tensor]]:
        run = self.discriminator(self.normaliser(batch.next_states)[:, self._seen])
        logits = run.outputs.requires_grad_()[0]
        reward = diversity_reward(logits, batch.skills, self.log_prior)
        self.discriminator.minimise(run, -reward.mean())
        return reward.detach(), {"objective/accuracy": logits.argmax(1) == batch.skills}


class DiaynOnFeatures(Diayn):
    """The same, with a discriminator that sees only f(s)."""

    def seen_columns(self) -> list[int]:
        return list(range(self.features.start, self.features.stop))
