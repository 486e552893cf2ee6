"""Changing a repository. Killed at any moment, it is left on the old version or the new."""

import fcntl
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from diayn_serving.atomic import atomically
from diayn_serving.bundle import Bundle, read_manifest, write_bundle
from diayn_serving.deployment.changes import Changes, compare, require_same_robot
from diayn_serving.deployment.pointer import (
    POINTER_FILE,
    VERSIONS,
    Pointer,
    is_repository,
    read_history,
)
from diayn_serving.errors import BundleError, DeploymentError
from diayn_serving.manifest import MANIFEST_FILE, Manifest


@contextmanager
def _locked(repository: Path) -> Iterator[None]:
    """One writer at a time. The system frees the lock of a writer that dies."""
    with (repository / ".lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _point(repository: Path, history: tuple[str, ...]) -> None:
    with atomically(repository / POINTER_FILE) as draft:
        draft.write_text(Pointer(history=history).model_dump_json(indent=1))


def _newest_manifest(repository: Path, history: tuple[str, ...]) -> Manifest | None:
    """A damaged current version must not stand in the way of its replacement."""
    for version in reversed(history):
        try:
            return read_manifest(repository / VERSIONS / version)
        except BundleError:
            continue
    return None


def deploy(
    source: str | Path,
    repository: Path,
    force: bool = False,
    show: Callable[[Changes], None] = lambda _: None,
) -> str:
    """Make a bundle the current version, and return that. `force` allows changes of meaning."""
    bundle = Bundle(source)
    strangers = [p for p in repository.glob("[!.]*") if p.name not in (VERSIONS, POINTER_FILE)]
    if repository.is_file() or (strangers and not is_repository(repository)):
        raise DeploymentError(f"{repository} is neither a repository nor an empty folder.")
    (repository / VERSIONS).mkdir(parents=True, exist_ok=True)
    with _locked(repository):
        history = read_history(repository) if is_repository(repository) else ()
        if (old := _newest_manifest(repository, history)) and old.version != bundle.version:
            require_same_robot(old.robot, bundle.robot)
            show(changes := compare(old, bundle.manifest))
            if changes.faults and not force:
                raise DeploymentError(
                    f"Callers of {old.version} would be misled: {'; '.join(changes.faults)}. "
                    "Train with --like, add its tasks with `diayn-train meta`, or use --force."
                )
        _copy(bundle, repository / VERSIONS / bundle.version)
        if history[-1:] != (bundle.version,):
            _point(repository, (*history, bundle.version))
    return bundle.version


def _copy(bundle: Bundle, target: Path) -> None:
    for leftover in target.parent.glob(".*.partial"):
        shutil.rmtree(leftover)
    try:
        if Bundle(target).version == bundle.version:
            return
    except BundleError:
        pass
    with atomically(target) as draft:
        files = {name: bundle.read(name) for name in bundle.manifest.files}
        files[MANIFEST_FILE] = (bundle.path / MANIFEST_FILE).read_bytes()
        if write_bundle(draft, files).version != bundle.version:
            raise DeploymentError(f"{bundle.path} changed while it was being copied. Try again.")
        # Only a damaged copy can be there.
        shutil.rmtree(target, ignore_errors=True)


def rollback(repository: Path) -> str:
    """Go back to the version before the current one, and return it. No version is deleted."""
    read_history(repository)
    with _locked(repository):
        history = read_history(repository)
        if len(history) == 1:
            raise DeploymentError(f"{repository} has no version before {history[0]}.")
        Bundle(repository / VERSIONS / history[-2])
        _point(repository, history[:-1])
    return history[-2]


def list_versions(repository: Path) -> list[dict[str, str]]:
    """Newest first, and then those that were rolled back from."""
    history, listed = read_history(repository), []
    stored = sorted(path.name for path in (repository / VERSIONS).glob("[!.]*"))
    for version in dict.fromkeys([*reversed(history), *stored]):
        status = "earlier" if version in history else "unused"
        try:
            about = read_manifest(repository / VERSIONS / version).recipe.command
        except BundleError as error:
            about = str(error)
        status = "current" if version == history[-1] else status
        listed.append({"version": version, "status": status, "made_by": about})
    return listed
