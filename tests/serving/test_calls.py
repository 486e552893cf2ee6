"""Each test runs in-process and through a server, which must behave alike."""

from dataclasses import replace

import numpy as np
import pytest

from diayn_serving import (
    GoalEndedError,
    InvalidInputError,
    NamedState,
    NotFoundError,
    Outcome,
)
from diayn_serving.graph import open_graph

JOINTS = ["rootx", "rootz", "rooty", "bthigh", "bshin", "bfoot", "fthigh", "fshin", "ffoot"]
GEARS = np.array([120, 90, 60, 120, 60, 30])
ROW = np.linspace(-0.3, 0.3, 17)
STATE = NamedState(JOINTS, [7.0, *ROW[:8]], ROW[8:])


def spoiled(value, index=11):
    row = ROW.copy()
    row[index] = value
    return row


BAD_ROWS = [
    (ROW[:16], "16 values in a row, and must have 17"),
    (spoiled(np.nan), "nan for 'bthigh.vel'"),
    (spoiled(-np.inf), "-inf for 'bthigh.vel'"),
    (spoiled(1e300), "for 'bthigh.vel'"),
    (np.full(17, 3e38), "too large"),
    ([], "empty"),
    (np.zeros((0, 17)), "empty"),
    (np.zeros((2, 2, 17)), "shape"),
    (["a"] * 17, "must hold numbers"),
    ([[1.0], [1.0, 2.0]], "different lengths"),
]


@pytest.fixture(scope="module")
def bare(cheetah):
    graph = open_graph((cheetah.bundle.path / "policy.onnx").read_bytes())

    def act(rows, skill):
        rows = np.atleast_2d(rows).astype(np.float32)
        return graph.run(["actions"], {"obs": rows, "skill": np.full(len(rows), skill)})[0]

    return act


def test_the_model_describes_itself(skills, cheetah):
    info = skills.info()
    assert info == cheetah.info()
    assert (info.rate_hz, info.command_mode) == (20, "effort")
    assert info.actuator_names == tuple(JOINTS[3:])


def test_act_gives_the_graphs_actions(skills, bare):
    name = skills.info().skill_names[3]
    for skill in (3, np.int64(3), "3", name, name.upper()):
        assert skills.act(ROW, skill).tolist() == bare(ROW, 3)[0].tolist()
    rows = np.random.default_rng(0).normal(size=(2500, 17))
    np.testing.assert_allclose(skills.act(rows, 5), bare(rows, 5), atol=1e-6)


@pytest.mark.parametrize(("row", "cause"), BAD_ROWS)
def test_a_bad_observation_is_refused_by_every_call(skills, row, cause):
    with pytest.raises(InvalidInputError, match=cause):
        skills.act(row, 0)
    with pytest.raises(InvalidInputError, match=cause):
        skills.infer(row)
    with skills.execute(0, 5) as goal, pytest.raises(InvalidInputError, match=cause):
        goal.step(row)
    assert skills.act(ROW, 0).shape == (6,)


@pytest.mark.parametrize(
    "skill", [-1, 16, "-1", "", "moonwalk", 1.5, True, None, "x" * 10**5], ids=lambda s: str(s)[:9]
)
def test_an_unknown_skill_is_refused(skills, skill):
    with pytest.raises(NotFoundError, match="from 0 to 15"):
        skills.act(ROW, skill)
    with pytest.raises(NotFoundError, match="from 0 to 15"):
        skills.execute(skill, 5)


@pytest.mark.parametrize("steps", [0, -1, 2.5, 2**32])
def test_a_goal_needs_a_number_of_steps(skills, steps):
    with pytest.raises(InvalidInputError, match="steps"):
        skills.execute(0, steps)


def test_a_goal_gives_exactly_k_actions(skills, bare):
    with skills.execute(2, 3) as goal:
        for step in range(3):
            assert goal.outcome is None
            assert goal.step(ROW * step).tolist() == bare(ROW * step, 2)[0].tolist()
        assert (goal.outcome, goal.steps_done) == (Outcome.COMPLETED, 3)
        with pytest.raises(GoalEndedError, match="completed after 3"):
            goal.step(ROW)


def test_named_joints_in_any_order_give_efforts(skills, bare):
    order = np.random.default_rng(1).permutation(9)
    shuffled = NamedState(
        [*np.array(JOINTS)[order].tolist(), "camera_tilt"],
        [*np.array(STATE.joint_positions)[order], np.nan],
        [*ROW[8:][order], 0],
    )
    with skills.execute(4, 2) as goal:
        for state in (STATE, shuffled):
            assert goal.command(state) == pytest.approx(GEARS * bare(ROW, 4)[0])


@pytest.mark.parametrize(
    ("state", "cause"),
    [
        (NamedState(JOINTS[:-1], [0] * 8, [0] * 8), "lacks the joints ffoot"),
        (NamedState([*JOINTS, "ffoot"], [0] * 10, [0] * 10), "twice"),
        (replace(STATE, joint_velocities=[]), "joint_velocities has 0 values"),
        (replace(STATE, joint_velocities=[np.nan] * 9), "nan for 'rootx.vel'"),
        (replace(STATE, stamp_s=np.nan), "stamp"),
        (replace(STATE, stamp_s=1.0), "not after the last one"),
        (replace(STATE, orientation=[0, 0, 0, 0]), "orientation has length 0"),
    ],
)
def test_bad_named_state_is_refused(skills, state, cause):
    with skills.execute(0, 5) as goal:
        goal.command(replace(STATE, stamp_s=1.0))
        with pytest.raises(InvalidInputError, match=cause):
            goal.command(state)


def test_a_fall_ends_the_goal_with_no_command(skills):
    with skills.execute(0, 5) as goal:
        with pytest.raises(GoalEndedError, match="fell"):
            goal.command(replace(STATE, joint_positions=[0, 0, 3.1, *[0] * 6]))
        assert (goal.outcome, goal.steps_done) == (Outcome.FELL, 0)


def test_a_skill_is_recognised_in_its_own_motion(skills, fastest, gym_rollout):
    with skills.execute(fastest.name, 100) as goal:
        observations, _ = gym_rollout(goal.step, 100)
    answer = skills.infer(observations)
    assert (answer.skill, answer.name, answer.known) == (fastest.id, fastest.name, True)
    assert sum(answer.probabilities) == pytest.approx(1)
    assert np.argmax(answer.probabilities) == fastest.id
