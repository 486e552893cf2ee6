"""The networks that the learners are built from."""

import math

import torch
from torch import Tensor, nn


class Normaliser(nn.Module):
    """Brings each column to zero mean and unit variance, by the data seen so far."""

    count: Tensor
    mean: Tensor
    variance: Tensor
    gain: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("count", torch.zeros((), dtype=torch.float64))
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("variance", torch.ones(width))
        self.register_buffer("gain", torch.ones(width))

    def update(self, rows: Tensor) -> None:
        self.count += len(rows)
        share = len(rows) / float(self.count)
        mean = rows.mean(0)
        between = (1 - share) * (mean - self.mean).square()
        self.variance.lerp_((rows - mean).square().mean(0) + between, share)
        self.mean.lerp_(mean, share)
        torch.rsqrt(self.variance + 1e-4, out=self.gain)

    def forward(self, rows: Tensor) -> Tensor:
        """`rows` may hold only the first columns."""
        width = rows.shape[-1]
        return (rows - self.mean[:width]) * self.gain[:width]


class Mlp(nn.Module):
    """Two hidden ReLU layers. Several `copies` are independent networks in one batched product."""

    def __init__(self, inputs: int, width: int, outputs: int, copies: int = 1) -> None:
        super().__init__()
        self.copies = copies

        def uniform(fan_in: int, *shape: int) -> nn.Parameter:
            values = (2 * torch.rand(copies, *shape) - 1) / math.sqrt(fan_in)
            return nn.Parameter(values, requires_grad=False)

        self.w1, self.b1 = uniform(inputs, inputs, width), uniform(inputs, 1, width)
        self.w2, self.b2 = uniform(width, width, width), uniform(width, 1, width)
        self.w3, self.b3 = uniform(width, outputs, width), uniform(width, 1, outputs)

    def forward(self, x: Tensor, copy: int = 0) -> Tensor:
        """(N, inputs) to (N, outputs), through one copy, in float32. `Learner` trains it."""
        x = torch.addmm(self.b1[copy], x, self.w1[copy]).relu()
        x = torch.addmm(self.b2[copy], x, self.w2[copy]).relu()
        return torch.addmm(self.b3[copy], x, self.w3[copy].T)
