"""Working out a robot file from a MuJoCo model alone."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import mujoco
import numpy as np

from diayn_serving.arrays import Floats
from diayn_training.errors import RobotError
from diayn_training.simulation.anatomy import Anatomy, effort_per_control, is_motor, is_slide
from diayn_training.simulation.model import build_model, open_model
from diayn_training.simulation.physics import home_pose
from diayn_training.simulation.robot_file import Physics, Randomize, RobotFile, Servo, Start

_RATE_HZ, _TIMESTEP_S = 50, 0.005
_LEG_REACH_RAD = 0.5
_HOME_KEYS = ("home", "stand", "standing", "default", "init")
_TIP_WORDS = ("tcp", "tool", "effector", "attachment", "grip", "pinch", "grasp", "tip")


@dataclass(frozen=True)
class Guess:
    file: RobotFile
    reasons: dict[str, str]
    """Why, for each key of the file that needed a guess."""
    warnings: list[str]


def guess_robot(packed: bytes, model_path: str) -> Guess:
    spec = open_model(packed)
    spec.discard_visual()
    model = spec.compile()
    anatomy = Anatomy(model)
    rails = _rails(model, anatomy)
    base: Literal["free", "planar", "fixed"] = (
        "free" if anatomy.free_joint is not None else "planar" if rails else "fixed"
    )
    pose, pose_source = _home(model, anatomy)
    servos, gains_source = _servos(model, anatomy, pose, arm=base == "fixed")
    has_floor = _has_floor(model, anatomy)
    reasons = {
        "base": {
            "free": "The robot has a free joint.",
            "planar": "The robot slides on undriven joints.",
            "fixed": "The robot is bolted down.",
        }[base],
        "rate_hz": "A usual rate for learned position control.",
        "physics": "An implicit integrator keeps servos stable at this step."
        + ("" if has_floor else " The model has no floor, so one is added at height 0."),
        "joints": f"The home pose is {pose_source}. {gains_source}",
    }
    file = RobotFile(
        name=spec.modelname,
        model=model_path,
        base=base,
        rate_hz=_RATE_HZ,
        physics=Physics(timestep_s=_TIMESTEP_S, integrator="implicitfast", add_floor=not has_floor),
        command="position",
        joints=servos,
        observation=("*.pos", "*.vel", "*.action"),
        features=("*.pos",),
        track=("*.pos",),
        randomize=Randomize(),
    )
    complete = _arm if base == "fixed" else _walker
    return complete(packed, Guess(file, reasons, []), model, anatomy, pose)


def _short(value: float, digits: int = 4) -> float:
    return float(f"{value:.{digits}g}")


def _rails(model: Any, anatomy: Anatomy) -> list[int]:
    """The undriven, level, endless slides that carry the whole robot."""
    return [
        joint
        for joint in anatomy.joints
        if model.jnt_bodyid[joint] == anatomy.root
        and is_slide(model, joint)
        and joint not in anatomy.driven
        and not model.jnt_limited[joint]
        and abs(model.jnt_axis[joint, 2]) < 0.5
    ]


def _has_floor(model: Any, anatomy: Anatomy) -> bool:
    scenery = ~np.isin(model.geom_bodyid, anatomy.bodies)
    ground = [mujoco.mjtGeom.mjGEOM_PLANE.value, mujoco.mjtGeom.mjGEOM_HFIELD.value]
    solid = (model.geom_contype | model.geom_conaffinity) != 0
    return bool((scenery & solid & np.isin(model.geom_type, ground)).any())


def _limits(model: Any, actuator: int) -> tuple[float, float]:
    joint = model.actuator_trnid[actuator, 0]
    if model.jnt_limited[joint]:
        low, high = model.jnt_range[joint]
        return float(low), float(high)
    span = 0.5 if is_slide(model, joint) else math.pi
    middle = float(model.qpos0[model.jnt_qposadr[joint]])
    return middle - span, middle + span


def _home(model: Any, anatomy: Anatomy) -> tuple[Floats, str]:
    keys = [model.key(index) for index in range(model.nkey)]
    key = next((key for key in keys if key.name.lower() in _HOME_KEYS), keys[0] if keys else None)
    pose = (model.qpos0 if key is None else key.qpos).copy()
    source = "the model's own" if key is None else f"the keyframe '{key.name}'"
    moved = False
    for actuator, joint in enumerate(anatomy.driven):
        low, high = _limits(model, actuator)
        if not low - 1e-3 <= pose[model.jnt_qposadr[joint]] <= high + 1e-3:
            pose[model.jnt_qposadr[joint]], moved = (low + high) / 2, True
    return pose, source + ", with joints that were out of range at mid-range" * moved


def _effort(model: Any, anatomy: Anatomy, actuator: int) -> float:
    joint, gear = anatomy.driven[actuator], abs(model.actuator_gear[actuator, 0])
    limits = []
    if model.actuator_forcelimited[actuator]:
        limits.append(np.abs(model.actuator_forcerange[actuator]).max() * gear)
    if model.jnt_actfrclimited[joint]:
        limits.append(np.abs(model.jnt_actfrcrange[joint]).max())
    if is_motor(model, actuator) and model.actuator_ctrllimited[actuator]:
        controls = model.actuator_ctrlrange[actuator]
        limits.append(np.abs(controls * effort_per_control(model)[actuator]).max())
    # With no limit stated: enough to carry the whole robot on a short lever.
    weight = 9.81 * model.body_subtreemass[anatomy.root]
    return float(min(limits, default=weight * (1 if is_slide(model, joint) else 0.2 * model.stat.extent)))


def _servos(model: Any, anatomy: Anatomy, pose: Floats, arm: bool) -> tuple[dict[str, Servo], str]:
    servos, guessed = {}, False
    for actuator, joint in enumerate(anatomy.driven):
        low, high = _limits(model, actuator)
        # Rounded inwards, so that what is written stays within the model's range.
        low, high = math.ceil(low * 1e4) / 1e4, math.floor(high * 1e4) / 1e4
        home = min(max(round(float(pose[model.jnt_qposadr[joint]]), 4), low), high)
        effort = _effort(model, anatomy, actuator)
        reach = (high - low) / 2
        if not arm:
            reach = reach / 2 if is_slide(model, joint) else min(reach, _LEG_REACH_RAD)
        _, stiffness, damping = -model.actuator_biasprm[actuator, :3] * model.actuator_gear[actuator, 0] ** 2
        if is_motor(model, actuator) or stiffness <= 0:
            # A leg gives half its effort at the end of its reach. An arm must not sag.
            stiffness = effort / (0.1 * reach if arm else 2 * reach)
            damping, guessed = stiffness * (0.05 if arm else 0.02), True
        servos[model.joint(joint).name] = Servo(
            home=home,
            reach=round(reach + 5e-5 * arm, 4),
            centre=round((low + high) / 2, 5) if arm else None,
            kp=_short(stiffness),
            kd=_short(damping),
            effort=_short(effort),
            range=(low, high),
        )
    if guessed:
        return servos, "Motors became servos, with gains from their effort limits."
    return servos, "The gains are those of the model's servos."


def _lowest_point(model: Any, anatomy: Anatomy, qpos: Floats) -> float:
    """The height of the robot's lowest solid point above the floor."""
    data = mujoco.MjData(model)
    data.qpos[:] = qpos
    mujoco.mj_kinematics(model, data)
    solid = (model.geom_contype | model.geom_conaffinity) != 0
    own = np.isin(model.geom_bodyid, anatomy.bodies)
    planes = np.flatnonzero(solid & ~own & (model.geom_type == mujoco.mjtGeom.mjGEOM_PLANE.value))
    distances = [
        mujoco.mj_geomDistance(model, data, plane, geom, 100.0, None)
        for plane in planes
        for geom in np.flatnonzero(solid & own)
    ]
    return min(distances, default=0.0)


