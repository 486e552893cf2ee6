"""The skill-conditioned policy, from a raw observation to the action that is sent."""

import math

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from diayn_serving.robot import Robot
from diayn_training.networks import Mlp, Normaliser

_LOG_STD_LOW, _LOG_STD_SPAN, _LOG_STD_SHIFT = -4.0, 5.0, 1.0


class SquashedGaussian:
    """One draw of tanh(mean + std * noise), from (N, 2 * actions) network output."""

    def __init__(self, output: Tensor, noise: Tensor) -> None:
        mean, raw = output.chunk(2, -1)
        self._noise, self._share = noise, (raw + _LOG_STD_SHIFT).sigmoid()
        self._log_std = _LOG_STD_LOW + _LOG_STD_SPAN * self._share
        self._offset = self._log_std.exp() * noise
        self._sample = mean + self._offset
        self.choices = self._sample.tanh()

    def log_density(self) -> Tensor:
        """(N,): log pi of the draw."""
        # log(1 - tanh(u)^2) = 2 (log 2 - u - softplus(-2u)), which does not underflow.
        terms = 2 * (self._sample + softplus(-2 * self._sample)) - self._log_std
        constant = self.choices.shape[-1] * (2 * math.log(2) + 0.5 * math.log(2 * math.pi))
        return terms.addcmul(self._noise, self._noise, value=-0.5).sum(-1) - constant

    def loss_gradient(self, value_gradient: Tensor, alpha: Tensor) -> Tensor:
        """The gradient of alpha * log pi - Q by the network's output, given dQ / d choices."""
        by_mean = 2 * alpha * self.choices - value_gradient * (1 - self.choices.square())
        by_log_std = by_mean * self._offset - alpha
        return torch.cat(
            [by_mean, by_log_std * _LOG_STD_SPAN * self._share * (1 - self._share)], -1
        )


class Policy(nn.Module):
    """The network gives a *choice* within ±1, which `action` smooths and scales."""

    codes: Tensor
    last_action: Tensor
    centre: Tensor
    half_range: Tensor

    def __init__(
        self, robot: Robot, normaliser: Normaliser, codes: Tensor, width: int, smoothing_gain: float
    ) -> None:
        """`codes` is (skills, c): what the networks are shown of each skill."""
        super().__init__()
        self.observed, self.actions = len(robot.observation), len(robot.actuators)
        self.normaliser = normaliser
        self.network = Mlp(self.observed + codes.shape[1], width, 2 * self.actions)
        self._gain = smoothing_gain
        names = robot.observation_names
        history = [f"{joint}.action" for joint in robot.actuator_names if smoothing_gain < 1]
        low, high = torch.tensor(robot.action_ranges).T
        self.register_buffer("codes", codes)
        self.register_buffer("last_action", torch.tensor([names.index(n) for n in history]).long())
        self.register_buffer("centre", (low + high) / 2)
        self.register_buffer("half_range", (high - low) / 2)

    def output(self, observations: Tensor, skills: Tensor) -> Tensor:
        return self.network(torch.cat([self.normaliser(observations), self.codes[skills]], -1))

    def action(self, observations: Tensor, choices: Tensor) -> Tensor:
        if self._gain < 1:
            last = observations[:, self.last_action].clamp(-1, 1)
            choices = last + self._gain * (choices - last)
        return self.centre + self.half_range * choices

    def forward(self, obs: Tensor, skill: Tensor) -> Tensor:
        """The deterministic action: what `policy.onnx` computes."""
        return self.action(obs, self.output(obs, skill)[:, : self.actions].tanh())
