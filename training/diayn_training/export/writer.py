"""Putting a bundle together."""

import copy
import hashlib
import json
import math

import numpy as np
import torch

from diayn_serving.arrays import Floats, Ints
from diayn_serving.manifest import (
    FORMAT_VERSION,
    MANIFEST_FILE,
    POLICY_FILE,
    Manifest,
    Recipe,
    Skill,
    View,
    version_of,
)
from diayn_training.evaluation.measure import REPEATS, by_skill
from diayn_training.evaluation.names import name_skills
from diayn_training.evaluation.rollouts import (
    DURATION_S,
    Rollouts,
    roll_out,
    steady_schedule,
    switching_schedule,
)
from diayn_training.export.calibration import calibrate
from diayn_training.export.discriminator import fit_discriminator
from diayn_training.export.graphs import export_graph, policy_metadata
from diayn_training.policy import Policy
from diayn_training.settings import Settings
from diayn_training.simulation.world import World

DISCRIMINATOR_FILE = "discriminator.onnx"
_ROWS_FOR_EACH_SKILL = 2000
_PROBE_ROWS = 4


def bundle_files(
    world: World, policy: Policy, settings: Settings, recipe: Recipe
) -> dict[str, bytes]:
    """The content of every file of the bundle, by name. The same policy gives the same bytes."""
    policy, robot, count = copy.deepcopy(policy).cpu(), world.robot, settings.skills
    torch.manual_seed(settings.seed)
    # A stream of its own, so that `evaluate` with any seed gets starts that were not fitted to.
    rng = np.random.default_rng([settings.seed, 1])

    def act(observations: Floats, skills: Ints) -> Floats:
        return policy(torch.from_numpy(observations), torch.from_numpy(skills)).numpy()

    repeats = min(max(REPEATS, math.ceil(_ROWS_FOR_EACH_SKILL / (DURATION_S * robot.rate_hz))), 20)
    schedules = (
        steady_schedule(robot, count, repeats),
        switching_schedule(robot, count, 1, 2.5, rng),
    )
    fitting = roll_out(world, act, np.hstack(schedules), rng)
    held_out = roll_out(world, act, steady_schedule(robot, count, REPEATS), rng)

    columns = robot.sensed
    names = [robot.observation_names[index] for index in columns]
    features = {column.name for column in world.features}
    discriminator = fit_discriminator(fitting, columns, [n in features for n in names], settings)
    view = View(
        name="observation",
        columns=tuple(names),
        file=DISCRIMINATOR_FILE,
        **calibrate(discriminator, held_out, columns, robot.rate_hz),
    )

    rollouts = np.linspace(0, count * REPEATS - 1, _PROBE_ROWS).astype(int)
    rows = torch.from_numpy(held_out.observations[held_out.lengths[rollouts] // 2, rollouts])
    inputs = {"obs": rows, "skill": torch.from_numpy(held_out.skills[0, rollouts])}
    files = world.files()
    files[POLICY_FILE], policy_probe = export_graph(
        POLICY_FILE, policy, inputs, ["actions"], policy_metadata(robot)
    )
    files[view.file], view_probe = export_graph(
        view.file, discriminator, {"obs": rows[:, columns]}, ["log_probs", "surprise"], {}
    )
    document = Manifest(
        format_version=FORMAT_VERSION,
        version="",
        files={name: hashlib.sha256(files[name]).hexdigest() for name in sorted(files)},
        robot=robot,
        skills=_catalogue(world, held_out, count),
        views=(view,),
        recipe=recipe,
        test_vectors=(policy_probe, view_probe),
    ).model_dump(mode="json")
    document["version"] = version_of(document)
    return files | {MANIFEST_FILE: json.dumps(document, indent=1).encode() + b"\n"}


def _catalogue(world: World, rollouts: Rollouts, count: int) -> tuple[Skill, ...]:
    features = by_skill(rollouts.mean(rollouts.features), count)
    displacements = by_skill(rollouts.displacements, count)
    falls = by_skill(rollouts.fell.astype(float), count)
    columns = [column.name for column in world.features]
    return tuple(
        Skill(
            id=skill,
            name=name,
            features=dict(zip(columns, features[skill].round(4).tolist(), strict=True)),
            displacement=tuple(displacements[skill].round(4).tolist()),
            fall_rate=round(float(falls[skill]), 4),
        )
        for skill, name in enumerate(name_skills(world, features, displacements))
    )
