"""What the supervisor tells the node to publish."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import Generic, TypeVar

from diayn_serving.arrays import Floats
from diayn_serving.executor import Progress

Token = TypeVar("Token")


class ErrorCode(IntEnum):
    """The constants of the actions' results."""

    NONE = 0
    UNKNOWN_SKILL = 101
    INVALID_GOAL = 102
    INACTIVE = 103
    NOT_READY = 104
    FAULTED = 105
    UNKNOWN_TASK = 106
    WRONG_FRAME = 107
    CANCELED = 201
    PREEMPTED = 202
    TIMED_OUT = 203
    STALE_SENSORS = 301
    INVALID_STATE = 302
    FELL = 303
    TIME_JUMPED = 304
    RAMP_FAILED = 305
    EMERGENCY_STOP = 306
    SECOND_PUBLISHER = 307
    STALLED = 308


@dataclass(frozen=True)
class Result(Generic[Token]):
    goal: Token
    code: ErrorCode
    message: str
    steps_done: int = 0
    progress: Progress = field(default_factory=Progress)
    version: str = ""


@dataclass(slots=True)
class Decision(Generic[Token]):
    """What the node is to publish."""

    command: Floats | None = None
    feedback: tuple[Token, Progress, int] | None = None
    """The goal, how it stands, and the steps done."""
    results: list[Result[Token]] = field(default_factory=list)
