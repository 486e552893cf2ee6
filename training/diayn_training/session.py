"""What every kind of run does: claim a folder, learn until a budget is spent, write a bundle."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from rich.console import Console

from diayn_serving.bundle import Bundle, read_manifest, write_bundle
from diayn_serving.manifest import MANIFEST_FILE
from diayn_training.checkpoint import History
from diayn_training.errors import RunError
from diayn_training.monitor import Learning, monitor
from diayn_training.plan import Budget
from diayn_training.storage import replacing, require_space

_OTHER_FILES_BYTES = 30_000_000


@contextmanager
def _stop_request() -> Iterator[threading.Event]:
    """Turns the first Ctrl-C or SIGTERM into a flag, so that learning stops between two steps."""
    requested = threading.Event()
    on_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if on_main else ()
    previous = {number: signal.signal(number, lambda *_: requested.set()) for number in numbers}
    try:
        yield requested
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def require_empty(folder: Path, remedy: str = "Give another --out.") -> None:
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise RunError(f"{folder} is not empty, and a run never overwrites anything. {remedy}")


class Session:
    def __init__(self, folder: Path, trainer: Learning, budget: Budget) -> None:
        self.folder, self._learning, self._budget = folder, trainer, budget
        self.history = History()
        self._lock = FileLock(folder / ".lock", blocking=False)

    def claim(self, checkpoint_bytes: int = 0) -> None:
        model_bytes = len(self._learning.world.packed_model or b"")
        require_space(self.folder, checkpoint_bytes + 2 * model_bytes + _OTHER_FILES_BYTES)
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            self._lock.acquire()
        except Timeout as error:
            raise RunError(f"Another process is training in {self.folder}.") from error
        except OSError as error:
            raise RunError(f"Cannot write in {self.folder}: {error.strerror}.") from error

    def close(self) -> None:
        self._lock.release()

    @property
    def progress(self) -> float:
        return self._budget.progress(self._learning.steps, self.history.elapsed_s)

    @property
    def blow_ups(self) -> int:
        return self._learning.blow_ups

    def learn(self, console: Console) -> None:
        """Until the budget is spent, or Ctrl-C."""
        self._learn(console, lambda _: None)

    def _learn(self, console: Console, save: Callable[[bool], None]) -> None:
        """`save` is called after each iteration, and with True at the end."""
        trainer, history = self._learning, self.history
        with (
            _stop_request() as stop,
            monitor(trainer, history, self.folder / "tensorboard", console) as display,
        ):
            started = time.monotonic() - history.elapsed_s
            while self.progress < 1 and not stop.is_set():
                trainer.iterate(self.progress)
                history.elapsed_s = time.monotonic() - started
                display.show(self.progress)
                save(False)
            save(True)

    def write_bundle(self, files: dict[str, bytes]) -> Bundle:
        """An earlier bundle is kept as `bundle-VERSION`."""
        target = self.folder / "bundle"
        if not target.exists() or (target / MANIFEST_FILE).read_bytes() != files[MANIFEST_FILE]:
            with replacing(target) as draft:
                write_bundle(draft, files)
                if target.exists():
                    target.rename(f"{target}-{read_manifest(target).version}")
        return Bundle(target)

    def write_report(self, page: str) -> None:
        with replacing(self.folder / "report.html") as draft:
            draft.write_text(page, encoding="utf-8")
