"""Running a goal: a state machine with no clock and no I/O, shared by evaluation, gRPC and ROS."""

from dataclasses import dataclass
from enum import Enum
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from diayn_serving.arrays import Floats, checked_rows
from diayn_serving.columns import ColumnReader, FallDetector
from diayn_serving.commands import CommandMap
from diayn_serving.errors import InvalidInputError
from diayn_serving.robot import Robot
from diayn_serving.state import RobotState

MAX_STEPS = 2**32 - 1


class Outcome(Enum):
    COMPLETED = "completed"
    """All the steps were run, and there was nothing else to achieve."""
    SUCCEEDED = "succeeded"
    TIMED_OUT = "timed out"
    FELL = "fell"


@dataclass(frozen=True)
class Progress:
    skill: int | None = None
    """The one that runs. None before a task's first step, and while resting with no skill."""
    name: str = ""
    reached: int = 0
    """A task's waypoints or hurdles."""
    distance: float = 0.0
    """To the next of those, in m."""
    resting: str = ""
    """Why an imitating robot rests: "unknown" motion or a "silent" expert. Else empty."""


class Pilot:
    """Says which skill runs. This one keeps to a single skill; see `pilots.py` for the others."""

    time_up = Outcome.COMPLETED
    columns: tuple[str, ...] = ()
    """What it reads from the state, besides the policy's observation."""

    def __init__(self, progress: Progress) -> None:
        self.progress = progress

    def steer(self, observation: Floats, state: RobotState | None, steps_done: int) -> bool:
        """Update `progress`, and say whether the goal is achieved. Bad state changes nothing."""
        return False


def checked_steps(steps: int) -> int:
    if not isinstance(steps, Integral) or not 1 <= steps <= MAX_STEPS:
        raise InvalidInputError(f"steps is {steps!r}, and must be from 1 to {MAX_STEPS}.")
    return int(steps)


class RobotInterface:
    """A robot's sensor and command paths, worked out once for all its goals."""

    def __init__(self, robot: Robot) -> None:
        self.observation = ColumnReader(robot, robot.observation)
        self.command = CommandMap(robot)
        self.holds_position = robot.command_mode == "position"
        self.actions = len(robot.actuators)
        # A height that only a simulator knows cannot be asked of a real robot.
        measured = {
            name: bounds
            for name, bounds in robot.upright.items()
            if ColumnReader.of(robot, [name]).sources <= self.observation.sources
        }
        self._falls = FallDetector(robot, measured) if measured else None

    def has_fallen(self, state: RobotState) -> bool:
        return self._falls is not None and bool(self._falls(state))


class Executor:
    """One goal: run a skill, run a task or imitate, for at most a number of steps.

    In each control period, give `observe` the state, give the policy that observation and
    `skill`, and give `commit` its action. The policy call stays outside, so that many executors
    can share one batch. Bad state raises `InvalidInputError` and changes nothing.
    """

    def __init__(
        self, interface: RobotInterface, pilot: Pilot, steps: int, last_action: Floats | None = None
    ) -> None:
        """`last_action` carries the history over from a goal that this one interrupts."""
        self.pilot = pilot
        self.steps = checked_steps(steps)
        self.steps_done = 0
        self.last_action = last_action
        self.outcome: Outcome | None = None
        """None until the last action has been committed, or a state has ended the goal."""
        self._interface = interface
        self._stamp_s: float | None = None

    @property
    def skill(self) -> int | None:
        """Where it is None, commit `idle_action` in place of the policy's."""
        return self.pilot.progress.skill

    def observe(self, state: RobotState) -> Floats | Outcome:
        """The policy's (d,) observation of this state, or how the goal has ended."""
        if self.outcome is not None:
            return self.outcome
        stamp_s, previous_s = state.stamp_s, self._stamp_s
        if stamp_s is not None and previous_s is not None and not stamp_s > previous_s:
            raise InvalidInputError(
                f"The state's stamp, {stamp_s} s, is not after the last one, {previous_s} s."
            )
        last_action = self.last_action
        if last_action is None:
            last_action = self._interface.command.neutral_action(state)
        observation = self._checked(self._interface.observation(state, last_action))
        if self._interface.has_fallen(state):
            self.outcome = Outcome.FELL
            return self.outcome
        seen = self._steer(observation, state)
        self._stamp_s, self.last_action = stamp_s, last_action
        return seen

    def observe_ready(self, observation: ArrayLike) -> Floats | Outcome:
        """As `observe`, for a caller that builds observations, and judges falls, itself."""
        return self.outcome or self._steer(self._checked(observation), None)

    def _checked(self, observation: ArrayLike) -> Floats:
        rows = checked_rows(observation, self._interface.observation.names, "The observation")
        if rows.size != rows.shape[-1]:
            raise InvalidInputError(f"A step takes one observation, not {len(rows)}.")
        return rows.ravel()

    def _steer(self, observation: Floats, state: RobotState | None) -> Floats | Outcome:
        if self.pilot.steer(observation, state, self.steps_done):
            self.outcome = Outcome.SUCCEEDED
        return self.outcome or observation

    def idle_action(self) -> Floats:
        """The action that holds the pose, or applies no effort."""
        if not self._interface.holds_position:
            return np.zeros(self._interface.actions, np.float32)
        if self.last_action is None:
            raise InvalidInputError("To hold its pose, this robot needs named state.")
        return self.last_action.astype(np.float32)

    def commit(self, action: Floats) -> Floats:
        """Count the step, and return the joint command for the policy's action."""
        command = self._interface.command(action)
        self.last_action = action.copy()
        self.steps_done += 1
        if self.steps_done == self.steps:
            self.outcome = self.pilot.time_up
        return command
