"""`infer` on long files, beside reading them with numpy plus the bare onnxruntime calls."""

import statistics
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from diayn_serving import Model, read_trajectory
from diayn_serving.arrays import CHUNK_ROWS, Floats
from diayn_serving.graph import open_graph
from diayn_training.evaluation.rollouts import roll_out, switching_schedule
from diayn_training.simulation.world import World

MODEL = "builtin:half-cheetah"
DIAYN = str(Path(sys.executable).with_name("diayn"))
READERS: dict[str, Callable[[Path], Floats]] = {
    ".npy": np.load,
    ".csv": partial(np.loadtxt, delimiter=",", skiprows=1),
}


def main() -> None:
    model, rng = Model(MODEL), np.random.default_rng(0)
    bundle, graph = model.bundle, open_graph(model.bundle.read("discriminator.onnx"))
    schedule = switching_schedule(bundle.robot, 16, 4, 5.0, rng)
    motion = roll_out(World.of_bundle(bundle), bundle.policy, schedule, rng).observations
    header = ",".join(bundle.robot.observation_names)

    def bare(path: Path) -> None:
        rows = READERS[path.suffix](path).astype(np.float32, copy=False)
        for start in range(0, len(rows), CHUNK_ROWS):
            graph.run(None, {"obs": rows[start : start + CHUNK_ROWS]})

    def ours(path: Path) -> None:
        model.infer(read_trajectory(path))

    def command(path: Path) -> None:
        subprocess.run([DIAYN, "infer", path, "--model", MODEL], check=True, capture_output=True)

    with tempfile.TemporaryDirectory() as folder:
        for count in (100_000, 1_000_000):
            rows = np.resize(motion.swapaxes(0, 1), (count, motion.shape[2]))
            np.save(Path(folder, "rows.npy"), rows)
            np.savetxt(Path(folder, "rows.csv"), rows, "%.7g", ",", header=header, comments="")
            for path in sorted(Path(folder).iterdir()):
                times: dict[str, list[float]] = {"bare": [], "ours": [], "command": []}
                for _ in range(3):
                    for call in (bare, ours, command):
                        started = time.perf_counter()
                        call(path)
                        times[call.__name__].append(time.perf_counter() - started)
                tracemalloc.start()
                ours(path)
                peak = tracemalloc.get_traced_memory()[1]
                tracemalloc.stop()
                medians = ", ".join(f"{k} {statistics.median(v):.3f} s" for k, v in times.items())
                print(f"{count:,} rows of {path.suffix}: {medians}; ours holds {peak / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
