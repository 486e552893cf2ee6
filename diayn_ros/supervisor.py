"""Every decision of the node, with no ROS and no clock of its own."""

import math
from collections.abc import Callable
from enum import Enum
from typing import Generic

from diayn_ros.decisions import Decision, ErrorCode, Result, Token
from diayn_ros.frames import GoalPose, WrongFrameError, resolve
from diayn_ros.output import Output, Posture
from diayn_ros.sensors import Sensors
from diayn_serving.arrays import Floats
from diayn_serving.calls import Inference
from diayn_serving.catalogue import STAND
from diayn_serving.errors import InvalidInputError, NotFoundError
from diayn_serving.executor import MAX_STEPS, Outcome
from diayn_serving.local import LocalExecution, Model
from diayn_serving.pilots import Imitator

_SETTLING_S = 0.3


class Mode(Enum):
    PASSIVE = "passive"
    """Nothing has been commanded yet."""
    RAMP = "ramp"
    RUN = "run"
    REST = "rest"
    FAULT = "fault"


class Supervisor(Generic[Token]):
    """Goals are known by the caller's tokens, and each gets exactly one result."""

    def __init__(
        self,
        model: Model,
        sensors: Sensors,
        shadow: bool = False,
        obstacles: Callable[[], list[str]] = list,
    ) -> None:
        """In `shadow`, the robot is not expected to follow. `obstacles` gives any further reasons
        not to start."""
        self._shadow, self._obstacles = shadow, obstacles
        self.commanding = False
        """False while passive, and in a fault that came before any command or left it to others."""
        self.missed = 0
        """Control periods of goals that got no command."""
        self.mode = Mode.PASSIVE
        self.fault = ""
        self._model, self._sensors, self._robot = model, sensors, model.bundle.robot
        self.output = Output(model)
        self._goal: Token | None = None
        self._execution: LocalExecution | None = None
        """The goal's or, with no goal, that of the skill in which a walker stands."""
        self._jumps = sensors.jumps
        self._tick_s = self._rested_s = -math.inf
        self._settling = 0

    def start(self, goal: Token, skill: str, steps: int, now_s: float) -> Decision[Token]:
        """A goal that is refused, of any kind, leaves the running one alone."""
        return self._start(goal, lambda: self._model.execute(skill, steps), now_s)

    def start_task(
        self, goal: Token, task: str, pose: GoalPose, steps: int, now_s: float
    ) -> Decision[Token]:
        """0 steps is the task's own time limit."""

        def make() -> LocalExecution:
            position, frame = resolve(pose, self._model.bundle.task(task), self._sensors)
            return self._model.run_task(task, position, frame, steps or None)

        return self._start(goal, make, now_s, ErrorCode.UNKNOWN_TASK)

    def start_imitation(
        self, goal: Token, nearest: bool, steps: int, now_s: float
    ) -> Decision[Token]:
        """0 steps is no end."""
        return self._start(goal, lambda: self._model.imitate(steps or None, nearest), now_s)

    def on_expert(self, seen: Inference) -> None:
        if self._execution and isinstance(pilot := self._execution.executor.pilot, Imitator):
            pilot.see(seen)

    def _start(
        self,
        goal: Token,
        make: Callable[[], LocalExecution],
        now_s: float,
        unknown: ErrorCode = ErrorCode.UNKNOWN_SKILL,
    ) -> Decision[Token]:
        def refuse(code: ErrorCode, message: str) -> Decision[Token]:
            version = self._model.bundle.version
            return Decision(results=[Result(goal, code, message, version=version)])

        try:
            execution = make()
        except InvalidInputError as error:
            codes = {NotFoundError: unknown, WrongFrameError: ErrorCode.WRONG_FRAME}
            return refuse(codes.get(type(error), ErrorCode.INVALID_GOAL), str(error))
        if self.mode is Mode.FAULT:
            return refuse(ErrorCode.FAULTED, f"Stopped until ~/reset is called. {self.fault}")
        running, needs = self._execution, self._sensors.needs_of(execution.executor.pilot.columns)
        before, self._sensors.needs = self._sensors.needs, needs
        if problems := self.problems(now_s) if self._goal is None else self._sensors.stale(now_s):
            self._sensors.needs = before
            return refuse(ErrorCode.NOT_READY, f"Not ready: {'; '.join(problems)}.")
        if running is None:
            self._jumps, self._tick_s = self._sensors.jumps, -math.inf
        else:
            execution.executor.last_action = running.executor.last_action
        results = self._results(ErrorCode.PREEMPTED, "A newer goal took over.")
        if self.mode is Mode.PASSIVE and self._robot.command_mode == "position":
            self.output.take_over(self._joint_positions())
            self.mode, self._settling = Mode.RAMP, math.ceil(_SETTLING_S * self._robot.rate_hz)
        elif self.mode is not Mode.RAMP:
            self.mode = Mode.RUN
        self._goal, self._execution, self.commanding = goal, execution, True
        return Decision(results=results)

    def cancel(self, goal: Token) -> Decision[Token]:
        if goal is not self._goal:
            return Decision()
        return self._end(ErrorCode.CANCELED, "The goal was canceled.")

    def release(self) -> Decision[Token]:
        """End any goal, give the safe command one last time, and command nothing more."""
        results = self._results(ErrorCode.INACTIVE, "The node was deactivated.")
        command = self.output.rest() if self.commanding else None
        self._clear()
        self.commanding = False
        if self.mode is not Mode.FAULT:
            self.mode = Mode.PASSIVE
        return Decision(command, results=results)

    def halt(self, code: ErrorCode, message: str) -> Decision[Token]:
        """A fault. The first one's message is kept."""
        if self.mode is Mode.FAULT:
            return Decision()
        results = self._results(code, message)
        self._clear()
        self.mode, self.fault = Mode.FAULT, message
        command = self.output.rest() if self.commanding else None
        # Two streams of commands would shake the robot between them, so ours ends with this one.
        self.commanding &= code is not ErrorCode.SECOND_PUBLISHER
        return Decision(command, results=results)

    def surrender(self) -> Decision[Token]:
        """A fault after which the guard commands, and so we must not."""
        self.commanding = False
        return self.halt(ErrorCode.STALLED, "The node stalled, and the guard took over.")

    def adopt(self, model: Model) -> None:
        """For new goals: another version for the same robot. A running goal keeps its own."""
        self._model = model
        self._sensors.adopt(model)

    @property
    def skill(self) -> str:
        return self._execution.executor.pilot.progress.name if self._execution else ""

    @property
    def imitating(self) -> Model | None:
        """The model of the running goal, if that imitates."""
        running = self._execution
        return running.model if running and isinstance(running.executor.pilot, Imitator) else None

    def reset(self) -> None:
        """Clear a fault. The next goal starts as the first one did."""
        if self.mode is Mode.FAULT:
            self.mode, self.fault, self.commanding = Mode.PASSIVE, "", False

    def on_timer(self, now_s: float) -> Decision[Token]:
        """Call it at least four times in a control period, on the clock of `Sensors`."""
        if self._execution is not None:
            return self._check_sensors(now_s) or Decision()
        if not self.commanding or now_s - self._rested_s < self._robot.period_s:
            return Decision()
        self._rested_s = now_s
        return Decision(self.output.rest())

    def on_state(self, now_s: float) -> Decision[Token]:
        """Call it whenever the sensors' state has become newer."""
        if self._execution is None:
            return Decision()
        if stop := self._check_sensors(now_s):
            return stop
        if not self._is_tick():
            return Decision()
        try:
            return self._ramp() if self.mode is Mode.RAMP else self._run(self._execution)
        except InvalidInputError as error:
            return self.halt(ErrorCode.INVALID_STATE, str(error))

    def problems(self, now_s: float) -> list[str]:
        """Every reason not to start moving, in words."""
        return self._sensors.problems(now_s) + self._obstacles()

    def _clear(self) -> None:
        self._goal = self._execution = None
        self._sensors.needs = self._sensors.needs_of(())

    def _joint_positions(self) -> Floats:
        positions = self._model.mapper(self._sensors.state()).joint_position
        assert positions is not None
        return positions

    def _check_sensors(self, now_s: float) -> Decision[Token] | None:
        if self._sensors.jumps != self._jumps:
            return self.halt(ErrorCode.TIME_JUMPED, "The sensors' time jumped back.")
        if stale := self._sensors.stale(now_s):
            return self.halt(ErrorCode.STALE_SENSORS, f"Stale sensors: {'; '.join(stale)}.")
        return None

    def _is_tick(self) -> bool:
        """Whether this is the state nearest to a control tick, so that jitter loses none."""
        stamp_s, period_s = self._sensors.stamp_s, self._robot.period_s
        assert stamp_s is not None
        if stamp_s < self._tick_s - min(self._sensors.interval_s, period_s) / 2:
            return False
        # Ticks that were missed are not made up for.
        missed = stamp_s - self._tick_s > period_s / 2
        if missed and math.isfinite(self._tick_s):
            self.missed += round((stamp_s - self._tick_s) / period_s)
        self._tick_s = (stamp_s if missed else self._tick_s) + period_s
        return True

    def _ramp(self) -> Decision[Token]:
        self._settling -= self.output.is_home
        if self._settling <= 0:
            if not self._shadow and (astray := self.output.astray(self._joint_positions())):
                message = f"These joints did not reach the home pose: {', '.join(astray)}."
                return self.halt(ErrorCode.RAMP_FAILED, message)
            self.mode = Mode.RUN
        return Decision(self.output.go_home())

    def _run(self, execution: LocalExecution) -> Decision[Token]:
        # A goal ends one tick after its last action, which so gets its whole period.
        reply = execution.exchange(self._sensors.state())
        if reply.outcome is Outcome.FELL:
            self.output.posture = Posture.FALLEN
            return self.halt(ErrorCode.FELL, "The robot fell.")
        if reply.command is None:
            if reply.outcome is Outcome.TIMED_OUT:
                ended = self._end(ErrorCode.TIMED_OUT, f"Timed out after {reply.steps_done} steps.")
            else:
                ended = self._end(ErrorCode.NONE, "")
            standing = self._run(self._execution) if self._execution else ended
            return Decision(standing.command, results=ended.results)
        goal = self._goal
        feedback = None if goal is None else (goal, reply.progress, reply.steps_done)
        return Decision(self.output.follow(reply.command), feedback)

    def _results(self, code: ErrorCode, message: str) -> list[Result[Token]]:
        if self._goal is None or self._execution is None:
            return []
        executor, version = self._execution.executor, self._execution.version
        done, progress = executor.steps_done, executor.pilot.progress
        return [Result(self._goal, code, message, done, progress, version)]

    def _end(self, code: ErrorCode, message: str) -> Decision[Token]:
        results, ended, mode = self._results(code, message), self._execution, self.mode
        self._clear()
        # A ramp that was cut short has not been checked, and must be done again.
        self.mode = Mode.PASSIVE if mode is Mode.RAMP else Mode.REST
        if mode is Mode.RAMP:
            self.commanding = False
            return Decision(results=results)
        stands = self._robot.rest == "home" and STAND in self._model.bundle.skill_names
        if ended and stands:
            # Legs that stiffen in the home pose can topple a robot, even one that has stood.
            self._execution = self._model.execute(STAND, MAX_STEPS)
            self._execution.executor.last_action = ended.executor.last_action
            return Decision(results=results)
        return Decision(self.output.rest(), results=results)
