import json
import resource
import signal
import subprocess
import time
from contextlib import closing
from shutil import _ntuple_diskusage

import numpy as np
import pytest
import torch
from rich.console import Console
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from diayn_serving.bundle import Bundle
from diayn_training.checkpoint import History, load_checkpoint, save_checkpoint
from diayn_training.errors import RunError
from diayn_training.objectives import OBJECTIVES
from diayn_training.plan import Budget, Plan, make_settings
from diayn_training.run import CHECKPOINT_FILE, Run
from diayn_training.simulation.world import World
from diayn_training.trainer import Trainer

SMALL = {"simulations": 16, "warmup_steps": 320, "replay": 1000, "batch": 32, "width": 32}
DEVICES = ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]


def options(**changes):
    chosen = SMALL | {"discriminator_updates": 20, "skills": 2} | changes
    return [word for key, value in chosen.items() for word in ("--set", f"{key}={value}")]


def small_plan(steps=640):
    return Plan(robot="half-cheetah", settings=make_settings(SMALL), budget=Budget(steps=steps))


def iterate(trainer, count):
    for _ in range(count):
        trainer.iterate(trainer.steps / 2000)
    return trainer


@pytest.mark.parametrize(
    ("robot", "objective"),
    [*(("quadruped", name) for name in OBJECTIVES), ("arm", "anchored"), ("ant", "anchored")],
)
@pytest.mark.parametrize("device", DEVICES)
def test_a_restored_trainer_continues_exactly(tmp_path, robot_files, robot, objective, device):
    world = World.load(str(robot_files.get(robot, robot)))
    settings = make_settings(SMALL | {"objective": objective, "device": device})
    original = iterate(Trainer(world, settings, threads=2), 70)
    save_checkpoint(tmp_path / "saved", original, History(3.0))
    expected, counters = iterate(original, 20).snapshot()

    restored = Trainer(world, settings, threads=1)
    assert load_checkpoint(tmp_path / "saved", restored) == History(3.0)
    tensors, values = iterate(restored, 20).snapshot()
    assert values == counters
    assert counters["updates"] > 10
    torch.testing.assert_close(tensors, expected, rtol=0, atol=0)


def test_kill_and_ctrl_c_lose_nothing_and_give_the_same_bundle(tmp_path, start, command):
    def arguments(name):
        more = options(checkpoint_s=0.3)
        return "skills", "half-cheetah", "--out", tmp_path / name, "--steps", 30_000, *more

    def interrupt(number, *more):
        checkpoint = tmp_path / "broken" / CHECKPOINT_FILE
        before = checkpoint.exists() and checkpoint.stat().st_mtime_ns
        with start(
            "diayn-train", *arguments("broken"), *more, stdout=subprocess.DEVNULL
        ) as process:
            while process.poll() is None and before == (
                checkpoint.exists() and checkpoint.stat().st_mtime_ns
            ):
                time.sleep(0.01)
            process.send_signal(number)
        return process.returncode

    whole = command("diayn-train", *arguments("whole"))
    assert whole.returncode == 0, whole.stderr
    assert "steps/s" in whole.stderr
    assert "left" in whole.stderr
    assert interrupt(signal.SIGKILL) == -signal.SIGKILL
    assert interrupt(signal.SIGINT, "--resume") == 130
    partial = Bundle(tmp_path / "broken/bundle")
    assert 0 < partial.manifest.recipe.steps < 30_000

    done = command(
        "diayn-train", "skills", "half-cheetah", "--out", tmp_path / "broken", "--resume"
    )
    assert done.returncode == 0, done.stderr
    assert Bundle(tmp_path / "broken/bundle").version == Bundle(tmp_path / "whole/bundle").version
    assert Bundle(tmp_path / f"broken/bundle-{partial.version}").version == partial.version


def test_a_run_never_overwrites_an_earlier_one(arm_run, refusal):
    before = {path: path.stat().st_mtime_ns for path in arm_run.folder.rglob("*")}
    arguments = "diayn-train", "skills", "arm.yaml", "--out", arm_run.folder
    assert "never overwrites" in refusal("diayn-train", "skills", "ant", "--out", arm_run.folder)
    assert "has skills 4, and cannot continue with 5" in refusal(
        *arguments, "--resume", "--skills", 5
    )
    assert before == {path: path.stat().st_mtime_ns for path in arm_run.folder.rglob("*")}


def test_two_processes_cannot_share_a_run(tmp_path):
    first = Run.create(tmp_path, small_plan(), World.load("half-cheetah"))
    with closing(first), pytest.raises(RunError, match="Another process"):
        Run.resume(tmp_path)


def test_a_full_disk_is_refused_before_training(tmp_path, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda _: _ntuple_diskusage(10**9, 10**9, 10**6))
    with pytest.raises(RunError, match=r"too full: it has 1 MB free.*Free some space"):
        Run.create(tmp_path / "run", small_plan(), World.load("half-cheetah"))
    assert not (tmp_path / "run").exists()


