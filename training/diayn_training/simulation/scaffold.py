"""Writing a guessed robot file for a person to read and edit."""

import os
import textwrap
from pathlib import Path
from typing import Any

import yaml

from diayn_training.errors import RobotError
from diayn_training.simulation.guess import Guess, guess_robot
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
    "track": "What evaluation follows, in cells of side `cell`.",
    "upright": "Lowest and highest values.",
    "randomize": "Sensor noise (standard deviations), command delay, and shares by which the model "
    "varies. `randomize: null` turns it off.",
}


def _entry(key: str, value: Any) -> str:
    """Lists and the innermost tables go on one line each."""
    flat = key in ("upright", "randomize") or not isinstance(value, dict | list)
    text = yaml.safe_dump({key: value}, default_flow_style=None, sort_keys=False, width=200)
    if flat and key != "upright":
        text = yaml.safe_dump({key: value}, sort_keys=False, width=200)
    if key == "joints":
        rows = (
            yaml.safe_dump({name: servo}, default_flow_style=True, sort_keys=False, width=200)
            for name, servo in value.items()
        )
        text = "joints:\n" + "".join(f"  {row.strip()[1:-1]}\n" for row in rows)
    return text


def render(guess: Guess) -> str:
    shown = guess.file.model_dump(mode="json", exclude_defaults=True)
    shown["randomize"] = guess.file.model_dump(mode="json")["randomize"]
    text = "# A robot file for `diayn-train skills`. Units are SI, and angles are in radians.\n"
    for key, value in shown.items():
        comment = " ".join(filter(None, [_MEANINGS.get(key), guess.reasons.get(key)]))
        if comment:
            text += "\n" + textwrap.fill(comment, 100, initial_indent="# ", subsequent_indent="# ") + "\n"
        text += _entry(key, value)
    return text


def write_robot_file(model: Path, out: Path) -> Guess:
    if out.exists():
        raise RobotError(f"{out} exists, and may hold your edits. Remove it, or give another --out.")
    packed = pack_model(model)
    relative = Path(os.path.relpath(model.resolve(), out.resolve().parent)).as_posix()
    guess = guess_robot(packed, relative)
    World(guess.file, packed)
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_text(render(guess), encoding="utf-8")
    return guess
