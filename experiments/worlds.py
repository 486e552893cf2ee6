"""The paper's small worlds, as Gymnasium environments."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.classic_control import Continuous_MountainCarEnv
from gymnasium.spaces import Box

from diayn_serving.arrays import Floats, Ints

GRID, NAVIGATION, HALLWAY, ENDLESS_CAR = (
    f"experiments.worlds:{name}-v0" for name in ("Grid", "Navigation", "Hallway", "EndlessCar")
)
SIDE = 4
MOVES = np.array([(1, 0), (-1, 0), (0, 1), (0, -1)])
HALLWAY_LENGTH, HALLWAY_HALF_WIDTH = 1.0, 0.02


def moved(cells: Ints, moves: Ints) -> Ints:
    """A move into a wall stays where it is."""
    return np.clip(cells + MOVES[moves], 0, SIDE - 1)


class _Point(gymnasium.Env[Any, Any]):
    """It has no reward, and no end but its time limit."""

    dt = 0.1
    observation_space = Box(-np.inf, np.inf, (2,), np.float64)
    action_space = Box(-0.1, 0.1, (2,))

    def start(self) -> Any:
        raise NotImplementedError

    def after(self, action: Floats) -> Any:
        raise NotImplementedError

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        super().reset(seed=seed)
        self.position = self.start()
        return self.position.astype(float), {}

    def step(self, action: Floats) -> Any:
        self.position = self.after(action)
        return self.position.astype(float), 0.0, False, False, {}


class Grid(_Point):
    """Skills have continuous actions, so the largest of four numbers picks the move."""

    action_space = Box(-1, 1, (len(MOVES),))

    def start(self) -> Any:
        return self.np_random.integers(SIDE, size=2)

    def after(self, action: Floats) -> Any:
        return moved(self.position, np.asarray(action.argmax()))


class Navigation(_Point):
    """The unit square, from its centre."""

    def start(self) -> Any:
        return np.full(2, 0.5)

    def after(self, action: Floats) -> Any:
        return np.minimum(np.maximum(self.position + action, 0), 1)


class Hallway(_Point):
    """A narrow passage along x, which opens into a room of 1 by 1."""

    def start(self) -> Any:
        return np.zeros(2)

    def after(self, action: Floats) -> Any:
        (x, y), at_door = self.position + action, abs(self.position[1]) <= HALLWAY_HALF_WIDTH
        x = min(max(x, 0 if at_door else HALLWAY_LENGTH), HALLWAY_LENGTH + 1)
        half = HALLWAY_HALF_WIDTH if x < HALLWAY_LENGTH else 0.5
        return np.array([x, min(max(y, -half), half)])


class EndlessCar(Continuous_MountainCarEnv):
    def __init__(self) -> None:
        super().__init__()
        self.goal_position = np.inf


gymnasium.register("EndlessCar-v0", f"{__name__}:EndlessCar", max_episode_steps=999)
for _world in (Grid, Navigation, Hallway):
    gymnasium.register(
        f"{_world.__name__}-v0", f"{__name__}:{_world.__name__}", max_episode_steps=100
    )
