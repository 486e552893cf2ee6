"""METRA (Park et al., 2024), with discrete skills."""

import math
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from diayn_training.networks import Mlp, fast_dtype
from diayn_training.objectives.base import Objective
from diayn_training.replay import Batch
from diayn_training.sac import descend
from diayn_training.settings import Settings
from diayn_training.simulation.world import World

_SLACK = 1e-3


def directions(skills: int) -> Tensor:
    """One-hot vectors, moved so that they sum to zero."""
    return (torch.eye(skills) - 1 / skills) * skills / (skills - 1)


class Metra(Objective):
    """Go far along z, in a space phi in which one transition is no longer than 1."""

    defaults: ClassVar[dict[str, Any]] = {"skill_s": 0.0, "episode_s": 10.0}
    directions: Tensor

    def __init__(self, world: World, settings: Settings) -> None:
        super().__init__(world, settings)
        observed = len(world.robot.observation)
        self._seen = self.sensed + [observed + self.extras.index(c.name) for c in world.track]
        self.phi = Mlp(len(self._seen), settings.width, settings.skills)
        self.log_lambda = nn.Parameter(torch.tensor(math.log(30.0)))
        self.register_buffer("directions", directions(settings.skills))
        self.to(settings.device)
        self._weights = [*self.phi.parameters(), self.log_lambda]
        self.optimiser: torch.optim.Optimizer = torch.optim.Adam(self._weights, fused=True)

    def more_extras(self, world: World) -> list[str]:
        # As in its paper, phi sees where the robot is.
        return super().more_extras(world) + [column.name for column in world.track]

    def reward(self, batch: Batch) -> tuple[Tensor, dict[str, Tensor]]:
        both = self.normaliser(torch.cat([batch.states, batch.next_states]))[:, self._seen]
        # In float32: the reward is a small difference between large numbers.
        before, after = self.phi(both).chunk(2)
        moved = after - before
        reward = (moved * self.directions[batch.skills]).sum(1)
        slack = (1 - moved.square().mean(1)).clamp(max=_SLACK).mean()
        weight = self.log_lambda.detach().exp()
        loss = -reward.mean() - weight * slack + self.log_lambda * slack.detach()
        descend(self.optimiser, self._weights, loss)
        reward = reward.detach() * self.settings.x.get("ms", 1.0) + self.settings.x.get("b", 0.0)
        return reward, {"objective/lambda": weight}
