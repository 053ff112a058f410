"""`fsframe compare`: its options. The work is in `compare_run`, which is slow to import."""

import glob
import os
from typing import Any

import click

from fsframe.cli.options import column_groups, design, output_format, reading


def _names(*flags: str, purpose: str) -> Any:
    return click.option(*flags, metavar="NAMES", multiple=True, help=purpose)


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@design
@_names("--criteria", "methods", purpose="The criteria to compare.  [default: ig,mrmr,jmi,jmim,mcjmi_paper,mcjmi]")
@click.option("--estimator", metavar="NAME", help="The estimator that they share.")
@click.option("--search", metavar="NAME", help="The search that they share.")
@click.option("--set", "assignments", metavar="KEY=VALUE", multiple=True, help="A setting that they share.")
@click.option("--sweep", metavar="KEY=VALUES", help="Try each value of a setting: delta=0.1,0.2.")
@_names("--evaluators", purpose="The models that score the picks.  [default: knn_nb for classes, else knn]")
@click.option("--scoring", metavar="NAME", help="A scikit-learn scorer.  [default: ROC AUC, R squared or concordance]")
@click.option("-k", "picks", metavar="N", help="Score 1 to N picks; or counts (5,10), all or auto.  [default: 20]")
@click.option("--cv", metavar="N", help="A number of folds, or a test share.  [default: 5]")
@click.option("--repeats", type=int, metavar="N", help="How many times to draw the splits.")
@column_groups
@click.option("--study", metavar="FILE", help="Run this study config. FILE... is then its folder of data.")
@_names("--parts", purpose="Only these parts of the study.")
@_names("--tables", purpose="Only these tables of the study.")
@click.option("--report", metavar="FILE.html", help="Write the tables and plots as one page.")
@click.option("-o", "--output", metavar="FOLDER", help="Write every table of results as CSV.")
@click.option("--resume", metavar="FOLDER", help="Keep finished work here, and continue from it.")
@click.option("--jobs", "n_jobs", type=int, metavar="N", help="Worker processes.  [default: every core]")
@click.option("--seed", "random_state", type=int, metavar="N", help="The seed of the splits.  [default: 0]")
@output_format
@reading
def compare(**options: Any) -> None:
    """Compare selectors by their scores on held-out rows.

    Each is refitted inside every training split. NAMES are joined by commas. Flags override a study config.
    """
    if options["study"] and len(options["files"]) != 1:
        raise click.UsageError("--study takes one folder of data in place of FILE...")
    if (options["parts"] or options["tables"]) and not options["study"]:
        raise click.UsageError("--parts and --tables need --study.")
    if os.name == "nt":  # whose shells leave patterns to the program
        options["files"] = [path for each in options["files"] for path in sorted(glob.glob(each)) or [each]]
    from fsframe.cli.compare_run import CompareRun

    CompareRun(options).run()
