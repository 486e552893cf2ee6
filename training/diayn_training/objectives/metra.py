"""METRA (Park et al., 2024), with discrete skills."""

import math
from typing import Any, ClassVar

import torch
from torch import Tensor

from diayn_serving.arrays import Floats
from diayn_training.learner import Learner
from diayn_training.networks import Mlp
from diayn_training.objectives.base import Objective
from diayn_training.objectives.costs import FallCost
from diayn_training.replay import Batch
from diayn_training.settings import Settings
from diayn_training.simulation.episodes import Step
from diayn_training.simulation.world import World

_SLACK, _LAMBDA_RATE = 1e-3, 1e-4


def directions(skills: int) -> Tensor:
    """One-hot vectors, moved so that they sum to zero."""
    return (torch.eye(skills) - 1 / skills) * skills / (skills - 1)


class Metra(Objective):
    """Go far along z, in a space phi in which one transition is no longer than 1."""

    defaults: ClassVar[dict[str, Any]] = {
        "skill_s": 0.0,
        "episode_s": 10.0,
        "window_s": 0.25,
        "horizon_s": 5.0,
        "fall_cost": 0.0,
    }
    directions: Tensor
    log_lambda: Tensor

    def __init__(self, world: World, settings: Settings) -> None:
        super().__init__(world, settings)
        self.falls = FallCost(settings, world.robot.period_s)
        observed = len(world.robot.observation)
        self._seen = self.sensed + [observed + self.extras.index(c.name) for c in world.track]
        network = Mlp(len(self._seen), settings.width, settings.skills)
        self.phi = Learner(network, settings)
        self.register_buffer("log_lambda", torch.tensor(math.log(30.0)))
        self.register_buffer("directions", directions(settings.skills))

    def more_extras(self, world: World) -> list[str]:
        # As in its paper, phi sees where the robot is.
        return super().more_extras(world) + [column.name for column in world.track]

    def watch(self, step: Step, progress: float) -> Floats:
        self.falls.watch(step.endings.fell, progress)
        return super().watch(step, progress)

    def reward(self, batch: Batch, progress: float) -> tuple[Tensor, dict[str, Tensor]]:
        both = self.normaliser(torch.cat([batch.states, batch.next_states]))[:, self._seen]
        run = self.phi(both)
        before, after = run.outputs.requires_grad_()[0].chunk(2)
        moved = after - before
        reward = (moved * self.directions[batch.skills]).sum(1)
        slack = (1 - moved.square().mean(1)).clamp(max=_SLACK).mean()
        weight = self.log_lambda.exp()
        self.phi.minimise(run, -reward.mean() - weight * slack)
        self.log_lambda -= _LAMBDA_RATE * slack.detach().sign()
        curves = {"objective/lambda": weight, "objective/fall_cost": self.falls.seconds}
        return self.settings.metra_scale * reward.detach() - self.falls(batch), curves