def test_a_write_that_fails_keeps_the_earlier_checkpoint(tmp_path):
    with closing(Run.create(tmp_path, small_plan(), World.load("half-cheetah"))) as run:
        run.learn(Console(quiet=True))
    saved, files = (tmp_path / CHECKPOINT_FILE).read_bytes(), set(tmp_path.iterdir())
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(saved) // 2, limits[1]))
    try:
        with pytest.raises(RunError, match=r"Cannot write.*intact"):
            save_checkpoint(tmp_path / CHECKPOINT_FILE, iterate(run.trainer, 1), run.history)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert ((tmp_path / CHECKPOINT_FILE).read_bytes(), set(tmp_path.iterdir())) == (saved, files)

    (tmp_path / CHECKPOINT_FILE).write_bytes(saved[:-100])
    with pytest.raises(RunError, match="damaged"):
        Run.resume(tmp_path)


def test_a_simulation_that_blows_up_is_counted_and_never_stored(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    trainer = iterate(Trainer(World.load("half-cheetah"), make_settings(SMALL)), 25)
    stored = len(trainer.replay)
    trainer.episodes.simulation.batch.qvel[3] = np.nan
    trainer.episodes.simulation.batch.qvel[5] = 1e9
    iterate(trainer, 10)
    assert trainer.blow_ups == 2
    assert len(trainer.replay) <= stored + 10 * 16 - 2
    assert trainer.replay.rows.abs().max() < 100


def test_every_curve_is_in_tensorboard_and_explained(arm_run, pytestconfig):
    events = EventAccumulator(str(arm_run.folder / "tensorboard")).Reload()
    names = set(events.Tags()["scalars"])
    assert names >= {"sac/critic_loss", "objective/reward", "simulation/blow_ups"}
    for objective in OBJECTIVES:
        settings = make_settings(SMALL | {"objective": objective})
        names |= set(iterate(Trainer(World.load("hopper"), settings), 30).curves)
    manual = (pytestconfig.rootpath / "docs/training.md").read_text()
    assert [name for name in names if f"`{name}`" not in manual] == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["ant", "--like", "builtin:hopper"], "another robot than hopper"),
        (["ant", "--like", "builtin:ant", "--skills", "8"], "skills must be 16"),
        (["cheetah"], "half-cheetah, hopper"),
        (["gym:CartPole-v1"], "Discrete(2)"),
        (["ant", "--skills", 1], "skills: Input should be greater than or equal to 2"),
        (["ant", "--steps", 0], "steps"),
        (["ant", "--steps", 5, "--minutes", 1], "not both"),
        (["ant", "--objective", "dyain"], "Did you mean 'diayn'?"),
        (["ant", "--set", "bacth=4"], "Did you mean 'batch'?"),
        (["ant", "--resume"], "no run to resume"),
    ],
)
def test_a_bad_request_is_one_line_and_leaves_nothing(tmp_path, refusal, arguments, cause):
    assert cause in refusal("diayn-train", "skills", *arguments, "--out", tmp_path / "run")
    assert list(tmp_path.iterdir()) == []


def test_cuda_trains_or_says_why_not():
    world, settings = World.load("ant"), make_settings(SMALL | {"device": "cuda"})
    if torch.cuda.is_available():
        assert iterate(Trainer(world, settings), 40).sac.actor.weights.isfinite().all()
    else:
        with pytest.raises(RunError, match=r"CUDA was asked for, but .* --device cpu"):
            Trainer(world, settings)


def test_a_run_from_a_gpu_continues_on_a_cpu(tmp_path, command):
    arguments = "skills", "half-cheetah", "--out", tmp_path
    command("diayn-train", *arguments, "--steps", 640, *options(device=DEVICES[-1]))
    plan = json.loads((tmp_path / "run.json").read_text())
    plan["settings"]["device"] = "cuda"
    (tmp_path / "run.json").write_text(json.dumps(plan))
    done = command("diayn-train", *arguments, "--resume", "--steps", 1280, "--device", "cpu")
    assert done.returncode == 0, done.stderr
    recipe = Bundle(tmp_path / "bundle").manifest.recipe
    assert (recipe.steps, recipe.settings["device"]) == (1280, "cpu")


def test_any_gymnasium_environment_gives_a_bundle_in_its_own_units(tmp_path, command):
    arguments = "--out", tmp_path, "--steps", 3000, *options(skills=100)
    done = command("diayn-train", "skills", "gym:Pendulum-v1", *arguments)
    assert done.returncode == 0, done.stderr
    bundle = Bundle(tmp_path / "bundle")
    assert len(set(bundle.skill_names)) == 100
    wild = np.random.default_rng(0).normal(0, 1e3, (100, 3)).astype(np.float32)
    assert np.abs(bundle.policy(wild, np.arange(100))).max() == pytest.approx(2)
    assert json.loads((tmp_path / "run.json").read_text())["robot"] == "gym:Pendulum-v1"
