import json

import numpy as np
import pytest

from diayn_serving import Model
from diayn_training.errors import RunError, TaskError
from diayn_training.finetune import FinetuneRun
from diayn_training.plan import Budget

LIFT = """
from diayn_training.tasks import Task

class Lift(Task):
    name, limit_s = "lift", 4.0

    def reward(self, step):
        return 5 * step["tip.pos.z"]
"""


@pytest.fixture
def lift(tmp_path):
    (path := tmp_path / "lift.py").write_text(LIFT)
    return path


def test_it_starts_from_the_best_skills_actor_and_critics(tmp_path, arm_run, lift):
    run = FinetuneRun(tmp_path / "out", arm_run.folder, str(lift), {}, Budget(steps=1))
    run.close()
    assert set(run.trainer.skills) == {np.argmax(run.before.skill_returns)}
    for name in ("actor", "critics", "targets"):
        ours, theirs = (getattr(each.trainer.sac, name) for each in (run, arm_run))
        assert ours.working.equal(theirs.working)


def test_a_better_skill_is_added_and_the_others_act_as_before(tmp_path, command, arm_run, lift):
    out = tmp_path / "out"
    arguments = "finetune", arm_run.folder, "--task", lift, "--out", out, "--steps", 40_000
    done = command("diayn-train", *arguments)
    assert done.returncode == 0, done.stderr
    old, new = Model(arm_run.folder / "bundle"), Model(out / "bundle")
    assert new.bundle.manifest.skills[:4] == old.bundle.manifest.skills
    assert new.info().skill_names[4:] == ("lift",)
    rows = np.random.default_rng(0).normal(size=(50, 9))
    for skill in range(4):
        assert new.act(rows, skill).tolist() == old.act(rows, skill).tolist()
    scores = json.loads(
        command("diayn-train", "evaluate", out / "bundle", "--task", lift, "--json").stdout
    )
    assert scores["by"] == "lift"
    assert scores["return"] > 1.02 * max(scores["skill_returns"][:4])
    assert scores["skills"][4]["accuracy"] == 1


def test_what_cannot_be_fine_tuned_says_why(tmp_path, quadruped_run):
    out, run, budget = tmp_path / "out", quadruped_run.folder, Budget(steps=1)
    with pytest.raises(RunError, match="`diayn-train skills` run"):
        FinetuneRun(out, run / "bundle", "run", {}, budget)
    with pytest.raises(TaskError, match="diayn-train meta"):
        FinetuneRun(out, run, "goto", {}, budget)
    with pytest.raises(RunError, match="cannot change 'width'"):
        FinetuneRun(out, run, "run", {"width": 64}, budget)
    with pytest.raises(RunError, match="never overwrites"):
        FinetuneRun(run, run, "run", {}, budget)
    assert not out.exists()
