"""Tasks in Gymnasium's own Ant, with the paper's gear, in-process and through a server."""

import itertools
from contextlib import suppress

import gymnasium
import numpy as np
import pytest
from mujoco import mjtIntegrator
from scipy.spatial.transform import Rotation

from diayn_serving import (
    Client,
    GoalEndedError,
    InvalidInputError,
    NamedState,
    NotFoundError,
    Outcome,
)
from diayn_serving.task import Hurdles, Rules, Waypoints
from diayn_serving.tracker import Tracker

JOINTS = [f"{part}_{leg}" for leg in range(1, 5) for part in ("hip", "ankle")]
ONE = np.ones(1, bool)


@pytest.fixture(params=["local", "grpc"])
def tasks(request, ant):
    if request.param == "local":
        yield ant
    else:
        with Client(request.getfixturevalue("ant_server")) as client:
            yield client


def drive(goal):
    """The path of the base, and the goal's progress at each step."""
    path, log = [], []
    with gymnasium.make("Ant-v5") as environment, goal, suppress(GoalEndedError):
        model = environment.unwrapped.model
        model.actuator_gear[:, 0], model.opt.integrator = 30, mjtIntegrator.mjINT_IMPLICITFAST
        environment.reset(seed=0)
        qpos, qvel = environment.unwrapped.data.qpos, environment.unwrapped.data.qvel
        while True:
            path.append(qpos[:2].copy())
            speed = Rotation.from_quat(qpos[3:7], scalar_first=True).inv().apply(qvel[:3])
            base = qpos[3:7], qvel[3:6], qpos[:3], speed
            efforts = goal.command(NamedState(JOINTS, qpos[7:], qvel[6:], None, *base))
            log.append(goal.progress)
            environment.step(efforts / 30)
    return np.array(path), log


def test_the_ant_visits_the_waypoints_in_order(tasks, ant):
    path, log = drive(goal := tasks.run_task("waypoints"))
    assert (goal.outcome, goal.progress.reached) == (Outcome.SUCCEEDED, 5)
    for corner in [(2, 2), (2, -2), (-2, -2), (-2, 2), (2, 2)]:
        path = path[np.flatnonzero(np.linalg.norm(path - corner, axis=1) <= 0.5)[0] :]
    assert len(path) == 1
    k = ant.bundle.task("waypoints").skill_steps
    changes = [at for at, (a, b) in enumerate(itertools.pairwise(log), 1) if a.name != b.name]
    assert {at % k for at in changes} == {0}


def test_the_ant_goes_to_a_goal(tasks):
    path, log = drive(goal := tasks.run_task("GoTo", (-3, 2.5)))
    assert goal.outcome is Outcome.SUCCEEDED
    assert np.linalg.norm(path[-1] - (-3, 2.5)) == pytest.approx(goal.progress.distance)
    assert goal.progress.distance < 0.5 < 3.5 < log[0].distance


def test_a_robot_that_is_stuck_gets_another_skill(ant):
    state = NamedState(JOINTS, [0] * 8, [0] * 8, None, [1, 0, 0, 0], [0] * 3, [0, 0, 0.6], [0] * 3)
    goal, skills = ant.run_task("waypoints"), []
    for _ in range(44):
        goal.command(state)
        skills.append(goal.progress.skill)
    assert [len(list(run)) for _, run in itertools.groupby(skills)] == [40, 4]


def test_a_task_times_out(tasks):
    drive(goal := tasks.run_task("goto", (40, 0), steps=10))
    assert (goal.outcome, goal.steps_done) == (Outcome.TIMED_OUT, 10)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["goto"], "needs a goal"),
        (["goto", [1]], "no y"),
        (["goto", [1, 2, 3]], "x and y"),
        (["goto", [np.inf, 0]], "inf"),
        (["goto", [1, 2], "map"], "'world' or 'base'"),
        (["goto", [1, 2], "world", 0], "steps is 0"),
        (["waypoints", [1, 2]], "takes no goal"),
    ],
)
def test_a_bad_task_goal_is_refused(tasks, arguments, cause):
    with pytest.raises(InvalidInputError, match=cause):
        tasks.run_task(*arguments)


def test_a_task_needs_its_name_and_the_robots_position(tasks):
    assert set(tasks.info().task_names) == {"waypoints", "goto"}
    with pytest.raises(NotFoundError, match="waypoints"):
        tasks.run_task("hurdles")
    with tasks.run_task("waypoints") as goal, pytest.raises(InvalidInputError, match="named state"):
        goal.step(np.zeros(27))
    base = [1, 0, 0, 0], [0, 0, 0], [np.nan, 0, 0.6], [0, 0, 0]
    with tasks.run_task("waypoints") as goal, pytest.raises(InvalidInputError, match=r"pos\.x"):
        goal.command(NamedState(JOINTS, [0] * 8, [0] * 8, None, *base))


def test_a_hurdle_counts_once_and_only_if_it_lay_ahead(cheetah):
    course = Hurdles(position=("rootx.pos",), first=3, spacing=3)
    tracker = Tracker(cheetah.bundle.robot, Rules(steps=9, course=course))
    tracker.begin(ONE, np.array([[7.0]]))
    counts = []
    for x in (8.9, 9.1, 2.0, 9.1, 15.5):
        assert not tracker.advance(np.array([[x]]))
        counts.append(tracker.reached[0])
    assert counts == [0, 1, 1, 1, 3]


def test_a_goal_is_shown_along_the_heading_and_counts_only_at_rest(ant):
    course = Waypoints(position=("base.pos.x", "base.pos.y"), turned=True)
    rules = Rules(steps=9, course=course, success={"base.vel.x": (None, 0.1)})
    tracker, values = Tracker(ant.bundle.robot, rules), np.array([[1, 1, np.pi / 2, 0]])
    tracker.begin(ONE, values, np.array([[21.0, 1.0]]))
    assert tracker.observe(np.zeros((1, 0)), values)[0] == pytest.approx([0, -1, 0, -5, 5, 0])
    assert not tracker.advance(np.array([[21.0, 1.2, 0, 0.2]]))
    assert tracker.advance(np.array([[21.0, 1.2, 0, 0.0]]))
