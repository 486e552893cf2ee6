import numpy as np
import pytest
import torch

from diayn_training.replay import Replay
from diayn_training.sac import soft_target


def play(events, capacity=100):
    """One simulation whose state is the time, and whose signal at step t is 10 ** t."""
    replay = Replay(capacity, (1, 1, 1), simulations=1, window=3, discount=0.5)
    for time, event in enumerate(events):
        state = np.array([[time]], np.float32)
        flags = [np.array([event == kind]) for kind in ("fell", "cut", "void")]
        arrived = state + (np.nan if event == "void" else 1)
        replay.add(state, np.array([7]), -state, 10**state, arrived, *flags)
    torch.manual_seed(0)
    batch = replay.sample(200, torch.device("cpu"))
    assert set(batch.skills.tolist()) == {7}
    assert (batch.choices == -batch.states).all()
    columns = (
        batch.next_states[:, 0],
        batch.signals[:, 0] * batch.weights,
        batch.weights,
        batch.discounts,
    )
    return dict(zip(batch.states[:, 0].tolist(), torch.stack(columns, 1).tolist(), strict=True))


def test_a_window_sums_discounted_signals():
    assert play([""] * 3) == {0: pytest.approx([3, 1 + 5 + 25, 1.75, 0.125])}


def test_a_fall_cuts_the_bootstrap_and_a_time_limit_does_not():
    assert play(["", "fell", ""]) == {0: [2, 6, 1.5, 0]}
    assert play(["", "cut", ""]) == {0: [2, 6, 1.5, 0.25]}


def test_no_window_holds_a_step_that_blew_up():
    assert set(play(["", "", "", "void", "", "", ""])) == {0, 4}


def test_the_oldest_rows_make_way():
    assert set(play([""] * 7, capacity=2)) == {3, 4}


def test_the_target_is_the_soft_bellman_backup():
    replay = Replay(1, (1, 1, 0), simulations=1, window=1, discount=0.9)
    row, no = np.zeros((1, 1), np.float32), np.array([False])
    replay.add(row, np.array([0]), row, row[:, :0], row, no, no, no)
    values = (torch.tensor([value]) for value in (2.0, 10.0, -0.5))
    reward, next_value, alpha_log_pi = values
    target = soft_target(reward, replay.sample(1, torch.device("cpu")), next_value, alpha_log_pi)
    assert target.item() == pytest.approx(2 + 0.9 * 10.5)
