"""`fsframe select`: its options. The work is in `select_run`, which is slow to import."""

from typing import Any

import click

from fsframe.cli.options import output_format, reading

_DEMOS = ("wine", "breast_cancer", "diabetes", "digits", "iris")


def _columns(flag: str, purpose: str) -> Any:
    return click.option(flag, metavar="COLUMNS", multiple=True, help=purpose)


@click.command()
@click.argument("file", required=False)
@click.option("-t", "--target", metavar="NAME", help="The column to predict: a name, or a position from 1.")
@click.option("-k", "count", metavar="N", help="How many columns to keep: a count, a share, or auto.")
@click.option("--estimator", metavar="NAME", help="How information is measured.")
@click.option("--criterion", metavar="NAME", help="How a candidate is scored.")
@click.option("--search", metavar="NAME", help="Which candidates are tried, and when to stop.")
@click.option("--task", type=click.Choice(["auto", "classification", "regression"]), help="The target's kind.")
@click.option("--config", "config_file", metavar="FILE", help="A TOML config, or a JSON result to repeat.")
@click.option("--set", "assignments", metavar="KEY=VALUE", multiple=True, help="A setting: estimator.k=5.")
@_columns("--drop", "Leave these out.")
@_columns("--categorical", "Treat these as categories.")
@_columns("--include", "Keep these first.")
@output_format
@click.option("-o", "--output", metavar="FILE", help="Write the kept columns and the target to this file.")
@reading
@click.option("--scheduler", metavar="ADDRESS", help="Read and score Parquet on this Dask cluster.")
@click.option("--demo", type=click.Choice(_DEMOS), help="A bundled data set, in place of FILE.")
def select(**options: Any) -> None:
    """Pick the columns that tell the most about a target.

    FILE is delimited text (- for standard input), Parquet, Feather, Excel, Stata, SAS, SPSS, ARFF, LIBSVM or MATLAB.
    COLUMNS are names, positions from 1 or glob patterns, joined by commas. `fsframe list` shows the components.
    """
    if (options["file"] is None) == (options["demo"] is None):
        raise click.UsageError("Give either a FILE or --demo NAME.")
    from fsframe.cli.select_run import SelectRun

    SelectRun.of(options).run()
