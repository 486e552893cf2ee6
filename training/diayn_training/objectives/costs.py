"""What makes skills fit for a robot. Paid in full from the start, it would teach it to freeze."""

import numpy as np
import torch
from torch import Tensor, nn

from diayn_serving.arrays import Bools
from diayn_training.replay import Batch
from diayn_training.settings import Settings

_FIRST_FALL_SHARE = 1 / 75
# As shares of the run.
_FIRST_GROWTH, _GROWTH_SPAN = 0.3, 0.55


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


def turning_error(miss: Tensor) -> Tensor:
    """Grows like |miss|, but is smooth at 0, and bounded so that a fall is never an escape."""
    return ((miss.square() + 0.04).sqrt() - 0.2).clamp(max=2)
