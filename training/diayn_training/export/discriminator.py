"""The exported discriminator, fitted to rollouts of the final policy.

One learned during training has mostly seen earlier, noisier policies, and names the final one's
skills poorly.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, huber_loss

from diayn_training.evaluation.rollouts import Rollouts
from diayn_training.learner import Learner
from diayn_training.networks import Mlp, Normaliser
from diayn_training.settings import Settings

_WIDTH, _BATCH, _RATE = 128, 256, 1e-2
_NOISE, _SWAPPED = 0.2, 0.7


class Discriminator(nn.Module):
    """Names the skill behind each state, and predicts the next state to notice foreign motion."""

    error_scale: Tensor

    def __init__(self, columns: int, skills: int) -> None:
        super().__init__()
        self.skills = skills
        self.normaliser = Normaliser(columns)
        self.network = Mlp(columns, _WIDTH, skills + columns)
        self.register_buffer("error_scale", torch.ones(columns))

    def forward(self, obs: Tensor) -> tuple[Tensor, Tensor]:
        """(T, c) consecutive rows to log q(z | s), and the (T - 1,) log errors of prediction."""
        states = self.normaliser(obs)
        outputs = self.network(states)
        error = (states[1:] - states[:-1] - outputs[:-1, self.skills :]) / self.error_scale
        # The floor keeps a long, perfectly predictable rest from hiding foreign motion.
        return outputs[:, : self.skills].log_softmax(1), (error.square().mean(1) + 0.1).log()


def fit_discriminator(
    rollouts: Rollouts, columns: list[int], telling: list[bool], settings: Settings
) -> Discriminator:
    """`columns` index the observation. `telling` marks those of them that are part of f(s)."""
    seen = rollouts.observations[..., columns]
    # A rollout's first transition is kept even if it falls, so that there is always data.
    kept = np.concatenate([np.ones_like(rollouts.alive[:1]), rollouts.alive[1:-1]])
    before, after = torch.from_numpy(seen[:-1][kept]), torch.from_numpy(seen[1:][kept])
    labels = torch.from_numpy(rollouts.skills[:-1][kept])
    model = Discriminator(len(columns), settings.skills)
    model.normaliser.update(after)
    before, after = model.normaliser(before), model.normaliser(after)
    changes = after - before
    swappable = (
        ~torch.tensor(telling) if any(telling) else torch.zeros(len(columns), dtype=torch.bool)
    )

    learner = Learner(model.network, settings.model_copy(update={"device": "cpu"}))
    for step in range(settings.discriminator_updates):
        learner.rate = _RATE * (1 - step / settings.discriminator_updates)
        rows, others = torch.randint(len(before), (2, _BATCH))
        # Half of the batch is blurred, and has parts of other gaits. It teaches the network to go
        # by f(s) where a gait is none of ours, as an expert's will be.
        swap = swappable & (torch.rand(_BATCH, len(columns)) < _SWAPPED * torch.rand(_BATCH, 1) * 2)
        blurred = torch.where(swap, before[others], before[rows])
        run = learner(torch.cat([before[rows], blurred + _NOISE * torch.randn_like(blurred)]))
        outputs = run.outputs.requires_grad_()[0]
        naming = cross_entropy(outputs[:, : model.skills], labels[rows].repeat(2))
        predicting = huber_loss(outputs[:_BATCH, model.skills :], changes[rows], delta=0.3)
        learner.minimise(run, naming + 10 * predicting)

    rows = torch.randint(len(before), (8192,))
    error = changes[rows] - model.network(before[rows])[:, model.skills :]
    model.error_scale.copy_(error.square().mean(0).sqrt().clamp(min=0.01))
    return model
