"""The `diayn` command. Each subcommand imports what it needs, so that it starts quickly."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from diayn_serving.errors import InvalidInputError
from diayn_serving.refusals import one_line_refusals
from diayn_serving.terminal import JsonFlag, new_app, print_json, print_table

if TYPE_CHECKING:
    from diayn_serving.calls import Inference

app = new_app("Inspect, serve and recognise learned robot skills.")

_MOST_SEGMENTS = 40
_BUNDLE_HELP = "A bundle's folder, or builtin:NAME."


@app.command()
def inspect(bundle: Annotated[str, Argument(help=_BUNDLE_HELP)], as_json: JsonFlag = False) -> None:
    """Check a bundle, and show its skills, tasks, views, observations and commands."""
    from diayn_serving.bundle import Bundle

    opened = Bundle(bundle)
    manifest, robot = opened.manifest, opened.robot
    if as_json:
        details = manifest.model_dump(mode="json", exclude={"test_vectors"})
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
    """Answer gRPC calls until Ctrl-C or SIGTERM."""
    import asyncio

    from diayn_serving.local import Model
    from diayn_serving.rpc import server

    opened = Model(model)
    info = opened.info()

    def announce(address: str) -> None:
        print(f"Serving {info.name}, version {info.version}, on {address}", flush=True)

    asyncio.run(server.serve(opened, listen, announce, allow_remote))


def main() -> None:
    # grpc's core would print its own lines beside ours when a port is taken.
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    with one_line_refusals():
        app()
