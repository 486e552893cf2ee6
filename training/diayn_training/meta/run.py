"""A run of `diayn-train meta`."""

from pathlib import Path

import torch

from diayn_serving import manifest
from diayn_serving.bundle import Bundle
from diayn_training.evaluation.returns import TaskScore, evaluate_task
from diayn_training.export.draft import Draft
from diayn_training.export.graphs import export_graph
from diayn_training.meta.q_learning import MetaSettings
from diayn_training.meta.trainer import MetaTrainer
from diayn_training.plan import Budget, make_recipe
from diayn_training.report.page import render_task_report
from diayn_training.session import Session, require_empty
from diayn_training.simulation.world import World
from diayn_training.tasks.loading import load_task


class MetaRun(Session):
    """`learn`, then `export`."""

    def __init__(
        self, folder: Path, source: str, task: str, settings: MetaSettings, budget: Budget
    ) -> None:
        require_empty(folder)
        bundle = Bundle(source)
        # Read now, in case the bundle is moved while this one learns.
        self._draft = Draft.of(bundle)
        self._task = load_task(task, World.of_bundle(bundle))
        self.trainer = MetaTrainer(bundle, self._task, settings)
        # A mistake in a user's reward shows here, and leaves no folder behind.
        self.trainer.iterate(0.0)
        self._settings = settings.model_copy(update={"k": self.trainer.k})
        shown = source if source.startswith("builtin:") else "BUNDLE"
        self._words = ["meta", shown, "--task", Path(task).name]
        super().__init__(folder, self.trainer, budget)
        self.claim()

    def export(self) -> TaskScore:
        """A copy of the bundle with this task, in place of any other of its name."""
        trainer, draft, name = self.trainer, self._draft, self._task.name
        task = manifest.Task(
            name=name,
            file=f"task-{name}.onnx",
            rules=self._task.rules(),
            skill_steps=trainer.k,
            recipe=make_recipe(
                self._words, self._budget, self._settings, MetaSettings(), trainer.steps
            ),
        )
        rows = {"obs": torch.from_numpy(trainer.seen).repeat(4, 1)[:4]}
        draft.add_graph(*export_graph(task.file, trainer.learning.controller, rows, ["values"], {}))
        draft.parts["tasks"] = (*(t for t in draft.parts["tasks"] if t.name != name), task)
        bundle = self.write_bundle(draft.sealed())
        score = evaluate_task(bundle, self._task)
        self.write_report(render_task_report(bundle, task.recipe, [score], self.history.curves))
        return score
