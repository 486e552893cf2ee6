"""Many copies of one robot in MuJoCo."""

from dataclasses import replace
from typing import Any

import mujoco
import numpy as np
from mujoco.batch import Batch, SimulationError

from diayn_serving.arrays import Floats, Ints
from diayn_serving.columns import FallDetector
from diayn_serving.robot import Robot
from diayn_serving.state import RobotState, rotation_matrix
from diayn_training.simulation.anatomy import Anatomy, effort_per_control
from diayn_training.simulation.interface import Endings
from diayn_training.simulation.model import CONTACT_SENSOR, TIP_SENSOR
from diayn_training.simulation.robot_file import Randomize, RobotFile

GRAVITY = 9.81
_PUSH_INTERVAL_S = 4.0
_BLOW_UPS = [
    mujoco.mjtWarning.mjWARN_BADQPOS.value,
    mujoco.mjtWarning.mjWARN_BADQVEL.value,
    mujoco.mjtWarning.mjWARN_BADQACC.value,
]
# Costly options, and what stands in for each. Runge-Kutta works out the dynamics four times in a
# step, and elliptic friction cones can double the time of one.
_DRAFTS = {
    "integrator": (mujoco.mjtIntegrator.mjINT_RK4, mujoco.mjtIntegrator.mjINT_IMPLICITFAST),
    "cone": (mujoco.mjtCone.mjCONE_ELLIPTIC, mujoco.mjtCone.mjCONE_PYRAMIDAL),
}
_NO_STAGE = mujoco.mjtStage.mjSTAGE_NONE.value


def home_pose(model: Any, file: RobotFile) -> Floats:
    """The qpos that episodes start around."""
    pose = model.qpos0.copy()
    for name, servo in file.joints.items():
        pose[model.joint(name).qposadr] = servo.home
    free_joint = Anatomy(model).free_joint
    if free_joint is not None and file.start.height is not None:
        pose[model.jnt_qposadr[free_joint] + 2] = file.start.height
    return pose


def natural_speed(model: Any, file: RobotFile) -> float:
    """sqrt(g * height), the speed at which walkers of any size move alike."""
    data = mujoco.MjData(model)
    data.qpos[:] = home_pose(model, file)
    mujoco.mj_kinematics(model, data)
    return float(np.sqrt(GRAVITY * max(data.xpos[Anatomy(model).root, 2], 0.05)))


