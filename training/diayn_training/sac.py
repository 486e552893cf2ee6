"""Soft actor-critic (Haarnoja et al., 2018), conditioned on a skill."""

import math

import torch
from torch import Tensor, nn

from diayn_training.learner import Learner, Run
from diayn_training.networks import Mlp
from diayn_training.policy import Policy, SquashedGaussian
from diayn_training.replay import Batch
from diayn_training.settings import Settings

_ALPHA_RATE = 0.005


def soft_target(reward: Tensor, batch: Batch, next_value: Tensor, entropy_cost: Tensor) -> Tensor:
    """The window's reward, plus the discounted value of what follows less alpha * log pi."""
    return reward * batch.weights + batch.discounts * (next_value - entropy_cost)


class Sac(nn.Module):
    """The two critics see the whole state, and the policy only its first columns."""

    log_alpha: Tensor

    def __init__(
        self, policy: Policy, state_width: int, settings: Settings, discount: float
    ) -> None:
        super().__init__()
        self.policy, self._settings = policy, settings
        inputs = state_width + policy.codes.shape[1] + policy.actions
        self.actor = Learner(policy.network, settings)
        self.critics, self.targets = (
            Learner(Mlp(inputs, settings.width, 1, copies=2), settings) for _ in range(2)
        )
        self.targets.follow(self.critics, 1.0)
        # Values grow with the horizon. The networks learn them in units that do not.
        self._value_scale = 0.1 / (1 - discount)
        self.register_buffer("log_alpha", torch.tensor(math.log(settings.entropy_scale or 0.1)))
        self.entropy = settings.entropy
        """The entropy to hold for each action, where alpha is learned."""

    def start_from(self, other: "Sac") -> None:
        """Take another's weights, normaliser and alpha, but not its optimisers' state."""
        for name in ("actor", "critics", "targets"):
            learner, leader = getattr(self, name), getattr(other, name)
            learner.working.copy_(learner.weights.copy_(leader.weights))
        self.policy.normaliser.load_state_dict(other.policy.normaliser.state_dict())
        self.log_alpha.copy_(other.log_alpha)

    def update(self, batch: Batch, reward: Tensor, with_actor: bool) -> dict[str, Tensor]:
        codes = self.policy.codes.index_select(0, batch.skills)
        states = self.policy.normaliser(batch.states)
        alpha = self.log_alpha.exp()
        curves = self._update_critics(batch, reward, states, codes, alpha)
        if with_actor:
            curves |= self._update_actor(states, codes, alpha)
            self.targets.follow(self.critics, self._settings.target_rate)
        return curves

    def _choose(self, states: Tensor, codes: Tensor) -> tuple[Run, SquashedGaussian]:
        run = self.actor(torch.cat([states[:, : self.policy.observed], codes], 1))
        # From the CPU's generator, which is the one that checkpoints hold.
        noise = torch.randn(len(states), self.policy.actions).to(states.device)
        return run, SquashedGaussian(run.outputs[0], noise)

    def _update_critics(
        self, batch: Batch, reward: Tensor, states: Tensor, codes: Tensor, alpha: Tensor
    ) -> dict[str, Tensor]:
        after = self.policy.normaliser(batch.next_states)
        _, draw = self._choose(after, codes)
        next_values = self.targets(torch.cat([after, codes, draw.choices], 1)).outputs[..., 0]
        next_value = next_values.mean(0) * self._value_scale
        target = soft_target(reward, batch, next_value, alpha * draw.log_density())
        run = self.critics(torch.cat([states, codes, batch.choices], 1))
        error = run.outputs - target[:, None] / self._value_scale
        self.critics.descend(run, error / len(target))
        return {"sac/critic_loss": error.square(), "sac/value": target}

    def _update_actor(self, states: Tensor, codes: Tensor, alpha: Tensor) -> dict[str, Tensor]:
        run, draw = self._choose(states, codes)
        values = self.critics(torch.cat([states, codes, draw.choices], 1))
        by_values = torch.full_like(values.outputs, self._value_scale / 2)
        slope = self.critics.input_gradient(values, by_values, self.policy.actions)
        self.actor.descend(run, draw.loss_gradient(slope, alpha)[None] / len(states))
        entropy = -draw.log_density().mean() / self.policy.actions
        if self._settings.entropy_scale is None:
            self.log_alpha += _ALPHA_RATE * (self.entropy - entropy).clamp(-1, 1)
        return {"sac/entropy": entropy, "sac/alpha": alpha}
