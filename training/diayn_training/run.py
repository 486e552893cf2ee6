"""A training run and its folder."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import ValidationError
from rich.console import Console

from diayn_serving.bundle import Bundle, read_manifest
from diayn_serving.errors import one_line
from diayn_serving.manifest import MANIFEST_FILE
from diayn_training.checkpoint import History, checkpoint_bytes, load_checkpoint, save_checkpoint
from diayn_training.errors import RunError
from diayn_training.evaluation.measure import Evaluation, evaluate
from diayn_training.export.writer import bundle_files
from diayn_training.monitor import monitor
from diayn_training.plan import Budget, Plan
from diayn_training.report.page import render_report
from diayn_training.simulation.world import ROBOT_FILE, World
from diayn_training.storage import replacing, require_space
from diayn_training.trainer import Trainer

PLAN_FILE = "run.json"
CHECKPOINT_FILE = "checkpoint.safetensors"
_OTHER_FILES_BYTES = 30_000_000


def read_plan(folder: Path) -> Plan:
    path = folder / PLAN_FILE
    try:
        return Plan.model_validate_json(path.read_bytes())
    except OSError as error:
        raise RunError(f"There is no run to resume in {folder}: it has no {PLAN_FILE}.") from error
    except ValidationError as error:
        raise RunError(f"{path} is damaged: {one_line(error)}") from error


@contextmanager
def _stop_request() -> Iterator[threading.Event]:
    """Turns the first Ctrl-C or SIGTERM into a flag, so that learning stops between two steps."""
    requested = threading.Event()
    on_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if on_main else ()
    previous = {number: signal.signal(number, lambda *_: requested.set()) for number in numbers}
    try:
        yield requested
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


class Run:
    """Make one with `create` or `resume`, then `learn` and `export`."""

    def __init__(self, folder: Path, plan: Plan, world: World) -> None:
        self.folder, self.plan = folder, plan
        self.trainer = Trainer(world, plan.settings)
        self.history = History()
        self._lock = FileLock(folder / ".lock", blocking=False)

    @classmethod
    def create(cls, folder: Path, plan: Plan, world: World) -> "Run":
        if folder.exists() and (folder.is_file() or any(folder.iterdir())):
            raise RunError(
                f"{folder} is not empty, and a run never overwrites anything. "
                "Give another --out, or continue that run with --resume."
            )
        run = cls(folder, plan, world)
        # A new checkpoint is written beside the old one.
        run._claim(checkpoints=2)
        for name, content in world.files().items():
            with replacing(folder / name) as draft:
                draft.write_bytes(content)
        run._write_plan()
        return run

    @classmethod
    def resume(cls, folder: Path, budget: Budget | None = None, device: str | None = None) -> "Run":
        """A `budget` replaces the run's own, and counts what has been done already."""
        plan = read_plan(folder)
        settings = plan.settings.model_copy(update={"device": device or plan.settings.device})
        plan = plan.model_copy(update={"budget": budget or plan.budget, "settings": settings})
        run = cls(folder, plan, World.load(str(folder / ROBOT_FILE)))
        saved = (folder / CHECKPOINT_FILE).exists()
        run._claim(checkpoints=1 if saved else 2)
        if saved:
            run.history = load_checkpoint(folder / CHECKPOINT_FILE, run.trainer)
        run._write_plan()
        return run

    def _claim(self, checkpoints: int) -> None:
        model_bytes = len(self.trainer.world.packed_model or b"")
        needed = checkpoints * checkpoint_bytes(self.trainer) + 2 * model_bytes + _OTHER_FILES_BYTES
        require_space(self.folder, needed)
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            self._lock.acquire()
        except Timeout as error:
            raise RunError(f"Another process is training in {self.folder}.") from error
        except OSError as error:
            raise RunError(f"Cannot write in {self.folder}: {error.strerror}.") from error

    def _write_plan(self) -> None:
        with replacing(self.folder / PLAN_FILE) as draft:
            draft.write_text(self.plan.model_dump_json(indent=1))

    def close(self) -> None:
        self._lock.release()

    @property
    def progress(self) -> float:
        return self.plan.budget.progress(self.trainer.steps, self.history.elapsed_s)

    def learn(self, console: Console) -> None:
        """Until the budget is spent, or Ctrl-C. Either way it ends with a checkpoint."""
        trainer, history = self.trainer, self.history
        with (
            _stop_request() as stop,
            monitor(trainer, history, self.folder / "tensorboard", console) as display,
        ):
            saved_s, started = history.elapsed_s, time.monotonic() - history.elapsed_s
            while self.progress < 1 and not stop.is_set():
                trainer.iterate(self.progress)
                history.elapsed_s = time.monotonic() - started
                display.show(self.progress)
                if history.elapsed_s - saved_s >= self.plan.settings.checkpoint_s:
                    save_checkpoint(self.folder / CHECKPOINT_FILE, trainer, history)
                    saved_s = history.elapsed_s
            save_checkpoint(self.folder / CHECKPOINT_FILE, trainer, history)

    def export(self) -> Evaluation:
        """Write the bundle and the report. An earlier bundle is kept as `bundle-VERSION`."""
        trainer, target = self.trainer, self.folder / "bundle"
        recipe = self.plan.recipe(trainer.steps)
        files = bundle_files(trainer.world, trainer.policy, self.plan.settings, recipe)
        if not target.exists() or (target / MANIFEST_FILE).read_bytes() != files[MANIFEST_FILE]:
            with replacing(target) as draft:
                draft.mkdir()
                for name, content in files.items():
                    (draft / name).write_bytes(content)
                Bundle(draft)
                if target.exists():
                    target.rename(f"{target}-{read_manifest(target).version}")
        bundle = Bundle(target)
        evaluation, rollouts = evaluate(bundle, world=trainer.world)
        page = render_report(bundle, trainer.world, evaluation, rollouts, self.history.curves)
        with replacing(self.folder / "report.html") as draft:
            draft.write_text(page, encoding="utf-8")
        return evaluation
