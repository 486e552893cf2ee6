"""The CUDA provider beside the CPU: how far their answers differ, and the time of each call."""

from functools import partial

import numpy as np
from timing import beside

from diayn_serving import Model
from diayn_serving.bundle import BUILTIN

DEVICES = ("cpu", "cuda")


def agreement(name: str) -> None:
    cpu, gpu = (Model(f"builtin:{name}", device) for device in DEVICES)
    shape = 5000, len(cpu.info().observation_names)
    rows = np.random.default_rng(0).normal(size=shape).astype(np.float32)
    skills = range(len(cpu.bundle.skill_names))
    actions = max(np.abs(cpu.act(rows, skill) - gpu.act(rows, skill)).max() for skill in skills)
    beliefs = np.abs(np.subtract(cpu.infer(rows).probabilities, gpu.infer(rows).probabilities))
    print(f"{name}: actions differ by {actions:.1e} at most, probabilities by {beliefs.max():.1e}")


def main() -> None:
    for folder in sorted(BUILTIN.iterdir()):
        agreement(folder.name)
    cpu, gpu = (Model("builtin:half-cheetah", device) for device in DEVICES)
    for count in (1, 64, 1000, 100_000):
        rows = np.random.default_rng(0).normal(size=(count, 17)).astype(np.float32)
        repeats = max(2, 200 // (1 + count // 100))
        for name, arguments in (("act", (rows, 1)), ("infer", (rows,))):
            ours, floor = (partial(getattr(model, name), *arguments) for model in (gpu, cpu))
            beside(f"`{name}`, {count:,} rows", ours, "The CPU", floor, repeats)


if __name__ == "__main__":
    main()
