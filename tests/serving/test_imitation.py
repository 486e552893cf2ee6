import itertools

import numpy as np
import pytest

from diayn_serving import InvalidInputError, Model, NamedState


def follow(skills, gym_rollout, expert, **options):
    """What the goal reports at each step, and how fast the robot ends up going."""
    rows, log = iter(expert), []
    with skills.imitate(**options) as goal:

        def act(observation):
            if (row := next(rows)) is not None:
                goal.watch(row)
            action = goal.step(observation)
            log.append((goal.progress.name, goal.progress.resting))
            return action

        observations, _ = gym_rollout(act, len(expert))
    return log, observations[-30:, 8].mean()


def test_the_robot_follows_an_expert_who_changes_skill(skills, gym_rollout, motion):
    expert = motion("forward-slow", "backward")
    log, speed = follow(skills, gym_rollout, expert)
    assert set(log[40:100]) == {("forward-slow", "")}
    assert set(log[140:]) == {("backward", "")}
    assert speed == pytest.approx(expert[-30:, 8].mean(), rel=0.1)
    assert min(len(list(run)) for (_, resting), run in itertools.groupby(log) if not resting) >= 10


def test_it_rests_while_the_expert_is_unknown_or_silent(skills, gym_rollout, motion):
    own = motion("forward")
    expert = [*own[:60], *np.random.default_rng(0).permuted(own[40:], axis=0), *[None] * 70]
    log, speed = follow(skills, gym_rollout, expert)
    assert log[59] == ("forward", "")
    assert set(log[75:129]) == {("stand", "unknown")}
    assert set(log[130:]) == {("stand", "silent")}
    assert abs(speed) < 0.1

    log, _ = follow(skills, gym_rollout, expert, nearest=True)
    assert log[119][0].startswith("forward")
    assert {resting for _, resting in log[:129]} == {""}
    assert log[130] == ("stand", "silent")


def test_an_arm_rests_by_holding_its_pose(arm_run):
    arm = Model(arm_run.folder / "bundle")
    goal, pose = arm.imitate(), [0.5, -0.3, 0.2]
    for sag in (0, 0.1):
        state = NamedState(arm.info().actuator_names, np.add(pose, sag), [0, 0, 0])
        assert goal.command(state) == pytest.approx(pose)
    assert (goal.progress.skill, goal.progress.resting) == (None, "silent")


def test_only_imitation_takes_an_expert(skills, motion):
    with skills.execute(0, 5) as goal, pytest.raises(InvalidInputError, match="imitates"):
        goal.watch(motion("forward"))
