"""The exported discriminator, fitted to rollouts of the final policy.

One learned during training has mostly seen earlier, noisier policies, and names the final one's
skills poorly.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, huber_loss, softplus

from diayn_training.export.examples import Examples
from diayn_training.learner import Learner
from diayn_training.networks import Mlp, Normaliser
from diayn_training.settings import Settings

_BATCH, _BLURRED, _RATE = 448, 64, 1e-2
_NOISE, _SWAPPED = 0.2, 0.7
# In standard deviations of a column: errors below this may be a real sensor's, or rounding.
_LEAST_ERROR = 0.02
_FLAILING, _AIMLESS_WEIGHT = 64, 3.0


class Discriminator(nn.Module):
    """Names the skill behind each state. To notice foreign motion, it also predicts the next
    state, and how far off that prediction will be. A gait can be as hard to predict as flailing
    is, so it also says whether the state looks like one that random actions reach."""

    variances: Tensor
    most_expected: Tensor
    """Or foreign states, about which it is unsure, would excuse any error."""

    def __init__(self, columns: int, skills: int, width: int) -> None:
        super().__init__()
        self.sizes = [skills, columns, 1, 1]
        self.normaliser = Normaliser(columns)
        self.network = Mlp(columns, width, sum(self.sizes))
        self.register_buffer("variances", torch.ones(columns))
        self.register_buffer("most_expected", torch.zeros(()))

    def forward(self, obs: Tensor) -> tuple[Tensor, Tensor]:
        """(T, c) consecutive rows to log q(z | s), and the (T - 1,) surprise of each transition."""
        states = self.normaliser(obs)
        logits, changes, expected, aimless = self.network(states).split(self.sizes, 1)
        error = self.log_error(states[1:] - states[:-1] - changes[:-1])
        surprise = error - expected[:-1, 0].minimum(self.most_expected)
        return logits.log_softmax(1), surprise + _AIMLESS_WEIGHT * aimless[1:, 0].sigmoid()

    def log_error(self, misses: Tensor) -> Tensor:
        return ((misses.square() + _LEAST_ERROR**2) / self.variances).mean(1).log()


def fit_discriminator(
    examples: Examples, columns: list[int], telling: list[bool], settings: Settings, width: int
) -> Discriminator:
    """`columns` index those of the examples. `telling` marks the ones that are part of f(s)."""
    model = Discriminator(len(columns), settings.skills, width)
    before, after = (torch.from_numpy(x[:, columns]) for x in (examples.before, examples.after))
    model.normaliser.update(after)
    before, after = model.normaliser(before).contiguous(), model.normaliser(after).contiguous()
    flailing = model.normaliser(torch.from_numpy(examples.flailing[:, columns])).contiguous()
    labels, settled = torch.from_numpy(examples.skills), torch.from_numpy(examples.settled)
    gaits = settled.nonzero()[:, 0] if settled.any() else torch.arange(len(labels))
    swappable = ~torch.tensor(telling) & any(telling)

    learner = Learner(model.network, settings.model_copy(update={"device": "cpu"}))
    for step in range(settings.discriminator_updates):
        learner.rate = _RATE * (1 - step / settings.discriminator_updates)
        rows = torch.randint(len(before), (_BATCH,))
        # Some of the batch is blurred, and has parts of other gaits. It teaches the network to go
        # by f(s) where a gait is none of ours, as an expert's will be.
        own, others = gaits[torch.randint(len(gaits), (2, _BLURRED))]
        chances = 2 * _SWAPPED * torch.rand(_BLURRED, 1)
        swap = swappable & (torch.rand(_BLURRED, len(columns)) < chances)
        blurred = torch.where(swap, before[others], before[own])
        states = before[rows]
        blurred += _NOISE * torch.randn_like(blurred)
        flails = flailing[torch.randint(len(flailing), (_FLAILING,))]
        run = learner(torch.cat([states, blurred, flails]))
        logits, changes, expected, aimless = run.outputs.requires_grad_()[0].split(model.sizes, 1)
        naming = cross_entropy(logits[:-_FLAILING], labels[torch.cat([rows, own])])
        changes, wanted = changes[:_BATCH], after[rows] - states
        predicting = huber_loss(changes, wanted, delta=0.3)
        misses = wanted - changes.detach()
        model.variances.lerp_(misses.square().mean(0) + _LEAST_ERROR**2, 0.05)
        errors = model.log_error(misses)
        model.most_expected.lerp_(errors.median(), 0.05)
        doubting = huber_loss(expected[:_BATCH, 0], errors)
        sorting = softplus(aimless[:_BATCH]).mean() + softplus(-aimless[-_FLAILING:]).mean()
        learner.minimise(run, naming + 3 * predicting + 0.2 * (doubting + sorting))
    return model
