"""What callers get back, the same from a local model and from a server."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Self

from numpy.typing import ArrayLike

from diayn_serving.arrays import Floats
from diayn_serving.errors import GoalEndedError
from diayn_serving.executor import Outcome
from diayn_serving.named_state import NamedState


@dataclass(frozen=True)
class ModelInfo:
    name: str
    version: str
    rate_hz: float
    observation_names: tuple[str, ...]
    actuator_names: tuple[str, ...]
    """The order of actions and commands."""
    command_mode: str
    skill_names: tuple[str, ...]


@dataclass(frozen=True)
class Inference:
    skill: int
    """The argmax over z of the sum of log q(z | s)."""
    name: str
    known: bool
    """False where the motion is unlike every skill, or is a single state."""
    probabilities: tuple[float, ...]
    view: str
    version: str


@dataclass(frozen=True)
class Reply:
    """To one step of a goal. After a fall there is no action and no command."""

    action: Floats | None
    command: Floats | None
    steps_done: int
    outcome: Outcome | None


class Execution(ABC):
    """A running goal. Leaving its `with` block cancels it. A refused step changes nothing locally,
    but ends a stream to a server."""

    def __init__(self, skill: int, name: str, version: str) -> None:
        self.skill, self.name, self.version = skill, name, version
        self.steps_done = 0
        self.outcome: Outcome | None = None

    def step(self, observation: ArrayLike) -> Floats:
        """The action for a ready observation."""
        return self._advance(observation)[0]

    def command(self, state: NamedState) -> Floats:
        """The joint command for named robot state. At a fall it raises `GoalEndedError`."""
        return self._advance(state)[1]

    def _advance(self, given: ArrayLike | NamedState) -> tuple[Floats, Floats]:
        if self.outcome is None:
            reply = self.exchange(given)
            self.steps_done, self.outcome = reply.steps_done, reply.outcome
            if reply.action is not None and reply.command is not None:
                return reply.action, reply.command
        how = "The robot fell" if self.outcome is Outcome.FELL else "The goal was completed"
        raise GoalEndedError(f"{how} after {self.steps_done} steps. Start another goal.")

    @abstractmethod
    def exchange(self, given: ArrayLike | NamedState) -> Reply: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:  # noqa: B027
        """Free what the goal holds."""
