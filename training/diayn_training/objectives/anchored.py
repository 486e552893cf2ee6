"""The default: DIAYN's reward, from a discriminator whose form has a slope from the first step."""

import math

import numpy as np
import torch
from torch import Tensor

from diayn_serving.arrays import Floats, Ints
from diayn_training.objectives.anchors import spread_anchors, velocity_anchors
from diayn_training.objectives.base import Objective
from diayn_training.replay import Batch
from diayn_training.settings import Settings
from diayn_training.simulation.episodes import Step
from diayn_training.simulation.physics import natural_speed
from diayn_training.simulation.world import World


def anchored_log_q(features: Tensor, anchors: Tensor, width: float) -> Tensor:
    """(N, skills): log q(z | s), for q in proportion to exp(-|f(s) - a_z|^2 / 2 width^2)."""
    return (torch.cdist(features, anchors) / -width).log_softmax(1)


class Anchored(Objective):
    anchors: Tensor
    turns: Tensor
    origin: Tensor
    scale: Tensor
    recent: Tensor
    bonus: Tensor
    falls: Tensor

    def __init__(self, world: World, settings: Settings) -> None:
        super().__init__(world, settings)
        self.x = x = settings.x
        units = [column.unit for column in world.features]
        self._velocities = units in (["m/s"], ["m/s"] * 2, ["m/s", "m/s", "rad/s"])
        self._turning = self._velocities and len(units) == 3
        self._d = d = len(units) - self._turning
        self.signal_width = len(units) + 2
        self._dt = world.robot.period_s
        self._history = [i for i, c in enumerate(world.robot.observation) if c.frame == "action"]
        count = settings.skills
        anchors, turns, speed = np.zeros((count, d)), np.zeros(count), 1.0
        if self._velocities:
            anchors, turns = velocity_anchors(count, d, self._turning)
            speed = natural_speed(world.model, world.file)
        self._least = speed * x.get("r0", 1.0)
        self._turn_rate = x.get("om", 0.15) * 9.81 / speed
        self.register_buffer("anchors", torch.tensor(anchors).float())
        self.register_buffer("turns", torch.tensor(turns).float())
        self.register_buffer("origin", torch.zeros(d))
        self.register_buffer("scale", torch.full((d,), self._least))
        self.register_buffer("recent", torch.zeros(settings.simulations, d))
        self.register_buffer("bonus", torch.full((count,), x.get("fp", 1.0)))
        self.register_buffer("falls", torch.zeros(count))

    def codes(self) -> Tensor:
        g = self.x.get("cg", 2.0)
        return torch.cat([torch.eye(len(self.anchors)) * self.x.get("oh", 1.0), g * self.anchors, g * self.turns[:, None]], 1)

    def begin(self, explored: Batch) -> None:
        if self._velocities:
            return
        points = explored.next_states[explored.discounts > 0][:, self.features]
        self.origin.copy_(points.mean(0))
        self.scale.fill_(float((points - self.origin).square().sum(1).mean().sqrt()) * 1.5)
        self.anchors.copy_(torch.tensor(spread_anchors(len(self.anchors), ((points - self.origin) / self.scale).numpy())))

    def watch(
        self, states: Floats, skills: Ints, choices: Floats, step: Step, progress: float
    ) -> Floats:
        x = self.x
        features = step.states[:, self.features]
        if self._velocities:
            recent = self.recent.numpy()
            recent += (features[:, : self._d] - recent) * min(self._dt, 1)
            recent[step.restarted] = 0
            rms = math.sqrt(float(np.square(recent).sum(1).mean())) * 1.1
            scale = self.scale.numpy()
            scale += (max(self._least, (x.get("g0", 1.6) + progress * (x.get("g1", 1.2) - x.get("g0", 1.6))) * rms / float(self.anchors.square().sum(1).mean().sqrt())) - scale) * self._dt / 10
        if x.get("fp1"):
            self.bonus.fill_(x["fp"] * (x["fp1"] / x["fp"]) ** min(1, max(0, (progress - x.get("fa", 0.2)) / x.get("fw", 0.6))))
        if x.get("ft") and progress > x.get("fs", 0.3):
            k = len(self.anchors)
            falls = np.bincount(skills[step.endings.fell], minlength=k)
            allowed = np.bincount(skills, minlength=k) * self._dt * x["ft"] / 10
            bonus = self.bonus.numpy()
            bonus *= np.exp(x.get("fk", 0.003) * (falls - allowed))
            np.clip(bonus, x.get("fp", 1.0), x.get("bmax", 30), out=bonus)
        change = step.states[:, self._history] - states[:, self._history]
        cost = np.square(change / (self._dt * 10)).mean(1) if self._history else np.zeros(len(states))
        return np.column_stack([features, np.square(choices).mean(1), cost])

    def reward(self, batch: Batch) -> tuple[Tensor, dict[str, Tensor]]:
        x = self.x
        features = (batch.signals[:, : self._d] - self.origin) / self.scale
        width = x.get("sig", 0.5)
        if x.get("dist"):
            a = self.anchors[batch.skills]
            reward = x["dist"] * (a.norm(dim=1) - (features - a).norm(dim=1))
        else:
            log_q = anchored_log_q(features, self.anchors, width)
            rest = anchored_log_q(torch.zeros_like(features[:1]), self.anchors, width)
            reward = (log_q - rest).gather(1, batch.skills[:, None])[:, 0].clamp(min=-x.get("lo", 5))
            if x.get("lin"):
                reward = reward + x["lin"] * (features * self.anchors[batch.skills]).sum(1)
        if self._turning:
            miss = batch.signals[:, self._d] / self._turn_rate - self.turns[batch.skills]
            reward = reward - x.get("tw", 0.5) * ((miss.square() + 0.04).sqrt() - 0.2).clamp(max=3)
        reward = reward + x.get("b", 0) - x.get("ec", 0) * batch.signals[:, -2] - x.get("sm", 0.1) * batch.signals[:, -1]
        reward = reward - self.bonus[batch.skills] / self._dt * (batch.discounts == 0) / batch.weights
        return reward, {"objective/scale": self.scale[0], "objective/bonus": self.bonus, "objective/roughness": batch.signals[:, -1]}
