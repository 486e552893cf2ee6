"""The randomness with which simulations explore."""

import math

import torch
from torch import Tensor, nn

from diayn_serving.arrays import Bools

_LONGEST_HOLD_S = 2.0


class Noise(nn.Module):
    """Each call gives the next (simulations, actions) values."""

    values: Tensor

    def __init__(self, simulations: int, actions: int, period_s: float, persists_s: float) -> None:
        super().__init__()
        self.register_buffer("values", 2 * torch.rand(simulations, actions) - 1)
        self._kept = math.exp(-period_s / persists_s) if persists_s else 0.0
        longest = max(_LONGEST_HOLD_S / period_s, 1)
        self._chances = torch.logspace(0, -math.log10(longest), simulations)

    def held(self, restarted: Bools) -> Tensor:
        """Uniform within ±1, and held briefly in some simulations and long in others, so that both
        quick motions and far places are found."""
        new = (torch.rand_like(self._chances) < self._chances) | torch.from_numpy(restarted)
        self.values[new] = (2 * torch.rand_like(self.values) - 1)[new]
        return self.values.clone()

    def gaussian(self) -> Tensor:
        """Standard normal, and correlated in time."""
        fresh = torch.randn_like(self.values)
        return self.values.mul_(self._kept).add_(fresh, alpha=math.sqrt(1 - self._kept**2))
