"""The report's figures, as PNG."""

import io
import math

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from diayn_training.evaluation.measure import REPEATS, Evaluation
from diayn_training.evaluation.rollouts import Rollouts
from diayn_training.simulation.world import World

_MOST_LABELS = 32


def png(figure: Figure) -> bytes:
    content = io.BytesIO()
    figure.savefig(content, format="png", dpi=110)
    return content.getvalue()


def paths(world: World, names: list[str], rollouts: Rollouts) -> Figure:
    """Where each rollout goes: against time, from above, and for an arm from the side too."""
    labels = [f"{c.name} ({c.unit})" if c.unit else c.name for c in world.track]
    views = [(0, other) for other in range(1, min(len(labels), 3))] or [(-1, 0)]
    figure = Figure((7 * len(views), 6), layout="constrained")
    colours = colormaps["turbo"](np.linspace(0.05, 0.95, len(names)))
    times = world.robot.period_s * np.arange(len(rollouts.alive) + 1)
    for axes, (across, up) in zip(
        figure.subplots(1, len(views), squeeze=False)[0], views, strict=True
    ):
        for index, length in enumerate(rollouts.lengths):
            skill = rollouts.skills[0, index]
            path = np.vstack([rollouts.start[index], rollouts.positions[:length, index]])
            x, y = np.column_stack([path, times[: length + 1]]).T[[across, up]]
            axes.plot(x, y, color=colours[skill], linewidth=1)
            axes.plot(x[-1], y[-1], "x" if rollouts.fell[index] else ".", color=colours[skill])
            if index % REPEATS == 0 and len(names) <= _MOST_LABELS:
                axes.annotate(f" {names[skill]}", (x[-1], y[-1]), fontsize=7, va="center")
        axes.set_xlabel([*labels, "time (s)"][across], parse_math=False)
        axes.set_ylabel(labels[up], parse_math=False)
        axes.margins(0.12)
        if across == 0 and world.track[0].unit == world.track[up].unit == "m":
            axes.set_aspect("equal", "datalim")
    return figure


def confusion(evaluation: Evaluation) -> Figure:
    figure = Figure((6, 6), layout="constrained")
    axes = figure.subplots()
    axes.imshow(evaluation.confusion, cmap="Blues", vmin=0, vmax=REPEATS)
    axes.set(xlabel="skill named by the discriminator", ylabel="skill that ran")
    if len(names := [skill.name for skill in evaluation.skills]) <= _MOST_LABELS:
        axes.set_xticks(range(len(names)), names, rotation=90, fontsize=7)
        axes.set_yticks(range(len(names)), names, fontsize=7)
    return figure


def learning_curves(points: list[dict[str, float]]) -> Figure:
    names = sorted({name for point in points for name in point} - {"steps"})
    rows = max(1, math.ceil(len(names) / 4))
    figure = Figure((12, 2.2 * rows))
    figure.subplots_adjust(0.05, 0.3 / rows, 0.99, 1 - 0.15 / rows, 0.28, 0.5)
    for index, name in enumerate(names):
        axes = figure.add_subplot(rows, 4, index + 1)
        axes.plot(
            *np.array([(p["steps"] / 1e6, p[name]) for p in points if name in p]).T, linewidth=1
        )
        axes.set_title(name, fontsize=9)
        axes.tick_params(labelsize=8)
    figure.supxlabel("million steps", fontsize=9)
    return figure
