"""The `diayn` command. Each subcommand imports what it needs, so that it starts quickly."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from diayn_serving.errors import InvalidInputError
from diayn_serving.refusals import one_line_refusals
from diayn_serving.terminal import JsonFlag, new_app, print_json, print_table

app = new_app("Inspect, serve and recognise learned robot skills.")

_BUNDLE_HELP = "A bundle's folder, or builtin:NAME."


@app.command()
def inspect(bundle: Annotated[str, Argument(help=_BUNDLE_HELP)], as_json: JsonFlag = False) -> None:
    """Check a bundle, and show its skills, observations and commands."""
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
    print(f"Observations: {', '.join(robot.observation_names)}\n")
    shown = list(manifest.skills[0].features)[:4]
    rows = [
        [str(s.id), s.name, *(f"{s.features[name]:+.2f}" for name in shown), f"{s.fall_rate:.0%}"]
        for s in manifest.skills
    ]
    print_table([["id", "skill", *shown, "falls"], *rows])


@app.command()
def infer(
    file: Annotated[Path, Argument(help="Observations at the model's rate, as .npy or .npz.")],
    model: Annotated[str | None, Option(metavar="BUNDLE", help=_BUNDLE_HELP)] = None,
    server: Annotated[str | None, Option(metavar="HOST:PORT", help="Or ask a server.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Name the skill that best explains a recorded trajectory."""
    import diayn_serving
    from diayn_serving.trajectories import read_trajectory

    if model and not server:
        inference = diayn_serving.Model(model).infer(read_trajectory(file))
    elif server and not model:
        with diayn_serving.Client(server) as client:
            inference = client.infer(read_trajectory(file))
    else:
        raise InvalidInputError("Give --model BUNDLE or --server HOST:PORT, and not both.")
    if as_json:
        print_json(asdict(inference))
    elif inference.known:
        probability = inference.probabilities[inference.skill]
        print(f"{inference.name} (skill {inference.skill}), probability {probability:.2f}")
    else:
        print(f"None of the skills. The nearest is {inference.name} (skill {inference.skill}).")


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
