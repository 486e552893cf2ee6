"""What callers get back, the same from a local model and from a server."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from numpy.typing import ArrayLike

from diayn_serving.arrays import Floats
from diayn_serving.errors import GoalEndedError
from diayn_serving.executor import Outcome, Progress
from diayn_serving.named_state import NamedState
from diayn_serving.recording import Recording

_ENDINGS = {
    Outcome.COMPLETED: "The goal was completed",
    Outcome.SUCCEEDED: "The task succeeded",
    Outcome.TIMED_OUT: "The task timed out",
    Outcome.FELL: "The robot fell",
}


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
    task_names: tuple[str, ...]
    views: dict[str, tuple[str, ...]]
    """The columns of each, in order of preference."""
    model_names: tuple[str, ...]
    """All that the server has."""


@dataclass(frozen=True, slots=True)
class Segment:
    """A stretch of a recording with one skill. Times are from its first row."""

    start_s: float
    end_s: float
    skill: int
    name: str
    known: bool


@dataclass(frozen=True)
class Inference:
    skill: int
    """The argmax over z of the sum of log q(z | s). While watching, over the last half second."""
    name: str
    known: bool
    """False where the motion is unlike every skill, or too short to tell."""
    probabilities: tuple[float, ...]
    view: str
    version: str
    segments: tuple[Segment, ...] = ()
    """Of a whole recording."""


class Reply(NamedTuple):
    """To one step of a goal. A state that ends the goal gets no action and no command."""

    action: Floats | None
    command: Floats | None
    steps_done: int
    outcome: Outcome | None
    progress: Progress


class _Closing:
    def close(self) -> None:
        """Free what it holds. Leaving a `with` block does so."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Watch(_Closing, ABC):
    """Follows a motion as it happens."""

    def add(
        self,
        motion: ArrayLike | NamedState,
        columns: Sequence[str] | None = None,
        stamps_s: ArrayLike | None = None,
    ) -> Inference:
        """The skill of the moment, after this state, row or rows. See `Model.infer`."""
        return self.exchange(Recording.of(motion, columns, stamps_s))

    @abstractmethod
    def exchange(self, recording: Recording) -> Inference: ...


class GoalState:
    """How a goal stands, as its caller sees it."""

    def __init__(self, progress: Progress, version: str) -> None:
        self.progress, self.version = progress, version
        self.steps_done = 0
        self.outcome: Outcome | None = None

    def _require_running(self) -> None:
        if self.outcome is not None:
            raise self._ended(self.outcome)

    def _take(self, reply: Reply) -> tuple[Floats, Floats]:
        action, command, self.steps_done, self.outcome, self.progress = reply
        if action is None or command is None:
            assert self.outcome is not None
            raise self._ended(self.outcome)
        return action, command

    def _ended(self, outcome: Outcome) -> GoalEndedError:
        return GoalEndedError(
            f"{_ENDINGS[outcome]} after {self.steps_done} steps. Start another goal."
        )


class Execution(GoalState, _Closing, ABC):
    """A running goal. Leaving its `with` block cancels it. A refused step changes nothing locally,
    but ends a stream to a server."""

    def step(self, observation: ArrayLike) -> Floats:
        """The action for a ready observation."""
        return self._advance(observation)[0]

    def command(self, state: NamedState) -> Floats:
        """The joint command for named robot state. A state that shows a fall, or that the task
        has succeeded, raises `GoalEndedError`."""
        return self._advance(state)[1]

    def watch(
        self,
        motion: ArrayLike | NamedState,
        columns: Sequence[str] | None = None,
        stamps_s: ArrayLike | None = None,
    ) -> Inference:
        """Show an imitating goal its expert's motion, as for `Watch.add`."""
        self._require_running()
        return self.show(Recording.of(motion, columns, stamps_s))

    def _advance(self, given: ArrayLike | NamedState) -> tuple[Floats, Floats]:
        self._require_running()
        return self._take(self.exchange(given))

    @abstractmethod
    def exchange(self, given: ArrayLike | NamedState) -> Reply: ...

    @abstractmethod
    def show(self, expert: Recording) -> Inference: ...
