"""The hand-written gradients, against autograd and torch's own Adam."""

import copy

import pytest
import torch
from torch.distributions import Normal, TanhTransform, TransformedDistribution

from diayn_training.learner import Learner
from diayn_training.networks import Mlp, Normaliser
from diayn_training.policy import SquashedGaussian
from diayn_training.settings import Settings


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def both_copies(network, x):
    return torch.stack([network(x, index) for index in range(2)])


def test_steps_match_autograd_and_adam():
    network = Mlp(5, 16, 3, copies=2)
    reference = copy.deepcopy(network).requires_grad_()
    learner = Learner(network, Settings(bfloat16=False, learning_rate=0.01))
    adam = torch.optim.Adam(reference.parameters(), 0.01)
    for _ in range(5):
        x, target = torch.randn(32, 5), torch.randn(32, 3)
        run = learner(x)
        learner.minimise(run, (run.outputs.requires_grad_() - target).square().mean())
        adam.zero_grad()
        (both_copies(reference, x) - target).square().mean().backward()
        adam.step()
    torch.testing.assert_close(list(network.parameters()), list(reference.parameters()))


@pytest.mark.parametrize(("bfloat16", "tolerance"), [(False, 1e-5), (True, 0.1)])
def test_the_gradient_by_the_last_inputs_matches_autograd(bfloat16, tolerance):
    learner = Learner(Mlp(5, 64, 1, copies=2), Settings(bfloat16=bfloat16))
    x, weights = torch.randn(64, 5), torch.randn(2, 64, 1)
    found = learner.input_gradient(learner(x), weights, 2)
    (both_copies(learner.network, x.requires_grad_()) * weights).sum().backward()
    assert (found - x.grad[:, -2:]).norm() < tolerance * found.norm()


def test_a_draw_has_the_density_and_gradient_of_a_squashed_gaussian():
    output = (0.5 * torch.randn(50, 6, dtype=torch.float64)).requires_grad_()
    noise, slope = torch.randn(2, 50, 3, dtype=torch.float64)
    draw = SquashedGaussian(output, noise)
    mean = output[:, :3]
    std = (draw.choices.atanh() - mean) / noise
    reference = TransformedDistribution(Normal(mean, std), TanhTransform()).log_prob(draw.choices)
    torch.testing.assert_close(draw.log_density(), reference.sum(1))

    (0.3 * reference - slope * draw.choices).sum().backward()
    torch.testing.assert_close(
        draw.loss_gradient(slope, torch.tensor(0.3).double()), output.grad, rtol=1e-5, atol=1e-6
    )


def test_the_normaliser_has_the_moments_of_all_it_has_seen():
    rows, normaliser = 3 * torch.randn(300, 2) + torch.linspace(0, 9, 300)[:, None], Normaliser(2)
    for part in rows.split([1, 99, 200]):
        normaliser.update(part)
    torch.testing.assert_close(normaliser.mean, rows.mean(0))
    torch.testing.assert_close(normaliser.variance, rows.var(0, correction=0))