def _settle(model: Any, file: RobotFile, seconds: float) -> Any:
    """The MjData after the servos have held the home pose for this long."""
    data = mujoco.MjData(model)
    data.qpos[:] = home_pose(model, file)
    data.ctrl[:] = [servo.home for servo in file.joints.values()]
    mujoco.mj_step(model, data, round(seconds / model.opt.timestep))
    mujoco.mj_forward(model, data)
    return data


def _walker(packed: bytes, guess: Guess, source: Any, anatomy: Anatomy, pose: Floats) -> Guess:
    file, reasons, warnings = guess.file, dict(guess.reasons), []
    model = build_model(packed, file)
    changes: dict[str, Any] = {"smoothing_s": 0.03}
    if anatomy.free_joint is not None:
        at = model.jnt_qposadr[anatomy.free_joint] + 2
        qpos = home_pose(model, file)
        height = float(qpos[at] - _lowest_point(model, anatomy, qpos))
        changes |= {
            "start": Start(height=_short(1.03 * height, 3)),
            "observation": ("base.gravity.*", "base.gyro.*", *file.observation),
            "features": ("base.heading_vel.x", "base.heading_vel.y", "base.yaw_rate"),
            "track": ("base.pos.x", "base.pos.y"),
            "upright": {"base.gravity.z": (None, -0.7), "base.pos.z": (_short(0.55 * height, 2), None)},
        }
        reasons["start"] = "At this height the feet are just above the floor."
        reasons["observation"] = "Only what joint encoders and an IMU measure."
        reasons["features"] = "Skills differ in the base's velocity and rate of turning."
        reasons["upright"] = "A fall is a tilt of 45 degrees, or sinking to 55% of the standing height."
    else:
        height = float(source.body_pos[anatomy.root, 2])
        rails = [source.joint(joint).name for joint in _rails(source, anatomy)]
        seen = [name for joint in anatomy.joints if (name := source.joint(joint).name) not in rails]
        changes |= {
            "observation": (*(f"{name}.pos" for name in seen), "*.vel", "*.action"),
            "features": tuple(f"{name}.vel" for name in rails[:2]),
            "track": tuple(f"{name}.pos" for name in rails[:2]),
            "upright": _planar_bounds(source, anatomy, height),
        }
        reasons["observation"] = "Every joint, but not how far the robot has come."
        reasons["features"] = "Skills differ in the base's velocity."
        reasons["upright"] = "A fall is a tilt of 45 degrees, or sinking to 55% of the standing height."
    file = file.model_copy(update=changes)
    settled = _settle(model, file, 2.0)
    if settled.xpos[anatomy.root, 2] < 0.55 * height or settled.xmat[anatomy.root, 8] < 0.7:
        warnings.append(
            "Held in the home pose, the robot does not stay up. That is expected of one that must "
            "balance; otherwise correct `home` or raise `kp` under `joints`."
        )
    return Guess(file, reasons, warnings)


