"""The baselines' environments."""

import math
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.wrappers import TransformReward
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecEnv

from diayn_serving.arrays import Bools, Floats
from diayn_training.simulation.episodes import Episodes
from diayn_training.tasks.base import Task
from diayn_training.tasks.referee import Referee
from experiments.playing import CLASSIC


def sparse_mountain_car(seed: int) -> Any:
    """1 at the top, and nothing else, within the 200 steps of the classic task."""

    def make() -> Any:
        car = gymnasium.make(CLASSIC["mountain-car"], 200, disable_env_checker=True)
        return TransformReward(car, lambda reward: float(float(reward) > 0))

    return make_vec_env(make, 20, seed)


class TaskEnvironment(VecEnv):  # type: ignore[misc]
    """The physics, the reward and the observations that the meta-controller has."""

    def __init__(self, task: Task, size: int, seed: int) -> None:
        rng = np.random.default_rng(seed)
        self._referee = Referee(task, size, rng)
        world = task.world.with_scenery(self._referee.rules.scenery)
        self._episodes = Episodes(world.robot, world.simulation(size, rng, threads=1), [], math.inf)
        self.earned = 0.0
        seen = self._restart(np.ones(size, bool))
        actions = Box(-1, 1, (len(world.robot.actuators),))
        super().__init__(size, Box(-np.inf, np.inf, seen.shape[1:]), actions)

    def _restart(self, which: Bools) -> Floats:
        episodes, tracker = self._episodes, self._referee.tracker
        episodes.restart(which)
        self._referee.begin(which, state := episodes.simulation.state())
        return tracker.observe(episodes.states, tracker.read(state))

    def reset(self) -> Floats:
        return self._restart(np.ones(self.num_envs, bool))

    def step_async(self, actions: Floats) -> None:
        self._episodes.simulation.advance(self._episodes.commands(actions))

    def step_wait(self) -> tuple[Floats, Floats, Bools, list[dict[str, Any]]]:
        step, tracker = self._episodes.finish(), self._referee.tracker
        rewards, succeeded = self._referee.score(step.state, step.actions, step.endings)
        self.earned += float(rewards.sum())
        seen = np.nan_to_num(tracker.observe(step.states, tracker.read(step.state)))
        over = step.restarted | succeeded
        ended = over | (self._episodes.ages >= self._referee.rules.steps)
        infos = [
            {"terminal_observation": seen[at], "TimeLimit.truncated": not over[at]} if end else {}
            for at, end in enumerate(ended)
        ]
        return self._restart(ended) if ended.any() else seen, rewards, ended, infos

    def get_attr(self, *_: Any, **__: Any) -> list[None]:
        """Stable-Baselines3 asks only for the render mode."""
        return [None] * self.num_envs

    def close(self, *_: Any, **__: Any) -> None:
        """There are no environments inside to pass anything on to."""

    set_attr = env_method = env_is_wrapped = close
