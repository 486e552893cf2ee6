"""Showing how a run is going: a progress bar, and curves for TensorBoard and the report."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Protocol

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn
from torch import Tensor
from torch.utils.tensorboard import SummaryWriter

from diayn_training.checkpoint import History
from diayn_training.simulation.world import World

_POINTS = 200


class Learning(Protocol):
    world: World
    steps: int
    falls: int
    blow_ups: int
    curves: dict[str, Tensor]

    def iterate(self, progress: float) -> None:
        """Do a little more. `progress` goes from 0 to 1 over the run."""


class Monitor:
    def __init__(
        self, trainer: Learning, history: History, writer: SummaryWriter, bar: Progress
    ) -> None:
        self._trainer, self._history, self._writer, self._bar = trainer, history, writer, bar
        self._task = bar.add_task("", total=1.0)
        self._first: tuple[float, float] | None = None
        self._progress = 0.0
        self._mark = trainer.steps, trainer.falls, history.elapsed_s

    def show(self, progress: float) -> None:
        """Call it after each iteration. It records a point at every half a percent."""
        trainer, elapsed_s = self._trainer, self._history.elapsed_s
        self._first = self._first or (progress, elapsed_s)
        if int(progress * _POINTS) == int(self._progress * _POINTS):
            return
        steps, falls, since_s = self._mark
        self._mark = trainer.steps, trainer.falls, elapsed_s
        speed = (trainer.steps - steps) / (elapsed_s - since_s)
        simulated_s = (trainer.steps - steps) * trainer.world.robot.period_s
        point = {name: float(value.float().mean()) for name, value in trainer.curves.items()} | {
            "simulation/steps_per_second": speed,
            "simulation/falls_per_10_s": 10 * (trainer.falls - falls) / simulated_s,
            "simulation/blow_ups": trainer.blow_ups,
        }
        for name, value in point.items():
            self._writer.add_scalar(name, value, trainer.steps)
        self._history.curves.append(point | {"steps": trainer.steps})

        text = f"{trainer.steps:,} steps, {speed:,.0f} steps/s"
        if "task/return" in point:
            text += f", return {point['task/return']:.2f}"
        if done := progress - self._first[0]:
            left_s = max(0, 1 - progress) * (elapsed_s - self._first[1]) / done
            text += f", {timedelta(seconds=round(left_s))} left"
        self._bar.update(self._task, completed=progress, description=text)
        if not self._bar.console.is_terminal and int(progress * 10) > int(self._progress * 10):
            self._bar.console.print(f"{min(progress, 1):4.0%} {text}")
        self._progress = progress


@contextmanager
def monitor(
    trainer: Learning, history: History, folder: Path, console: Console
) -> Iterator[Monitor]:
    columns = BarColumn(), TaskProgressColumn(), TextColumn("{task.description}")
    # After a crash, points that are newer than the checkpoint are of a run that was lost.
    writer = SummaryWriter(str(folder), purge_step=trainer.steps + 1)
    bar = Progress(*columns, console=console, refresh_per_second=2, disable=not console.is_terminal)
    with closing(writer), bar:
        yield Monitor(trainer, history, writer, bar)
