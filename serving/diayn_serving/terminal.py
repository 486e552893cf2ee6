"""What the commands have in common: their options, and how they print."""

import json
from pathlib import Path
from typing import Any

import click

INTERRUPTED = 130
"""The status that a shell gives to Ctrl-C. click's own is that of an error."""
PATH = click.Path(path_type=Path, readable=False)
"""Whoever opens it says what is wrong with it."""
json_flag = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")


class App(click.Group):
    def __init__(self, description: str) -> None:
        super().__init__(help=description, context_settings={"show_default": True})

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            ctx.exit(INTERRUPTED)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """In the order of their use. click would sort them, and cut each summary short."""
        rows = [(name, c.get_short_help_str(200)) for name, c in self.commands.items()]
        with formatter.section("Commands"):
            formatter.write_dl(rows)


def print_json(content: dict[str, Any]) -> None:
    print(json.dumps(content, allow_nan=False))


def print_table(rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
