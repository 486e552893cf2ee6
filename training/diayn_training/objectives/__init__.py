"""The rewards that skills can be learned from. A new one is a file here and a line below."""

from diayn_training.objectives.anchored import Anchored
from diayn_training.objectives.base import Objective
from diayn_training.objectives.diayn import Diayn, DiaynOnFeatures
from diayn_training.objectives.metra import Metra
from diayn_training.objectives.vic import Vic

OBJECTIVES: dict[str, type[Objective]] = {
    "anchored": Anchored,
    "diayn": Diayn,
    "diayn-features": DiaynOnFeatures,
    "vic": Vic,
    "metra": Metra,
}
