"""What a bundle earns on a task: with its meta-controller, or with each skill by itself."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from diayn_serving.arrays import Floats
from diayn_serving.bundle import Bundle
from diayn_serving.executor import Pilot, Progress
from diayn_serving.pilots import TaskPilot
from diayn_training.errors import TaskError
from diayn_training.evaluation.fleet import Fleet
from diayn_training.evaluation.measure import REPEATS, by_skill
from diayn_training.tasks.base import Task
from diayn_training.tasks.referee import Referee

EPISODES = 100


@dataclass(frozen=True)
class TaskScore:
    task: str
    by: str
    """`meta-controller`, or the name of the skill with the highest return."""
    mean_return: float
    standard_error: float
    episodes: int
    success_rate: float | None
    task_fall_rate: float
    skill_returns: list[float] | None = None

    def as_json(self) -> dict[str, Any]:
        return {"return" if k == "mean_return" else k: v for k, v in asdict(self).items()}

    def __str__(self) -> str:
        succeed = "" if self.success_rate is None else f"{self.success_rate:.0%} succeed, "
        return (
            f"{self.task}, by {self.by}: return {self.mean_return:.2f} ± {self.standard_error:.2f} "
            f"in {self.episodes} episodes, {succeed}{self.task_fall_rate:.0%} fall"
        )


def evaluate_task(bundle: Bundle, task: Task, seed: int = 0, episodes: int = EPISODES) -> TaskScore:
    """With the bundle's meta-controller for this task, or else with its best skill."""
    stored = [known for known in bundle.manifest.tasks if known.name == task.name]
    if not stored:
        return evaluate_skills(bundle, task, seed)
    if stored[0].rules != task.rules():
        raise TaskError(
            f"The bundle's task '{task.name}' was learned under other rules than this one has. "
            "Give the task as it was, or run `diayn-train meta` again."
        )
    trial = _Trial(bundle, task, episodes, seed)
    goals = [None] * episodes if trial.goals is None else trial.goals
    returns = trial.play([TaskPilot(bundle, stored[0], goal) for goal in goals])
    return trial.score("meta-controller", returns, slice(None))


def evaluate_skills(bundle: Bundle, task: Task, seed: int = 0, repeats: int = REPEATS) -> TaskScore:
    count = len(bundle.skill_names)
    trial = _Trial(bundle, task, count * repeats, seed)
    returns = trial.play([Pilot(Progress(at // repeats)) for at in range(count * repeats)])
    means = by_skill(returns, count)
    best = int(means.argmax())
    own = slice(best * repeats, (best + 1) * repeats)
    return trial.score(bundle.skill_names[best], returns, own, means.tolist())


class _Trial:
    def __init__(self, bundle: Bundle, task: Task, size: int, seed: int) -> None:
        rng, self._name = np.random.default_rng(seed), task.name
        self._referee = Referee(task, size, rng)
        world = task.world.with_scenery(self._referee.rules.scenery)
        self._fleet = Fleet(world.robot, world.simulation(size, rng), bundle.policy)
        self.goals = self._referee.begin(np.ones(size, bool), self._fleet.state)
        self._succeeded = np.zeros(size, bool)

    def play(self, pilots: list[Pilot]) -> Floats:
        """An episode succeeds by its true state, or by its sensors, as it would when served."""
        fleet, returns = self._fleet, np.zeros(len(pilots))
        for tick in fleet.run(pilots, self._referee.rules.steps):
            rewards, succeeded = self._referee.score(fleet.state, tick.actions, tick.endings)
            returns += tick.ran * rewards
            self._succeeded |= tick.ran & succeeded
            fleet.running &= ~self._succeeded
            if not fleet.running.any():
                break
        return returns

    def score(
        self, by: str, returns: Floats, own: slice, skill_returns: list[float] | None = None
    ) -> TaskScore:
        returns, can_succeed = returns[own], self._referee.rules.can_succeed
        succeeded = self._succeeded | self._fleet.succeeded
        return TaskScore(
            task=self._name,
            by=by,
            mean_return=float(returns.mean()),
            standard_error=float(returns.std() / np.sqrt(max(len(returns) - 1, 1))),
            episodes=len(returns),
            success_rate=float(succeeded[own].mean()) if can_succeed else None,
            task_fall_rate=float(self._fleet.fell[own].mean()),
            skill_returns=skill_returns,
        )
