"""What goes into a bundle: the policy, and what rollouts of it show."""

import copy
from collections.abc import Sequence

import numpy as np
import torch

from diayn_serving.arrays import Floats, Ints
from diayn_serving.manifest import POLICY_FILE, Recipe, Skill, View
from diayn_training.evaluation.fleet import BatchPolicy
from diayn_training.evaluation.measure import REPEATS, by_skill
from diayn_training.evaluation.names import name_skills
from diayn_training.evaluation.rollouts import (
    Rollouts,
    roll_out,
    steady_schedule,
    switching_schedule,
)
from diayn_training.export.calibration import calibrate
from diayn_training.export.discriminator import fit_discriminator
from diayn_training.export.draft import Draft
from diayn_training.export.examples import gather_examples
from diayn_training.export.graphs import export_graph, policy_metadata
from diayn_training.export.views import view_columns
from diayn_training.policy import Policy
from diayn_training.settings import Settings
from diayn_training.simulation.world import World

_MOST_EXAMPLES = 1_000_000
_PROBE_ROWS = 4


def bundle_files(
    world: World, policy: Policy, settings: Settings, recipe: Recipe, names: Sequence[str] = ()
) -> dict[str, bytes]:
    """The content of every file of the bundle, by name. The same policy gives the same bytes."""
    policy, count = copy.deepcopy(policy).cpu(), settings.skills

    def act(observations: Floats, skills: Ints) -> Floats:
        return policy(torch.from_numpy(observations), torch.from_numpy(skills)).numpy()

    draft = Draft(world.files(), robot=world.robot, recipe=recipe)
    held_out = add_views(draft, world, act, settings)
    draft.parts["skills"] = catalogue(world, held_out, count, names)
    places = _probe_places(held_out, count)
    inputs = {"obs": held_out.observations[places], "skill": held_out.skills[places]}
    tensors = {name: torch.from_numpy(values) for name, values in inputs.items()}
    metadata = policy_metadata(world.robot)
    draft.add_graph(*export_graph(POLICY_FILE, policy, tensors, ["actions"], metadata))
    return draft.sealed()


def _probe_places(rollouts: Rollouts, count: int) -> tuple[Ints, Ints]:
    chosen = np.linspace(0, count * REPEATS - 1, _PROBE_ROWS).astype(int)
    return rollouts.lengths[chosen] // 2, chosen


def add_views(draft: Draft, world: World, act: BatchPolicy, settings: Settings) -> Rollouts:
    """Fit a discriminator for each view. Gives the steady rollouts that they were not fitted to."""
    robot, count = world.robot, settings.skills
    torch.manual_seed(settings.seed)
    # A stream of its own, so that `evaluate` with any seed gets starts that were not fitted to.
    rng = np.random.default_rng([settings.seed, 1])
    views = view_columns(world)
    names = list(dict.fromkeys(name for columns in views.values() for name in columns))
    rows = min(settings.discriminator_updates * max(count, 24), _MOST_EXAMPLES)
    examples = gather_examples(world, act, count, names, rows, rng)
    held_out = roll_out(world, act, steady_schedule(robot, count, REPEATS), rng, names)
    switching = roll_out(world, act, switching_schedule(robot, count, 2, 2.5, rng), rng, names)

    features = {column.name for column in world.features}
    fitted: list[View] = []
    half = settings.model_copy(
        update={"discriminator_updates": settings.discriminator_updates // 2}
    )
    whole, lesser = (settings, 128), (half, 64)
    for name, wanted in views.items():
        columns, main = [names.index(column) for column in wanted], not fitted
        telling = [column in features for column in wanted]
        model = fit_discriminator(examples, columns, telling, *(whole if main else lesser))
        file = "discriminator.onnx" if main else f"discriminator-{name}.onnx"
        fields = calibrate(model, held_out, switching, columns, robot.rate_hz)
        fitted.append(View(name=name, columns=tuple(wanted), file=file, **fields))
        probe = torch.from_numpy(held_out.sensed[_probe_places(held_out, count)][:, columns])
        draft.add_graph(*export_graph(file, model, {"obs": probe}, ["log_probs", "surprise"], {}))
    draft.parts["views"] = tuple(fitted)
    return held_out


def catalogue(
    world: World, rollouts: Rollouts, count: int, names: Sequence[str] = ()
) -> tuple[Skill, ...]:
    """Skills are named for what they do, unless `names` are given."""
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
        for skill, name in enumerate(names or name_skills(world, features, displacements))
    )
