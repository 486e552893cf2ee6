"""Recorded runs of skills in simulation."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from diayn_serving.arrays import Bools, Floats, Ints
from diayn_serving.columns import ColumnReader
from diayn_serving.executor import Pilot, Progress
from diayn_serving.robot import Robot
from diayn_serving.state import RobotState
from diayn_training.evaluation.fleet import BatchPolicy, Fleet
from diayn_training.simulation.world import World

DURATION_S = 10.0


@dataclass(frozen=True)
class Rollouts:
    """N rollouts of T steps. Arrays are (T, N, ...); a step counts only where `alive`."""

    skills: Ints
    alive: Bools
    fell: Bools
    """(N,)."""
    start: Floats
    """(N, d): the tracked position before the first step."""
    observations: Floats
    sensed: Floats
    """The columns that were asked for. These two are before each step, and the rest after it."""
    actions: Floats
    efforts: Floats
    """The mean share of the actuators' limits in use."""
    positions: Floats
    features: Floats
    poses: Floats

    @property
    def lengths(self) -> Ints:
        return self.alive.sum(0)

    def mean(self, values: Floats) -> Floats:
        """(T, N, d) to (N, d), over the steps that count."""
        total = np.where(self.alive[..., None], values, 0).sum(0)
        return total / np.maximum(self.lengths, 1)[:, None]

    @property
    def displacements(self) -> Floats:
        path = np.concatenate([self.start[None], self.positions])
        return path[self.lengths, np.arange(len(self.start))] - self.start


def steady_schedule(robot: Robot, skills: int, repeats: int) -> Ints:
    """(T, skills * repeats): each rollout keeps one skill, and those of a skill are adjacent."""
    steps = max(2, round(DURATION_S * robot.rate_hz))
    return np.tile(np.repeat(np.arange(skills), repeats), (steps, 1))


def switching_schedule(
    robot: Robot, skills: int, repeats: int, every_s: float, rng: np.random.Generator
) -> Ints:
    """As `steady_schedule`, with the skill drawn at random at this interval."""
    steps, size = steady_schedule(robot, skills, repeats).shape
    segment = np.arange(steps) // max(1, round(every_s * robot.rate_hz))
    return rng.integers(skills, size=(segment[-1] + 1, size))[segment]


class _Scheduled(Pilot):
    def __init__(self, skills: Ints) -> None:
        super().__init__(Progress(int(skills[0])))
        self._skills = skills.tolist()

    def steer(self, observation: Floats, state: RobotState | None, steps_done: int) -> bool:
        if self._skills[steps_done] != self.progress.skill:
            self.progress = Progress(self._skills[steps_done])
        return False


def roll_out(
    world: World,
    policy: BatchPolicy,
    schedule: Ints,
    rng: np.random.Generator,
    sense: Sequence[str] = (),
) -> Rollouts:
    """Run the (T, N) schedule of skills from fresh starts, under the robot's randomization."""
    robot, (steps, size) = world.robot, schedule.shape
    track, features = ColumnReader(robot, world.track), ColumnReader(robot, world.features)
    sensors = ColumnReader.as_observed(robot, sense)
    fleet = Fleet(robot, world.simulation(size, rng), policy)
    start, log = track(fleet.state), []
    for tick in fleet.run([_Scheduled(skills) for skills in schedule.T], steps):
        state, joints = fleet.state, fleet.interface.command.joint_index
        sensed = sensors(tick.sensed).astype(np.float32) if sense else np.zeros((size, 0))
        after = _effort(robot, joints, tick.commands, state), track(state), features(state)
        before = tick.observations, sensed, tick.actions
        log.append((tick.ran & ~fleet.fell, *before, *after, fleet.simulation.poses()))
    counted, *arrays = (np.array(column) for column in zip(*log, strict=True))
    return Rollouts(schedule, counted, fleet.fell, start, *arrays)


def _effort(robot: Robot, joints: Ints, commands: Floats, state: RobotState) -> Floats:
    """(N, 1)."""
    limits = [a.effort_limit or max(map(abs, a.range)) for a in robot.actuators]
    if robot.command_mode == "position":
        assert state.joint_position is not None
        assert state.joint_velocity is not None
        kp, kd = np.array([(a.stiffness, a.damping) for a in robot.actuators]).T
        error = commands - state.joint_position[:, joints]
        commands = kp * error - kd * state.joint_velocity[:, joints]
    return np.minimum(np.abs(commands) / limits, 1).mean(1, keepdims=True)
