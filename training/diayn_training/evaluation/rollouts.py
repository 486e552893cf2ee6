"""Running skills in simulation, through the executor that serving uses."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from diayn_serving.arrays import Bools, Floats, Ints
from diayn_serving.columns import ColumnReader
from diayn_serving.executor import Executor, Outcome, RobotInterface
from diayn_serving.robot import Robot
from diayn_serving.state import RobotState
from diayn_training.simulation.world import World

DURATION_S = 10.0

BatchPolicy = Callable[[Floats, Ints], Floats]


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
    """Before each step. The rest are after it."""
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


def roll_out(
    world: World, policy: BatchPolicy, schedule: Ints, rng: np.random.Generator
) -> Rollouts:
    """Run the (T, N) schedule of skills from fresh starts, under the robot's randomization."""
    robot, (steps, size) = world.robot, schedule.shape
    interface = RobotInterface(robot)
    track, features = ColumnReader(robot, world.track), ColumnReader(robot, world.features)
    simulation = world.simulation(size, rng)
    executors = [Executor(interface, int(skill), steps) for skill in schedule[0]]
    alive, fell = np.ones(size, bool), np.zeros(size, bool)
    observations = np.zeros((size, len(robot.observation)), np.float32)
    commands = np.zeros((size, len(robot.actuators)))
    state = simulation.state()
    start, log = track(state), []
    for skills in schedule:
        sensed = simulation.sense(state)
        for index in np.flatnonzero(alive).tolist():
            if (old := executors[index]).skill != skills[index]:
                executors[index] = Executor(interface, int(skills[index]), steps, old.last_action)
            seen = executors[index].observe(sensed.row(index))
            if isinstance(seen, Outcome):
                alive[index], fell[index] = False, True
            else:
                observations[index] = seen
        actions = policy(observations, skills)
        for index in np.flatnonzero(alive).tolist():
            commands[index] = executors[index].commit(actions[index])
        simulation.advance(commands)
        state = simulation.state()
        endings = simulation.endings(state)
        fell |= alive & (endings.fell | endings.blew_up)
        alive &= ~fell
        efforts = _effort(robot, interface.command.joint_index, commands, state)
        after = efforts, track(state), features(state), simulation.poses()
        log.append((alive.copy(), observations.copy(), actions, *after))
        alive &= ~endings.timed_out
    counted, *arrays = (np.array(column) for column in zip(*log, strict=True))
    return Rollouts(schedule, counted, fell, start, *arrays)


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
