"""A sweep's folder: an ordinary run's folder for each seed and setting, and their ranking."""

import itertools
import json
import statistics
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from diayn_training.errors import RunError
from diayn_training.plan import Budget, Plan, make_settings
from diayn_training.run import PLAN_FILE, read_plan, write_run
from diayn_training.session import require_empty
from diayn_training.simulation.world import World
from diayn_training.storage import replacing

SCORES_FILE, RANKING_FILE = "evaluation.json", "ranking.json"
MAX_RUNS = 10_000
_SHOWN = ("cells", "moving", "fall_rate", "accuracy")


def plan_runs(robot: str, budget: Budget, axes: Mapping[str, Sequence[Any]]) -> list[Plan]:
    """One for each combination of these settings' values."""
    combinations = list(itertools.islice(itertools.product(*axes.values()), MAX_RUNS + 1))
    if len(combinations) > MAX_RUNS:
        raise RunError(f"These seeds and settings make over {MAX_RUNS:,} runs.")
    chosen = (make_settings(dict(zip(axes, values, strict=True))) for values in combinations)
    return [
        Plan(robot=robot, settings=settings, budget=budget) for settings in dict.fromkeys(chosen)
    ]


def create_sweep(folder: Path, plans: Sequence[Plan], world: World) -> None:
    require_empty(folder, "Give another --out, or continue that sweep with --resume.")
    for number, plan in enumerate(plans):
        write_run(folder / f"run-{number:04}", plan, world)


def run_folders(folder: Path) -> list[Path]:
    if not (plans := sorted(folder.glob(f"run-*/{PLAN_FILE}"))):
        raise RunError(f"There is no sweep to resume in {folder}.")
    return [plan.parent for plan in plans]


def unfinished(folder: Path) -> list[Path]:
    return [run for run in run_folders(folder) if not (run / SCORES_FILE).exists()]


def rank(folder: Path) -> list[dict[str, Any]]:
    """The finished runs, best first: by cells less their share of falls, then by moving skills.

    It is also written to `ranking.json`, and `best` is made to point to the first one's bundle.
    """
    settings = {run: read_plan(run).settings.model_dump(mode="json") for run in run_folders(folder)}
    first = next(iter(settings.values()))
    varied = [key for key in first if any(each[key] != first[key] for each in settings.values())]
    rows: list[dict[str, Any]] = []
    for run in settings.keys() - unfinished(folder):
        scores = json.loads((run / SCORES_FILE).read_text())
        rows.append(
            {"run": run.name, "settings": {key: settings[run][key] for key in varied}}
            | {"score": scores["cells"] * (1 - scores["fall_rate"])}
            | {key: scores[key] for key in _SHOWN}
        )
    rows.sort(key=lambda row: (-row["score"], -row["moving"], row["run"]))
    groups = [str(row["settings"] | {"seed": None}) for row in rows]
    alike: dict[str, list[float]] = {}
    for group, row in zip(groups, rows, strict=True):
        alike.setdefault(group, []).append(row["score"])
    for group, row in zip(groups, rows, strict=True):
        row["mean_over_seeds"] = statistics.fmean(alike[group])
    with replacing(folder / RANKING_FILE) as draft:
        draft.write_text(json.dumps(rows, indent=1))
    if rows:
        (folder / "best").unlink(missing_ok=True)
        (folder / "best").symlink_to(Path(rows[0]["run"], "bundle"))
    return rows
