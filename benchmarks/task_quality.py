"""Learn a task through the command line, then evaluate it from fresh starts. Prints JSON lines.

    python benchmarks/task_quality.py builtin:ant waypoints --seeds 301 302 -- --minutes 5

What follows `--` goes to `diayn-train meta`.
"""

import argparse
import json
import os
import subprocess
import sys
import time

from skill_quality import TRAIN, WORK

from diayn_serving.bundle import Bundle
from diayn_training.evaluation.returns import evaluate_skills, evaluate_task
from diayn_training.simulation.world import World
from diayn_training.tasks.loading import load_task


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("bundle")
    parser.add_argument("task")
    parser.add_argument("--seeds", type=int, nargs="+", default=[301])
    parser.add_argument("--episodes", type=int, default=300)
    words = sys.argv[1:]
    split = words.index("--") if "--" in words else len(words)
    options = parser.parse_args(words[:split])

    for seed in options.seeds:
        out = WORK / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}-{seed}"
        command = [TRAIN, "meta", options.bundle, "--task", options.task, "--out", str(out)]
        command += ["--seed", str(seed), *words[split + 1 :]]
        if (done := subprocess.run(command, capture_output=True, text=True)).returncode:
            sys.exit(done.stderr)
        bundle = Bundle(out / "bundle")
        task = load_task(options.task, World.of_bundle(bundle))
        score = evaluate_task(bundle, task, seed + 1000, options.episodes).as_json()
        alone = evaluate_skills(bundle, task, seed + 1000, 10)
        score["best_skill_return"] = alone.mean_return
        recipe = bundle.task(task.name).recipe
        labels = {"command": recipe.command, "steps": recipe.steps, "run": str(out)}
        print(json.dumps(score | labels), flush=True)


if __name__ == "__main__":
    main()
