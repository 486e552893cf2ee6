"""What the figures share."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure

LABELS = {
    "anchored": "our default",
    "anchored-among": "ours, among hurdles",
    "diayn": "DIAYN",
    "diayn-among": "DIAYN, among hurdles",
    "diayn-features": "DIAYN on f(s)",
}


def panels(figure: Figure, columns: int, rows: int = 1, **options: Any) -> Any:
    figure.set_size_inches(max(3.1 * columns, 4.5), 2.7 * rows)
    return figure.subplots(rows, columns, squeeze=False, **options).ravel()


def band(axes: Any, x: Any, values: Any, label: str = "") -> None:
    """The mean of (seeds, len(x)) values, and their range."""
    (line,) = axes.plot(x, values.mean(0), label=LABELS.get(label, label))
    axes.fill_between(x, values.min(0), values.max(0), color=line.get_color(), alpha=0.2, lw=0)


def bars(axes: Any, groups: Mapping[str, Any]) -> None:
    """Each group's mean, with a dot for each seed."""
    for at, values in enumerate(groups.values()):
        axes.bar(at, np.mean(values), color=f"C{at}", alpha=0.6)
        axes.plot(np.full(len(values), at), values, "k.")
    labels = [LABELS.get(name, name) for name in groups]
    axes.set_xticks(range(len(groups)), labels, rotation=25, ha="right")


def paths(axes: Any, lines: Any, title: str) -> None:
    """(skills, T, 2), in a colour for each skill."""
    for line in np.array(lines):
        axes.plot(*line.T, marker="o", markevery=[-1], markersize=4, lw=1)
    axes.set(title=LABELS.get(title, title), aspect="equal")