def _planar_bounds(model: Any, anatomy: Anatomy, height: float) -> dict[str, Any]:
    bounds: dict[str, Any] = {}
    for joint in anatomy.joints:
        if model.jnt_bodyid[joint] != anatomy.root or joint in anatomy.driven:
            continue
        rest, vertical = float(model.joint(joint).qpos0[0]), model.jnt_axis[joint, 2] > 0.5
        if is_slide(model, joint) and vertical:
            bounds[f"{model.joint(joint).name}.pos"] = (_short(rest - 0.45 * height, 2), None)
        elif not is_slide(model, joint) and not vertical:
            bounds[f"{model.joint(joint).name}.pos"] = (_short(rest - 0.8), _short(rest + 0.8))
    return bounds


def _arm(packed: bytes, guess: Guess, source: Any, anatomy: Anatomy, pose: Floats) -> Guess:
    reasons, warnings = dict(guess.reasons), []
    tip, reasons["tip"] = _tip(source, anatomy)
    file = guess.file.model_copy(
        update={
            "smoothing_s": 0.5,
            "tip": tip,
            "features": ("tip.pos.*",),
            "track": ("tip.pos.*",),
            "cell": 0.05,
            "collisions_end_episodes": True,
        }
    )
    reasons["observation"] = "Only what joint encoders measure."
    reasons["features"] = "Skills differ in where the end effector is."
    reasons["collisions_end_episodes"] = "An arm that touches itself or the scene has failed."
    if _settle(build_model(packed, file), file, 0.5).ncon and file.physics.add_floor:
        # An arm that hangs from a wall or ceiling, or is modelled around the origin.
        file = file.model_copy(update={"physics": file.physics.model_copy(update={"add_floor": False})})
        reasons["physics"] = reasons["physics"].replace("so one is added at height 0", "and one at height 0 would touch the robot")
    if _settle(build_model(packed, file), file, 0.5).ncon:
        file = file.model_copy(update={"collisions_end_episodes": False})
        reasons["collisions_end_episodes"] = "Off, because there are contacts in the home pose."
        warnings.append(
            "There are contacts in the home pose, so skills will not learn to avoid collisions. "
            "Correct `home` or <exclude> those contacts, then set collisions_end_episodes: true."
        )
    return Guess(file, reasons, warnings)


def _tip(model: Any, anatomy: Anatomy) -> tuple[str | None, str]:
    """The site, or else the body, that the most joints move."""

    def depth(body: int) -> int:
        return 0 if body == 0 else int(model.body_jntnum[body]) + depth(model.body_parentid[body])

    sites = [
        (any(word in site.name.lower() for word in _TIP_WORDS), depth(body), site.name)
        for site in map(model.site, range(model.nsite))
        if site.name and (body := site.bodyid[0]) in anatomy.bodies and depth(body)
    ]
    deepest = max(map(depth, anatomy.bodies))
    if sites and (max(sites)[0] or max(sites)[1] == deepest):
        return max(sites)[2], "The site at the end of the arm."
    bodies = [(depth(body), body) for body in anatomy.bodies if model.body(body).name]
    if not bodies:
        raise RobotError("The arm's bodies have no names. Name its last one, or add a <site> to it.")
    return model.body(max(bodies)[1]).name, "The last body. A <site> at the tool would be better."
