"""1. On a grid, the best two skills split the states evenly."""

import numpy as np
from matplotlib.figure import Figure
from scipy.stats import entropy

from diayn_serving.arrays import Bools, Floats
from experiments.drawing import panels
from experiments.playing import acting, information
from experiments.skills import small_skills
from experiments.trials import Row, Size, Trial, grid
from experiments.worlds import GRID, MOVES, SIDE, moved

CELLS = np.indices((SIDE, SIDE)).reshape(2, -1).T
# (cells, moves, cells): 1 where that move leads there.
LEADS = np.eye(len(CELLS))[moved(CELLS[:, None], np.arange(len(MOVES))) @ (SIDE, 1)]
_DRAWS = 20_000


def best_split() -> tuple[Bools, float]:
    """Of all ways to give each cell to one skill, the one with the most entropy of moves.

    Such skills are told apart perfectly, so DIAYN's objective ranks them by entropy alone. The most
    that a walk within a region can have is the log of the largest eigenvalue of its moves.
    """
    splits = (np.arange(1, 2 ** (len(CELLS) - 1))[:, None] >> np.arange(len(CELLS)) & 1) > 0
    largest = [
        np.linalg.eigvalsh(LEADS.sum(1) * own[:, None] * own[:, :, None])[:, -1]
        for own in (splits, ~splits)
    ]
    rates = np.log(np.maximum(largest, 1e-9)).mean(0)
    return splits[rates.argmax()], float(rates.max())


def occupancy(chances: Floats) -> Floats:
    """Where a walk with these (cells, moves) chances is in the long run."""
    steps = np.einsum("cm,cmn->cn", chances, LEADS)
    return np.linalg.matrix_power(steps, 4096).mean(0)


def run(size: Size, seed: int) -> Row:
    trainer = small_skills(GRID, size.steps(60_000), objective="diayn", skills=2, seed=seed)
    act, rows = acting(trainer.policy, explore=True), CELLS.repeat(_DRAWS, 0).astype(np.float32)
    moves = np.array([act(rows, np.full(len(rows), skill)).argmax(1) for skill in (0, 1)])
    chances = np.eye(len(MOVES))[moves].reshape(2, len(CELLS), _DRAWS, -1).mean(2)
    visits = np.array([occupancy(each) for each in chances])
    owned = int((visits[0] > visits[1]).sum())
    return {
        "smaller_share": min(owned, len(CELLS) - owned),
        "information": information(visits),
        "entropy": float((visits * entropy(chances, axis=2)).sum() / 2),
        "best_entropy": best_split()[1],
        "visits": visits,
    }


def trials(size: Size) -> list[Trial]:
    return grid(run, seed=size.seeds(5))


def draw(rows: list[Row], figure: Figure) -> None:
    best = best_split()[0]
    maps = {"exact optimum": (2 * best - 1) / best.sum()}
    maps |= {f"seed {row['setup']['seed']}": np.subtract(*row["visits"]) for row in rows}
    for axes, (title, values) in zip(panels(figure, len(maps)), maps.items(), strict=True):
        axes.imshow(values.reshape(SIDE, SIDE), "RdBu", vmin=-0.2, vmax=0.2)
        axes.set(title=title, xticks=[], yticks=[])
    figure.set_size_inches(9, 1.8)
