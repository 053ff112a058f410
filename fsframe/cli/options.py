"""Options that several commands share."""

from collections.abc import Callable, Mapping
from typing import Any

import click

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

_DEMOS = ("wine", "breast_cancer", "diabetes", "digits", "iris")


def _together(*options: Decorator) -> Decorator:
    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _separator(context: click.Context, parameter: click.Parameter, value: str | None) -> str | None:
    return "\t" if value in ("tab", "\\t") else value


def _groups(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for name, _, members in (value.partition("=") for value in values):
        if not (name and members):
            raise click.BadParameter("it takes NAME=COLUMNS, such as colour='colour_*' or month=sine,cosine.")
        groups.setdefault(name, []).append(members)
    return groups


def columns(flag: str, purpose: str) -> Decorator:
    return click.option(flag, metavar="COLUMNS", multiple=True, help=purpose)


def check_one_table(options: Mapping[str, Any]) -> None:
    if (options["file"] is None) == (options["demo"] is None):
        raise click.UsageError("Give either a FILE or --demo NAME.")


output_format = click.option(
    "--format", "form", type=click.Choice(["table", "json"]), default="table", help="How to print the result."
)

# What each column is for.
design = _together(
    click.option("-t", "--target", metavar="COLUMNS", multiple=True, help="The column to predict, or several."),
    click.option("--event", metavar="NAME", help="1 for an event, 0 if censored. The target is then a survival time."),
    click.option("--groups", metavar="NAME", help="The column that names the subject of repeated measures."),
    click.option("--time", metavar="NAME", help="The column of dates or numbers that orders a series."),
    click.option("--weights", metavar="NAME", help="The column that says how much each row matters."),
    click.option("--task", type=click.Choice(["auto", "classification", "regression"]), help="The target's kind."),
    columns("--drop", "Leave these out."),
    columns("--categorical", "Treat these as categories."),
)

column_groups = click.option(
    "--column-group",
    "column_groups",
    metavar="NAME=COLUMNS",
    multiple=True,
    callback=_groups,
    help="Keep or drop these together, as one pick.",
)

# How to read a file. One that is not given is None, or empty.
reading = _together(
    click.option("--encoding", metavar="NAME", help="The text's encoding, if it is not UTF-8."),
    click.option("--separator", metavar="CHAR", callback=_separator, help="One character, or 'tab'."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
    click.option("--skip-rows", metavar="LINES", help="Leave out these lines or rows, from 1: 1-104,106."),
    click.option("--transpose/--no-transpose", default=None, help="The samples lie in columns."),
    click.option("--labels", metavar="FILE", help="Take the target from this file, joined on the first columns."),
    click.option("--missing", metavar="CODE", multiple=True, help="A further code for a gap, such as -999."),
)

# Where a command's one table lies, and where the work runs.
one_table = _together(
    click.argument("file", required=False),
    click.option("--demo", type=click.Choice(_DEMOS), help="A bundled data set, in place of FILE."),
    click.option("--jobs", "n_jobs", type=int, metavar="N", help="Threads.  [default: every core]"),
    click.option("--scheduler", metavar="ADDRESS", help="Read and score Parquet on this Dask cluster."),
)
