"""The report as one self-contained page."""

import base64

from jinja2 import Environment, PackageLoader, StrictUndefined

from diayn_serving.bundle import Bundle
from diayn_training.evaluation.measure import REPEATS, Evaluation
from diayn_training.evaluation.rollouts import Rollouts
from diayn_training.evaluation.table import HEADINGS, headline, skill_rows
from diayn_training.report import plots
from diayn_training.report.animation import SECONDS, Animator
from diayn_training.simulation.world import World


def _data_url(kind: str, content: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def render_report(
    bundle: Bundle,
    world: World,
    evaluation: Evaluation,
    rollouts: Rollouts,
    curves: list[dict[str, float]],
) -> str:
    animator = Animator(world, rollouts.positions.reshape(-1, len(world.track)))
    animations = []
    for skill in evaluation.skills:
        index = skill.id * REPEATS
        shown = slice(rollouts.lengths[index] + 1), index
        frames = animator.frames(rollouts.poses[shown], rollouts.positions[shown])
        animations.append((skill, _data_url("webp", animator.encode(frames))))
    figures = {
        "paths": plots.paths(world, bundle.skill_names, rollouts),
        "confusion": plots.confusion(evaluation),
        "curves": plots.learning_curves(curves),
    }
    loader = PackageLoader("diayn_training.report", ".")
    templates = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    return templates.get_template("page.html.jinja").render(
        manifest=bundle.manifest,
        headline=headline(evaluation),
        warnings=evaluation.warnings,
        headings=HEADINGS,
        rows=skill_rows(evaluation),
        animations=animations,
        seconds=SECONDS,
        figures={name: _data_url("png", plots.png(figure)) for name, figure in figures.items()},
    )
