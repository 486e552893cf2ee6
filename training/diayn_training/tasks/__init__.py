"""Tasks, for meta-controllers and fine-tuning. These names are what a user's own task needs."""

from diayn_serving.task import Boxes, Hurdles, Waypoints
from diayn_training.tasks.base import Task, TaskStep

__all__ = ["Boxes", "Hurdles", "Task", "TaskStep", "Waypoints"]
