"""From `--task` to a task that has been checked against the robot."""

import re
import runpy
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import ValidationError

from diayn_serving.errors import DiaynError, one_line
from diayn_serving.manifest import TASK_NAME
from diayn_training.errors import TaskError
from diayn_training.simulation.robot_file import nearest
from diayn_training.simulation.world import World
from diayn_training.tasks.base import Columns, Task
from diayn_training.tasks.builtin import BUILTIN

_MODULE = "diayn_user_task"


@contextmanager
def users_code(what: str) -> Iterator[None]:
    """Turns whatever a user's task raises into one line that says where."""
    try:
        yield
    except DiaynError:
        raise
    except ValidationError as error:
        raise TaskError(f"{what}: {one_line(error)}") from error
    except Exception as error:
        lines = [
            f", line {line}"
            for frame, line in traceback.walk_tb(error.__traceback__)
            if frame.f_globals.get("__name__") == _MODULE
        ]
        raise TaskError(f"{what}{''.join(lines[-1:])}: {type(error).__name__}: {error}") from error


def load_task(source: str, world: World) -> Task:
    """`source` is a built-in task's name, `FILE.py`, or `FILE.py:Class`."""
    with users_code(source):
        task = (BUILTIN.get(source.lower()) or _class_in_file(source))(world)
        rules, columns = task.rules(), Columns(world.robot)
        if not re.fullmatch(TASK_NAME, task.name):
            raise TaskError(f"{source}: give the task a `name` of a-z, digits and hyphens.")
        if not min(task.limit_s, task.skill_s, task.horizon_s) > 0:
            raise TaskError(f"{source}: limit_s, skill_s and horizon_s must be above 0.")
    for name in rules.columns:
        if "tip_position" in columns[name].sources:
            raise TaskError(
                f"{source}: a real robot cannot measure {name}, so only the reward may use it."
            )
    if rules.scenery and world.model is None:
        raise TaskError(f"{source}: scenery needs a MuJoCo model.")
    return task


def _class_in_file(source: str) -> type[Task]:
    file, _, wanted = source.partition(".py:")
    path = Path(f"{file}.py" if wanted else source)
    if path.suffix != ".py":
        raise TaskError(
            f"There is no built-in task '{source}'. {nearest(source, BUILTIN)} "
            "For a task of your own, give its .py file."
        )
    if not path.is_file():
        raise TaskError(f"There is no task file {path}.")
    tasks = {
        name: value
        for name, value in runpy.run_path(str(path), run_name=_MODULE).items()
        if isinstance(value, type) and issubclass(value, Task) and value.__module__ == _MODULE
    }
    chosen = [task for name, task in tasks.items() if wanted in ("", name)]
    if len(chosen) != 1:
        raise TaskError(
            f"{path} has these subclasses of Task: {', '.join(tasks) or 'none'}. "
            f"It needs just one, or name one as {path}:Class."
        )
    return chosen[0]
