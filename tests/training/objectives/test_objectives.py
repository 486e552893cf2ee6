import math
from dataclasses import replace

import numpy as np
import pytest
import torch

from diayn_training.objectives import OBJECTIVES
from diayn_training.objectives.anchored import anchored_log_q, anchored_reward
from diayn_training.objectives.costs import FallCost, Leaning
from diayn_training.objectives.diayn import diversity_reward
from diayn_training.objectives.layouts import spread_places, spread_velocities
from diayn_training.objectives.metra import directions
from diayn_training.plan import make_settings
from diayn_training.replay import Batch
from diayn_training.simulation.world import World


@pytest.fixture(scope="module")
def world():
    return World.load("half-cheetah")


def make(world, name):
    torch.manual_seed(0)
    return OBJECTIVES[name](world, make_settings({"objective": name, "skills": 4}))


def batch_of(objective, column=None):
    """Random transitions. In the next state's `column`, skills 0 and 1 give themselves away."""
    skills = torch.arange(256) % 4
    states, after = torch.randn(2, 256, len(objective.normaliser.mean))
    if column is not None:
        after[:, column] += torch.tensor([9.0, -9, 0, 0])[skills]
    ones = torch.ones(256)
    signals = torch.zeros(256, objective.signal_width)
    return Batch(states, after, torch.randn(256, 6), signals, skills, ones, 0.99 * ones)


def test_the_papers_reward_runs_from_zero_at_chance_to_log_k():
    logits = torch.tensor([[0.0, 0, 0, 0], [0, 60, 0, 0], [math.log(3), 0, 0, 0]])
    reward = diversity_reward(logits, torch.tensor([2, 1, 3]), torch.full((4,), 0.25).log())
    assert reward.tolist() == pytest.approx([0, math.log(4), math.log(4 / 6)], abs=1e-6)


def test_diayn_keeps_the_papers_settings_and_a_uniform_prior(world):
    objective = make(world, "diayn")
    settings = objective.settings
    assert (settings.entropy_scale, settings.discount, settings.window_s, settings.skill_s) == (
        0.1,
        0.99,
        0,
        0,
    )
    first = objective.reward(batch := batch_of(objective, column=3), 0)[0]
    for _ in range(150):
        objective.reward(batch_of(objective, column=3), 0)
    # The same transitions earn more now: the reward is worked out when they are sampled.
    later = objective.reward(batch, 0)[0]
    assert first.mean() == pytest.approx(0, abs=0.2)
    assert later[batch.skills < 2].mean() == pytest.approx(math.log(4), abs=0.05)
    assert later[batch.skills >= 2].mean() == pytest.approx(math.log(2), abs=0.1)
    counts = np.bincount(objective.draw(np.random.default_rng(0), 8000))
    assert counts == pytest.approx([2000] * 4, rel=0.1)


@pytest.mark.parametrize("name", ["diayn", "diayn-features", "vic", "metra"])
def test_no_reward_depends_on_an_action(robot_files, name):
    world = World.load(str(robot_files["quadruped"]))
    batch = batch_of(make(world, name))
    history = [i for i, n in enumerate(world.robot.observation_names) if n.endswith(".action")]
    other = batch.next_states.clone()
    other[:, history] += 5
    changed = replace(batch, next_states=other, choices=-batch.choices)
    assert (
        make(world, name).reward(batch, 0)[0].tolist()
        == make(world, name).reward(changed, 0)[0].tolist()
    )


def test_a_discriminator_on_features_sees_nothing_else(world):
    def learned(column):
        objective = make(world, "diayn-features")
        return [objective.reward(batch_of(objective, column), 0)[0].mean() for _ in range(100)][-1]

    assert learned(column=3) < 0.1
    assert learned(column=17) > 0.9


def test_vic_comes_to_draw_the_skills_that_are_told_apart(world):
    objective = make(world, "vic")
    for _ in range(1200):
        objective.reward(batch_of(objective, column=3), 0)
    # exp E[log q] is 1 for the first two, and a half for the two that are confused.
    shares = np.bincount(objective.draw(np.random.default_rng(0), 20_000)) / 20_000
    assert shares == pytest.approx([1 / 3, 1 / 3, 1 / 6, 1 / 6], abs=0.03)


