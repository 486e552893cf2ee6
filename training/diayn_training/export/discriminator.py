"""The exported discriminator, fitted to rollouts of the final policy.

One learned during training has mostly seen earlier, noisier policies, and names the final one's
skills poorly.
"""

from collections.abc import Iterator

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding

from diayn_training.export.examples import Examples
from diayn_training.learner import Learner
from diayn_training.networks import Mlp, Normaliser
from diayn_training.settings import Settings

_BATCH, _BLURRED, _RATE = 448, 64, 1e-2
_NOISE, _SWAPPED = 0.2, 0.7
# In standard deviations of a column: errors below this may be a real sensor's, or rounding.
_LEAST_ERROR = 0.02
_FLAILING, _AIMLESS_WEIGHT = 64, 3.0
_BATCHES_AT_ONCE = 50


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


def loss_gradient(model: Discriminator, outputs: Tensor, labels: Tensor, wanted: Tensor) -> Tensor:
    """By the network's outputs, written out as `Learner`'s are. It also updates the model's record
    of how far off its predictions are.

    The rows are the plain ones, which have `wanted` changes; then blurred ones, which also have
    `labels`; then flailing ones. The loss is the mean cross-entropy of the skill, plus 3 times a
    Huber loss on the change, plus 0.2 times one on its log error and a logistic loss on flailing.
    """
    plain, named, gradient = len(wanted), len(labels), torch.zeros_like(outputs)
    logits, changes, expected, aimless = outputs.split(model.sizes, 1)
    by_logits, by_changes, by_expected, by_aimless = gradient.split(model.sizes, 1)
    surplus = logits[:named].softmax(1).scatter_add_(1, labels[:, None], -torch.ones(named, 1))
    by_logits[:named] = surplus / named
    misses = changes[:plain] - wanted
    by_changes[:plain] = misses.clamp(-0.3, 0.3) * (3 / misses.numel())
    model.variances.lerp_(misses.square().mean(0) + _LEAST_ERROR**2, 0.05)
    errors = model.log_error(misses)
    model.most_expected.lerp_(errors.median(), 0.05)
    by_expected[:plain, 0] = (expected[:plain, 0] - errors).clamp(-1, 1) * (0.2 / plain)
    chances = aimless.sigmoid()
    by_aimless[:plain] = chances[:plain] * (0.2 / plain)
    by_aimless[named:] = (chances[named:] - 1) * (0.2 / (len(outputs) - named))
    return gradient


def _batches(
    model: Discriminator, examples: Examples, columns: list[int], telling: list[bool]
) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
    """Endless inputs, labels and wanted changes, in the order that `loss_gradient` takes."""
    before, after, flailing = (
        model.normaliser(torch.from_numpy(x[:, columns])).contiguous()
        for x in (examples.before, examples.after, examples.flailing)
    )
    changes = after.sub_(before)
    labels, settled = torch.from_numpy(examples.skills), torch.from_numpy(examples.settled)
    gaits = settled.nonzero()[:, 0] if settled.any() else torch.arange(len(labels))
    swappable, many = ~torch.tensor(telling) & any(telling), _BATCHES_AT_ONCE
    while True:
        rows = torch.randint(len(before), (many, _BATCH))
        # Some of the batch is blurred, and has parts of other gaits. It teaches the network to go
        # by f(s) where a gait is none of ours, as an expert's will be.
        own, others = gaits[torch.randint(len(gaits), (2, many, _BLURRED))]
        chances = 2 * _SWAPPED * torch.rand(many, _BLURRED, 1)
        swap = swappable & (torch.rand(many, _BLURRED, len(columns)) < chances)
        blurred = torch.where(swap, embedding(others, before), embedding(own, before))
        blurred += _NOISE * torch.randn_like(blurred)
        flails = embedding(torch.randint(len(flailing), (many, _FLAILING)), flailing)
        inputs = torch.cat([embedding(rows, before), blurred, flails], 1)
        named = labels[torch.cat([rows, own], 1)]
        yield from zip(inputs, named, embedding(rows, changes), strict=True)


def fit_discriminator(
    examples: Examples, columns: list[int], telling: list[bool], settings: Settings, width: int
) -> Discriminator:
    """`columns` index those of the examples. `telling` marks the ones that are part of f(s)."""
    model = Discriminator(len(columns), settings.skills, width)
    model.normaliser.update(torch.from_numpy(examples.after[:, columns]))
    batches = _batches(model, examples, columns, telling)
    learner = Learner(model.network, settings.model_copy(update={"device": "cpu"}))
    for step in range(settings.discriminator_updates):
        learner.rate = _RATE * (1 - step / settings.discriminator_updates)
        inputs, labels, wanted = next(batches)
        run = learner(inputs)
        learner.descend(run, loss_gradient(model, run.outputs[0], labels, wanted)[None])
    return model
