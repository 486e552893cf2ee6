"""Timing a feature beside its floor."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any
from unittest.mock import patch

BIN = Path(sys.executable).parent
Call = Callable[[], object]


def timed(call: Callable[[], Any]) -> tuple[float, Any]:
    started = time.perf_counter()
    result = call()
    return time.perf_counter() - started, result


def medians_s(*calls: Call, repeats: int = 1, rounds: int = 3) -> list[float]:
    """They are taken in turn."""
    times: list[list[float]] = [[] for _ in calls]
    for _ in range(rounds):
        for call, own in zip(calls, times, strict=True):
            own += [timed(call)[0] for _ in range(repeats)]
    return [statistics.median(own) for own in times]


def command(*words: object) -> Call:
    return partial(subprocess.run, [str(word) for word in words], check=True, capture_output=True)


def python(program: str) -> Call:
    """In a new process."""
    return command(sys.executable, "-c", program)


@contextmanager
def time_inside(*functions: str) -> Iterator[list[float]]:
    """The seconds of each call of these, which are named as for `patch`."""
    seconds: list[float] = []

    def watched(function: Any) -> Any:
        def call(*arguments: Any, **options: Any) -> Any:
            took_s, result = timed(lambda: function(*arguments, **options))
            seconds.append(took_s)
            return result

        return call

    with ExitStack() as stack:
        for name in functions:
            stack.enter_context(patch(name, watched(resolve_name(name))))
        yield seconds


def show(feature: str, seconds: float, floor: str = "", floor_s: float = 0.0) -> None:
    """A row of a Markdown table."""
    took = f"{seconds:.3g} s" if seconds >= 0.1 else f"{1e3 * seconds:.3g} ms"
    ratio = f"{seconds / floor_s:.1f}" if floor else ""
    print(f"| {feature} | {took} | {ratio} | {floor} |", flush=True)


def beside(feature: str, call: Call, floor: str, bare: Call, repeats: int = 1) -> None:
    seconds, floor_s = medians_s(call, bare, repeats=repeats)
    show(feature, seconds, floor, floor_s)
