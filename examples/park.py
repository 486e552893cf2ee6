"""A task of your own: run ten metres, and stop there.

diayn-train meta builtin:half-cheetah --task examples/park.py --out runs/park --minutes 1
"""

import numpy as np

from diayn_serving.arrays import Floats
from diayn_training.tasks import Task, TaskStep


class Park(Task):
    name = "park"
    limit_s = 15.0
    # These two go into the bundle as data, so that serving needs none of this file.
    observe = ("rootx.pos",)
    success = {"rootx.pos": (9.5, 10.5), "rootx.vel": (-0.5, 0.5)}

    def reward(self, step: TaskStep) -> Floats:
        towards = np.sign(10 - step["rootx.pos"]) * step["rootx.vel"]
        return towards * self.world.robot.period_s + 10.0 * step.succeeded
