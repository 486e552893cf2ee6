"""The `diayn` command. Each subcommand imports what it needs, so that it starts quickly."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from click import FloatRange, IntRange, argument, option

from diayn_serving.errors import InvalidInputError
from diayn_serving.refusals import one_line_refusals
from diayn_serving.terminal import PATH, App, json_flag, print_json, print_table

if TYPE_CHECKING:
    from diayn_serving.calls import Inference
    from diayn_serving.deployment.changes import Changes
    from diayn_serving.manifest import Skill

app = App("Inspect, serve and recognise learned robot skills.")

_MOST_SEGMENTS = 40
_tls_cert = option("--tls-cert", type=PATH, help="This end's certificate, as PEM.")
_tls_key = option("--tls-key", type=PATH, help="Its private key.")
_token_file = option("--token-file", type=PATH, help="Holds the bearer token. Or set DIAYN_TOKEN.")


@app.command()
@argument("bundle")
@json_flag
def inspect(bundle: str, as_json: bool) -> None:
    """Check a bundle, and show what is in it.

    BUNDLE is a folder, builtin:NAME, or a repository, whose versions are listed too.
    """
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
@argument("file", type=PATH)
@option("--model", metavar="BUNDLE", help="A bundle's folder, a repository, or builtin:NAME.")
@option("--server", metavar="HOST:PORT", help="Or ask a server.")
@option(
    "--view",
    default="",
    show_default=False,
    help="Use this view, and not the one the columns choose.",
)
@option("--topic", multiple=True, help="Read this topic of a bag. It may be repeated.")
@option("--name", default="", show_default=False, help="Which of the server's models to ask.")
@option("--tls", is_flag=True, help="Use TLS. Each --tls-* implies it.")
@option("--tls-ca", type=PATH, help="What has signed the server's certificate.")
@_tls_cert
@_tls_key
@_token_file
@json_flag
def infer(
    file: Path,
    model: str | None,
    server: str | None,
    view: str,
    topic: tuple[str, ...],
    name: str,
    tls: bool,
    tls_ca: Path | None,
    tls_cert: Path | None,
    tls_key: Path | None,
    token_file: Path | None,
    as_json: bool,
) -> None:
    """Name the skill that best explains a recorded trajectory, and each part of it.

    FILE is a .npy, .npz, .csv or .tsv file, or a ROS 2 bag.
    """
    import diayn_serving
    from diayn_serving.trajectories import read_trajectory

    if model and not server:
        inference = diayn_serving.Model(model).infer(read_trajectory(file, topic), view=view)
    elif server and not model:
        from diayn_serving.rpc.security import Tls, read_token

        files = Tls(tls_ca, tls_cert, tls_key) if tls or tls_ca or tls_cert or tls_key else None
        token = read_token(token_file)
        with diayn_serving.Client(server, model=name, tls=files, token=token) as client:
            inference = client.infer(read_trajectory(file, topic), view=view)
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
@argument("models", nargs=-1, required=True, metavar="[NAME=]MODEL...")
@option("--listen", default="127.0.0.1:50051", metavar="HOST:PORT")
@option("--device", default="cpu", help="cpu or cuda.")
@option("--metrics", metavar="[HOST:]PORT", help="For Prometheus. HOST is 127.0.0.1.")
@_tls_cert
@_tls_key
@option("--tls-ca", type=PATH, help="Accept only clients that this has signed.")
@_token_file
@option(
    "--allow-insecure-remote",
    is_flag=True,
    help="Allow an address that other machines can reach, with no TLS or authentication.",
)
@option("--allow-remote-metrics", is_flag=True, help="Allow such an address for the metrics.")
@option("--max-streams", type=IntRange(1), default=1024, help="Open at once; and as many calls.")
@option("--idle-s", type=FloatRange(0.1), default=600.0, help="Until a silent call is ended.")
@option("--grace-s", type=FloatRange(0), default=5.0, help="For running calls, after SIGTERM.")
def serve(
    models: tuple[str, ...],
    metrics: str | None,
    tls_ca: Path | None,
    tls_cert: Path | None,
    tls_key: Path | None,
    token_file: Path | None,
    **others: Any,
) -> None:
    """Answer gRPC calls until Ctrl-C or SIGTERM.

    MODEL is a bundle's folder, builtin:NAME, or a repository, whose current version is followed.
    The first is the default.
    """
    from diayn_serving.rpc import server
    from diayn_serving.rpc.security import Tls, read_token

    settings = server.ServerSettings(
        metrics=f"127.0.0.1:{metrics}" if metrics and metrics.isdigit() else metrics,
        tls=Tls(tls_ca, tls_cert, tls_key) if tls_ca or tls_cert or tls_key else None,
        **others,
    )
    server.serve(models, settings, read_token(token_file), lambda line: print(line, flush=True))


@app.command()
@argument("bundle")
@argument("repository", type=PATH)
@option("--force", is_flag=True, help="Even if skills or tasks have changed.")
def deploy(bundle: str, repository: Path, force: bool) -> None:
    """Make a bundle the current version. Servers and nodes take it up by themselves.

    BUNDLE is a folder, builtin:NAME or a repository. REPOSITORY may be a new folder.
    """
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
@argument("repository", type=PATH)
def rollback(repository: Path) -> None:
    """Go back to the version before the current one."""
    from diayn_serving.deployment.repository import rollback

    print(f"{repository} is now at version {rollback(repository)}")


def main() -> None:
    # grpc's core would print its own lines beside ours when a port is taken.
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    with one_line_refusals():
        app()
