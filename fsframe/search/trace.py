"""The record of a search, step by step."""

from collections.abc import Iterable, Mapping
from typing import Any

import attrs

from fsframe.base.errors import listing


@attrs.define(getstate_setstate=False)
class Step:
    """One column tried. Fields that do not apply to the criterion or search stay None.

    `extra` holds the fields that a plugin adds. They are read as attributes, and become columns of the trace.
    """

    column: int
    name: str
    relevance: float
    score: float
    kept: bool = True
    members: tuple[str, ...] | None = None
    similar: tuple[str, ...] | None = None
    together: tuple[str, ...] | None = None
    interaction: float | None = None
    gain: float | None = None
    gain_se: float | None = None
    information: float | None = None
    p_value: float | None = None
    accuracy: float | None = None
    accuracy_se: float | None = None
    passed_over: dict[str, str] | None = None
    note: str | None = None
    extra: dict[str, Any] = attrs.Factory(dict)

    def record(self, **fields: Any) -> None:
        """Set fields, of any name."""
        for key, value in fields.items():
            if key in _OWN_FIELDS:
                setattr(self, key, value)
            elif value is not None:
                self.extra[key] = value

    def to_record(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in _OWN_FIELDS} | self.extra

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> "Step":
        step = cls.__new__(cls)
        step.__setstate__(record)
        return step

    __getstate__ = to_record

    def __setstate__(self, record: Mapping[str, Any]) -> None:
        Step.__init__(self, record["column"], record["name"], record["relevance"], record["score"])
        self.record(**record)

    def __getattr__(self, key: str) -> Any:
        try:
            return object.__getattribute__(self, "extra")[key]
        except KeyError:
            raise AttributeError(f"This step has no field {key!r}.") from None


_OWN_FIELDS = [field.name for field in attrs.fields(Step) if field.name != "extra"]


class Trace(tuple[Step, ...]):
    """The steps in order. Prints as a table; `to_frame` and `to_records` convert it."""

    def __new__(cls, steps: Iterable[Step] = ()) -> "Trace":
        return super().__new__(cls, steps)

    def to_records(self) -> list[dict[str, Any]]:
        """A dict per step, with the fields that any step uses."""
        records = [step.to_record() for step in self]
        keys = dict.fromkeys(key for record in records for key in record)
        used = [key for key in keys if any(record.get(key) is not None for record in records)]
        return [{key: record.get(key) for key in used} for record in records]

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
    return f"{value:{'.1e' if 0 < abs(value) < 1e-4 else '.4f'}}" if isinstance(value, float) else str(value)
