"""Any Gymnasium environment with box observations and actions, as a robot. Rewards are unread."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box

from diayn_serving.arrays import Floats, Ints
from diayn_serving.robot import Actuator, Column, Robot
from diayn_serving.state import RobotState
from diayn_training.errors import RobotError
from diayn_training.simulation.interface import Endings
from diayn_training.simulation.robot_file import RobotFile

_ASSUMED_RATE_HZ = 50.0
_MAX_OBSERVATION = 4096


def _make(model: str) -> Any:
    try:
        environment = gymnasium.make(model.removeprefix("gym:"), disable_env_checker=True)
    except (gymnasium.error.Error, ImportError) as error:
        raise RobotError(f"Gymnasium cannot make {model}: {error}") from error
    actions, observations = environment.action_space, environment.observation_space
    if not isinstance(actions, Box) or not np.issubdtype(actions.dtype, np.floating):
        raise RobotError(
            f"{model} has the action space {actions}, and skills need continuous actions, not "
            "discrete ones. Use an environment whose actions are a Box."
        )
    if not actions.is_bounded():
        raise RobotError(f"{model} has unbounded actions. Give its Box finite bounds.")
    if not isinstance(observations, Box) or np.prod(observations.shape) > _MAX_OBSERVATION:
        raise RobotError(
            f"{model} has the observation space {observations}. Use an environment whose "
            f"observations are a Box of at most {_MAX_OBSERVATION} numbers."
        )
    return environment


def default_robot_file(model: str) -> RobotFile:
    """For `gym:ENV_ID`. Nothing is known of what the observations mean, so f(s) is all of them."""
    with _make(model) as environment:
        period_s = getattr(environment.unwrapped, "dt", None)
        width = int(np.prod(environment.observation_space.shape))
    return RobotFile(
        name=model,
        model=model,
        base="none",
        command="none",
        rate_hz=1 / period_s if period_s else _ASSUMED_RATE_HZ,
        observation=("obs.*",),
        features=("obs.*",),
        track=tuple(f"obs.{index}" for index in range(min(width, 2))),
        cell=0.1,
    )


def describe_environment(file: RobotFile) -> Robot:
    """Actions are in the environment's own units, so that they go straight into `step`."""
    with _make(file.model) as environment:
        box, width = environment.action_space, int(np.prod(environment.observation_space.shape))
    bounds = zip(box.low.ravel().tolist(), box.high.ravel().tolist(), strict=True)
    return Robot(
        name=file.name,
        rate_hz=file.rate_hz,
        base="none",
        command_mode="none",
        pd_loop="none",
        rest="zero_effort",
        joints=(),
        actuators=tuple(
            Actuator(joint=f"action.{index}", offset=0, scale=1, range=limits)
            for index, limits in enumerate(bounds)
        ),
        observation=tuple(Column(name=f"obs.{i}", unit="", frame="") for i in range(width)),
    )


class GymSimulation:
    """A `Simulation` that steps environments one after another."""

    def __init__(self, file: RobotFile, size: int, rng: np.random.Generator) -> None:
        self.size = size
        self._rng = rng
        self._environments = [_make(file.model) for _ in range(size)]
        self._box = self._environments[0].action_space
        width = int(np.prod(self._environments[0].observation_space.shape))
        self._observations = np.zeros((size, width))
        self._ended = np.zeros((size, 2), bool)
        self.reset(np.arange(size))

    def reset(self, ids: Ints) -> None:
        for index in ids:
            seed = int(self._rng.integers(2**31))
            self._observations[index] = np.ravel(self._environments[index].reset(seed=seed)[0])
        self._ended[ids] = False

    def advance(self, commands: Floats) -> None:
        actions = commands.astype(self._box.dtype).reshape(self.size, *self._box.shape)
        for index in np.flatnonzero(~self._ended.any(1)):
            observation, _, terminated, truncated, _ = self._environments[index].step(
                actions[index]
            )
            self._observations[index] = np.ravel(observation)
            self._ended[index] = terminated, truncated

    def use_draft_physics(self, draft: bool) -> None:
        """An environment has only its own."""

    def state(self) -> RobotState:
        return RobotState(external=self._observations.copy())

    def sense(self, state: RobotState) -> RobotState:
        return state

    def endings(self, state: RobotState) -> Endings:
        blew_up = np.asarray(~np.isfinite(self._observations).all(1))
        return Endings(self._ended[:, 0] & ~blew_up, self._ended[:, 1].copy(), blew_up)

    def poses(self) -> Floats:
        return self._observations.copy()

    def snapshot(self) -> dict[str, Floats]:
        return {}

    def restore(self, snapshot: dict[str, Floats]) -> bool:
        # Gymnasium has no way to save an environment but pickle.
        self.reset(np.arange(self.size))
        return False
