"""Opening a bundle, and calling its graphs."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from diayn_serving.arrays import Floats, Ints, all_finite
from diayn_serving.deployment.pointer import VERSIONS, is_repository, read_history
from diayn_serving.errors import (
    BundleError,
    DeviceError,
    InvalidInputError,
    NotFoundError,
    one_line,
)
from diayn_serving.graph import open_graph
from diayn_serving.manifest import (
    FORMAT_VERSION,
    MANIFEST_FILE,
    POLICY_FILE,
    Manifest,
    Probe,
    Task,
    View,
    version_of,
)

BUILTIN = Path(__file__).parent / "builtin"
MAX_MANIFEST_BYTES = 16 * 2**20
# Wide enough for another processor's rounding; a missing normaliser is off by far more.
_PROBE_TOLERANCE = 1e-3


def locate(source: str | Path) -> Path:
    """The folder of a bundle that is given as a path or as `builtin:NAME`.

    A repository stands for its current version.
    """
    if not str(source).startswith("builtin:"):
        folder = Path(source).resolve()
        return folder / VERSIONS / read_history(folder)[-1] if is_repository(folder) else folder
    shipped = {f"builtin:{folder.name}": folder for folder in sorted(BUILTIN.glob("*"))}
    if str(source) not in shipped:
        raise BundleError(f"There is no {source}. The package has {', '.join(shipped)}.")
    return shipped[str(source)]


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST_FILE
    try:
        if path.stat().st_size > MAX_MANIFEST_BYTES:
            raise BundleError(f"{path} is over the limit of {MAX_MANIFEST_BYTES} bytes.")
        document = json.loads(path.read_bytes())
        if document["format_version"] > FORMAT_VERSION:
            raise BundleError(
                f"{path} has format {document['format_version']}, and this release reads up to "
                f"{FORMAT_VERSION}. Upgrade diayn-skills."
            )
        if document["version"] != version_of(document):
            raise BundleError(f"{path} was altered: its content does not match its version.")
        return Manifest.model_validate(document)
    except OSError as error:
        inner = folder / "bundle"
        hint = f" Did you mean {inner}?" if inner.is_dir() else ""
        raise BundleError(f"Cannot read {path}: {error.strerror}.{hint}") from error
    except ValidationError as error:
        raise BundleError(f"{path} is not a valid manifest: {one_line(error)}") from error
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise BundleError(f"{path} is truncated or is not a manifest: {error}") from error


def write_bundle(folder: Path, files: Mapping[str, bytes]) -> "Bundle":
    """Into a new folder, which is then checked."""
    folder.mkdir(parents=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return Bundle(folder)


class Bundle:
    """A bundle whose hashes and test vectors have been checked. Threads may share it."""

    def __init__(self, source: str | Path, device: str = "cpu") -> None:
        self.path, self._device = locate(source), device
        self.manifest = read_manifest(self.path)
        self.robot = self.manifest.robot
        self.version = self.manifest.version
        self.skill_names = [skill.name for skill in self.manifest.skills]
        self._skill_ids = list(np.arange(len(self.skill_names), dtype=np.int64)[:, None])
        self._graphs = {probe.file: self._open(probe) for probe in self.manifest.test_vectors}
        for name in self.manifest.files.keys() - self._graphs.keys():
            self.read(name)

    def read(self, name: str) -> bytes:
        """The content of one of the bundle's files, checked against its hash."""
        path = self.path / name
        try:
            content = path.read_bytes()
        except OSError as error:
            raise BundleError(f"Cannot read {path}: {error.strerror}.") from error
        if hashlib.sha256(content).hexdigest() != self.manifest.files.get(name):
            raise BundleError(
                f"{path} is truncated or altered: its SHA-256 is not the manifest's. "
                "Copy the bundle again."
            )
        return content

    def policy(self, observations: Floats, skills: Ints) -> Floats:
        """Finite (N, actuators) actions, for checked float32 (N, d) rows and int64 (N,) skills."""
        actions = self._graphs[POLICY_FILE].run(
            ["actions"], {"obs": observations, "skill": skills}
        )[0]
        if not all_finite(actions):
            raise InvalidInputError("The observation is too large: the action is not finite.")
        return actions

    def action(self, observation: Floats, skill: int) -> Floats:
        """As `policy`, for one row."""
        return self.policy(observation[None], self._skill_ids[skill])[0]

    def discriminator(self, view: View, rows: Floats) -> tuple[Floats, Floats]:
        """log q(z | s) as (T, skills), and the surprise of each transition as (T - 1,)."""
        return self._graphs[view.file].run(["log_probs", "surprise"], {"obs": rows})

    def task(self, name: str) -> Task:
        for task in self.manifest.tasks:
            if task.name == name.strip().lower():
                return task
        known = ", ".join(task.name for task in self.manifest.tasks) or "none"
        raise NotFoundError(
            f"There is no task {name!r:.80}. This bundle has: {known}. `diayn-train meta` adds one."
        )

    def skill_values(self, task: Task, observations: Floats) -> Floats:
        """The meta-controller's (N, skills) values, for what a `Tracker` observes."""
        values = self._graphs[task.file].run(None, {"obs": observations})[0]
        if not all_finite(values):
            raise InvalidInputError("The state is too large: no skill can be chosen for it.")
        return values

    def _open(self, probe: Probe) -> Any:
        content, path = self.read(probe.file), self.path / probe.file
        try:
            graph = open_graph(content, self._device)
            inputs = {
                name: np.array(value, np.int64 if name == "skill" else np.float32)
                for name, value in probe.inputs.items()
            }
            results = graph.run(list(probe.outputs), inputs)
            agree = all(
                np.allclose(got, np.array(wanted), _PROBE_TOLERANCE, _PROBE_TOLERANCE)
                for got, wanted in zip(results, probe.outputs.values(), strict=True)
            )
        except DeviceError:
            raise
        except Exception as error:  # onnxruntime's errors share no narrower base.
            raise BundleError(f"onnxruntime cannot run {path}: {error}") from error
        if not agree:
            raise BundleError(f"{path} does not reproduce the manifest's test vectors.")
        return graph
