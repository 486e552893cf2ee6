"""What training and evaluation need from a batch of simulations."""

from dataclasses import dataclass
from typing import Protocol

from diayn_serving.arrays import Bools, Floats, Ints
from diayn_serving.state import RobotState


@dataclass(frozen=True)
class Endings:
    """For each simulation, what its last step brought. Any of them calls for a reset."""

    fell: Bools
    """The episode ended, and nothing follows from its last state."""
    timed_out: Bools
    blew_up: Bools
    """The physics failed, and the state means nothing."""


class Simulation(Protocol):
    size: int

    def reset(self, ids: Ints) -> None: ...

    def advance(self, commands: Floats) -> None:
        """Run one control period under (size, actuators) commands. Mostly without the GIL."""

    def use_draft_physics(self, draft: bool) -> None:
        """Allow a cheaper approximation of the dynamics, where there is one."""

    def state(self) -> RobotState:
        """A copy of the true state."""

    def sense(self, state: RobotState) -> RobotState:
        """That state as the robot's sensors report it."""

    def endings(self, state: RobotState) -> Endings: ...

    def poses(self) -> Floats:
        """A row for each simulation from which it can be drawn."""

    def snapshot(self) -> dict[str, Floats]:
        """What `restore` needs, apart from the random generator."""

    def restore(self, snapshot: dict[str, Floats]) -> bool:
        """Go back to a snapshot. False where the episodes had to start again instead."""
