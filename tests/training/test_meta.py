import json
import shutil
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import torch

from diayn_serving import GoalEndedError, Model, NamedState, Outcome
from diayn_serving.bundle import Bundle
from diayn_training.errors import TaskError
from diayn_training.evaluation.returns import evaluate_task
from diayn_training.meta.q_learning import MetaSettings, QLearning
from diayn_training.meta.run import MetaRun
from diayn_training.plan import Budget
from diayn_training.replay import Batch
from diayn_training.simulation.world import World
from diayn_training.tasks.loading import load_task

PARK = Path(__file__).parents[2] / "examples/park.py"
CHEETAH = "builtin:half-cheetah"


def test_q_learning_finds_the_values_of_a_chain():
    """Skill 1 leads from the first state to the second. There skill 0 earns, and 1 falls."""
    torch.manual_seed(0)
    learning = QLearning(1, 2, MetaSettings(width=32, target_rate=0.2, fall_cost=0.5))
    batch = Batch(
        states=torch.tensor([[0.0], [0], [1], [1]]),
        next_states=torch.tensor([[0.0], [1], [1], [1]]),
        choices=torch.zeros(4, 0),
        signals=torch.tensor([[0.0, 0], [0, 0], [4, 0], [0, 1]]),
        skills=torch.tensor([0, 1, 0, 1]),
        weights=torch.ones(4),
        discounts=torch.tensor([0.5, 0.5, 0, 0]),
    )
    for _ in range(600):
        learning.update(batch, scale=4.0)
    values = learning.controller(torch.tensor([[0.0], [1]]))
    assert values.ravel().tolist() == pytest.approx([0.25, 0.5, 1, -0.5], abs=0.02)


def test_a_users_task_is_learned_and_then_served_without_its_file(tmp_path, command, cheetah):
    file, out = Path(shutil.copy(PARK, tmp_path)), tmp_path / "run"
    done = command("diayn-train", "meta", CHEETAH, "--task", file, "--out", out, "--steps", 250_000)
    assert done.returncode == 0, done.stderr
    assert ", return " in done.stderr
    assert "park, by meta-controller: return" in (out / "report.html").read_text()
    scores = json.loads(
        command("diayn-train", "evaluate", out / "bundle", "--task", file, "--json").stdout
    )
    assert scores["success_rate"] > 0.8
    assert scores["return"] > 15

    file.unlink()
    model = Model(out / "bundle")
    assert model.bundle.read("policy.onnx") == cheetah.bundle.read("policy.onnx")
    simulation = World.of_bundle(model.bundle).simulation(1, np.random.default_rng(0))
    goal, names = model.run_task("park"), model.bundle.robot.joint_names
    with suppress(GoalEndedError):
        while state := simulation.state().row(0):
            named = NamedState(names, state.joint_position, state.joint_velocity)
            simulation.advance(goal.command(named)[None])
    assert goal.outcome is Outcome.SUCCEEDED
    assert state.joint_position[0] == pytest.approx(10, abs=0.5)


def test_the_shipped_cheetah_clears_hurdles_that_stop_its_slowest_run(cheetah):
    bundle = Bundle("builtin:cheetah-hurdles")
    task = load_task("hurdles", World.of_bundle(bundle))
    box = task.world.with_scenery(task.scenery).model.geom(2)
    assert (box.pos.tolist(), box.size.tolist()) == ([2, 0, 0.125], [0.05, 0.5, 0.125])
    learned, alone = evaluate_task(bundle, task, 5, 20), evaluate_task(cheetah.bundle, task, 5)
    assert learned.mean_return >= 8
    assert alone.skill_returns[cheetah.bundle.skill_names.index("forward-slow-2")] == 0


def test_a_task_with_other_rules_is_not_evaluated_as_the_stored_one(quadruped_goto):
    bundle = Bundle(quadruped_goto)
    assert bundle.task("goto").rules.course.turned
    with pytest.raises(TaskError, match="other rules"):
        evaluate_task(bundle, load_task("goto", World.of_bundle(bundle)))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"park"', '"Park it"', "a-z, digits"),
        ('("rootx.pos",)', '("rootx.pso",)', "Did you mean 'rootx.pos'"),
        ('("rootx.pos",)', '("tip.pos.x",)', "cannot measure"),
        ('step["rootx.vel"]', 'step["speed"]', "no column 'speed'"),
        ("(9.5, 10.5)", "9.5", "success.rootx.pos"),
        ("10.0 * step", "ten * step", r"line \d+: NameError"),
        ("10.0 * step", "np.nan * step", "finite number for each robot"),
        ("def reward", "def rewards", "needs a method"),
        ("class Park(Task)", "class Park", "subclasses of Task: none"),
        ("class Park(Task)", "class Park(", "SyntaxError"),
    ],
)
def test_a_mistake_in_a_users_task_is_named_before_training(tmp_path, old, new, cause):
    (file := tmp_path / "task.py").write_text(PARK.read_text().replace(old, new))
    with pytest.raises(TaskError, match=cause):
        MetaRun(tmp_path / "run", CHEETAH, str(file), MetaSettings(simulations=2), Budget(steps=1))
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("robot", "task", "cause"),
    [
        ("half-cheetah", "waypoints", "over the floor"),
        ("ant", "hurdles", "along a line"),
        ("ant", "go-to", "Did you mean 'goto'"),
        ("ant", "absent.py", "no task file"),
    ],
)
def test_a_task_must_exist_and_suit_the_robot(robot, task, cause):
    with pytest.raises(TaskError, match=cause):
        load_task(task, World.load(robot))
