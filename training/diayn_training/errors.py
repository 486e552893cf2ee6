"""Training's refusals."""

from diayn_serving.errors import DiaynError


class RobotError(DiaynError):
    """A model, robot file or environment that cannot be trained on as it is."""


class RunError(DiaynError):
    """A run that cannot start, continue or be saved."""


class TaskError(DiaynError):
    """A task that cannot be loaded, or does not suit the robot."""
