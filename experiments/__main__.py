"""Run experiments of the paper, print their results, and draw their figures.

A trial that is in the result file already is not run again.
"""

import argparse
from importlib import import_module
from pathlib import Path

from matplotlib.figure import Figure

from experiments.trials import Size, read_rows, run_trials, summary

NAMES = (
    *("gridworld", "navigation", "hallway", "entropy", "classic", "locomotion", "prior"),
    *("finetuning", "goals", "exploration", "hierarchy", "features", "imitation"),
)


def main() -> None:
    parser = argparse.ArgumentParser("python -m experiments", description=__doc__)
    parser.add_argument("names", nargs="+", choices=[*NAMES, "all"])
    parser.add_argument("--out", type=Path, help="[default: runs/experiments/SIZE]")
    sizes = parser.add_mutually_exclusive_group()
    sizes.add_argument("--quick", action="store_true", help="a smoke test: one seed, few steps")
    sizes.add_argument("--scale", type=float, default=1.0, help="multiplies the steps")
    options = parser.parse_args()
    scale, label = (0.03, "quick") if options.quick else (options.scale, f"{options.scale:g}")
    size = Size(scale, Path("runs/experiments", label, "skills"), options.quick)
    out = options.out or size.work.parent
    for folder in (out, size.work):
        folder.mkdir(parents=True, exist_ok=True)
    names = NAMES if "all" in options.names else options.names
    files = {out / f"{name}.jsonl": import_module(f"experiments.{name}") for name in names}
    run_trials([(path, t) for path, module in files.items() for t in module.trials(size)], size)
    for path, module in files.items():
        rows, figure = read_rows(path), Figure(layout="constrained")
        print(f"\n{module.__doc__}", *summary(rows), sep="\n")
        module.draw(rows, figure)
        figure.savefig(path.with_suffix(".png"), dpi=80, metadata={"Software": None})


if __name__ == "__main__":
    main()
