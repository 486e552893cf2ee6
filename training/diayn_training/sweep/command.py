"""`diayn-train sweep`, from its options to its table."""

from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from diayn_serving.terminal import print_json, print_table
from diayn_training.errors import RunError
from diayn_training.plan import DEFAULT_MINUTES, Budget, make_budget
from diayn_training.run import read_plan
from diayn_training.simulation.world import World
from diayn_training.sweep import grid
from diayn_training.sweep.cluster import train_runs

_SEEDS = (0, 1, 2)


def run_sweep(
    robot: str,
    out: Path,
    minutes: float | None,
    steps: int | None,
    axes: dict[str, Any],
    address: str | None,
    cpus: int,
    resume: bool,
    as_json: bool,
) -> None:
    budget = make_budget(minutes, steps)
    plans = grid.plan_runs(
        Path(robot).name, budget or Budget(minutes=DEFAULT_MINUTES), {"seed": _SEEDS} | axes
    )
    if not resume:
        grid.create_sweep(out, plans, World.load(robot))
    stored = [read_plan(run) for run in grid.run_folders(out)]
    if stored[0].robot != plans[0].robot or ((budget or axes) and set(stored) != set(plans)):
        raise RunError(
            f"The sweep in {out} is of {stored[0].robot}, with other runs than these. To resume "
            "it, repeat its options or leave them all out."
        )
    try:
        with FileLock(out / ".lock", blocking=False):
            failures = train_runs(due, address, cpus) if (due := grid.unfinished(out)) else []
            ranking = grid.rank(out)
    except Timeout as error:
        raise RunError(f"Another process is running the sweep in {out}.") from error
    if as_json:
        print_json({"best": str(out / "best") if ranking else None, "runs": ranking})
    elif ranking:
        _print_ranking(ranking)
        print(f"The best bundle is {out / 'best'}, a link to {ranking[0]['run']}/bundle.")
    if left := grid.unfinished(out):
        raise RunError(
            f"{len(left)} runs did not finish; --resume tries again. {' '.join(failures)}"
        )


def _print_ranking(ranking: list[dict[str, Any]]) -> None:
    figures = "{score:.1f} {mean_over_seeds:.1f} {cells} {moving} {fall_rate:.0%} {accuracy:.0%}"
    headings = ["score", "mean over seeds", "cells", "moving", "falls", "accuracy"]
    rows = [
        [row["run"], *map(str, row["settings"].values()), *figures.format(**row).split()]
        for row in ranking
    ]
    print_table([["run", *ranking[0]["settings"], *headings], *rows])
