"""Options that several commands share."""

from collections.abc import Callable
from typing import Any

import click

output_format = click.option(
    "--format", "form", type=click.Choice(["table", "json"]), default="table", help="How to print the result."
)


def reading(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the options that say how to read a file. One that is not given is None, or empty."""
    options = [
        click.option("--encoding", metavar="NAME", help="The text's encoding, if it is not UTF-8."),
        click.option("--separator", metavar="CHAR", callback=_separator, help="One character, or 'tab'."),
        click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
        click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
        click.option("--skip-rows", metavar="LINES", help="Leave out these lines or rows, from 1: 1-104,106."),
        click.option("--transpose/--no-transpose", default=None, help="The samples lie in columns."),
        click.option("--labels", metavar="FILE", help="Take the target from this file, joined on the first columns."),
        click.option("--missing", metavar="CODE", multiple=True, help="A further code for a gap, such as -999."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def _separator(context: click.Context, parameter: click.Parameter, value: str | None) -> str | None:
    return "\t" if value in ("tab", "\\t") else value
