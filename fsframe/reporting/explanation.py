"""Why each column was kept or dropped, in plain words and as plain data."""

import math
from typing import Any

import numpy as np

from fsframe.fitting.explaining import STANDARD_ERRORS, Verdict
from fsframe.fitting.selection import Selection
from fsframe.reporting.words import joined, nats, quoted

NUMBERS = ("relevance", "gain", "gain_se", "likeness", "p_value")

_ALIKE = 0.7  # from here on the closest column alone has half the variance, and is named alone
_LOOKS_REAL = 0.05  # a p-value that a reader would take for a finding, were it the only one
_FIXED = {
    Verdict.NOISE: "no better than noise",
    Verdict.KEY: "a key: it only names the rows",
    Verdict.DESIGN: "it is the groups or the time",
    Verdict.CONSTANT: "constant",
    Verdict.EXCLUDED: "excluded",
}


def explanation(selection: Selection, among: np.ndarray | None = None) -> dict[str, list[Any]]:
    """A list for each field, with an entry for each column in the table's order. What is not known is None.

    `p_value` is there only after a search that gives them, and `group` only with column groups.
    `among` gives the positions of the columns, where only some are wanted.
    """
    found, all_names = selection.findings, selection.all_names
    among = np.arange(len(all_names)) if among is None else among
    places, verdicts = among.tolist(), found.verdict[among].tolist()
    groups = {member: group for group, members in found.groups.items() for member in members.tolist()}
    names = [all_names[j] for j in places]
    closest = [None if j < 0 else groups.get(j) or all_names[j] for j in found.closest[among].tolist()]
    picks = [groups.get(j) or name for j, name in zip(places, names, strict=True)]
    words = {each.value: each.name.lower() for each in Verdict}
    columns = {
        "name": names,
        "kept": selection.support[among].tolist(),
        "rank": found.ranking[among].tolist(),
        "reason": list(map(_Reasons(selection).of, places, verdicts, picks, closest)),
        "relevance": _known(selection.relevance[among]),
        "gain": _known(found.gain[among]),
        "gain_se": _known(found.gain_se[among]),
        "closest": closest,
        "likeness": _known(found.likeness[among]),
        "verdict": [words[each] for each in verdicts],
    }
    if selection.p_values is not None:
        columns["p_value"] = _known(selection.p_values[among])
    if groups:
        columns["group"] = list(map(groups.get, places))
    return columns


def explanation_frame(selection: Selection) -> Any:
    """The same as a pandas frame, indexed by name."""
    import pandas as pd

    columns = explanation(selection)
    index = pd.Index(columns.pop("name"), name="column")
    return pd.DataFrame(
        {key: np.array(each, float) if key in NUMBERS else each for key, each in columns.items()}, index
    )


def joint_gains(selection: Selection) -> dict[str, float]:
    """For each pick that entered in a set, what the whole set added. Its own gain hangs on which came first."""
    steps = {step.name: step for step in selection.trace if step.kept}
    sets = {name: step.together for name, step in steps.items() if step.together}
    return {name: sum(steps[each].gain or 0 for each in own if each in steps) for name, own in sets.items()}


def _known(values: np.ndarray) -> list[float | None]:
    return np.where(np.isnan(values), None, values).tolist()  # type: ignore[call-overload]


class _Reasons:
    """A `name` here is a column's, or that of its group."""

    def __init__(self, selection: Selection) -> None:
        self._found, self._p_values = selection.findings, selection.p_values
        self._steps = {step.name: step for step in selection.trace if step.kept}
        self._joint_gains = joint_gains(selection)
        self._passed_over = {name: why for step in selection.trace for name, why in (step.passed_over or {}).items()}

    def of(self, column: int, verdict: int, name: str, closest: str | None) -> str:
        reason = _FIXED.get(verdict) or (  # type: ignore[call-overload]
            self._kept(column, verdict, name) if name in self._steps else self._dropped(column, verdict, name, closest)
        )
        if verdict == Verdict.NOISE and self._p_values is not None and self._p_values[column] < _LOOKS_REAL:
            reason += f" among this many columns ({self._chance(column)})"
        return f"in the group {quoted(name)}: {reason}" if name in self._found.groups else reason

    def _kept(self, column: int, verdict: int, name: str) -> str:
        found, step, gain = self._found, self._steps[name], self._found.gain[column]
        if verdict == Verdict.INCLUDED:
            return "included by request" + ("" if math.isnan(gain) else f"; {self._adds(gain)}")
        if self._p_values is not None:
            return f"related to the target ({self._chance(column)})"
        if math.isnan(gain):
            return f"the criterion's pick {found.ranking[column]}; its gain was not measured"
        if partners := [quoted(each) for each in step.together or () if each != name]:
            return f"works with {joined(partners)}: together they add {nats(self._joint_gains[name])} nats"
        if found.is_fruitless:
            return "no better than noise; kept only so that the selection is not empty"
        if verdict == Verdict.KEPT:
            if gain > STANDARD_ERRORS * found.gain_se[column]:
                return self._adds(gain)
            return f"adds more than luck by the test, though held-out rows show only {nats(max(gain, 0))} nats"
        adds = f"{self._adds(gain)}, which could be luck" if round(gain, 5) > 0 else self._adds(gain)
        if verdict == Verdict.KEPT_RELATED:
            return f"{adds}, but is related to the target by itself"
        return adds + "; kept to reach the count" * found.is_full

    def _adds(self, gain: float) -> str:
        return f"adds {nats(gain)} nats" if round(gain, 5) > 0 else "adds nothing to the earlier picks"

    def _chance(self, column: int) -> str:
        assert self._p_values is not None
        return f"p = {p:.2g}" if (p := self._p_values[column]) > 1e-300 else "p < 1e-300"

    def _dropped(self, column: int, verdict: int, name: str, closest: str | None) -> str:
        found = self._found
        if verdict == Verdict.NOT_PICKED:
            why = self._passed_over.get(name)
            return f"passed over: {why}" if why else "not picked; what it would add was not measured"
        if verdict == Verdict.WOULD_ADD:
            if self._p_values is not None:
                return f"related to the target ({self._chance(column)}), but the count was reached"
            why = "the count was reached" if found.is_full else "the search left it out"
            return f"would add {nats(found.gain[column])} nats, but {why}"
        if closest is None:
            return "adds nothing beyond the kept columns"
        if verdict == Verdict.COPY:
            return f"adds nothing beyond {quoted(closest)}, of which it is a copy or near-copy"
        is_alone = len(self._steps) == 1 or found.likeness[column] >= _ALIKE
        return f"adds nothing beyond {quoted(closest)}" + ("" if is_alone else " and the other kept columns")
