"""The networks that the learners are built from."""

import math

import torch
from torch import Tensor, nn


def fast_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 on processors that multiply it natively, at about three times the speed."""
    native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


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
    """Two hidden ReLU layers. With `copies`, that many networks run as one batched product."""

    def __init__(self, inputs: int, width: int, outputs: int, copies: int | None = None) -> None:
        super().__init__()
        self.copies = copies

        def uniform(fan_in: int, *shape: int) -> nn.Parameter:
            lead = () if copies is None else (copies,)
            return nn.Parameter((2 * torch.rand(*lead, *shape) - 1) / math.sqrt(fan_in))

        self.w1, self.b1 = uniform(inputs, inputs, width), uniform(inputs, 1, width)
        self.w2, self.b2 = uniform(width, width, width), uniform(width, 1, width)
        self.w3, self.b3 = uniform(width, width, outputs), uniform(width, 1, outputs)

    def forward(self, x: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
        """(N, inputs) to float32 ([copies,] N, outputs). The hidden layers run in `dtype`."""
        x, affine = x.to(dtype), torch.addmm
        if self.copies is not None:
            x, affine = x.expand(self.copies, -1, -1), torch.baddbmm
        x = affine(self.b1.to(dtype), x, self.w1.to(dtype)).relu_()
        x = affine(self.b2.to(dtype), x, self.w2.to(dtype)).relu_()
        return affine(self.b3, x.float(), self.w3)
