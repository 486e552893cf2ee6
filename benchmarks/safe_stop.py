"""How often a walker topples when it is sent to its home pose, at each speed of that ramp.

python benchmarks/safe_stop.py BUNDLE
"""

import sys

import numpy as np

from diayn_serving.bundle import Bundle
from diayn_serving.executor import Pilot, Progress
from diayn_training.evaluation.fleet import Fleet
from diayn_training.simulation.world import World

ROBOTS = 192


def topples(bundle: Bundle, speed: float, braking_s: float) -> float:
    """Each robot runs a skill for about three seconds, then `stand` for `braking_s`."""
    robot, rng = bundle.robot, np.random.default_rng(0)
    fleet = Fleet(robot, World.of_bundle(bundle).simulation(ROBOTS, rng), bundle.policy)
    pilots = [Pilot(Progress(at % len(bundle.skill_names))) for at in range(ROBOTS)]
    running = round(3 * robot.rate_hz)
    for step, tick in enumerate(fleet.run(pilots, running + round(braking_s * robot.rate_hz))):
        commands = tick.commands
        for pilot in pilots if step == running else ():
            pilot.progress = Progress(bundle.skill_names.index("stand"))
    home, most = np.array([a.home for a in robot.actuators]), speed * robot.period_s
    fell, simulation = np.zeros(ROBOTS, bool), fleet.simulation
    for _ in range(running):
        simulation.advance(commands := np.clip(home, commands - most, commands + most))
        fell |= simulation.endings(simulation.state()).fell
    return float(fell[fleet.running].mean())


def main() -> None:
    bundle = Bundle(sys.argv[1])
    for speed in (1, 6, 24):
        at_once, braked = (topples(bundle, speed, seconds) for seconds in (0, 1))
        print(f"{speed} rad/s: {at_once:.1%} in mid-stride, {braked:.1%} after a second of stand")


if __name__ == "__main__":
    main()
