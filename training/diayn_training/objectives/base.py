"""What the trainer asks of an objective."""

from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from diayn_serving.arrays import Floats, Ints
from diayn_training.networks import Normaliser
from diayn_training.replay import Batch
from diayn_training.settings import Settings
from diayn_training.simulation.episodes import Step
from diayn_training.simulation.world import World


class Objective(nn.Module):
    """A reward for skills. All that it learns is in parameters and buffers, for checkpoints."""

    defaults: ClassVar[dict[str, Any]] = {}
    """The settings in which it differs from `Settings`."""
    signal_width = 0

    def __init__(self, world: World, settings: Settings) -> None:
        super().__init__()
        self.settings = settings
        robot = world.robot
        self.extras = [column.name for column in world.features]
        """True state that follows the observation in each row, for the reward and the critics."""
        self.extras += [name for name in self.more_extras(world) if name not in self.extras]
        observed = len(robot.observation)
        self.features = slice(observed, observed + len(world.features))
        self.sensed = robot.sensed
        self.normaliser = Normaliser(observed + len(self.extras))

    def more_extras(self, world: World) -> list[str]:
        return [name for name in world.robot.upright if name not in world.robot.observation_names]

    def codes(self) -> Tensor:
        """(skills, c): what the policy and the critics are shown of each skill."""
        return torch.eye(self.settings.skills)

    def draw(self, rng: np.random.Generator, count: int) -> Ints:
        """Skills from the prior."""
        return rng.integers(self.settings.skills, size=count)

    def begin(self, explored: Batch) -> None:
        """Called once, with a sample of what random actions did, before any update."""

    def watch(self, step: Step, progress: float) -> Floats:
        """Called with each step of the simulations. Gives its (N, signal_width) signals."""
        return np.zeros((len(step.states), 0), np.float32)

    def reward(self, batch: Batch, progress: float) -> tuple[Tensor, dict[str, Tensor]]:
        """The batch's (N,) rewards for each step, and curves. It also learns from the batch."""
        raise NotImplementedError
