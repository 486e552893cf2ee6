"""A run of `diayn-train skills`, which can be resumed."""

from collections.abc import Callable
from pathlib import Path

from pydantic import ValidationError
from rich.console import Console

from diayn_serving.errors import one_line
from diayn_training.checkpoint import checkpoint_bytes, load_checkpoint, save_checkpoint
from diayn_training.errors import RunError
from diayn_training.evaluation.measure import Evaluation, evaluate
from diayn_training.export.writer import bundle_files
from diayn_training.objectives.likeness import Likeness
from diayn_training.plan import Budget, Plan
from diayn_training.report.page import render_report
from diayn_training.session import Session, require_empty
from diayn_training.simulation.world import ROBOT_FILE, World
from diayn_training.storage import replacing
from diayn_training.trainer import Trainer

PLAN_FILE = "run.json"
CHECKPOINT_FILE = "checkpoint.safetensors"


def read_plan(folder: Path) -> Plan:
    path = folder / PLAN_FILE
    try:
        return Plan.model_validate_json(path.read_bytes())
    except OSError as error:
        raise RunError(f"There is no run to resume in {folder}: it has no {PLAN_FILE}.") from error
    except ValidationError as error:
        raise RunError(f"{path} is damaged: {one_line(error)}") from error


def _write_plan(folder: Path, plan: Plan) -> None:
    with replacing(folder / PLAN_FILE) as draft:
        draft.write_text(plan.model_dump_json(indent=1))


def write_run(folder: Path, plan: Plan, world: World) -> None:
    """All that `Run.resume` needs to start from the first step."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in world.files().items():
        with replacing(folder / name) as draft:
            draft.write_bytes(content)
    _write_plan(folder, plan)


def planned_trainer(plan: Plan, world: World, threads: int = 0) -> Trainer:
    objective = Likeness(world, plan.settings, plan.like) if plan.like else None
    return Trainer(world, plan.settings, threads, objective)


class Run(Session):
    """Make one with `create` or `resume`, then `learn` and `export`."""

    def __init__(self, folder: Path, plan: Plan, world: World, threads: int = 0) -> None:
        self.plan, self.trainer = plan, planned_trainer(plan, world, threads)
        super().__init__(folder, self.trainer, plan.budget)

    @classmethod
    def create(cls, folder: Path, plan: Plan, world: World) -> "Run":
        require_empty(folder, "Give another --out, or continue that run with --resume.")
        run = cls(folder, plan, world)
        # A new checkpoint is written beside the old one.
        run.claim(2 * checkpoint_bytes(run.trainer))
        write_run(folder, plan, world)
        return run

    @classmethod
    def resume(
        cls, folder: Path, budget: Budget | None = None, device: str | None = None, threads: int = 0
    ) -> "Run":
        """A `budget` replaces the run's own, and counts what has been done already."""
        plan = read_plan(folder)
        settings = plan.settings.model_copy(update={"device": device or plan.settings.device})
        plan = plan.model_copy(update={"budget": budget or plan.budget, "settings": settings})
        run = cls(folder, plan, World.load(str(folder / ROBOT_FILE)), threads)
        saved = (folder / CHECKPOINT_FILE).exists()
        run.claim((1 if saved else 2) * checkpoint_bytes(run.trainer))
        if saved:
            run.history = load_checkpoint(folder / CHECKPOINT_FILE, run.trainer)
        _write_plan(folder, plan)
        return run

    def learn(self, console: Console, on_checkpoint: Callable[[], None] = lambda: None) -> None:
        """Until the budget is spent, or Ctrl-C. Either way it ends with a checkpoint."""
        saved_s = self.history.elapsed_s

        def save(last: bool) -> None:
            nonlocal saved_s
            if last or self.history.elapsed_s - saved_s >= self.plan.settings.checkpoint_s:
                save_checkpoint(self.folder / CHECKPOINT_FILE, self.trainer, self.history)
                saved_s = self.history.elapsed_s
                on_checkpoint()

        self._learn(console, save)

    def export(self) -> Evaluation:
        """Write the bundle and the report."""
        trainer, recipe = self.trainer, self.plan.recipe(self.trainer.steps)
        names = [skill.name for skill in self.plan.like]
        files = bundle_files(trainer.world, trainer.policy, self.plan.settings, recipe, names)
        bundle = self.write_bundle(files)
        evaluation, rollouts = evaluate(bundle, world=trainer.world)
        curves = self.history.curves
        self.write_report(render_report(bundle, trainer.world, evaluation, rollouts, curves))
        return evaluation
