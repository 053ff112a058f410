"""A selection in words and as a table."""

import math
from typing import Any

from fsframe.base.errors import listing
from fsframe.cli.terminal import table
from fsframe.fitting.selection import Selection
from fsframe.search.trace import Step


def describe_columns(selection: Selection) -> str:
    kinds = selection.column_kinds
    marked = [repr(name) for name, kind in kinds.items() if kind == "categorical"]
    which = f" ({listing(marked, 5)})" if marked else ""
    return f"Task: {selection.task}. Columns: {len(kinds) - len(marked):,} numeric, {len(marked):,} categorical{which}."


def result_table(selection: Selection) -> str:
    """The picks in order. The JSON result also has the steps that were tried and not kept."""
    kinds, steps = selection.column_kinds, [step for step in selection.trace if step.kept]
    gains = selection.findings.gain[[step.column for step in steps]].tolist()
    has_gains = not all(map(math.isnan, gains))
    fields: dict[str, list[Any]] = {
        "#": list(range(1, len(steps) + 1)),
        "column": [step.name for step in steps],
        "kind": ["group" if step.members else kinds[step.name] for step in steps],
        "relevance": [step.relevance for step in steps],
    }
    optional: dict[str, list[Any]] = {
        "score": [None if has_gains else step.score for step in steps],
        "gain": [None if math.isnan(gain) else gain for gain in gains],
        "share": _shares(selection, steps),
        **{name: [getattr(step, name) for step in steps] for name in ("p_value", "accuracy")},
        "with": [step.together and listing(each for each in step.together if each != step.name) for step in steps],
        "members": [step.members and listing(step.members, 4) for step in steps],
        "note": [step.note for step in steps],
    }
    fields |= {name: values for name, values in optional.items() if any(each is not None for each in values)}
    return table(list(fields), list(zip(*fields.values(), strict=True)))


def _shares(selection: Selection, steps: list[Step]) -> list[float | None]:
    """What the picks so far hold of the most information that the kept ones reach."""
    most = max((step.information or 0.0 for step in steps), default=0.0)
    if most <= 0 or selection.findings.is_fruitless:
        return []
    return [None if step.information is None else max(step.information, 0) / most for step in steps]
