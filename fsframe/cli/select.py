"""`fsframe select`: its options. The work is in `select_run`, which is slow to import."""

from typing import Any

import click

from fsframe.cli.options import check_one_table, column_groups, columns, design, one_table, output_format, reading


@click.command()
@design
@click.option("-k", "count", metavar="N", help="How many columns to keep: a count, a share, or auto.")
@click.option("--estimator", metavar="NAME", help="How information is measured.")
@click.option("--criterion", metavar="NAME", help="How a candidate is scored.")
@click.option("--search", metavar="NAME", help="Which candidates are tried, and when to stop.")
@click.option("--config", "config_file", metavar="FILE", help="A TOML config, or a JSON result to repeat.")
@click.option("--set", "assignments", metavar="KEY=VALUE", multiple=True, help="A setting: estimator.k=5.")
@columns("--include", "Keep these first.")
@columns("--exclude", "Never pick these. Unlike dropped columns, they are read and listed.")
@column_groups
@output_format
@click.option("-o", "--output", metavar="FILE", help="Write the kept columns and the target to this file.")
@click.option("--report", metavar="FILE.html", help="Write why each column was kept or dropped, as one page.")
@reading
@one_table
def select(**options: Any) -> None:
    """Pick the columns that tell the most about a target.

    FILE is delimited text (- for standard input), Parquet, Feather, Excel, Stata, SAS, SPSS, ARFF, LIBSVM or MATLAB.
    COLUMNS are names, positions from 1 or glob patterns, joined by commas. `fsframe list` shows the components.
    """
    check_one_table(options)
    from fsframe.cli.select_run import SelectRun

    SelectRun(options).run()
