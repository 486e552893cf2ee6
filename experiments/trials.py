"""An experiment is a list of trials. Each gives a row of its result file, and is run once."""

import itertools
import json
import multiprocessing
import os
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from diayn_serving.atomic import atomically

Row = dict[str, Any]
_FIRST_SEED = 401


@dataclass(frozen=True)
class Size:
    scale: float
    """On every number of steps."""
    work: Path
    """Skills that several experiments use are kept here."""
    one_seed: bool = False

    def steps(self, usual: int) -> int:
        return max(1, round(usual * self.scale))

    def seeds(self, count: int) -> range:
        return range(_FIRST_SEED, _FIRST_SEED + (1 if self.one_seed else count))


@dataclass(frozen=True)
class Trial:
    run: Callable[..., Row]
    """Takes the size, and the setup by name."""
    setup: Row


def grid(run: Callable[..., Row], **axes: Iterable[Any]) -> list[Trial]:
    combinations = itertools.product(*axes.values())
    return [Trial(run, dict(zip(axes, values, strict=True))) for values in combinations]


def read_rows(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def _short(value: Any) -> Any:
    """For JSON, and to four digits, so that result files stay small."""
    if isinstance(value, np.ndarray | np.generic):
        return _short(value.tolist())
    if isinstance(value, list | tuple):
        return [_short(item) for item in value]
    return float(f"{value:.4g}") if isinstance(value, float) else value


def _take_a_core(cores: Any) -> None:
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, [cores.get()])


def _perform(trial: Trial, size: Size) -> Row:
    started = time.process_time()
    found = trial.run(size, **trial.setup) | {"cpu_s": time.process_time() - started}
    return {"setup": trial.setup} | {key: _short(value) for key, value in found.items()}


def run_trials(trials: Sequence[tuple[Path, Trial]], size: Size) -> None:
    """One on each core. A trial that its file has already is skipped."""
    due = [(p, t) for p, t in trials if all(row["setup"] != t.setup for row in read_rows(p))]
    context = multiprocessing.get_context("spawn")
    cores, free = getattr(os, "sched_getaffinity", lambda _: {0})(0), context.SimpleQueue()
    for core in cores:
        free.put(core)
    failures = []
    with ProcessPoolExecutor(len(cores), context, _take_a_core, (free,)) as pool:
        futures = {pool.submit(_perform, trial, size): (path, trial) for path, trial in due}
        for future in as_completed(futures):
            path, trial = futures[future]
            print(f"{path.stem} {trial.setup}: {future.exception() or 'done'}", flush=True)
            if error := future.exception():
                failures.append(error)
                continue
            rows = sorted([*read_rows(path), future.result()], key=lambda row: str(row["setup"]))
            with atomically(path) as draft:
                draft.write_text("".join(json.dumps(r, separators=(",", ":")) + "\n" for r in rows))
    if failures:
        raise ExceptionGroup("Some trials failed", failures)  # type: ignore[type-var]


def select(rows: Iterable[Row], **setup: Any) -> list[Row]:
    return [row for row in rows if setup.items() <= row["setup"].items()]


def column(rows: Iterable[Row], key: str, **setup: Any) -> Any:
    """An array with an entry for each seed."""
    return np.array([row[key] for row in select(rows, **setup)], float)


def summary(rows: Iterable[Row]) -> list[str]:
    """For each setup, the mean and the standard deviation of its numbers over seeds."""
    groups: dict[str, list[Row]] = {}
    for row in rows:
        label = ", ".join(f"{k} {v}" for k, v in row["setup"].items() if k != "seed")
        groups.setdefault(label, []).append(row)
    return [
        f"{label} ({len(group)} seeds): "
        + ", ".join(
            f"{key} {values.mean():.4g} ± {values.std(ddof=len(group) > 1):.2g}"
            for key, first in group[0].items()
            if isinstance(first, int | float)
            for values in [column(group, key)]
        )
        for label, group in groups.items()
    ]
