"""Soft actor-critic (Haarnoja et al., 2018), conditioned on a skill."""

import copy
import math

import torch
from torch import Tensor, nn

from diayn_training.networks import Mlp, fast_dtype
from diayn_training.policy import Policy, squashed_sample
from diayn_training.replay import Batch
from diayn_training.settings import Settings


def soft_target(reward: Tensor, batch: Batch, next_values: Tensor, entropy_cost: Tensor) -> Tensor:
    """The window's reward, plus the discounted lesser critic less alpha * log pi."""
    return reward * batch.weights + batch.discounts * (next_values.amin(0) - entropy_cost)


class Sac(nn.Module):
    """The critics see the whole state, and the policy only its first columns."""

    def __init__(
        self, policy: Policy, state_width: int, settings: Settings, discount: float
    ) -> None:
        super().__init__()
        self.policy, self._settings = policy, settings
        inputs = state_width + policy.codes.shape[1] + policy.actions
        self.critics = Mlp(inputs, int(settings.x.get("cw", settings.width)), 1, copies=2)
        self.targets = copy.deepcopy(self.critics).requires_grad_(False)
        # Values grow with the horizon. The networks learn them in units that do not.
        self._value_scale = settings.x.get("vs", 0.1) / (1 - discount)
        self.log_alpha = nn.Parameter(torch.tensor(math.log(settings.entropy_scale or 0.1)))
        self.to(settings.device)
        self._dtype = fast_dtype(torch.device(settings.device))
        self._critic_weights = list(self.critics.parameters())
        self._target_weights = list(self.targets.parameters())
        learned = [self.log_alpha] if settings.entropy_scale is None else []
        self._actor_weights = [*policy.network.parameters(), *learned]
        self.critic_optimiser = torch.optim.Adam(self._critic_weights, fused=True)
        self.actor_optimiser = torch.optim.Adam(self._actor_weights, fused=True)
        self.entropy = settings.entropy
        """The entropy to hold for each action, where alpha is learned."""

    def update(self, batch: Batch, reward: Tensor, with_actor: bool) -> dict[str, Tensor]:
        codes = self.policy.codes[batch.skills]
        states = self.policy.normaliser(batch.states)
        alpha = self.log_alpha.detach().exp()
        metrics = self._update_critics(batch, reward, states, codes, alpha)
        if with_actor:
            metrics |= self._update_actor(states, codes, alpha)
            with torch.no_grad():
                rate = self._settings.target_rate
                torch._foreach_lerp_(self._target_weights, self._critic_weights, rate)
        return metrics

    def _choose(self, states: Tensor, codes: Tensor) -> tuple[Tensor, Tensor]:
        inputs = torch.cat([states[:, : self.policy.observed], codes], 1)
        noise = torch.randn(len(states), self.policy.actions, device=states.device)
        return squashed_sample(self.policy.network(inputs, self._dtype), noise)

    def _values(self, critics: Mlp, states: Tensor, codes: Tensor, choices: Tensor) -> Tensor:
        """(2, N)."""
        inputs = torch.cat([states, codes, choices], 1)
        return critics(inputs, self._dtype).squeeze(-1) * self._value_scale

    def _update_critics(
        self, batch: Batch, reward: Tensor, states: Tensor, codes: Tensor, alpha: Tensor
    ) -> dict[str, Tensor]:
        with torch.no_grad():
            after = self.policy.normaliser(batch.next_states)
            choices, log_density = self._choose(after, codes)
            next_values = self._values(self.targets, after, codes, choices)
            if self._settings.x.get("avg"):
                next_values = next_values.mean(0, keepdim=True)
            target = soft_target(reward, batch, next_values, alpha * log_density)
        loss = (self._values(self.critics, states, codes, batch.choices) - target).square().mean()
        descend(self.critic_optimiser, self._critic_weights, loss)
        return {"sac/critic_loss": loss.detach(), "sac/value": target}

    def _update_actor(self, states: Tensor, codes: Tensor, alpha: Tensor) -> dict[str, Tensor]:
        choices, log_density = self._choose(states, codes)
        values = self._values(self.critics, states, codes, choices).mean(0)
        entropy = -log_density.detach().mean() / self.policy.actions
        loss = (alpha * log_density - values).mean() + self.log_alpha * (entropy - self.entropy)
        descend(self.actor_optimiser, self._actor_weights, loss)
        return {"sac/entropy": entropy, "sac/alpha": alpha}


def descend(optimiser: torch.optim.Optimizer, weights: list[nn.Parameter], loss: Tensor) -> None:
    """One step on `weights`, with no gradient worked out for anything else."""
    for weight, gradient in zip(weights, torch.autograd.grad(loss, weights), strict=True):
        weight.grad = gradient
    optimiser.step()
