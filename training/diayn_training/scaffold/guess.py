"""Working out what kind of robot a model is, and what every kind has in common."""

from typing import Any, Literal

import mujoco
import numpy as np

from diayn_training.scaffold.arms import complete_arm
from diayn_training.scaffold.draft import Draft
from diayn_training.scaffold.servos import guess_servos
from diayn_training.scaffold.walkers import complete_free, complete_planar, rails
from diayn_training.simulation.anatomy import Anatomy
from diayn_training.simulation.model import open_model
from diayn_training.simulation.robot_file import Physics, Randomize, RobotFile

_RATE_HZ, _TIMESTEP_S = 50, 0.005
_KINDS = {
    "free": (complete_free, "The robot has a free joint."),
    "planar": (complete_planar, "The robot slides on undriven joints."),
    "fixed": (complete_arm, "The robot is bolted down."),
}


def guess_robot(packed: bytes, model_path: str) -> Draft:
    spec = open_model(packed)
    model = spec.compile()
    anatomy = Anatomy(model)
    base: Literal["free", "planar", "fixed"] = (
        "free" if anatomy.free_joint is not None else "planar" if rails(model, anatomy) else "fixed"
    )
    complete, base_reason = _KINDS[base]
    servos, servo_reason = guess_servos(model, anatomy, arm=base == "fixed")
    add_floor = not _has_floor(model, anatomy)
    file = RobotFile(
        name=spec.modelname,
        model=model_path,
        base=base,
        rate_hz=_RATE_HZ,
        physics=Physics(timestep_s=_TIMESTEP_S, integrator="implicitfast", add_floor=add_floor),
        command="position",
        joints=servos,
        observation=("*.pos", "*.vel", "*.action"),
        features=("*.pos",),
        track=("*.pos",),
        randomize=Randomize(),
    )
    reasons = {
        "base": base_reason,
        "rate_hz": "A usual rate for learned position control.",
        "physics": "An implicit integrator keeps servos stable at this step."
        + " The model has no floor, so one is added at height 0." * add_floor,
        "joints": servo_reason,
    }
    draft = Draft(packed, file, reasons)
    complete(draft, model, anatomy)
    return draft


def _has_floor(model: Any, anatomy: Anatomy) -> bool:
    scenery = ~np.isin(model.geom_bodyid, anatomy.bodies)
    ground = [mujoco.mjtGeom.mjGEOM_PLANE.value, mujoco.mjtGeom.mjGEOM_HFIELD.value]
    return bool((scenery & np.isin(model.geom_type, ground)).any())
