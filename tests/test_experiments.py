import math
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
import torch
from matplotlib.figure import Figure
from torch.nn.functional import softplus

from experiments import gridworld, trials
from experiments.__main__ import NAMES
from experiments.baselines.dynamics import Dynamics
from experiments.playing import information

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("name", NAMES)
def test_the_committed_results_cover_every_setup_and_can_be_drawn(name, tmp_path):
    experiment = import_module(f"experiments.{name}")
    rows = trials.read_rows(ROOT / f"experiments/results/{name}.jsonl")
    wanted = [trial.setup for trial in experiment.trials(trials.Size(1.0, tmp_path))]
    assert all(row["setup"] in wanted for row in rows)
    assert all(trials.select(rows, **setup | {"seed": 401}) for setup in wanted)
    experiment.draw(rows, figure := Figure())
    assert all(axes.has_data() for axes in figure.axes)


def test_a_quick_experiment_writes_its_rows_and_its_figure(tmp_path):
    command = [sys.executable, "-m", "experiments", "navigation", "--quick", "--out", tmp_path]
    subprocess.run(command, cwd=ROOT, check=True, capture_output=True)
    assert len(trials.read_rows(tmp_path / "navigation.jsonl")) == 2
    assert (tmp_path / "navigation.png").stat().st_size


def test_the_best_split_of_the_grid_is_two_halves():
    split, entropy = gridworld.best_split()
    assert split.reshape(4, 4).tolist() in (
        [[True] * 4] * 2 + [[False] * 4] * 2,
        [[True, True, False, False]] * 4,
    )
    # Along the cut a walk has two free moves. Across it, its moves are [[1, 1], [1, 0]].
    assert entropy == pytest.approx(math.log(2 + (1 + math.sqrt(5)) / 2))


def test_information_is_log_k_for_skills_apart_and_zero_for_skills_alike():
    assert information(np.eye(3)) == pytest.approx(math.log(3))
    assert information(np.ones((3, 5))) == pytest.approx(0)


def test_vimes_gain_is_the_papers_formula_worked_out_weight_by_weight():
    torch.manual_seed(0)
    model, x, wanted = Dynamics([3, 4, 2]), torch.randn(1, 3), torch.randn(1, 2)
    torch.manual_seed(1)
    gain = model.information_gain(x, wanted)
    torch.manual_seed(1)
    model.misfit(x, wanted)[0].sum().backward()
    total = 0.0
    for layer in model.layers:
        variance = softplus(layer.rho) ** 2
        by_rho = 2 * layer.rho.sigmoid() ** 2 / variance
        total += (layer.mean.grad**2 * variance + layer.rho.grad**2 / by_rho).sum().item()
    assert gain.item() == pytest.approx(total / 2, rel=1e-4)
