"""The models that one server answers for, by name."""

import re
from collections.abc import Sequence
from pathlib import Path

from diayn_serving.deployment.live import LiveModel
from diayn_serving.errors import NotFoundError, ServiceError
from diayn_serving.rpc.events import EventLog


class Models:
    def __init__(self, sources: Sequence[str], device: str, log: EventLog) -> None:
        """Each is MODEL, which takes its robot's name, or NAME=MODEL. The first is the default."""
        self.live: dict[str, LiveModel] = {}
        for source in sources:
            self._add(source, device, log)
        self._default = next(iter(self.live))

    def _add(self, source: str, device: str, log: EventLog) -> None:
        named = re.fullmatch(r"([\w.-]+)=(.+)", source)
        name, source = named.groups() if named and not Path(source).exists() else ("", source)

        def report(news: str) -> None:
            log("error" if live.problem else "info", "reload", model=name, message=news)

        live = LiveModel(source, report, device)
        name = name or live.model.bundle.robot.name
        if name in self.live:
            raise ServiceError(f"Two models are called '{name}'. Name each, as in NAME={source}.")
        self.live[name] = live

    def resolve(self, name: str) -> str:
        if name and name not in self.live:
            known = ", ".join(self.live)
            raise NotFoundError(f"There is no model {name!r:.80}. This server has: {known}.")
        return name or self._default
