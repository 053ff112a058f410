"""One self-contained HTML page for one or several comparisons."""

import os
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from fsframe.reporting.pages import Grid, check_report, embedded, write_page
from fsframe.reporting.words import counted
from fsframe.study import plots
from fsframe.study.outcome import Outcome
from fsframe.study.results import NOT_HELD_OUT, Results
from fsframe.study.verdict import verdicts


def write_report(path: str | os.PathLike[str], title: str, parts: Mapping[str, Results]) -> None:
    check_report(path)
    write_page(path, "study/report.html", title=title, parts=[_part(name, each) for name, each in parts.items()])


def _part(name: str, comparison: Results) -> dict[str, Any]:
    return {
        "name": name,
        "verdicts": verdicts(comparison),
        "warning": None if comparison.held_out else NOT_HELD_OUT,
        "measure": comparison.measure,
        "overall": _cells(comparison.overall),
        "friedman": _cells(comparison.friedman),
        "tables": [_table(comparison, outcome) for outcome in comparison.outcomes],
    }


def _table(comparison: Results, outcome: Outcome) -> dict[str, Any]:
    problem, summary = outcome.problem, comparison.summary
    return {
        "name": problem.name,
        "shape": f"{problem.table.n_rows:,} rows, {problem.table.n_columns:,} columns, "
        f"{problem.target.task}, {counted(len(problem.folds), 'split')}",
        "summary": _cells(summary[summary["table"] == problem.name].drop(columns="table")),
        "figures": [(caption, embedded(figure)) for caption, figure in _figures(comparison, outcome)],
    }


def _figures(comparison: Results, outcome: Outcome) -> Iterator[tuple[str, Any]]:
    problem = outcome.problem
    for evaluator in comparison.baseline["evaluator"].unique():
        if comparison.swept is not None:
            yield f"Score against {comparison.swept}.", plots.sweep(comparison, problem.name, evaluator)
        else:
            caption = "Score against picks. Bands are one standard deviation over the splits."
            yield caption, plots.scores(comparison, problem.name, evaluator)
    if comparison.swept is not None:
        return
    if comparison.held_out and (comparison.frequency["table"] == problem.name).any():
        yield "How often each column was picked.", plots.frequency(comparison, problem.name)
    summary = comparison.summary[comparison.summary["table"] == problem.name]
    leaders = summary.groupby("method", sort=False)[comparison.measure].mean().sort_values(ascending=False)
    if (method := next((m for m in leaders.index if outcome.rankings[m][0]["trace"]), None)) is not None:
        ranking = outcome.rankings[method][0]
        where = "in the first split" if comparison.held_out else "on all rows"
        yield f"The fit of {method} {where}, step by step.", plots.trace(ranking["trace"])
        figure = plots.redundancy(problem.table, problem.target, ranking["order"][:12])
        yield "Relevance (first column) and redundancy of that fit's first picks.", figure


def _cells(frame: pd.DataFrame) -> Grid | None:
    frame = frame.dropna(axis=1, how="all")
    if frame.empty:
        return None
    return Grid(
        [(name.replace("_", " "), "n" if pd.api.types.is_numeric_dtype(frame[name]) else "") for name in frame],
        [[_cell(name, value) for name, value in row.items()] for row in frame.to_dict("records")],
    )


def _cell(name: Any, value: Any) -> str:
    if not isinstance(value, float):
        return str(value)
    return (
        ""
        if pd.isna(value)
        else format(value, {"kept": ".1f", "best_picks": ".3g", "p_value": ".2g"}.get(name, "z.3f"))
    )
