"""A selection in words and as a table."""

from fsframe.base.errors import listing
from fsframe.cli.terminal import table
from fsframe.fitting.selection import Selection

_EXTRAS = ("information", "accuracy", "note")


def describe_columns(selection: Selection) -> str:
    kinds = selection.column_kinds
    marked = [repr(name) for name, kind in kinds.items() if kind == "categorical"]
    which = f" ({listing(marked, 5)})" if marked else ""
    return f"Task: {selection.task}. Columns: {len(kinds) - len(marked):,} numeric, {len(marked):,} categorical{which}."


def result_table(selection: Selection) -> str:
    """The picks in order. The JSON result also has the steps that were tried and not kept."""
    kinds = selection.column_kinds
    steps = [step for step in selection.trace if step.kept]
    fields = ["relevance", "score", *(f for f in _EXTRAS if any(getattr(s, f) is not None for s in steps))]
    rows = [
        [rank, step.name, kinds[step.name], *(getattr(step, field) for field in fields)]
        for rank, step in enumerate(steps, 1)
    ]
    return table(["#", "column", "kind", *fields], rows)
