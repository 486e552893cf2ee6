"""The guard's decisions, with no ROS."""

from dataclasses import replace

import pytest

from diayn_ros.guard import Beat, Guard

EFFORT = Beat(7, True, False, 0.075, 0.02, target=[0, 0], step=[])
HOME = replace(EFFORT, target=[1, -1], step=[0.25, 0.25])
HOLD = replace(HOME, target=[])


def commands(guard, start_s, end_s):
    sent = (guard.command(ms / 1e3) for ms in range(round(1e3 * start_s), round(1e3 * end_s), 7))
    return [command for command in sent if command is not None]


def armed(beat):
    guard = Guard()
    guard.on_beat(beat, 0.0)
    guard.on_command([0.5, 0.0])
    return guard


@pytest.mark.parametrize(
    ("beat", "expected"),
    [
        (EFFORT, [[0, 0]] * 3),
        (HOME, [[0.75, -0.25], [1, -0.5], [1, -0.75]]),
        (HOLD, [[0.5, 0]] * 3),
    ],
)
def test_silence_gets_the_bundles_safe_command_with_no_jump(beat, expected):
    guard = armed(beat)
    assert commands(guard, 0, 0.075) == []
    assert commands(guard, 0.077, 0.13) == expected


def test_a_node_that_has_let_go_may_die():
    guard = armed(HOME)
    guard.on_beat(replace(HOME, commanding=False), 0.01)
    assert commands(guard, 0, 1) == []


def test_it_does_not_guess_where_the_joints_are():
    guard = Guard()
    guard.on_beat(HOME, 0.0)
    guard.on_command([float("nan"), 0.0])
    assert commands(guard, 0, 1) == []


def test_only_a_new_goal_calls_it_off():
    guard = armed(EFFORT)
    guard.on_beat(replace(EFFORT, session=8, commanding=False), 0.07)
    assert guard.command(0.08) == [0, 0]
    guard.on_beat(EFFORT, 0.2)
    assert guard.command(0.2) == [0, 0]
    guard.on_beat(replace(EFFORT, session=8), 0.3)
    assert (guard.command(0.3), guard.tripped) == (None, 0)


def test_it_takes_over_from_a_node_that_says_it_stalled():
    assert armed(replace(EFFORT, surrendered=True)).command(0.0) == [0, 0]
