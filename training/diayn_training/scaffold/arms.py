"""The guesses for a robot that is bolted down."""

from typing import Any

from diayn_training.errors import RobotError
from diayn_training.scaffold.draft import Draft
from diayn_training.simulation.anatomy import Anatomy

_TIP_WORDS = ("tcp", "tool", "effector", "attachment", "grip", "pinch", "grasp", "tip")


def complete_arm(draft: Draft, model: Any, anatomy: Anatomy) -> None:
    draft.set("smoothing_s", 0.5)
    draft.set("tip", *_tip(model, anatomy))
    draft.set("observation", draft.file.observation, "Only what joint encoders measure.")
    draft.set("features", ("tip.pos.*",), "Skills differ in where the end effector is.")
    draft.set("track", ("tip.pos.*",))
    draft.set("cell", 0.05)
    if draft.file.physics.add_floor and draft.hold_home(0.5).ncon:
        physics = draft.file.physics.model_copy(update={"add_floor": False})
        draft.set("physics", physics, "No floor is added: one at height 0 would touch the robot.")
    if draft.hold_home(0.5).ncon:
        draft.warnings.append(
            "There are contacts in the home pose, so skills will not learn to avoid collisions. "
            "Correct `home` or <exclude> those contacts, then add collisions_end_episodes: true."
        )
    else:
        draft.set("collisions_end_episodes", True, "An arm that touches anything has failed.")


def _tip(model: Any, anatomy: Anatomy) -> tuple[str, str]:
    """The site, or else the body, that the most joints move; and the reason."""

    def depth(body: int) -> int:
        return 0 if body == 0 else int(model.body_jntnum[body]) + depth(model.body_parentid[body])

    depths = {body: depth(body) for body in anatomy.bodies.tolist()}
    sites = [
        (any(word in site.name.lower() for word in _TIP_WORDS), depths[site.bodyid[0]], site.name)
        for site in map(model.site, range(model.nsite))
        if site.name and depths.get(site.bodyid[0])
    ]
    if sites:
        sounds_right, site_depth, name = max(sites)
        if sounds_right or site_depth == max(depths.values()):
            return name, "The site at the end of the arm."
    bodies = [(moved, body) for body, moved in depths.items() if moved and model.body(body).name]
    if not bodies:
        raise RobotError("The arm's links have no names. Name the last, or add a <site> to it.")
    return model.body(max(bodies)[1]).name, "The last link. A <site> at the tool would be better."
