"""The default objective, held to what an earlier bundle's skills did."""

from collections.abc import Sequence

import torch
from torch import Tensor

from diayn_serving.manifest import Skill
from diayn_training.objectives.anchored import Anchored
from diayn_training.objectives.anchors import Anchors
from diayn_training.objectives.costs import caution
from diayn_training.replay import Batch
from diayn_training.settings import Settings
from diayn_training.simulation.world import World

_PULL = 4.0


class _KeptAnchors(Anchors):
    """Each is where its skill's f(s) was, and stays there."""

    def __init__(self, world: World, skills: Sequence[Skill]) -> None:
        features = torch.tensor([list(skill.features.values()) for skill in skills])
        places = features[:, : features.shape[1] - world.turns]
        super().__init__(*places.shape)
        self.register_buffer("origin", places.mean(0) * (not world.travels))
        reach = (places - self.origin).norm(dim=1).max().clamp(min=1e-3)
        self.register_buffer("scale", reach)
        self.points.copy_(self.normalise(places))
        self.turns.copy_(features[:, -1] * world.turns)


class Likeness(Anchored):
    """Telling skills apart leaves each free to drift. This also pays for being near the anchor."""

    def __init__(self, world: World, settings: Settings, skills: Sequence[Skill]) -> None:
        super().__init__(world, settings, _KeptAnchors(world, skills))

    def reward(self, batch: Batch, progress: float) -> tuple[Tensor, dict[str, Tensor]]:
        reward, curves = super().reward(batch, progress)
        anchors = self.anchors.points[batch.skills]
        miss = (self.anchors.normalise(batch.signals) - anchors).norm(dim=1)
        # Measured from rest, as the reward is, so that a fall is no escape from it.
        gain = (anchors.norm(dim=1) - miss).clamp(min=-1)
        return reward + _PULL * caution(progress) * gain, curves
