"""Backpropagation and Adam for an `Mlp`, written out.

At this size autograd's bookkeeping costs as much as the arithmetic. The weights lie in one flat
vector, so that an optimiser step, a target update or a cast is one operation.
"""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from diayn_training.networks import Mlp
from diayn_training.settings import Settings

_BETA1, _BETA2, _EPSILON = 0.9, 0.999, 1e-8
_through_relu = torch.ops.aten.threshold_backward.default


@dataclass(frozen=True)
class Run:
    """One forward pass. Every tensor is (copies, N, width)."""

    inputs: Tensor
    first: Tensor
    second: Tensor
    outputs: Tensor


class Learner(nn.Module):
    """Trains `network` in place. Weights, outputs and Adam's moments stay in float32."""

    moments: Tensor
    steps: Tensor
    working: Tensor

    def __init__(self, network: Mlp, settings: Settings) -> None:
        """The hidden layers run in bfloat16 where the settings allow it."""
        super().__init__()
        native = settings.device == "cpu" and torch.cpu._is_avx512_bf16_supported()
        dtype = torch.bfloat16 if settings.bfloat16 and native else torch.float32
        self.network = network.to(settings.device)
        self.rate = settings.learning_rate
        self.weights = nn.utils.parameters_to_vector(network.parameters())
        nn.utils.vector_to_parameters(self.weights, network.parameters())
        self.gradient = torch.zeros_like(self.weights)
        self.register_buffer("moments", torch.stack([self.gradient, self.gradient]))
        self.register_buffer("steps", torch.zeros((), dtype=torch.long))
        self.register_buffer("working", self.weights.to(dtype, copy=True))
        self._working_gradient = torch.zeros_like(self.working)
        self._layers = self._views(self.working)
        self._layer_gradients = self._views(self._working_gradient)
        self._head = self._views(self.weights)[4:]

    def _views(self, flat: Tensor) -> list[Tensor]:
        shapes = [weight.shape for weight in self.network.parameters()]
        parts = flat.split([shape.numel() for shape in shapes])
        return [part.view(shape) for part, shape in zip(parts, shapes, strict=True)]

    def forward(self, x: Tensor) -> Run:
        """(N, inputs) through every copy."""
        w1, b1, w2, b2, w3, _ = self._layers
        x = x.to(w1.dtype).expand(len(w1), -1, -1)
        first = torch.baddbmm(b1, x, w1).relu_()
        second = torch.baddbmm(b2, first, w2).relu_()
        w3, b3 = self._head
        return Run(x, first, second, (torch.bmm(w3, second.float().mT).mT + b3).contiguous())

    def _backward(self, run: Run, by_outputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The gradient before each layer's activation."""
        _, _, w2, _, w3, _ = self._layers
        third = by_outputs.to(w3.dtype)
        second = _through_relu(torch.bmm(third, w3), run.second, 0)
        return _through_relu(torch.bmm(second, w2.mT), run.first, 0), second, third

    def input_gradient(self, run: Run, by_outputs: Tensor, last: int) -> Tensor:
        """(N, last): the gradient by the last inputs, summed over the copies."""
        first, _, _ = self._backward(run, by_outputs)
        return torch.bmm(first, self._layers[0][:, -last:].mT).sum(0, dtype=torch.float32)

    def descend(self, run: Run, by_outputs: Tensor) -> None:
        """One Adam step, given the loss's gradient by `run.outputs`."""
        first, second, third = self._backward(run, by_outputs)
        w1, b1, w2, b2, w3, b3 = self._layer_gradients
        torch.bmm(run.inputs.mT, first, out=w1)
        torch.bmm(run.first.mT, second, out=w2)
        torch.bmm(third.mT, run.second, out=w3)
        for bias, layer in ((b1, first), (b2, second), (b3, third)):
            torch.sum(layer, 1, keepdim=True, out=bias)
        gradient = self.gradient.copy_(self._working_gradient)

        steps = int(self.steps.add_(1))
        mean, square = self.moments
        mean.lerp_(gradient, 1 - _BETA1)
        square.lerp_(gradient.square(), 1 - _BETA2)
        if steps % 100 == 0:
            # A dead unit's moments would decay into denormal numbers, which are slow.
            self.moments.masked_fill_(self.moments.abs() < 1e-30, 0)
        warmed = math.sqrt(1 - _BETA2**steps)
        size = self.rate * warmed / (1 - _BETA1**steps)
        self.weights.addcdiv_(mean, square.sqrt().add_(_EPSILON * warmed), value=-size)
        self.working.copy_(self.weights)

    def minimise(self, run: Run, loss: Tensor) -> None:
        """As `descend`, for a loss worked out from `run.outputs.requires_grad_()`."""
        self.descend(run, torch.autograd.grad(loss, run.outputs)[0])

    def follow(self, leader: "Learner", rate: float) -> None:
        """Move this share of the way to another network's weights."""
        self.working.copy_(self.weights.lerp_(leader.weights, rate))
