import json
import os
import re
import signal
import socket
import subprocess
import sys

import psutil
import pytest

from diayn_serving.bundle import Bundle
from diayn_training.errors import RunError
from diayn_training.plan import Budget
from diayn_training.simulation.world import World
from diayn_training.sweep import grid

SMALL = {"skills": 2, "simulations": 8, "discriminator_updates": 10, "checkpoint_s": 0.3}


def test_runs_are_ranked_by_cells_less_falls_and_best_points_to_the_first(tmp_path):
    plans = grid.plan_runs("hopper", Budget(steps=1), {"width": ["8", "16"], "seed": [0, 1, "1"]})
    grid.create_sweep(tmp_path, plans, World.load("hopper"))
    for run, (cells, falls) in zip(
        grid.run_folders(tmp_path), [(90, 0.5), (55, 0), (60, 0)], strict=False
    ):
        scores = {"cells": cells, "moving": 1, "fall_rate": falls, "accuracy": 1}
        (run / grid.SCORES_FILE).write_text(json.dumps(scores))
    ranking = grid.rank(tmp_path)
    assert [(r["score"], r["mean_over_seeds"]) for r in ranking] == [(60, 60), (55, 50), (45, 50)]
    assert ranking[0]["settings"] == {"seed": 0, "width": 16}
    assert (tmp_path / "best").resolve() == tmp_path / "run-0002/bundle"
    assert grid.unfinished(tmp_path) == [tmp_path / "run-0003"]


def test_a_bad_setting_is_refused_before_any_run():
    with pytest.raises(RunError, match="Did you mean 'width'"):
        grid.plan_runs("hopper", Budget(steps=1), {"widht": [8]})
    with pytest.raises(RunError, match="over 10,000 runs"):
        grid.plan_runs("hopper", Budget(steps=1), dict.fromkeys("abcdefgh", range(100)))


def test_plain_training_never_imports_ray():
    code = "import sys, diayn_training.cli, diayn_training.run; sys.exit('ray' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.skipif(len(socket.if_nameindex()) > 1, reason="Ray runs only in a network namespace")
def test_a_lost_trial_and_an_interrupted_sweep_go_on(start, command, refusal, tmp_path):
    settings = [word for key, value in SMALL.items() for word in ("--set", f"{key}={value}")]
    words = "sweep", "gym:Pendulum-v1", "--out", tmp_path, "--json"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with start("diayn-train", *words, "--seeds", 5, "--steps", 24_000, *settings, **pipes) as sweep:
        try:
            assert any("steps, from 0" in line for line in sweep.stderr)
            family = psutil.Process(sweep.pid).children(recursive=True)
            listening = {
                c.laddr.ip for p in family for c in p.net_connections() if c.status == "LISTEN"
            }
            (trial,) = (p for p in family if "ImplicitFunc" in " ".join(p.cmdline()))
            os.kill(trial.pid, signal.SIGKILL)
            assert any(re.search(r"steps, from [1-9]", line) for line in sweep.stderr)
            sweep.send_signal(signal.SIGINT)
            sweep.communicate(timeout=200)
        finally:
            sweep.kill()
    assert listening <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}
    assert sweep.returncode == 130
    assert "other runs" in refusal("diayn-train", *words, "--resume", "--seeds", 6)
    resumed = command("diayn-train", *words, "--resume")
    assert re.search(r"24,000 steps, from [1-9]", resumed.stderr), resumed.stderr
    assert Bundle(json.loads(resumed.stdout)["best"]).manifest.recipe.steps == 24_000
