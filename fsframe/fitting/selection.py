"""The result of a fit."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from fsframe.fitting.explaining import Findings
from fsframe.search.trace import Step, Trace
from fsframe.table.model import numbered_names


@attrs.frozen(eq=False)
class Selection:
    """It holds none of the data."""

    selected: np.ndarray
    names: list[str]
    scores: np.ndarray
    relevance: np.ndarray
    trace: Trace
    stop_reason: str
    task: str
    all_names: Sequence[str]
    categorical: np.ndarray
    n_rows: int
    notes: list[str]
    warnings: list[str]  # those of the notes that a program should not miss
    findings: Findings = attrs.field()
    p_values: np.ndarray | None = None

    @findings.default
    def _of_format_version_1(self) -> Findings:
        return Findings.unknown(self.selected, self.relevance)

    @property
    def support(self) -> np.ndarray:
        mask = np.zeros(len(self.relevance), bool)
        mask[self.selected] = True
        return mask

    @property
    def ranking(self) -> np.ndarray:
        return self.findings.ranking.astype(np.intp)

    def with_note(self, note: str, warns: bool = False) -> "Selection":
        """With a note on the whole fit, which the trace also carries on its first step."""
        steps = [attrs.evolve(step, note="; ".join(filter(None, [note, step.note]))) for step in self.trace[:1]]
        return attrs.evolve(
            self,
            trace=Trace([*steps, *self.trace[1:]]),
            notes=[*self.notes, note],
            warnings=[*self.warnings, *[note] * warns],
        )

    @property
    def column_kinds(self) -> dict[str, str]:
        kinds = np.array(["numeric", "categorical"], object)[self.categorical.astype(np.intp)]
        return dict(zip(self.all_names[:], kinds.tolist(), strict=True))

    def to_state(self) -> dict[str, Any]:
        """Built-in types and NumPy arrays only. Names that were made up, as for an array, are left out."""
        names = self.all_names if isinstance(self.all_names, list) else None
        return attrs.asdict(self, recurse=False) | {
            "trace": self.trace.to_records(),
            "all_names": names,
            "findings": attrs.asdict(self.findings, recurse=False),
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Selection":
        names = state["all_names"] or numbered_names(len(state["relevance"]))
        state = state | {
            "trace": Trace(map(Step.from_record, state["trace"])),
            "all_names": names,
            "findings": Findings(**state["findings"]),
        }
        return cls(**state)
