"""Where the default objective puts each skill in the space of f(s), and at what scale."""

import numpy as np
import torch
from torch import Tensor, nn

from diayn_serving.arrays import Bools, Floats
from diayn_training.objectives.layouts import spread_places, spread_velocities
from diayn_training.settings import Settings
from diayn_training.simulation.physics import natural_speed
from diayn_training.simulation.world import World

# As shares of sqrt(g h): where a fast pace starts, and where a steady one stays. Animals of any
# size break into a run at about 0.7, and from 0.55 a quadruped can tip over when it reverses.
_SPEEDS = {"fast": 0.55, "steady": 0.45}
_TURNING_RAD_S = 0.4
_SMOOTHING_S, _GROWTH_S = 1.0, 10.0


class Anchors(nn.Module):
    """`points` are values of `normalise(f(s))`, and `turns` are in rad/s."""

    points: Tensor
    turns: Tensor
    origin: Tensor
    scale: Tensor

    def __init__(self, skills: int, dimensions: int) -> None:
        super().__init__()
        self.register_buffer("points", torch.zeros(skills, dimensions))
        self.register_buffer("turns", torch.zeros(skills))

    def normalise(self, features: Tensor) -> Tensor:
        """(N, d), from rows that start with f(s)."""
        return (features[:, : len(self.origin)] - self.origin) / self.scale

    def place(self, explored: Tensor) -> None:
        """Called once, with (N, d) values of f(s) that random actions reached."""

    def follow(self, features: Floats, restarted: Bools, progress: float) -> None:
        """Called with each step of the simulations."""


class PlaceAnchors(Anchors):
    """For any bounded f(s): the start, and places far apart among those that can be reached."""

    def __init__(self, world: World, settings: Settings) -> None:
        super().__init__(settings.skills, len(world.features))
        self.register_buffer("origin", torch.zeros(len(world.features)))
        self.register_buffer("scale", torch.ones(len(world.features)))
        self._start = torch.tensor(world.at_start([column.name for column in world.features]))
        units = {column.unit for column in world.features}
        self._comparable = len(units) == 1 and "" not in units

    def place(self, explored: Tensor) -> None:
        variance = explored.var(0, correction=0) + 1e-12
        total = variance.sum() if self._comparable else variance * len(variance)
        self.origin.copy_(explored.mean(0))
        self.scale.copy_(1.5 * total.sqrt())
        start = self._start.to(explored)[None]
        points = self.normalise(torch.cat([start, explored])).cpu().numpy()
        self.points.copy_(torch.tensor(spread_places(len(self.points), points[1:], points[0])))


class VelocityAnchors(Anchors):
    """On a line or on rings. At a fast pace they keep ahead of the speeds that are reached."""

    recent: Tensor
    top: Tensor
    record: Tensor

    def __init__(self, world: World, settings: Settings) -> None:
        dimensions = len(world.features) - world.turns
        super().__init__(settings.skills, dimensions)
        points, turns = spread_velocities(settings.skills, dimensions, world.turns)
        self.points.copy_(torch.tensor(points))
        self.turns.copy_(torch.tensor(_TURNING_RAD_S * turns))
        self._least = _SPEEDS[world.file.pace] * natural_speed(world.model, world.file)
        self._lead = settings.lead * (world.file.pace == "fast")
        radii = np.linalg.norm(points, axis=1).round(6)
        # With this lead, only the outermost skills are left with anchors out of reach.
        self._last_lead = min(self._lead, 1 + radii[radii > 0].min())
        # The top speed is the median of the simulations that run an outermost skill.
        outermost = (radii == 1).mean() / (3 - dimensions)
        self._rank = 1 + int(settings.simulations * outermost / 2)
        self._period_s = world.robot.period_s
        # A line has one for each way, since few robots are as fast backwards.
        self.register_buffer("scale", torch.full((2 if dimensions == 1 else 1,), self._least))
        self.register_buffer("top", torch.zeros_like(self.scale))
        self.register_buffer("record", torch.zeros_like(self.scale))
        self.register_buffer("recent", torch.zeros(settings.simulations, dimensions))

    def normalise(self, features: Tensor) -> Tensor:
        velocities = features[:, : self.points.shape[1]]
        return velocities / torch.where(velocities > 0, self.scale[0], self.scale[-1])

    def follow(self, features: Floats, restarted: Bools, progress: float) -> None:
        if not self._lead:
            return
        velocities = torch.from_numpy(features[:, : self.points.shape[1]]).to(self.recent.device)
        self.recent.lerp_(velocities, min(self._period_s / _SMOOTHING_S, 1))
        self.recent[torch.from_numpy(restarted)] = 0
        recent = self.recent
        speeds = (
            torch.cat([recent, -recent], 1)
            if recent.shape[1] == 1
            else recent.norm(dim=1, keepdim=True)
        )
        top = speeds.topk(self._rank, 0).values[-1]
        self.top.lerp_(top, min(self._period_s / _GROWTH_S, 1))
        torch.maximum(self.record, self.top, out=self.record)
        # At first many skills push at the top speed. Then they fall back to speeds of their own.
        lead = float(np.interp(progress, (0.6, 0.8), (self._lead, self._last_lead)))
        self.scale.copy_(lead * self.record.clamp(min=self._least / self._lead))
