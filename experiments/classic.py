"""5. With no reward, several distinct skills balance a pendulum, and drive up a mountain."""

import numpy as np
from matplotlib.figure import Figure
from scipy.cluster.hierarchy import fclusterdata

from diayn_serving.arrays import Bools
from experiments.drawing import LABELS, panels
from experiments.playing import CLASSIC, Played, acting, play
from experiments.skills import OBJECTIVES, small_trainer, train
from experiments.trials import Row, Size, Trial, grid, select
from experiments.worlds import ENDLESS_CAR

SKILLS = 20
ENDLESS = "mountain-car-endless"
"""It is trained with no end at the flag, and judged like the other."""
# Two solutions are distinct when the cart or car is this far apart, as the RMS until the last ends.
_DISTINCT = 0.1


def run(size: Size, task: str, objective: str, seed: int) -> Row:
    name = CLASSIC[task.removesuffix("-endless")]
    trainer = small_trainer(
        ENDLESS_CAR if task == ENDLESS else name, objective=objective, skills=SKILLS, seed=seed
    )

    def attempt() -> tuple[Played, Bools]:
        played = play(name, acting(trainer.policy), np.arange(SKILLS), seed + 1000)
        # The pendulum's episode ends when it falls, and the car's when it arrives.
        return played, played.terminated ^ (task == "pendulum")

    # The random actions set the normaliser, and nothing is learned yet.
    while trainer.steps < trainer.settings.warmup_steps:
        trainer.iterate(0.0)
    _, by_chance = attempt()
    train(trainer, size.steps(250_000))
    played, solved = attempt()
    places = played.observations[: played.lengths[solved].max(initial=0) + 1, solved, 0].T
    distinct = len(places)
    if distinct > 1:
        limit = _DISTINCT * np.sqrt(places.shape[1])
        distinct = fclusterdata(places, limit, "distance", method="single").max()
    return {
        "solved_untrained": int(by_chance.sum()),
        "solved": int(solved.sum()),
        "distinct": int(distinct),
        "places": places[:6, :400:8].round(2),
    }


def trials(size: Size) -> list[Trial]:
    endless = grid(run, task=[ENDLESS], objective=["diayn"], seed=size.seeds(3))
    return grid(run, task=CLASSIC, objective=OBJECTIVES, seed=size.seeds(3)) + endless


def draw(rows: list[Row], figure: Figure) -> None:
    cases = [*(("pendulum", o) for o in OBJECTIVES), ("mountain-car", "diayn"), (ENDLESS, "diayn")]
    for axes, (task, objective) in zip(panels(figure, 4), cases, strict=True):
        for at, row in enumerate(select(rows, task=task, objective=objective)):
            for line in row["places"]:
                axes.plot(8 * np.arange(len(line)), line, f"C{at}", lw=1)
        axes.set(title=f"{task}, {LABELS[objective]}", xlabel="step", ylabel="position")
