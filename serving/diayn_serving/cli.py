"""The `diayn` command. Each subcommand imports what it needs, so that it starts quickly."""

import os
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from diayn_serving.errors import InvalidInputError
from diayn_serving.refusals import one_line_refusals
from diayn_serving.terminal import JsonFlag, new_app, print_json, print_table

if TYPE_CHECKING:
    from diayn_serving.calls import Inference
    from diayn_serving.deployment.changes import Changes
    from diayn_serving.manifest import Skill

app = new_app("Inspect, serve and recognise learned robot skills.")

_MOST_SEGMENTS = 40
_BUNDLE_HELP = "A bundle's folder, a repository, or builtin:NAME."


@app.command()
def inspect(bundle: Annotated[str, Argument(help=_BUNDLE_HELP)], as_json: JsonFlag = False) -> None:
    """Check a bundle, and show what is in it. For a repository, list its versions too."""
    from diayn_serving.bundle import Bundle
    from diayn_serving.deployment.pointer import is_repository
    from diayn_serving.deployment.repository import list_versions

    versions = list_versions(Path(bundle)) if is_repository(Path(bundle)) else []
    if versions and not as_json:
        print_table([["version", "status", "made by"], *([*v.values()] for v in versions)])
        print()
    opened = Bundle(bundle)
    manifest, robot = opened.manifest, opened.robot
    if as_json:
        details = manifest.model_dump(mode="json", exclude={"test_vectors"})
        details |= {"versions": versions} if versions else {}
        print_json(
            {"path": str(opened.path), "observation_names": robot.observation_names} | details
        )
        return
    print(f"{robot.name}, version {manifest.version}, in {opened.path}")
    print(f"Made by: {manifest.recipe.command}")
    joints = ", ".join(robot.actuator_names)
    print(f"Commands, as {robot.command_mode} at {robot.rate_hz:g} Hz: {joints}")
    print(f"Observations: {', '.join(robot.observation_names)}")
    for view in manifest.views:
        print(f"View {view.name}: {', '.join(view.columns)}")
    for task in manifest.tasks:
        print(f"Task {task.name}, a skill every {task.skill_steps} steps: {task.recipe.command}")
    print()
    shown = list(manifest.skills[0].features)[:4]
    rows = [
        [str(s.id), s.name, *(f"{s.features[name]:+.2f}" for name in shown), f"{s.fall_rate:.0%}"]
        for s in manifest.skills
    ]
    print_table([["id", "skill", *shown, "falls"], *rows])


@app.command()
def infer(
    file: Annotated[Path, Argument(help="A .npy, .npz, .csv or .tsv file, or a ROS 2 bag.")],
    model: Annotated[str | None, Option(metavar="BUNDLE", help=_BUNDLE_HELP)] = None,
    server: Annotated[str | None, Option(metavar="HOST:PORT", help="Or ask a server.")] = None,
    view: Annotated[str, Option(help="Use this view, and not the one the columns choose.")] = "",
    topic: Annotated[
        list[str] | None, Option(help="Read this topic of a bag. It may be repeated.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Name the skill that best explains a recorded trajectory, and each part of it."""
    import diayn_serving
    from diayn_serving.trajectories import read_trajectory

    if model and not server:
        inference = diayn_serving.Model(model).infer(read_trajectory(file, topic or ()), view=view)
    elif server and not model:
        with diayn_serving.Client(server) as client:
            inference = client.infer(read_trajectory(file, topic or ()), view=view)
    else:
        raise InvalidInputError("Give --model BUNDLE or --server HOST:PORT, and not both.")
    if as_json:
        print_json(asdict(inference))
    else:
        _print_inference(inference)


def _print_inference(inference: "Inference") -> None:
    skill, view = f"{inference.name} (skill {inference.skill})", f"the view '{inference.view}'"
    if inference.known:
        print(f"{skill}, probability {inference.probabilities[inference.skill]:.2f}, by {view}")
    else:
        print(f"None of the skills, by {view}. The nearest is {skill}.")
    if len(segments := inference.segments) > 1:
        rows = [
            [f"{s.start_s:.2f}", f"{s.end_s:.2f}", s.name if s.known else f"unknown ({s.name})"]
            for s in segments[:_MOST_SEGMENTS]
        ]
        print_table([["from (s)", "to (s)", "skill"], *rows])
    if len(segments) > _MOST_SEGMENTS:
        print(f"--json gives all {len(segments)} segments.")


@app.command()
def serve(
    model: Annotated[str, Argument(help=_BUNDLE_HELP)],
    listen: Annotated[str, Option(metavar="HOST:PORT")] = "127.0.0.1:50051",
    allow_remote: Annotated[
        bool,
        Option(
            "--allow-insecure-remote",
            help="Allow an address that other machines can reach, with no TLS or authentication.",
        ),
    ] = False,
) -> None:
    """Answer gRPC calls until Ctrl-C or SIGTERM. It follows a repository's current version."""
    import asyncio

    from diayn_serving.deployment.live import LiveModel
    from diayn_serving.rpc import server

    opened = LiveModel(model, lambda news: print(news, file=sys.stderr, flush=True))
    info = opened.model.info()

    def announce(address: str) -> None:
        print(f"Serving {info.name}, version {info.version}, on {address}", flush=True)

    asyncio.run(server.serve(opened, listen, announce, allow_remote))


@app.command()
def deploy(
    bundle: Annotated[str, Argument(help=_BUNDLE_HELP)],
    repository: Annotated[Path, Argument(help="A repository, or a new folder for one.")],
    force: Annotated[bool, Option("--force", help="Even if skills or tasks have changed.")] = False,
) -> None:
    """Make a bundle the current version. Servers and nodes take it up by themselves."""
    from diayn_serving.deployment.repository import deploy

    print(f"{repository} is now at version {deploy(bundle, repository, force, _print_changes)}")


def _print_changes(changes: "Changes") -> None:
    def describe(skill: "Skill | None") -> list[str]:
        if skill is None:
            return ["-", "-", "-"]
        features = " ".join(f"{value:+.2f}" for value in list(skill.features.values())[:4])
        return [skill.name, features, f"{skill.fall_rate:.0%}"]

    rows = [
        [str(number), *describe(c.old), *describe(c.new), f"{c.shift:.0%}", c.fault]
        for number, c in enumerate(changes.skills)
    ]
    print_table([["id", "was", "f(s)", "falls", "now", "f(s)", "falls", "shift", ""], *rows])


@app.command()
def rollback(repository: Annotated[Path, Argument(help="A repository.")]) -> None:
    """Go back to the version before the current one."""
    from diayn_serving.deployment.repository import rollback

    print(f"{repository} is now at version {rollback(repository)}")


def main() -> None:
    # grpc's core would print its own lines beside ours when a port is taken.
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    with one_line_refusals():
        app()
