"""The default: DIAYN's reward, from a discriminator whose form has a slope from the first step."""

import math

import numpy as np
import torch
from torch import Tensor

from diayn_serving.arrays import Floats
from diayn_training.objectives.anchors import Anchors, PlaceAnchors, VelocityAnchors
from diayn_training.objectives.base import Objective
from diayn_training.objectives.costs import FallCost, Leaning, caution, turning_error
from diayn_training.replay import Batch
from diayn_training.settings import Settings
from diayn_training.simulation.episodes import Step
from diayn_training.simulation.world import World

_LEAST_REWARD = -5.0


def anchored_log_q(features: Tensor, anchors: Tensor, width: float) -> Tensor:
    """(N, skills): log q(z | s), for q in proportion to exp(-|f(s) - a_z| / width)."""
    return (torch.cdist(features, anchors) / -width).log_softmax(1)


def anchored_reward(features: Tensor, skills: Tensor, anchors: Tensor, width: float) -> Tensor:
    """log q(z | s), less the lower of log p(z) and its value at f(s) = 0.

    So no skill earns less than 0 at rest, and one that is to rest has something to lose by falling.
    """
    log_q = anchored_log_q(torch.cat([features, torch.zeros_like(features[:1])]), anchors, width)
    baseline = log_q[-1].clamp(max=-math.log(len(anchors)))
    return (log_q[:-1] - baseline).gather(1, skills[:, None])[:, 0].clamp(min=_LEAST_REWARD)


class Anchored(Objective):
    """Its signals are f(s) and leaning: it rewards a window's mean."""

    def __init__(self, world: World, settings: Settings, anchors: Anchors | None = None) -> None:
        super().__init__(world, settings)
        kind = VelocityAnchors if world.travels else PlaceAnchors
        self.anchors = anchors or kind(world, settings)
        self.falls = FallCost(settings, world.robot.period_s)
        self._leaning = Leaning(world, [*world.robot.observation_names, *self.extras])
        self._lean_cost = settings.lean_cost / (4 if world.file.pace == "fast" else 1)
        self.signal_width = len(world.features) + 1
        self._turning = world.turns

    def codes(self) -> Tensor:
        places = torch.column_stack([self.anchors.points, 2 * self.anchors.turns]).cpu()
        return torch.cat([super().codes(), 2 * places], 1)

    def begin(self, explored: Batch) -> None:
        self.anchors.place(explored.states[:, self.features])

    def watch(self, step: Step, progress: float) -> Floats:
        features = step.states[:, self.features]
        self.anchors.follow(features, step.restarted, progress)
        self.falls.watch(step.endings.fell, progress)
        return np.column_stack([features, self._leaning(step.states)])

    def reward(self, batch: Batch, progress: float) -> tuple[Tensor, dict[str, Tensor]]:
        settings, anchors = self.settings, self.anchors
        features = anchors.normalise(batch.signals)
        reward = anchored_reward(features, batch.skills, anchors.points, settings.anchor_width)
        style = self._lean_cost * batch.signals[:, -1]
        if self._turning:
            miss = batch.signals[:, -2] - anchors.turns[batch.skills]
            style += settings.turn_cost * turning_error(miss)
        curves = {"objective/scale": anchors.scale, "objective/fall_cost": self.falls.seconds}
        return reward - caution(progress) * style - self.falls(batch), curves
