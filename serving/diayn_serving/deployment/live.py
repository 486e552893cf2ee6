"""The model that a running process serves, which follows its repository."""

import threading
from collections.abc import Callable
from pathlib import Path

from diayn_serving.deployment.changes import require_same_robot
from diayn_serving.deployment.pointer import VERSIONS, is_repository, read_history
from diayn_serving.errors import BundleError, DiaynError
from diayn_serving.local import Model

_POLL_S, _RETRY_S = 0.2, 2.0


class LiveModel:
    """A thread of its own loads and checks each new version, and only then sets `model`.

    Whoever has taken `model` keeps that version for as long as they hold it.
    """

    def __init__(
        self, source: str | Path, report: Callable[[str], None], device: str = "cpu"
    ) -> None:
        """`report` is told of each new version and each failure, from that thread."""
        self.problem = ""
        """Why the repository's current version is not the one that is served."""
        self._folder, self._report, self._device = Path(source).absolute(), report, device
        self._closed = threading.Event()
        if not is_repository(self._folder):
            self.model = Model(source, device)
            return
        self.model = self._newest_that_loads()
        threading.Thread(target=self._follow, daemon=True).start()

    def _load(self, version: str) -> Model:
        model = Model(folder := self._folder / VERSIONS / version, self._device)
        if model.bundle.version != version:
            raise BundleError(f"{folder} holds another version, {model.bundle.version}.")
        return model

    def _newest_that_loads(self) -> Model:
        failures = []
        for version in reversed(read_history(self._folder)):
            try:
                return self._load(version)
            except BundleError as error:
                failures.append(error)
        raise failures[0]

    def _follow(self) -> None:
        while not self._closed.wait(_RETRY_S if self.problem else _POLL_S):
            serving = self.model.bundle
            try:
                if (version := read_history(self._folder)[-1]) != serving.version:
                    model = self._load(version)
                    require_same_robot(serving.robot, model.bundle.robot)
                    self.model = model
                    self._report(f"Now serving version {version}.")
                self.problem = ""
            except DiaynError as error:
                if (problem := f"Still serving version {serving.version}. {error}") != self.problem:
                    self.problem = problem
                    self._report(problem)

    def close(self) -> None:
        self._closed.set()
