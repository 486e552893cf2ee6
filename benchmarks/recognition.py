"""How well a bundle names, follows and rejects motion, for each view. Prints a Markdown table.

python benchmarks/recognition.py builtin:half-cheetah builtin:ant --seed 301
"""

import argparse

import numpy as np

from diayn_serving import Model
from diayn_serving.arrays import Floats, Ints
from diayn_serving.manifest import View
from diayn_training.evaluation.rollouts import Rollouts, roll_out, steady_schedule
from diayn_training.simulation.world import World

HEADINGS = [
    "Bundle",
    "View",
    "Named",
    "Calibration error",
    "Followed in 1 s: cuts",
    "changes",
    "Median delay, s",
    "Unknown: own",
    "random",
    "shuffled",
    "shuffled, 10 s",
]
WINDOW_S, CHANGE_S = 2.0, 3.0


def calibration_error(confidences: Floats, right: Floats) -> float:
    """Expected calibration error, in ten bins."""
    bins = np.minimum(confidences * 10, 9).astype(int)
    return float(np.abs(np.bincount(bins, confidences - right)).sum() / len(bins))


class Trials:
    def __init__(self, source: str, seed: int) -> None:
        self.model, self._rng = Model(source), np.random.default_rng(seed)
        bundle, rng = self.model.bundle, self._rng
        world, robot, count = World.of_bundle(bundle), bundle.robot, len(bundle.skill_names)
        self._names = list(dict.fromkeys(c for v in bundle.manifest.views for c in v.columns))
        self._rate_hz = robot.rate_hz
        steady = steady_schedule(robot, count, 4)
        self._own = roll_out(world, bundle.policy, steady, rng, self._names)

        def flail(observations: Floats, _: Ints) -> Floats:
            return rng.uniform(-1, 1, (len(observations), len(robot.actuators)))

        self._random = roll_out(world, flail, steady, rng, self._names)
        # Every change is to another skill.
        stretch = np.arange(len(steady)) // round(CHANGE_S * robot.rate_hz)
        skills = rng.integers(1, count, (stretch[-1] + 1, steady.shape[1])).cumsum(0) % count
        self._changing = roll_out(world, bundle.policy, skills[stretch], rng, self._names)

    def _motions(self, rollouts: Rollouts, view: View) -> list[Floats]:
        columns = [self._names.index(name) for name in view.columns]
        return [rollouts.sensed[:n, at][:, columns] for at, n in enumerate(rollouts.lengths)]

    def _windows(self, motion: Floats) -> list[Floats]:
        size = round(WINDOW_S * self._rate_hz)
        return [motion[at : at + size] for at in range(0, len(motion) - size + 1, size)]

    def _unknown(self, motions: list[Floats], view: View) -> str:
        answers = [self.model.infer(rows, view.columns, view=view.name) for rows in motions]
        return f"{np.mean([not answer.known for answer in answers]):.1%}"

    def _delays(self, view: View, motions: list[Floats], schedules: list[Ints]) -> Floats:
        """From each change to the first time that the new skill is given, and known."""
        size, delays = round(CHANGE_S * self._rate_hz), []
        for motion, skills in zip(motions, schedules, strict=True):
            watch = self.model.watch(view.name)
            answers = [watch.add(row, view.columns) for row in motion]
            right = np.array([a.skill if a.known else -1 for a in answers]) == skills[: len(motion)]
            for start in range(size, len(motion) - size + 1, size):
                hits = np.flatnonzero(right[start : start + size])
                delays.append(hits[0] / self._rate_hz if len(hits) else np.inf)
        return np.array(delays)

    def _spliced(self, own: list[Floats]) -> tuple[list[Floats], list[Ints]]:
        """The ends of the steady rollouts, joined in a random order."""
        size = round(CHANGE_S * self._rate_hz)
        order = [at for at in self._rng.permutation(len(own)) if len(own[at]) >= 2 * size]
        skills = self._own.skills[0, order]
        changes = np.flatnonzero(np.diff(skills, prepend=-1))
        motion = np.concatenate([own[order[at]][-size:] for at in changes])
        return [motion], [np.repeat(skills[changes], size)]

    def row(self, view: View) -> list[str]:
        own = self._motions(self._own, view)
        windows = [
            (rows, skill)
            for motion, skill in zip(own, self._own.skills[0], strict=True)
            for rows in self._windows(motion)
        ]
        answers = [self.model.infer(rows, view.columns, view=view.name) for rows, _ in windows]
        right = np.array([a.skill == skill for a, (_, skill) in zip(answers, windows, strict=True)])
        confidences = np.array([answer.probabilities[answer.skill] for answer in answers])
        changing = self._motions(self._changing, view), list(self._changing.skills.T)
        delays, cuts = self._delays(view, *changing), self._delays(view, *self._spliced(own))
        # Random actions soon end in a fall, so these may be shorter.
        random = [
            (self._windows(m) or [m]) for m in self._motions(self._random, view) if len(m) > 9
        ]
        return [
            f"{right.mean():.1%}",
            f"{calibration_error(confidences, right):.3f}",
            f"{np.mean(cuts <= 1):.0%}",
            f"{np.mean(delays <= 1):.0%}",
            f"{np.median(delays):.2f}",
            f"{np.mean([not answer.known for answer in answers]):.1%}",
            self._unknown([rows for part in random for rows in part], view),
            self._unknown([self._rng.permuted(rows, axis=0) for rows, _ in windows], view),
            self._unknown([self._rng.permuted(rows, axis=0) for rows in own], view),
        ]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("bundles", nargs="+")
    parser.add_argument("--seed", type=int, default=301)
    parser.add_argument("--views", type=int, help="only this many of each bundle's")
    options = parser.parse_args()
    print(f"| {' | '.join(HEADINGS)} |\n{'|---' * len(HEADINGS)}|")
    for source in options.bundles:
        trials = Trials(source, options.seed)
        for view in trials.model.bundle.manifest.views[: options.views]:
            cells = [trials.model.bundle.robot.name, view.name, *trials.row(view)]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
