"""The `diayn-train` command. Each subcommand imports what it needs, so that --help is quick."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from click import IntRange, argument, option

from diayn_serving.refusals import one_line_refusals
from diayn_serving.terminal import INTERRUPTED, PATH, App, json_flag, print_json
from diayn_training.errors import RunError

if TYPE_CHECKING:
    from diayn_serving.manifest import Manifest
    from diayn_training.evaluation.measure import Evaluation
    from diayn_training.plan import Budget
    from diayn_training.run import Run
    from diayn_training.session import Session

app = App("Learn robot skills with no reward.")

_TASK_MINUTES = 5.0

_TASK_HELP = "goto, waypoints, hurdles, run, or a .py file with a task of your own."

_out = option("--out", type=PATH, required=True, help="A new folder for the run.")
_task_minutes = option("--minutes", type=float, help="Learn for this long. [default: 5]")
_steps = option("--steps", type=int, help="Or for this many steps: repeatable.")
_seed = option("--seed", type=int, help="[default: 0]")
_device = option("--device", help="cpu (the default) or cuda.")
_set = option(
    "--set", "settings", multiple=True, metavar="KEY=VALUE", help="Change any other setting."
)


@app.command()
@argument("model", type=PATH)
@option("--out", type=PATH, default="robot.yaml", help="The robot file to write.")
def init(model: Path, out: Path) -> None:
    """Write a robot file for your own MuJoCo model (MJCF), and say what was guessed."""
    from diayn_training.scaffold.writer import write_robot_file

    draft = write_robot_file(model, out)
    for key, reason in draft.reasons.items():
        print(f"{key}: {reason}")
    for warning in draft.warnings:
        print(f"warning: {warning}")
    print(f"Wrote {out}. Next: diayn-train skills {out} --out RUN")


@app.command()
@argument("robot")
@_out
@option("--minutes", type=float, help="Learn for this long. [default: 10]")
@_steps
@option("--skills", type=int, help="How many skills. [default: 16]")
@_seed
@option("--objective", help="anchored (the default), diayn, diayn-features, vic or metra.")
@_device
@_set
@option("--like", metavar="OLD_BUNDLE", help="Keep the meaning of this bundle's numbers and names.")
@option("--resume", is_flag=True, help="Continue the run in --out.")
def skills(
    robot: str,
    out: Path,
    minutes: float | None,
    steps: int | None,
    like: str | None,
    resume: bool,
    **given: Any,
) -> None:
    """Learn skills, and write OUT/bundle and OUT/report.html.

    ROBOT is a preset, such as ant; a robot file; or gym:ENV_ID.
    """
    from diayn_serving.bundle import Bundle
    from diayn_serving.deployment.changes import compare

    old = None if like is None else Bundle(like).manifest
    run = _open_run(robot, out, minutes, steps, _changes(**given), resume, old)
    with _learned(run, "Stopped, and saved for --resume."):
        _print_evaluation(run.export())
        if old and (faults := compare(old, Bundle(out / "bundle").manifest).faults):
            print(f"warning: `diayn deploy` will refuse it as it is: {'; '.join(faults)}.")


@app.command()
@argument("bundle")
@option("--task", required=True, help=_TASK_HELP)
@_out
@_task_minutes
@_steps
@option("--k", "-k", type=int, help="Steps for each skill. [default: the task's]")
@_seed
@_set
def meta(
    bundle: str, task: str, out: Path, minutes: float | None, steps: int | None, **given: Any
) -> None:
    """Learn which skill to run every k steps, and write the bundle with that task to OUT/bundle.

    BUNDLE is a folder, or builtin:NAME.
    """
    from diayn_training.meta.q_learning import MetaSettings
    from diayn_training.meta.run import MetaRun
    from diayn_training.plan import checked_settings

    chosen = checked_settings(MetaSettings, _changes(**given))
    run = MetaRun(out, bundle, task, chosen, _task_budget(minutes, steps))
    with _learned(run):
        print(run.export())


@app.command()
@argument("source", type=PATH, metavar="RUN")
@option("--task", required=True, help="run, hurdles, or a .py file with a task of your own.")
@_out
@_task_minutes
@_steps
@_seed
@_device
@_set
def finetune(
    source: Path, task: str, out: Path, minutes: float | None, steps: int | None, **given: Any
) -> None:
    """Train the best skill on a task's reward, and add it as a new skill in OUT/bundle.

    RUN is the folder of a run of `skills`.
    """
    from diayn_training.finetune import FinetuneRun

    run = FinetuneRun(out, source, task, _changes(**given), _task_budget(minutes, steps))
    print(f"Starting from {run.before}", flush=True)
    with _learned(run):
        print(f"Added the skill '{run.name}'. The best is now {(score := run.export())}")
        if score.by != run.name:
            print(f"warning: '{run.name}' earns less than {score.by}. Give it more time.")


@app.command()
@argument("robot")
@option("--out", type=PATH, required=True, help="A new folder, which gets a folder for each run.")
@option("--minutes", type=float, help="For each run. [default: 10]")
@_steps
@option("--seeds", metavar="A,B,...", help="[default: 0,1,2]")
@option(
    "--set",
    "settings",
    multiple=True,
    metavar="KEY=A,B,...",
    help="Try each, with every other setting's.",
)
@option("--address", metavar="HOST:PORT", help="Of a Ray cluster, or auto. [default: here]")
@option("--cpus", type=IntRange(1), default=1, help="For each run.")
@option("--resume", is_flag=True, help="Finish the sweep in --out.")
@json_flag
def sweep(
    robot: str,
    out: Path,
    minutes: float | None,
    steps: int | None,
    seeds: str | None,
    settings: Sequence[str],
    address: str | None,
    cpus: int,
    resume: bool,
    as_json: bool,
) -> None:
    """Learn skills for many seeds and settings on Ray, rank them, and link OUT/best to a bundle.

    ROBOT is as for `skills`.
    """
    # Before all else, since its extra brings the others.
    if not find_spec("ray"):
        raise ModuleNotFoundError(name="ray")
    from diayn_training.sweep.command import run_sweep

    given = _changes((), seed=seeds) | dict(s.partition("=")[::2] for s in settings)
    axes = {key: [_value(word.strip()) for word in text.split(",")] for key, text in given.items()}
    run_sweep(robot, out, minutes, steps, axes, address, cpus, resume, as_json)


def _value(text: str) -> str | None:
    return None if text == "null" else text


def _changes(settings: Sequence[str], **options: object) -> dict[str, Any]:
    changes: dict[str, Any] = {key: value for key, value in options.items() if value is not None}
    for setting in settings:
        key, _, value = setting.partition("=")
        changes[key] = _value(value)
    return changes


def _task_budget(minutes: float | None, steps: int | None) -> "Budget":
    from diayn_training.plan import Budget, make_budget

    return make_budget(minutes, steps) or Budget(minutes=_TASK_MINUTES)


@contextmanager
def _learned(run: "Session", if_stopped: str = "Stopped.") -> Iterator[None]:
    """Learns, leaves the export to its block, and says how the run ended."""
    from rich.console import Console

    with closing(run):
        run.learn(Console(stderr=True, highlight=False))
        if stopped := run.progress < 1:
            print(f"{if_stopped} Exporting; Ctrl-C skips that.", file=sys.stderr)
        yield
        if run.blow_ups:
            print(f"warning: {run.blow_ups} simulations blew up, and were left out.")
    print(f"Wrote {run.folder / 'bundle'} and {run.folder / 'report.html'}")
    if stopped:
        sys.exit(INTERRUPTED)


def _open_run(
    robot: str,
    out: Path,
    minutes: float | None,
    steps: int | None,
    changes: dict[str, Any],
    resume: bool,
    old: "Manifest | None",
) -> "Run":
    from diayn_training.likeness import settings_like
    from diayn_training.plan import DEFAULT_MINUTES, Budget, Plan, make_budget, make_settings
    from diayn_training.run import Run, read_plan
    from diayn_training.simulation.world import World

    budget, label = make_budget(minutes, steps), Path(robot).name
    if not resume:
        budget = budget or Budget(minutes=DEFAULT_MINUTES)
        world = World.load(robot)
        chosen = make_settings(settings_like(old, world, changes) if old else changes)
        plan = Plan(robot=label, settings=chosen, budget=budget, like=old.skills if old else ())
        return Run.create(out, plan, world)
    plan = read_plan(out)
    if old and old.skills != plan.like:
        raise RunError(f"The run in {out} was not started with that --like.")
    stored = plan.settings.model_dump() | {"robot": plan.robot}
    asked = make_settings(plan.settings.model_dump() | changes).model_dump() | {"robot": label}
    for key in (key for key in stored if stored[key] != asked[key] and key != "device"):
        raise RunError(
            f"The run in {out} has {key} {stored[key]}, and cannot continue with {asked[key]}. "
            "Only --minutes, --steps and --device may change."
        )
    return Run.resume(out, budget, asked["device"])


@app.command()
@argument("bundle")
@option("--task", help=_TASK_HELP)
@option("--seed", type=IntRange(0), default=0, help="For the starts and the noise.")
@json_flag
def evaluate(bundle: str, task: str | None, seed: int, as_json: bool) -> None:
    """Measure what a bundle's skills do, and its return on a task, on its ONNX files.

    BUNDLE is a folder, or builtin:NAME.
    """
    from diayn_serving.bundle import Bundle
    from diayn_training.evaluation import measure, returns
    from diayn_training.simulation.world import World
    from diayn_training.tasks.loading import load_task

    opened = Bundle(bundle)
    world = World.of_bundle(opened)
    score = None if task is None else returns.evaluate_task(opened, load_task(task, world), seed)
    evaluation, _ = measure.evaluate(opened, seed, world)
    if as_json:
        print_json(asdict(evaluation) | (score.as_json() if score else {}))
        return
    _print_evaluation(evaluation)
    if score:
        print(score)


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
