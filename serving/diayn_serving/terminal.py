"""What the commands have in common: JSON output, and refusals as one line."""

import json
import sys
from typing import Annotated, Any

import typer

from diayn_serving.errors import DiaynError

JsonFlag = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]

_EXTRAS = {
    "cpu": ["onnxruntime"],
    "train": [
        "filelock",
        "gymnasium",
        "jinja2",
        "matplotlib",
        "mujoco",
        "onnx",
        "onnxscript",
        "PIL",
        "safetensors",
        "scipy",
        "tensorboard",
        "torch",
        "yaml",
    ],
}


def new_app(description: str) -> typer.Typer:
    return typer.Typer(
        help=description,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )


def print_json(content: dict[str, Any]) -> None:
    print(json.dumps(content, allow_nan=False))


def print_table(rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def run_app(app: typer.Typer) -> None:
    try:
        app()
    except DiaynError as error:
        sys.exit(f"error: {' '.join(str(error).split())}")
    except ModuleNotFoundError as error:
        for extra, modules in _EXTRAS.items():
            if error.name in modules:
                sys.exit(f"error: this needs {error.name}. Install diayn-skills with its '{extra}' extra.")
        raise
