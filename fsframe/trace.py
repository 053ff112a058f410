"""The record of a search, step by step."""

from collections.abc import Iterable
from typing import Any

import attrs

from fsframe.errors import listing


@attrs.define
class Step:
    """One column tried. Fields that do not apply to the criterion or search stay None."""

    column: int
    name: str
    relevance: float
    score: float
    kept: bool = True
    similar: tuple[str, ...] | None = None
    information: float | None = None
    separation: float | None = None
    accuracy: float | None = None
    accuracy_se: float | None = None
    passed_over: dict[str, str] | None = None
    note: str | None = None


class Trace(tuple[Step, ...]):
    """The steps in order. Prints as a table; `to_frame` and `to_records` convert it."""

    def __new__(cls, steps: Iterable[Step] = ()) -> "Trace":
        return super().__new__(cls, steps)

    def to_records(self) -> list[dict[str, Any]]:
        """A dict per step, with the fields that any step uses."""
        records = [attrs.asdict(step) for step in self]
        used = [f.name for f in attrs.fields(Step) if any(record[f.name] is not None for record in records)]
        return [{key: record[key] for key in used} for record in records]

    def to_frame(self) -> Any:
        """A pandas data frame, indexed by step from 1."""
        import pandas as pd

        return pd.DataFrame(self.to_records(), index=pd.RangeIndex(1, len(self) + 1, name="step"))

    def __repr__(self) -> str:
        return self.to_frame().map(_cell).to_string()

    def _repr_html_(self) -> str:
        return self.to_frame().map(_cell).to_html()


def _cell(value: Any) -> str:
    if value is None or value != value:
        return ""
    if isinstance(value, dict):
        return "; ".join(f"{name}: {reason}" for name, reason in value.items())
    if isinstance(value, list | tuple):
        return listing(value, 4)
    return f"{value:.4f}" if isinstance(value, float) else str(value)
