import base64
import io
import json
import re

import numpy as np
import pytest
from PIL import Image

from diayn_serving.bundle import Bundle
from diayn_serving.graph import open_graph
from diayn_training.evaluation.measure import SkillScore, count_cells, evaluate, find_faults
from diayn_training.evaluation.names import name_skills
from diayn_training.evaluation.rollouts import roll_out
from diayn_training.report.page import render_report
from diayn_training.simulation.world import World


def test_the_shipped_cheetah_meets_its_targets_with_onnxruntime_and_gymnasium_alone(
    cheetah, gym_rollout, command
):
    graph = open_graph((cheetah.bundle.path / "policy.onnx").read_bytes())
    cells, ends = set(), np.zeros((16, 3))
    for skill, repeat in np.ndindex(16, 3):

        def act(row, skill=skill):
            return graph.run(None, {"obs": row[None].astype("f4"), "skill": np.array([skill])})[0][
                0
            ]

        rows, infos = gym_rollout(act, seed=100 * skill + repeat)
        upright = np.logical_and.accumulate(np.abs(rows[:, 1]) < np.pi / 2).sum()
        path = np.array([info["x_position"] for info in infos[:upright]])
        cells |= set(np.floor(path).tolist())
        ends[skill, repeat] = path[-1]
    print(f"{len(cells)} cells, from {ends.mean(1).min():.1f} to {ends.mean(1).max():.1f} m")
    assert len(cells) >= 80
    assert ends.mean(1).min() <= -25 <= 25 <= ends.mean(1).max()

    ours = json.loads(command("diayn-train", "evaluate", "builtin:half-cheetah", "--json").stdout)
    assert ours["cells"] == pytest.approx(len(cells), rel=0.1)
    assert ours["moving"] == pytest.approx((np.abs(ends.mean(1)) > 1).sum(), abs=1)
    assert ours["accuracy"] >= 0.95
    assert ours["fall_rate"] <= 0.05


def test_a_rollout_stops_counting_at_its_fall():
    def limp(observations, _):
        return np.zeros((len(observations), 3), np.float32)

    rollouts = roll_out(
        World.load("hopper"), limp, np.zeros((600, 2), int), np.random.default_rng(0)
    )
    assert rollouts.fell.all()
    assert (rollouts.lengths < 400).all()
    assert np.abs(rollouts.poses[rollouts.alive][:, 2]).max() <= 0.2
    assert count_cells(rollouts, 0.01) < len(np.unique(np.floor(rollouts.positions / 0.01)))


def test_an_arm_learns_to_reach_different_places(arm_run):
    evaluation, _ = evaluate(Bundle(arm_run.folder / "bundle"), seed=1)
    assert evaluation.separation > 0.1
    assert evaluation.accuracy == 1
    assert sum(skill.name.startswith("reach-") for skill in evaluation.skills) >= 3


def test_gaits_are_named_for_what_they_do(robot_files):
    gaits = {
        "stand-2": (0.05, 0, 0),
        "stand": (0, 0, 0),
        "forward-fast-2": (1.8, 0.1, 0),
        "forward-fast": (2, 0, 0),
        "forward": (1, 0, 0),
        "forward-slow": (0.3, 0, 0),
        "backward-left": (-1, 1, 0.1),
        "right": (0, -1, 0),
        "turn-left": (1, 0, 0.8),
        "turn-right": (0, 0, -0.8),
    }
    features, world = np.array([*gaits.values()]), World.load(str(robot_files["quadruped"]))
    assert name_skills(world, features, 10 * features[:, :2]) == list(gaits)


def test_dead_duplicate_and_falling_skills_are_flagged():
    def faults(**skills):
        scores = [
            SkillScore(index, name, [end], abs(end), 0, None, falls, 0, 0, 1)
            for index, (name, (end, falls)) in enumerate(skills.items())
        ]
        ends = np.array([end for end, _ in skills.values()])
        return find_faults(scores, np.abs(ends[:, None] - ends), 1.0)

    assert faults(stand=(0, 0), a=(5, 0), b=(-5, 0)) == []
    assert faults(stand=(0, 0), idle=(0.5, 0), a=(5, 0), twin=(5.5, 0), b=(-5, 1 / 3)) == [
        "Dead skills, which go nowhere: idle.",
        "Duplicate skills, which end where another does: twin (as a).",
        "Falling skills: b (33%).",
    ]


def test_the_report_is_one_page_that_shows_each_skill_moving(arm_run):
    page = (arm_run.folder / "report.html").read_text()
    sources = re.findall(r'(?:src|href)="([^"]*)"', page)
    assert all(source.startswith("data:image/") for source in sources)
    pictures = [Image.open(io.BytesIO(base64.b64decode(s.partition(",")[2]))) for s in sources]
    assert [picture.format for picture in pictures] == ["WEBP"] * 4 + ["PNG"] * 3
    assert all(picture.n_frames > 10 for picture in pictures[:4])


def test_the_report_says_when_nothing_moves_and_keeps_names_as_text(quadruped_run):
    bundle, world = Bundle(quadruped_run.folder / "bundle"), quadruped_run.trainer.world
    renamed = bundle.robot.model_copy(update={"name": "<script>"})
    bundle.manifest = bundle.manifest.model_copy(update={"robot": renamed})
    page = render_report(bundle, world, *evaluate(bundle), [])
    assert "Nothing moves" in page
    assert "<script>" not in page
    assert "&lt;script&gt;" in page
