"""A robot file with its model: all that is needed to simulate a robot."""

from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from diayn_serving.arrays import Floats
from diayn_serving.bundle import Bundle
from diayn_serving.columns import ColumnReader
from diayn_serving.task import Boxes
from diayn_training.errors import RobotError
from diayn_training.simulation.describe import describe_robot, select_state
from diayn_training.simulation.gym_environment import (
    GymSimulation,
    default_robot_file,
    describe_environment,
)
from diayn_training.simulation.interface import Simulation
from diayn_training.simulation.model import build_model, pack_model
from diayn_training.simulation.physics import MujocoSimulation
from diayn_training.simulation.robot_file import (
    PRESETS,
    RobotFile,
    parse_robot_file,
    preset_names,
)

ROBOT_FILE = "robot.yaml"
MODEL_FILE = "model.mjz"


class World:
    def __init__(
        self, file: RobotFile, packed_model: bytes | None, scenery: Sequence[Boxes] = ()
    ) -> None:
        """`packed_model` is None for a Gymnasium environment."""
        self.file, self.packed_model = file, packed_model
        self.model: Any = build_model(packed_model, file, scenery=scenery) if packed_model else None
        self.robot = describe_robot(file, self.model) if self.model else describe_environment(file)
        self.features = select_state(self.robot, file, "features", file.features)
        self.track = select_state(self.robot, file, "track", file.track)
        if self.model:
            starts = self.simulation(8, np.random.default_rng(0), randomized=False, threads=1)
            if starts.endings(starts.state()).fell.all():
                raise RobotError(
                    "The robot starts outside the bounds of `upright`, or in a collision, so every "
                    "episode would end at once. Correct `upright`, `start` or the home pose."
                )

    @property
    def travels(self) -> bool:
        """Whether f(s) is a velocity along the floor: on a line or a plane, maybe turning."""
        units = [column.unit for column in self.features]
        vertical = any(column.name.endswith(".z") for column in self.features)
        return not vertical and units in (["m/s"], ["m/s", "m/s"], ["m/s", "m/s", "rad/s"])

    @property
    def turns(self) -> bool:
        """Whether it travels, and the last column of f(s) is its rate of turning."""
        return self.travels and len(self.features) == 3

    @classmethod
    def load(cls, source: str) -> "World":
        """From a preset's name, a robot file, or `gym:ENV_ID`."""
        if source.startswith("gym:"):
            return cls(default_robot_file(source), None)
        path = PRESETS / f"{source}.yaml" if source in preset_names() else Path(source)
        if path.suffix.lower() in (".xml", ".mjcf", ".urdf"):
            raise RobotError(
                f"{source} is a model. Make a robot file from it first: "
                f"`diayn-train init {source} --out robot.yaml`."
            )
        if not path.is_file():
            raise RobotError(
                f"'{source}' is not a robot file, `gym:ENV_ID`, or a preset "
                f"({', '.join(preset_names())})."
            )
        file = parse_robot_file(path.read_bytes(), path)
        if file.base == "none":
            return cls(file, None)
        if file.model.startswith("gymnasium:"):
            assets = Path(str(files("gymnasium")), "envs", "mujoco", "assets")
            return cls(file, pack_model(assets / file.model.removeprefix("gymnasium:")))
        return cls(file, pack_model(path.parent / file.model))

    @classmethod
    def of_bundle(cls, bundle: Bundle) -> "World":
        file = parse_robot_file(bundle.read(ROBOT_FILE), bundle.path / ROBOT_FILE)
        return cls(file, None if file.base == "none" else bundle.read(MODEL_FILE))

    def with_scenery(self, scenery: Sequence[Boxes]) -> "World":
        return World(self.file, self.packed_model, scenery) if scenery else self

    def files(self) -> dict[str, bytes]:
        """The content, by name, of files from which `load` gives this world again."""
        if self.packed_model is None:
            return {ROBOT_FILE: self.file.to_yaml().encode()}
        resolved = self.file.model_copy(update={"model": MODEL_FILE})
        return {ROBOT_FILE: resolved.to_yaml().encode(), MODEL_FILE: self.packed_model}

    def at_start(self, names: Sequence[str]) -> Floats:
        """The mean of these columns where episodes start."""
        starts = self.simulation(16, np.random.default_rng(0), randomized=False, threads=1)
        return ColumnReader.of(self.robot, names)(starts.state()).mean(0)

    def simulation(
        self, size: int, rng: np.random.Generator, randomized: bool = True, threads: int = 0
    ) -> Simulation:
        """`randomized` applies the robot file's `randomize`, if it has one. 0 threads is all."""
        if self.model is None:
            return GymSimulation(self.file, size, rng)
        randomize = self.file.randomize if randomized else None
        return MujocoSimulation(self.model, self.file, self.robot, size, rng, randomize, threads)
