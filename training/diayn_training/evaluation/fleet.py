"""Goals in a batch of simulations, through the executor that serving uses."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from diayn_serving.arrays import Bools, Floats, Ints
from diayn_serving.executor import Executor, Outcome, Pilot, RobotInterface
from diayn_serving.robot import Robot
from diayn_serving.state import RobotState
from diayn_training.simulation.interface import Endings, Simulation

BatchPolicy = Callable[[Floats, Ints], Floats]


@dataclass(frozen=True)
class Tick:
    """One control period. Its rows mean something only for the robots that `ran`."""

    ran: Bools
    sensed: RobotState
    observations: Floats
    actions: Floats
    commands: Floats
    endings: Endings


class Fleet:
    def __init__(self, robot: Robot, simulation: Simulation, policy: BatchPolicy) -> None:
        self.interface, self.simulation, self._policy = RobotInterface(robot), simulation, policy
        self.state = simulation.state()
        """The true state, after the last tick."""
        self.running = np.ones(simulation.size, bool)
        self.fell, self.succeeded = np.zeros((2, simulation.size), bool)

    def run(self, pilots: Sequence[Pilot], steps: int) -> Iterator[Tick]:
        """A tick for each of the steps, with a pilot for each robot."""
        interface, simulation, size = self.interface, self.simulation, len(pilots)
        executors = [Executor(interface, pilot, steps) for pilot in pilots]
        observations = np.zeros((size, len(interface.observation.names)), np.float32)
        skills, commands = np.zeros(size, np.int64), np.zeros((size, interface.actions))
        for _ in range(steps):
            sensed = simulation.sense(self.state)
            for index in np.flatnonzero(self.running).tolist():
                seen = executors[index].observe(sensed.row(index))
                if isinstance(seen, Outcome):
                    self.running[index] = False
                    (self.fell if seen is Outcome.FELL else self.succeeded)[index] = True
                else:
                    skill = executors[index].skill
                    assert skill is not None
                    observations[index], skills[index] = seen, skill
            ran, actions = self.running.copy(), self._policy(observations, skills)
            for index in np.flatnonzero(ran).tolist():
                commands[index] = executors[index].commit(actions[index])
            simulation.advance(commands)
            self.state = simulation.state()
            endings = simulation.endings(self.state)
            self.fell |= ran & (endings.fell | endings.blew_up)
            self.running &= ~(self.fell | endings.timed_out)
            yield Tick(ran, sensed, observations.copy(), actions, commands, endings)
