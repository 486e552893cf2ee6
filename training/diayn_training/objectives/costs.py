"""What makes skills fit for a robot. Paid in full from the start, it would teach it to freeze."""

import numpy as np
import torch
from torch import Tensor, nn

from diayn_serving.arrays import Bools, Floats
from diayn_training.replay import Batch
from diayn_training.settings import Settings
from diayn_training.simulation.world import World

_FIRST_FALL_SHARE = 1 / 30
# As shares of the run.
_FIRST_GROWTH, _GROWTH_SPAN = 0.3, 0.5


def caution(progress: float) -> float:
    """The share of the costs of style that is paid at this point of the run."""
    return float(np.interp(progress, (0.1, 0.5), (0.1, 1.0)))


class FallCost(nn.Module):
    """Grows through the run while the robot falls. More than it needs would only slow it down."""

    rate: Tensor
    """Falls in ten seconds, lately."""
    growth: Tensor
    """From 0, for the first cost, to 1, for the greatest."""
    progress: Tensor

    def __init__(self, settings: Settings, period_s: float) -> None:
        super().__init__()
        self._settings, self._period_s = settings, period_s
        for name in ("rate", "growth", "progress"):
            self.register_buffer(name, torch.zeros((), dtype=torch.float64))

    def watch(self, fell: Bools, progress: float) -> None:
        """Called with each step of the simulations."""
        self.rate += float(fell.mean()) - min(self._period_s / 10, 1) * self.rate
        if progress > _FIRST_GROWTH and self.rate > self._settings.tolerated_falls:
            self.growth.add_((progress - self.progress) / _GROWTH_SPAN).clamp_(0, 1)
        self.progress.fill_(progress)

    @property
    def seconds(self) -> Tensor:
        return self._settings.fall_cost * _FIRST_FALL_SHARE ** (1 - self.growth.float())

    def forward(self, batch: Batch) -> Tensor:
        """(N,): the cost of a fall, spread over the steps of its window."""
        return self.seconds / self._period_s * (batch.discounts == 0) / batch.weights


class Leaning:
    """How near to falling: 0 as the robot starts, and 1 at a bound of `upright`."""

    def __init__(self, world: World, columns: list[str]) -> None:
        """`columns` name those of a state."""
        bounds = world.robot.upright
        self._columns = [columns.index(name) for name in bounds]
        self._start = world.at_start(list(bounds)) if bounds else np.zeros(0)
        limits = np.array([*bounds.values()], float).reshape(-1, 2).T
        # An open side is NaN, and gets a slope of 0.
        self._slopes = np.nan_to_num(1 / (limits - self._start))[:, None]
        # This column is a cosine, and so grows with the square of the tilt already.
        self._powers = np.array([1 if name == "base.gravity.z" else 2 for name in bounds])

    def __call__(self, states: Floats) -> Floats:
        shares = (states[:, self._columns] - self._start) * self._slopes
        return (shares.clip(0, 1) ** self._powers).max((0, 2), initial=0)


def turning_error(miss: Tensor) -> Tensor:
    """Grows like |miss|, but is smooth at 0, and bounded so that a fall is never an escape."""
    return ((miss.square() + 0.04).sqrt() - 0.2).clamp(max=2)
