"""A run of `diayn-train finetune`: one skill trains on, under a task's reward."""

import copy
import itertools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from diayn_serving.arrays import Floats, Ints
from diayn_serving.bundle import Bundle
from diayn_serving.graph import open_graph
from diayn_serving.manifest import POLICY_FILE
from diayn_training.checkpoint import load_checkpoint
from diayn_training.errors import RunError, TaskError
from diayn_training.evaluation.returns import TaskScore, evaluate_skills
from diayn_training.export.draft import Draft
from diayn_training.export.splice import splice_skill
from diayn_training.export.writer import add_views, catalogue
from diayn_training.objectives.task_reward import TaskReward
from diayn_training.plan import Budget, make_recipe, make_settings
from diayn_training.report.page import render_task_report
from diayn_training.run import CHECKPOINT_FILE, planned_trainer, read_plan
from diayn_training.session import Session, require_empty
from diayn_training.settings import Settings
from diayn_training.simulation.world import World
from diayn_training.tasks.base import Task
from diayn_training.tasks.loading import load_task
from diayn_training.trainer import Trainer

# One skill for whole episodes, on the model's own physics, and with no random actions first.
_DEFAULTS = {"skill_s": 0.0, "draft_share": 0.0, "warmup_steps": 1, "device": "cpu", "seed": 0}
_FIXED = ("objective", "skills", "width")


def restored_trainer(run: Path, world: World) -> Trainer:
    plan = read_plan(run)
    settings = plan.settings.model_copy(update={"device": "cpu"})
    trainer = planned_trainer(plan.model_copy(update={"settings": settings}), world)
    load_checkpoint(run / CHECKPOINT_FILE, trainer)
    return trainer


def task_trainer(source: Trainer, task: Task, skill: int, settings: Settings) -> Trainer:
    """The same SAC as the source's, under the task's reward, with new networks."""
    world = task.world.with_scenery(task.scenery)
    return Trainer(world, settings, objective=TaskReward(task, settings, source.objective, skill))


def task_settings(source: Settings, task: Task, changes: Mapping[str, Any]) -> Settings:
    for key in (key for key in _FIXED if key in changes):
        raise RunError(f"Fine-tuning keeps the run's networks, so it cannot change '{key}'.")
    return make_settings(source.model_dump() | _DEFAULTS | {"episode_s": task.limit_s, **changes})


class FinetuneRun(Session):
    """`learn`, then `export`."""

    def __init__(
        self, folder: Path, run: Path, task: str, changes: Mapping[str, Any], budget: Budget
    ) -> None:
        require_empty(folder)
        if not ((run / CHECKPOINT_FILE).is_file() and (run / "bundle").is_dir()):
            raise RunError(
                f"{run} has no {CHECKPOINT_FILE} and bundle. Fine-tuning starts from the actor and "
                "critics, so give the folder of a finished `diayn-train skills` run."
            )
        bundle = Bundle(run / "bundle")
        self._draft, world = Draft.of(bundle), World.of_bundle(bundle)
        self._task = load_task(task, world)
        if self._task.rules().can_succeed:
            raise TaskError(
                f"A skill sees no goal and has no end, so it cannot learn '{self._task.name}'. "
                "Use `diayn-train meta` for this task."
            )
        source = restored_trainer(run, world)
        self._settings = task_settings(source.settings, self._task, changes)
        self._defaults = task_settings(source.settings, self._task, {})
        self.before = evaluate_skills(bundle, self._task)
        self._skill = bundle.skill_names.index(self.before.by)
        self.trainer = task_trainer(source, self._task, self._skill, self._settings)
        self.trainer.sac.start_from(source.sac)
        names = (f"{self._task.name}{f'-{n}' if n > 1 else ''}" for n in itertools.count(1))
        self.name = next(name for name in names if name not in bundle.skill_names)
        self._words = ["finetune", "RUN", "--task", Path(task).name]
        super().__init__(folder, self.trainer, budget)
        self.claim()

    def export(self) -> TaskScore:
        """The run's bundle with one more skill. Gives the score of its best, which may be old."""
        draft, world, old = self._draft, self._task.world, self._draft.parts["skills"]
        splice_skill(draft, copy.deepcopy(self.trainer.policy).cpu(), self._skill)
        graph = open_graph(draft.files[POLICY_FILE])

        def act(observations: Floats, skills: Ints) -> Floats:
            return graph.run(None, {"obs": observations, "skill": skills})[0]

        count = len(old) + 1
        rollouts = add_views(draft, world, act, self._settings.model_copy(update={"skills": count}))
        recipe = make_recipe(
            self._words, self._budget, self._settings, self._defaults, self.trainer.steps
        )
        new = catalogue(world, rollouts, count)[-1]
        draft.parts["skills"] = (*old, new.model_copy(update={"name": self.name, "recipe": recipe}))
        bundle = self.write_bundle(draft.sealed())
        score = evaluate_skills(bundle, self._task)
        scores = [self.before, score]
        self.write_report(render_task_report(bundle, recipe, scores, self.history.curves))
        return score
