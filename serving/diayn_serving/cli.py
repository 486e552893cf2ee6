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
    from diayn_serving.deployment.changes import Changes
    from diayn_serving.manifest import Skill

app = new_app("Inspect, serve and recognise learned robot skills.")

_MOST_SEGMENTS = 40
_BUNDLE_HELP = "A bundle's folder, a repository, or builtin:NAME."
_TlsCert = Annotated[Path | None, Option(help="This end's certificate, as PEM.")]
_TlsKey = Annotated[Path | None, Option(help="Its private key.")]
_TokenFile = Annotated[Path | None, Option(help="Holds the bearer token. Or set DIAYN_TOKEN.")]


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
    name: Annotated[str, Option(help="Which of the server's models to ask.")] = "",
    tls: Annotated[bool, Option("--tls", help="Use TLS. Each --tls-* implies it.")] = False,
    tls_ca: Annotated[Path | None, Option(help="What has signed the server's certificate.")] = None,
    tls_cert: _TlsCert = None,
    tls_key: _TlsKey = None,
    token_file: _TokenFile = None,
    as_json: JsonFlag = False,
) -> None:
    """Name the skill that best explains a recorded trajectory, and each part of it."""
    import diayn_serving
    from diayn_serving.trajectories import read_trajectory

    if model and not server:
        inference = diayn_serving.Model(model).infer(read_trajectory(file, topic or ()), view=view)
    elif server and not model:
        from diayn_serving.rpc.security import Tls, read_token

        files = Tls(tls_ca, tls_cert, tls_key) if tls or tls_ca or tls_cert or tls_key else None
        token = read_token(token_file)
        with diayn_serving.Client(server, model=name, tls=files, token=token) as client:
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
    models: Annotated[
        list[str],
        Argument(metavar="[NAME=]MODEL...", help=f"{_BUNDLE_HELP} The first is the default."),
    ],
    listen: Annotated[str, Option(metavar="HOST:PORT")] = "127.0.0.1:50051",
    device: Annotated[str, Option(help="cpu or cuda.")] = "cpu",
    metrics: Annotated[
        str | None, Option(metavar="[HOST:]PORT", help="For Prometheus. HOST is 127.0.0.1.")
    ] = None,
    tls_cert: _TlsCert = None,
    tls_key: _TlsKey = None,
    tls_ca: Annotated[Path | None, Option(help="Accept only clients that this has signed.")] = None,
    token_file: _TokenFile = None,
    allow_insecure_remote: Annotated[
        bool,
        Option(
            "--allow-insecure-remote",
            help="Allow an address that other machines can reach, with no TLS or authentication.",
        ),
    ] = False,
    allow_remote_metrics: Annotated[
        bool, Option("--allow-remote-metrics", help="Allow such an address for the metrics.")
    ] = False,
    max_streams: Annotated[int, Option(min=1, help="Open at once; and as many calls.")] = 1024,
    idle_s: Annotated[float, Option(min=0.1, help="Until a silent call is ended.")] = 600.0,
    grace_s: Annotated[float, Option(min=0, help="For running calls, after SIGTERM.")] = 5.0,
) -> None:
    """Answer gRPC calls until Ctrl-C or SIGTERM. It follows a repository's current version."""
    from diayn_serving.rpc import server
    from diayn_serving.rpc.security import Tls, read_token

    settings = server.ServerSettings(
        listen=listen,
        device=device,
        metrics=f"127.0.0.1:{metrics}" if metrics and metrics.isdigit() else metrics,
        tls=Tls(tls_ca, tls_cert, tls_key) if tls_ca or tls_cert or tls_key else None,
        allow_insecure_remote=allow_insecure_remote,
        allow_remote_metrics=allow_remote_metrics,
        max_streams=max_streams,
        idle_s=idle_s,
        grace_s=grace_s,
    )
    server.serve(models, settings, read_token(token_file), lambda line: print(line, flush=True))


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
