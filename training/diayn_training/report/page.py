"""The report as one self-contained page."""

import base64

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from diayn_serving.bundle import Bundle
from diayn_serving.manifest import Recipe
from diayn_training.evaluation.measure import REPEATS, Evaluation
from diayn_training.evaluation.returns import TaskScore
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
    return _render(
        "page.html.jinja",
        figures,
        manifest=bundle.manifest,
        headline=headline(evaluation),
        warnings=evaluation.warnings,
        headings=HEADINGS,
        rows=skill_rows(evaluation),
        animations=animations,
        seconds=SECONDS,
    )


def render_task_report(
    bundle: Bundle, recipe: Recipe, scores: list[TaskScore], curves: list[dict[str, float]]
) -> str:
    figures = {"curves": plots.learning_curves(curves)}
    values = {"manifest": bundle.manifest, "recipe": recipe, "scores": scores}
    return _render("task.html.jinja", figures, **values)


def _render(template: str, figures: dict[str, Figure], **values: object) -> str:
    loader = PackageLoader("diayn_training.report", ".")
    templates = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    pictures = {name: _data_url("png", plots.png(figure)) for name, figure in figures.items()}
    return templates.get_template(template).render(figures=pictures, **values)