class MujocoSimulation:
    """A `Simulation` on `mujoco.batch`. Results do not depend on the number of threads."""

    def __init__(
        self,
        model: Any,
        file: RobotFile,
        robot: Robot,
        size: int,
        rng: np.random.Generator,
        randomize: Randomize | None,
        threads: int,
    ) -> None:
        self.size = size
        self.batch = Batch(model, size, threads)
        self.timestep_s = float(model.opt.timestep)
        self.substeps = round(robot.period_s / self.timestep_s)
        self._file, self._rng, self._randomize = file, rng, randomize
        self._anatomy = anatomy = Anatomy(model)
        self._qpos, self._qvel, self._ctrl = self.batch.qpos, self.batch.qvel, self.batch.ctrl
        self._home = home_pose(model, file)
        self._servos = file.command == "position"
        self._per_control = 1.0 if self._servos else effort_per_control(model)
        self._driven = model.jnt_qposadr[anatomy.driven]
        self._falls = FallDetector(robot, robot.upright) if robot.upright else None
        self._tip = self.batch.sensor(TIP_SENSOR).data if file.tip else None
        self._contacts = (
            self.batch.sensor(CONTACT_SENSOR).data if file.collisions_end_episodes else None
        )
        self._failed = np.zeros(size, bool)
        self._noise = np.zeros(model.nq)
        self._noise[anatomy.positions] = file.start.joint_noise
        self._moving = anatomy.velocities
        self._base: tuple[int, int] | None = None
        if anatomy.free_joint is not None:
            at, dof = model.jnt_qposadr[anatomy.free_joint], model.jnt_dofadr[anatomy.free_joint]
            self._base = at, dof
            self._noise[at : at + 7] = file.start.base_noise
            self._moving = np.concatenate([dof + np.arange(6), anatomy.velocities])
        if randomize:
            self._push_speed = randomize.push * natural_speed(model, file)
            most = min(round(randomize.delay_s / self.timestep_s), self.substeps)
            delay = rng.integers(0, most + 1, size)
            self._late = (np.arange(self.substeps) < delay[:, None])[..., None]
            self._vary_models(randomize)
        self.reset(np.arange(size))

    def _vary_models(self, by: Randomize) -> None:
        def factors(share: float, *shape: int) -> Floats:
            return self._rng.uniform(1 - share, 1 + share, (self.size, *shape))

        bodies = self._anatomy.bodies
        mass = factors(by.mass, len(bodies))
        self.batch.expand("body_mass")[:, bodies] *= mass
        self.batch.expand("body_inertia")[:, bodies] *= mass[..., None]
        # A contact takes the larger of two frictions, so floor and feet must vary together.
        self.batch.expand("geom_friction")[..., 0] *= factors(by.friction, 1)
        gains = factors(by.gains, self._ctrl.shape[1], 1)
        self.batch.expand("actuator_gainprm")[...] *= gains
        self.batch.expand("actuator_biasprm")[...] *= gains
        self.batch.set_const()

    def reset(self, ids: Ints) -> None:
        start, count = self._file.start, len(ids)
        self.batch.reset(ids, stage=_NO_STAGE)
        self._qpos[ids] = self._home + self._noise * self._rng.uniform(
            -1, 1, (count, len(self._home))
        )
        shape = count, len(self._moving)
        normal = start.velocity_distribution == "normal"
        draw = self._rng.standard_normal(shape) if normal else self._rng.uniform(-1, 1, shape)
        self._qvel[np.ix_(ids, self._moving)] = start.velocity_noise * draw
        if self._servos:
            self._ctrl[ids] = self._qpos[np.ix_(ids, self._driven)]
        self._failed[ids] = False
        if self._tip is not None:
            self.batch.forward(ids, mujoco.mjtStage.mjSTAGE_POS.value)

    def advance(self, commands: Floats) -> None:
        controls = commands / self._per_control
        try:
            if self._randomize:
                self._push()
                delayed = np.where(self._late, self._ctrl[:, None], controls[:, None])
                self.batch.rollout(self.substeps, delayed, record=())
                self._ctrl[:] = controls
            else:
                self._ctrl[:] = controls
                self.batch.step(nstep=self.substeps)
        except SimulationError as error:
            self._failed[error.ids] = True

    def use_draft_physics(self, draft: bool) -> None:
        for option, (costly, cheap) in _DRAFTS.items():
            if getattr(self.batch.model.opt, option) == costly.value:
                self.batch.expand(f"opt.{option}")[:] = (cheap if draft else costly).value

    def _push(self) -> None:
        if self._base is None:
            return
        chance = self.substeps * self.timestep_s / _PUSH_INTERVAL_S
        ids = np.flatnonzero(self._rng.random(self.size) < chance)
        dof = self._base[1]
        self._qvel[ids, dof : dof + 2] += self._push_speed * self._rng.uniform(-1, 1, (len(ids), 2))

    def state(self) -> RobotState:
        qpos, qvel = self._qpos, self._qvel
        state = RobotState(
            joint_position=qpos[:, self._anatomy.positions],
            joint_velocity=qvel[:, self._anatomy.velocities],
            tip_position=None if self._tip is None else self._tip.copy(),
        )
        if self._base is None:
            return state
        at, dof = self._base
        orientation = qpos[:, at + 3 : at + 7].copy()
        # A free joint's linear velocity is in the world frame, its angular one in the body's.
        return replace(
            state,
            position=qpos[:, at : at + 3].copy(),
            orientation=orientation,
            linear_velocity=(qvel[:, None, dof : dof + 3] @ rotation_matrix(orientation))[:, 0],
            angular_velocity=qvel[:, dof + 3 : dof + 6].copy(),
        )

    def sense(self, state: RobotState) -> RobotState:
        if not self._randomize:
            return state
        sizes = {
            "joint_position": self._randomize.joint_position_noise,
            "joint_velocity": self._randomize.joint_velocity_noise,
            # A small turn changes a quaternion by half its angle.
            "orientation": self._randomize.orientation_noise / 2,
            "angular_velocity": self._randomize.gyro_noise,
        }
        noisy: dict[str, Any] = {
            name: value + size * self._rng.standard_normal(value.shape, np.float32)
            for name, size in sizes.items()
            if (value := getattr(state, name)) is not None
        }
        return replace(state, **noisy)

    def endings(self, state: RobotState) -> Endings:
        # MuJoCo quietly resets a simulation that diverges, and only its counters tell.
        blew_up = self._failed | self.batch.warning[:, _BLOW_UPS, 1].any(1)
        blew_up |= ~(np.abs(self._qvel) < 1e4).all(1)
        fell = np.zeros(self.size, bool) if self._falls is None else self._falls(state)
        if self._contacts is not None:
            fell = fell | (self._contacts[:, 0] > 0)
        return Endings(fell & ~blew_up, np.zeros(self.size, bool), blew_up)

    def poses(self) -> Floats:
        return self._qpos.copy()

    def snapshot(self) -> dict[str, Floats]:
        return {"state": self.batch.state.copy()}

    def restore(self, snapshot: dict[str, Floats]) -> bool:
        self.batch.state[:] = snapshot["state"]
        return True
