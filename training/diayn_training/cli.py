"""The `diayn-train` command. Each subcommand imports what it needs, so that --help is quick."""

from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from diayn_serving.refusals import one_line_refusals
from diayn_serving.terminal import JsonFlag, new_app, print_json
from diayn_training.errors import RunError

if TYPE_CHECKING:
    from diayn_training.evaluation.measure import Evaluation
    from diayn_training.run import Run

app = new_app("Learn robot skills with no reward.")

_INTERRUPTED = 130


@app.command()
def init(
    model: Annotated[Path, Argument(help="A MuJoCo model (MJCF).")],
    out: Annotated[Path, Option(help="The robot file to write.")] = Path("robot.yaml"),
) -> None:
    """Write a robot file for your own model, and say what was guessed."""
    from diayn_training.scaffold.writer import write_robot_file

    draft = write_robot_file(model, out)
    for key, reason in draft.reasons.items():
        print(f"{key}: {reason}")
    for warning in draft.warnings:
        print(f"warning: {warning}")
    print(f"Wrote {out}. Next: diayn-train skills {out} --out RUN")


@app.command()
def skills(
    robot: Annotated[str, Argument(help="half-cheetah, hopper, ant, a robot file, or gym:ENV_ID.")],
    out: Annotated[Path, Option(help="A new folder for the run.")],
    minutes: Annotated[float | None, Option(help="Learn for this long. [default: 10]")] = None,
    steps: Annotated[int | None, Option(help="Or for this many steps: repeatable.")] = None,
    skills: Annotated[int | None, Option(help="How many skills. [default: 16]")] = None,
    seed: Annotated[int | None, Option(help="[default: 0]")] = None,
    objective: Annotated[
        str | None, Option(help="anchored (the default), diayn, diayn-features, vic or metra.")
    ] = None,
    device: Annotated[str | None, Option(help="cpu (the default) or cuda.")] = None,
    settings: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change any other setting.")
    ] = None,
    resume: Annotated[bool, Option("--resume", help="Continue the run in --out.")] = False,
) -> None:
    """Learn skills, and write OUT/bundle and OUT/report.html."""
    from rich.console import Console

    options = {"skills": skills, "seed": seed, "objective": objective, "device": device}
    changes: dict[str, Any] = {key: value for key, value in options.items() if value is not None}
    for setting in settings or []:
        key, _, value = setting.partition("=")
        changes[key] = None if value == "null" else value
    with closing(_open_run(robot, out, minutes, steps, changes, resume)) as run:
        run.learn(Console(stderr=True, highlight=False))
        if stopped := run.progress < 1:
            typer.echo("Stopped, and saved for --resume. Exporting; Ctrl-C skips that.", err=True)
        _print_evaluation(run.export())
        if run.trainer.blow_ups:
            print(f"warning: {run.trainer.blow_ups} simulations blew up, and were left out.")
    print(f"Wrote {out / 'bundle'} and {out / 'report.html'}")
    if stopped:
        raise typer.Exit(_INTERRUPTED)


def _open_run(
    robot: str,
    out: Path,
    minutes: float | None,
    steps: int | None,
    changes: dict[str, Any],
    resume: bool,
) -> "Run":
    from diayn_training.plan import DEFAULT_MINUTES, Budget, Plan, make_budget, make_settings
    from diayn_training.run import Run, read_plan
    from diayn_training.simulation.world import World

    budget, label = make_budget(minutes, steps), Path(robot).name
    if not resume:
        budget = budget or Budget(minutes=DEFAULT_MINUTES)
        plan = Plan(robot=label, settings=make_settings(changes), budget=budget)
        return Run.create(out, plan, World.load(robot))
    plan = read_plan(out)
    stored = plan.settings.model_dump() | {"robot": plan.robot}
    asked = make_settings(plan.settings.model_dump() | changes).model_dump() | {"robot": label}
    for key in (key for key in stored if stored[key] != asked[key] and key != "device"):
        raise RunError(
            f"The run in {out} has {key} {stored[key]}, and cannot continue with {asked[key]}. "
            "Only --minutes, --steps and --device may change."
        )
    return Run.resume(out, budget, asked["device"])


@app.command()
def evaluate(
    bundle: Annotated[str, Argument(help="A bundle's folder, or builtin:NAME.")],
    seed: Annotated[int, Option(min=0, help="For the starts and the noise.")] = 0,
    as_json: JsonFlag = False,
) -> None:
    """Measure what a bundle's skills do, on its ONNX files."""
    from diayn_serving.bundle import Bundle
    from diayn_training.evaluation import measure

    evaluation, _ = measure.evaluate(Bundle(bundle), seed)
    if as_json:
        print_json(asdict(evaluation))
    else:
        _print_evaluation(evaluation)


def _print_evaluation(evaluation: "Evaluation") -> None:
    from diayn_serving.terminal import print_table
    from diayn_training.evaluation.table import HEADINGS, headline, skill_rows

    print_table([HEADINGS, *skill_rows(evaluation)])
    print(headline(evaluation))
    for warning in evaluation.warnings:
        print(f"warning: {warning}")


def main() -> None:
    with one_line_refusals():
        app()
