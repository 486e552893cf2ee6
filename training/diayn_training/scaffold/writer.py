"""Writing a guessed robot file for a person to read and edit."""

import os
import textwrap
from pathlib import Path
from typing import Any

import yaml

from diayn_training.errors import RobotError
from diayn_training.scaffold.draft import Draft
from diayn_training.scaffold.guess import guess_robot
from diayn_training.simulation.model import pack_model
from diayn_training.simulation.world import World

_MEANINGS = {
    "base": "free, planar or fixed.",
    "command": "position (the servos below), or effort (the model's own motors).",
    "joints": "Targets lie within `reach` of `home` (or of `centre`), and within `range`. "
    "Give the real robot's driver the same kp, kd and effort limit.",
    "smoothing_s": "Actions follow the network with this time constant.",
    "observation": "What the policy sees.",
    "features": "f(s), from any named state.",
    "pace": "steady keeps to a walk for the robot's size; fast goes as fast as it can.",
    "track": "What evaluation follows, in cells of side `cell`.",
    "upright": "Lowest and highest values.",
    "randomize": "Sensor noise (standard deviations), command delay, and shares by which the model "
    "varies. `randomize: null` turns it off.",
}


def _dump(value: Any, flow: bool | None) -> str:
    return yaml.safe_dump(
        value, default_flow_style=flow, sort_keys=False, width=1000, allow_unicode=True
    )


def _entry(key: str, value: Any) -> str:
    if key == "joints":
        # A line for each, with the braces around its name taken off.
        rows = (_dump({name: servo}, flow=True) for name, servo in value.items())
        return "joints:\n" + "".join(f"  {row.strip()[1:-1]}\n" for row in rows)
    short = isinstance(value, dict | list) and key != "randomize"
    return _dump({key: value}, flow=None if short else False)


def render(draft: Draft) -> str:
    changed = draft.file.model_dump(mode="json", exclude_defaults=True)
    whole = draft.file.model_dump(mode="json")
    always = {"randomize", "pace"} if draft.file.base != "fixed" else {"randomize"}
    shown = {
        k: whole[k] if k in always else changed[k] for k in whole if k in always | set(changed)
    }
    text = "# A robot file for `diayn-train skills`. Units are SI, and angles are in radians.\n"
    for key, value in shown.items():
        comment = " ".join(filter(None, [_MEANINGS.get(key), draft.reasons.get(key)]))
        if comment:
            text += (
                "\n"
                + textwrap.fill(comment, 100, initial_indent="# ", subsequent_indent="# ")
                + "\n"
            )
        text += _entry(key, value)
    return text


def write_robot_file(model: Path, out: Path) -> Draft:
    if out.exists():
        raise RobotError(
            f"{out} exists, and may hold your edits. Remove it, or give another --out."
        )
    packed = pack_model(model)
    relative = Path(os.path.relpath(model.resolve(), out.resolve().parent)).as_posix()
    draft = guess_robot(packed, relative)
    World(draft.file, packed)
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_text(render(draft), encoding="utf-8")
    return draft
