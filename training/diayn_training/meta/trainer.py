"""The meta-controller's loop: choose skills, run them for k steps, and update."""

import math
from collections import deque

import numpy as np
import torch
from torch import Tensor

from diayn_serving.arrays import Bools, Floats, Ints
from diayn_serving.bundle import Bundle
from diayn_training.meta.q_learning import MetaSettings, QLearning
from diayn_training.replay import Replay
from diayn_training.simulation.episodes import Episodes
from diayn_training.tasks.base import Task
from diayn_training.tasks.referee import Referee

_CPU = torch.device("cpu")


class MetaTrainer:
    """The skills are the bundle's ONNX policy, so they cannot change."""

    def __init__(self, bundle: Bundle, task: Task, settings: MetaSettings) -> None:
        torch.set_num_threads(1)
        torch.manual_seed(settings.seed)
        # A stream of its own, so that `evaluate` with any seed gets other starts and goals.
        self._rng = rng = np.random.default_rng([settings.seed, 2])
        self._bundle, self._settings, size = bundle, settings, settings.simulations
        self.k = settings.k or task.steps(task.skill_s)
        self._referee = referee = Referee(task, size, rng)
        self.world = task.world.with_scenery(referee.rules.scenery)
        robot = self.world.robot
        self._episodes = Episodes(robot, self.world.simulation(size, rng), [], math.inf)
        referee.begin(np.ones(size, bool), self._episodes.simulation.state())
        self.seen = self._observe(self._episodes.states)

        self._skills, width = len(bundle.skill_names), self.seen.shape[1]
        self.learning = QLearning(width, self._skills, settings)
        self._discount = math.exp(-self.k * robot.period_s / (settings.horizon_s or task.horizon_s))
        self._replay = Replay(settings.replay, (width, 0, 2), size, settings.window, self._discount)
        self._chances = settings.exploration * np.logspace(0, -2, size)
        self._returns, self._discounted = np.zeros((2, size))
        self._squares = 0.0
        self._finished: deque[tuple[float, bool]] = deque(maxlen=size)
        self.steps = self.falls = self.blow_ups = self._choices = self._updates = 0
        self.curves: dict[str, Tensor] = {}

    def _observe(self, observations: Floats) -> Floats:
        tracker = self._referee.tracker
        return tracker.observe(observations, tracker.read(self._episodes.simulation.state()))

    def iterate(self, progress: float) -> None:
        episodes, rules = self._episodes, self._referee.rules
        skills = self._choose(progress)
        rewards, succeeded, fell, void, cut, arrived = self._run(skills)
        # After an environment's own time limit, the state that it arrived in is gone.
        lost = void | (cut & ~succeeded & ~fell)
        cut |= succeeded | fell | void | (episodes.ages >= rules.steps)
        none, ended = np.zeros((len(skills), 0)), succeeded | fell
        signals = np.column_stack([rewards, fell])
        self._replay.add(self.seen, skills, none, signals, arrived, ended, cut, lost)
        self._count(rewards, succeeded, cut)
        self.falls += int(fell.sum())
        self.blow_ups += int(void.sum())
        self.seen = arrived
        if cut.any():
            episodes.restart(cut)
            self._referee.begin(cut, episodes.simulation.state())
            self.seen = self._observe(episodes.states)
        self._learn(progress)

    def _choose(self, progress: float) -> Ints:
        controller, seen = self.learning.controller, torch.from_numpy(self.seen)
        controller.normaliser.update(seen)
        chances = self._chances * np.interp(progress, (0.5, 1), (1, 0.25))
        random = (self._rng.random(len(seen)) < chances) | (self._updates == 0)
        drawn = self._rng.integers(self._skills, size=len(seen))
        return np.where(random, drawn, controller(seen).argmax(1).numpy())

    def _run(self, skills: Ints) -> tuple[Floats, Bools, Bools, Bools, Bools, Floats]:
        """k steps. What a simulation does after its episode has ended does not count."""
        episodes, rewards = self._episodes, np.zeros(len(skills))
        succeeded, fell, void, timed_out = np.zeros((4, len(skills)), bool)
        for _ in range(self.k):
            counts = ~(succeeded | fell | void | timed_out)
            actions = self._bundle.policy(episodes.states, skills)
            episodes.simulation.advance(episodes.commands(actions))
            step = episodes.finish()
            reward, success = self._referee.score(step.state, actions, step.endings)
            rewards += counts * reward
            succeeded |= counts & success
            fell |= counts & step.endings.fell
            void |= counts & step.endings.blew_up
            timed_out |= counts & step.endings.timed_out
        self.steps += self.k * len(skills)
        return rewards, succeeded, fell, void, timed_out, self._observe(episodes.states)

    def _count(self, rewards: Floats, succeeded: Bools, cut: Bools) -> None:
        self._choices += len(rewards)
        self._returns += rewards
        self._discounted = self._discount * self._discounted + rewards
        self._squares += float(np.square(self._discounted).sum())
        if cut.any():
            self._finished.extend(zip(self._returns[cut].tolist(), succeeded[cut], strict=True))
            self._returns[cut] = self._discounted[cut] = 0
            returns, successes = torch.tensor(np.array(self._finished)).T
            self.curves["task/return"] = returns
            if self._referee.rules.can_succeed:
                self.curves["task/success_rate"] = successes

    def _learn(self, progress: float) -> None:
        settings = self._settings
        rates = settings.learning_rate, settings.final_learning_rate
        self.learning.learner.rate = float(np.interp(progress, (0.3, 1), rates))
        # The user gives no reward scale: values are learned in units of a typical return.
        scale = math.sqrt(self._squares / self._choices) or 1.0
        due = (self._choices - settings.warmup) // settings.choices_per_update
        while self._updates < due and len(self._replay):
            self._updates += 1
            self.curves |= self.learning.update(self._replay.sample(settings.batch, _CPU), scale)
