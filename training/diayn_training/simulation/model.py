"""From a user's MJCF files to the MuJoCo model that is simulated."""

import io
import tempfile
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from diayn_serving.task import Boxes
from diayn_training.errors import RobotError
from diayn_training.simulation.robot_file import RobotFile, Servo, nearest

TIP_SENSOR = "diayn_tip"
CONTACT_SENSOR = "diayn_contacts"
_SOLID = {"contype": 2**31 - 1, "conaffinity": 2**31 - 1}


@contextmanager
def _loading(source: object) -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            # Gymnasium's cheetah has this. A packed model holds the resulting masses instead.
            warnings.filterwarnings("ignore", ".*settotalmass")
            yield
    except (ValueError, zipfile.BadZipFile) as error:
        cause = " ".join(str(error).split())
        missing = "opening file" in cause.lower() or "not found" in cause.lower()
        remedy = "Put the file there, or correct its path or `meshdir`" if missing else "Correct it"
        raise RobotError(f"MuJoCo cannot load {source}: {cause}. {remedy} in the model.") from error


def pack_model(path: Path) -> bytes:
    """All that a model's physics needs as one MuJoCo archive, the same bytes every time."""
    if not path.is_file():
        raise RobotError(f"There is no model at {path}.")
    if path.suffix == ".mjz":
        return path.read_bytes()
    packed = io.BytesIO()
    with _loading(path), tempfile.TemporaryDirectory() as scratch:
        spec = mujoco.MjSpec.from_file(str(path))
        # What is only for show can be a hundred times the size of the rest. MuJoCo refuses to drop
        # it where every inertia must come from the geoms.
        if spec.compiler.inertiafromgeom != mujoco.mjtInertiaFromGeom.mjINERTIAFROMGEOM_TRUE.value:
            spec.discard_visual()
        dated = Path(scratch, "model.mjz")
        spec.encode(str(dated), spec.compile())
        with zipfile.ZipFile(dated) as source, zipfile.ZipFile(packed, "w") as target:
            for name in sorted(source.namelist()):
                target.writestr(zipfile.ZipInfo(name), source.read(name), zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def open_model(packed: bytes) -> Any:
    """The editable MjSpec of a packed model, less what is only for show."""
    with _loading("the packed model"):
        spec = mujoco.MjSpec.from_zip(io.BytesIO(packed))
        spec.discard_visual()
        return spec


def build_model(packed: bytes, file: RobotFile, scenery: Sequence[Boxes] = ()) -> Any:
    """The MjModel that physics needs, with the robot file's changes and any further scenery."""
    with _loading(file.model):
        spec = open_model(packed)
        for sensor in list(spec.sensors):
            spec.delete(sensor)
        if file.physics.timestep_s:
            spec.option.timestep = file.physics.timestep_s
        if file.physics.integrator:
            name = f"mjINT_{file.physics.integrator.upper()}"
            spec.option.integrator = getattr(mujoco.mjtIntegrator, name)
        for actuator in spec.actuators if file.physics.gear else ():
            actuator.gear[0] = file.physics.gear
        if file.physics.add_floor:
            spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1], **_SOLID)
        for boxes in dict.fromkeys([*file.scenery, *scenery]):
            for index in range(boxes.count):
                spec.worldbody.add_geom(
                    type=mujoco.mjtGeom.mjGEOM_BOX,
                    pos=np.add(boxes.centre, np.multiply(index, boxes.step)),
                    size=np.divide(boxes.size, 2),
                    **_SOLID,
                )
        if file.joints:
            _fit_servos(spec, file.joints)
        if file.tip:
            _add_tip_sensor(spec, file.tip)
        if file.collisions_end_episodes:
            # With no criteria it counts every contact: data "found", no reduction, one slot.
            contact = mujoco.mjtSensor.mjSENS_CONTACT
            spec.add_sensor(name=CONTACT_SENSOR, type=contact, intprm=[1, 0, 1])
        return spec.compile()


def _fit_servos(spec: Any, servos: dict[str, Servo]) -> None:
    """Replace every actuator by a position servo on each listed joint."""
    for element in [*spec.keys, *spec.actuators]:
        spec.delete(element)
    for name, servo in servos.items():
        if spec.joint(name) is None:
            known = [joint.name for joint in spec.joints if joint.name]
            raise RobotError(f"joints: the model has no joint '{name}'. {nearest(name, known)}")
        actuator = spec.add_actuator(name=name, target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        actuator.set_to_position(kp=servo.kp, kv=servo.kd)
        # These would otherwise come from the model's default class.
        actuator.gear = [1, 0, 0, 0, 0, 0]
        actuator.dyntype = mujoco.mjtDyn.mjDYN_NONE
        actuator.ctrllimited = mujoco.mjtLimited.mjLIMITED_FALSE
        actuator.forcelimited = mujoco.mjtLimited.mjLIMITED_TRUE
        actuator.forcerange = [-servo.effort, servo.effort]


def _add_tip_sensor(spec: Any, tip: str) -> None:
    if spec.site(tip) is None and spec.body(tip) is None:
        known = [element.name for element in [*spec.sites, *spec.bodies] if element.name]
        raise RobotError(f"tip: the model has no site or body '{tip}'. {nearest(tip, known)}")
    kind = mujoco.mjtObj.mjOBJ_BODY if spec.site(tip) is None else mujoco.mjtObj.mjOBJ_SITE
    spec.add_sensor(
        name=TIP_SENSOR, type=mujoco.mjtSensor.mjSENS_FRAMEPOS, objtype=kind, objname=tip
    )
