"""Options that several commands share."""

from collections.abc import Callable
from typing import Any

import click

READING = ("encoding", "separator", "decimal", "sheet")

output_format = click.option(
    "--format", "form", type=click.Choice(["table", "json"]), default="table", help="How to print the result."
)


def reading(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the options named in READING."""
    options = [
        click.option("--encoding", metavar="NAME", help="The text's encoding, if it is not UTF-8."),
        click.option("--separator", metavar="CHAR", callback=_separator, help="One character, or 'tab'."),
        click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
        click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def _separator(context: click.Context, parameter: click.Parameter, value: str | None) -> str | None:
    if value in ("tab", "\\t"):
        return "\t"
    if value is not None and len(value) != 1:
        raise click.BadParameter("it must be one character, or 'tab'.")
    return value