def test_metra_stretches_phi_only_as_far_as_its_constraint(world):
    assert directions(3)[0].tolist() == pytest.approx([1, -0.5, -0.5])
    objective = make(world, "metra")
    for _ in range(300):
        reward, _ = objective.reward(batch := batch_of(objective, column=3), 0)
    phi = objective.phi.network
    seen = [*range(17), 18]
    moved = phi(batch.next_states[:, seen]) - phi(batch.states[:, seen])
    assert moved.square().mean(1).quantile(0.95) == pytest.approx(1, abs=0.25)
    # A step at the limit is 2 long, so this is all that one can earn.
    most = 2 * directions(4)[0].norm()
    assert 0.7 * most < reward[batch.skills < 2].mean() < 1.1 * most


def test_the_anchored_discriminator_by_hand():
    log_q = anchored_log_q(torch.tensor([[0.5]]), torch.tensor([[1.0], [-1.0]]), 0.5)
    assert log_q.exp()[0, 0].item() == pytest.approx(math.exp(-1) / (math.exp(-1) + math.exp(-3)))


def test_every_moving_skill_earns_nothing_at_rest_and_gains_from_its_first_step():
    anchors = torch.tensor(spread_velocities(16, 2, turning=False)[0]).float()
    skills = torch.arange(1, 16)
    assert anchored_reward(0 * anchors[1:], skills, anchors, 0.3).abs().max() < 1e-5
    assert (anchored_reward(0.02 * anchors[1:], skills, anchors, 0.3) > 0.05).all()
    assert (anchored_reward(-0.2 * anchors[1:], skills, anchors, 0.3) < 0).all()
    # The skill that stands earns the paper's reward.
    sureness = 1 / (1 + 15 * math.exp(-1 / 0.3))
    standing = anchored_reward(anchors[:1], torch.tensor([0]), anchors, 0.3)
    assert standing.item() == pytest.approx(math.log(16 * sureness), abs=1e-3)


@pytest.mark.parametrize("period_s", [0.008, 0.05])
def test_a_fall_comes_to_cost_more_only_for_a_robot_that_keeps_falling(world, period_s):
    batch = batch_of(make(world, "anchored"))
    batch = replace(batch, discounts=torch.tensor([0, 0.9]), weights=torch.tensor([3.0, 3.0]))

    def seconds_after(falls_in_10_s):
        cost, rng = FallCost(make_settings({"fall_cost": 15}), period_s), np.random.default_rng(0)
        for progress in np.linspace(0, 1, round(30 / period_s)):
            cost.watch(rng.random(1000) < falls_in_10_s * period_s / 10, progress)
        return (cost(batch) * batch.weights * period_s).tolist()

    assert seconds_after(0.015) == pytest.approx([0.5, 0])
    assert seconds_after(0.1) == pytest.approx([15, 0])


def test_leaning_grows_towards_the_nearest_bound_and_not_towards_an_open_side():
    # The hopper starts at a height of 1.25 and level. It falls at 0.7, or at a pitch of 0.2.
    leaning = Leaning(World.load("hopper"), ["other", "rooty.pos", "rootz.pos"])
    states = np.array([[9, 0, 1.25], [9, 0, 3], [9, -0.1, 1.2], [9, 0.05, 0.8375], [9, 1, 1.25]])
    assert leaning(states) == pytest.approx([0, 0, 0.25, 0.5625, 1], abs=0.02)


@pytest.mark.parametrize(("dimensions", "turning"), [(1, False), (2, False), (2, True)])
def test_any_number_of_skills_gets_distinct_anchors(dimensions, turning):
    for count in [*range(2, 70), 100, 1000]:
        velocities, turns = spread_velocities(count, dimensions, turning)
        assert len(np.unique(np.column_stack([velocities, turns]).round(6), axis=0)) == count
        assert (np.abs(velocities).sum(1) == 0).sum() == (count > 2)
        assert (turns > 0).any() == (turns < 0).any() == (turning and count >= 7)


def test_places_are_reachable_and_far_apart():
    angles = np.random.default_rng(0).uniform(0, 2 * np.pi, 2000)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    places = spread_places(4, circle, np.array([1.0, 0]))
    assert np.linalg.norm(places, axis=1) == pytest.approx(1, abs=0.02)
    assert np.sort(np.linalg.norm(places[:, None] - places, axis=2))[:, 1].min() > 1.1
