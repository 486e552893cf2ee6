"""A trainer's whole state in one safetensors file, which holds no code."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from diayn_training.errors import RunError
from diayn_training.storage import replacing
from diayn_training.trainer import Trainer

_FORMAT_VERSION = 1


@dataclass
class History:
    """What a run has to remember besides its trainer."""

    elapsed_s: float = 0.0
    curves: list[dict[str, float]] = field(default_factory=list)


def checkpoint_bytes(trainer: Trainer) -> int:
    """The size that a checkpoint reaches once the replay buffer is full."""
    return sum(tensor.nbytes for tensor in trainer.state_dict().values())


def save_checkpoint(path: Path, trainer: Trainer, history: History) -> None:
    tensors, values = trainer.snapshot()
    notes = {"format_version": _FORMAT_VERSION, "trainer": values, "history": asdict(history)}
    with replacing(path) as draft:
        try:
            save_file(tensors, draft, {"diayn": json.dumps(notes)})
        except SafetensorError as error:
            raise OSError(str(error)) from error


def load_checkpoint(path: Path, trainer: Trainer) -> History:
    try:
        with safe_open(path, "pt") as file:
            notes = json.loads(file.metadata()["diayn"])
            if notes["format_version"] > _FORMAT_VERSION:
                raise RunError(f"{path} is from a newer release. Upgrade diayn-skills.")
            names = file.keys()
            trainer.restore({name: file.get_tensor(name) for name in names}, notes["trainer"])
        return History(**notes["history"])
    except (SafetensorError, KeyError, TypeError, ValueError, RuntimeError) as error:
        cause = " ".join(str(error).split())[:200]
        raise RunError(f"{path} is damaged, or belongs to another run: {cause}") from error
