"""VIME's Bayesian model of the dynamics (Houthooft et al., 2016), and what a step teaches it."""

import itertools
import math

import torch
from torch import Tensor, nn
from torch.nn.functional import pad, softplus

_PRIOR_STD = 0.5


class _Layer(nn.Module):
    """Independent Gaussian weights, with the biases in the last row."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.mean = nn.Parameter(torch.randn(inputs + 1, outputs) / math.sqrt(inputs))
        self.rho = nn.Parameter(torch.full((inputs + 1, outputs), -3.0))

    @property
    def variance(self) -> Tensor:
        return softplus(self.rho).square()


class Dynamics(nn.Module):
    def __init__(self, sizes: list[int]) -> None:
        super().__init__()
        self.layers = [_Layer(*pair) for pair in itertools.pairwise(sizes)]
        self._registered = nn.ModuleList(self.layers)

    def misfit(self, x: Tensor, wanted: Tensor) -> tuple[Tensor, list[tuple[Tensor, ...]]]:
        """(N,) negative log-likelihoods, and each layer's input and its output's two moments."""
        trace: list[tuple[Tensor, ...]] = []
        for layer in self.layers:
            x = pad(x.relu() if trace else x, (0, 1), value=1.0)
            mean, variance = x @ layer.mean, x.square() @ layer.variance
            trace.append((x, mean, variance))
            x = mean + variance.sqrt() * torch.randn_like(mean)
        return 0.5 * (x - wanted).square().sum(1), trace

    def loss(self, x: Tensor, wanted: Tensor, pool_size: int) -> Tensor:
        """The negative variational bound, for one row of the pool."""
        from_prior = sum(
            ((layer.variance + layer.mean.square()) / _PRIOR_STD**2 - layer.variance.log()).sum()
            for layer in self.layers
        )
        return self.misfit(x, wanted)[0].mean() + 0.5 * from_prior / pool_size

    def information_gain(self, x: Tensor, wanted: Tensor) -> Tensor:
        """(N,): g' H^-1 g / 2, the paper's KL divergence after one Newton step on each row alone.

        H is 1 / variance for a weight's mean, and 2 / variance for its standard deviation. A row's
        g is an outer product in each layer, so the sum over weights is two matrix products.
        """
        misfit, trace = self.misfit(x, wanted)
        slopes = torch.autograd.grad(misfit.sum(), [m for _, *moments in trace for m in moments])
        gain = torch.zeros(len(x))
        with torch.no_grad():
            for at, (layer, (inputs, _, variance)) in enumerate(
                zip(self.layers, trace, strict=True)
            ):
                by_mean, by_variance = slopes[2 * at : 2 * at + 2]
                gain += (by_mean.square() * variance).sum(1)
                gain += 2 * (by_variance.square() * (inputs**4 @ layer.variance.square())).sum(1)
        return gain / 2
