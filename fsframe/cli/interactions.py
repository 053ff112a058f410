"""`fsframe interactions`."""

import json
from typing import Any

import click

from fsframe.cli.options import check_one_table, design, one_table, output_format, reading
from fsframe.cli.terminal import table


@click.command()
@design
@click.option("--order", type=click.IntRange(2, 3), default=2, help="2 for pairs, 3 for triples.  [default: 2]")
@click.option("--top", type=int, default=20, metavar="N", help="How many to show.  [default: 20]")
@output_format
@reading
@one_table
def interactions(**options: Any) -> None:
    """Find the pairs or triples that tell more together than apart.

    The score is what a set adds to its members, in nats. Its p-value allows for all the sets that were tried.
    FILE and COLUMNS are as for `fsframe select`.
    """
    check_one_table(options)
    from fsframe.cli.inputs import Input
    from fsframe.fitting.interactions import best_interactions
    from fsframe.fitting.settings import Settings

    with Input.of(options, {}).opened() as data:
        settings = Settings(categorical=data.categorical, task=options["task"] or "auto", n_jobs=options["n_jobs"])
        found = best_interactions(data.X, data.y, settings, options["order"], options["top"], **data.per_row)
    if options["form"] == "json":
        click.echo(json.dumps(found, indent=2))
        return
    rows = [[rank, *each["columns"], each["score"], each["p_value"]] for rank, each in enumerate(found, 1)]
    click.echo(table(["#", "columns", *[""] * (options["order"] - 1), "score", "p_value"], rows))
