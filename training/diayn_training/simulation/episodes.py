"""Simulations as the learner sees them: rows of numbers, and episodes that restart themselves."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from diayn_serving.arrays import Bools, Floats
from diayn_serving.columns import ColumnReader
from diayn_serving.executor import RobotInterface
from diayn_serving.robot import Robot
from diayn_serving.state import RobotState
from diayn_training.simulation.interface import Endings, Simulation


@dataclass(frozen=True)
class Step:
    states: Floats
    """Where each simulation arrived, before any reset."""
    state: RobotState
    """The same, truly and by name."""
    actions: Floats
    endings: Endings
    restarted: Bools


class Episodes:
    """A state is the policy's observation, sensor noise included, then the true `extras`."""

    def __init__(
        self,
        robot: Robot,
        simulation: Simulation,
        extras: Sequence[str],
        length: float,
        ages: Floats | None = None,
    ) -> None:
        """Episodes last `length` steps. Starting `ages` keep them from all ending at once."""
        self.simulation = simulation
        self._interface = RobotInterface(robot)
        self._extras = [ColumnReader.of(robot, extras)] if extras else []
        self._length = length
        self.ages = np.zeros(simulation.size) if ages is None else ages
        self.last_actions: Floats = np.zeros((simulation.size, len(robot.actuators)))
        width = len(robot.observation) + len(extras)
        self.states: Floats = np.zeros((simulation.size, width), np.float32)
        self.begin(np.ones(simulation.size, bool))

    def begin(self, which: Bools) -> None:
        """Take up simulations that have just been reset."""
        state = self.simulation.state()
        neutral = self._interface.command.neutral_action(state)
        self.last_actions = np.where(which[:, None], neutral, self.last_actions)
        self.states = np.where(which[:, None], self._read(state), self.states)

    def commands(self, actions: Floats) -> Floats:
        """The commands for `simulation.advance`. Call `finish` once it has returned."""
        self.last_actions = actions
        return self._interface.command(actions)

    def finish(self) -> Step:
        state = self.simulation.state()
        endings = self.simulation.endings(state)
        self.states = arrived = self._read(state)
        self.ages += 1
        restart = endings.fell | endings.timed_out | endings.blew_up | (self.ages >= self._length)
        step = Step(arrived, state, self.last_actions, endings, restart)
        if restart.any():
            self.restart(restart)
        return step

    def restart(self, which: Bools) -> None:
        self.ages[which] = 0
        self.simulation.reset(np.flatnonzero(which))
        self.begin(which)

    def _read(self, state: RobotState) -> Floats:
        observations = self._interface.observation(self.simulation.sense(state), self.last_actions)
        extras = [read(state) for read in self._extras]
        # Sums round differently in another memory order, which would part a resumed run.
        return np.ascontiguousarray(np.hstack([observations, *extras]), np.float32)
