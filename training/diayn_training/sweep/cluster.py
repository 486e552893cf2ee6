"""Training a sweep's runs on Ray Tune."""

import json
import logging
import os
import sys
import tempfile
from collections.abc import Sequence
from contextlib import closing, redirect_stdout
from dataclasses import asdict
from pathlib import Path
from typing import Any

# Ray reads these when it is imported.
os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
os.environ.setdefault("TUNE_DISABLE_AUTO_CALLBACK_LOGGERS", "1")
# Tune's own state is not kept: the runs' folders hold all that --resume needs.
os.environ.setdefault("TUNE_DISABLE_SIGINT_HANDLER", "1")

import ray
from ray import tune
from ray._private import ray_constants
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy
from rich.console import Console

from diayn_training.errors import RunError
from diayn_training.run import CHECKPOINT_FILE, Run, read_plan
from diayn_training.sweep.archive import Archive, read_files, write_files
from diayn_training.sweep.grid import SCORES_FILE

RETRIES = 3


def _train(config: dict[str, Any], archive: Any, cpus: int) -> None:
    """A trial. One that is tried again starts from the last checkpoint that reached the archive."""
    name = config["run"]
    with tempfile.TemporaryDirectory() as scratch:
        write_files(folder := Path(scratch), ray.get(archive.fetch.remote(name)))
        with closing(Run.resume(folder, threads=cpus)) as run:
            started = {"from_step": run.trainer.steps, "node": ray.util.get_node_ip_address()}

            def send() -> None:
                files = read_files(folder, [folder / CHECKPOINT_FILE])
                ray.get(archive.store.remote(name, files))
                tune.report({"steps": run.trainer.steps, **started})

            run.learn(Console(quiet=True), send)
            scores = asdict(run.export())
        made = read_files(folder, (p for p in folder.rglob("*") if p.name != CHECKPOINT_FILE))
    # The scores come last, since they mark the run as finished.
    ray.get(archive.store.remote(name, made | {SCORES_FILE: json.dumps(scores).encode()}))


class _Progress(tune.Callback):  # type: ignore[misc]
    def _say(self, trial: Any, text: str) -> None:
        print(f"{trial.config['run']}: {text}", file=sys.stderr, flush=True)

    def on_trial_result(self, *, trial: Any, result: dict[str, Any], **_: Any) -> None:
        if "steps" in result:
            self._say(trial, "{steps:,} steps, from {from_step:,} on {node}".format(**result))

    def on_trial_recover(self, *, trial: Any, **_: Any) -> None:
        self._say(trial, "lost. It will go on from its checkpoint.")

    def on_trial_complete(self, *, trial: Any, **_: Any) -> None:
        self._say(trial, "finished")


def _connect(address: str | None) -> None:
    if address is None:
        # Ray's own switch for a single machine. Else it listens on every interface.
        os.environ[ray_constants.ENABLE_RAY_CLUSTERS_ENV_VAR] = "0"
        ray_constants.ENABLE_RAY_CLUSTER = False
    own = {"include_dashboard": False} if address is None else {}
    try:
        ray.init(address or "local", logging_level="error", log_to_driver=False, **own)
    except (ConnectionError, ValueError, RuntimeError) as error:
        raise RunError(
            f"Cannot use Ray at {address or 'this machine'}: {error} Run the sweep on a node of "
            "the cluster."
        ) from error


def train_runs(runs: Sequence[Path], address: str | None, cpus: int) -> list[str]:
    """Gives the cause for each run that failed, however often it was tried."""
    gpus = int(any(read_plan(run).settings.device == "cuda" for run in runs))
    _connect(address)
    # It would print a traceback for each lost trial. Those that fail for good are returned.
    logging.getLogger("ray.tune").setLevel(logging.CRITICAL)
    try:
        needs = {"CPU": cpus, "GPU": gpus}
        offers = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        # Tune would wait for ever. A cluster may yet grow, so it is left to.
        if address is None and any(offers[0].get(kind, 0) < n for kind, n in needs.items()):
            raise RunError(f"A run needs {cpus} CPUs and {gpus} GPUs, and this machine has fewer.")
        here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
        keeper = ray.remote(num_cpus=0, scheduling_strategy=here)(Archive)
        archive = keeper.remote(runs[0].parent.resolve())
        # Tune's banner would name that folder as the place of the results.
        with tempfile.TemporaryDirectory() as scratch, redirect_stdout(None):
            results = tune.Tuner(
                tune.with_resources(
                    tune.with_parameters(_train, archive=archive, cpus=cpus), needs
                ),
                param_space={"run": tune.grid_search([run.name for run in runs])},
                run_config=tune.RunConfig(
                    storage_path=scratch,
                    verbose=0,
                    callbacks=[_Progress()],
                    failure_config=tune.FailureConfig(RETRIES),
                ),
            ).fit()
            failed = (result for result in results if result.error)
            return [f"{r.config['run']}: {str(r.error).strip().splitlines()[-1]}" for r in failed]
    finally:
        ray.shutdown()
