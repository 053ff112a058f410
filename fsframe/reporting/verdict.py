"""A selection in a few sentences."""

import collections
import math

from fsframe.fitting.explaining import Verdict
from fsframe.fitting.selection import Selection
from fsframe.reporting.words import counted, joined, nats

_MOST = 0.95  # of the information

# For one column, and for several.
_KEPT = {
    Verdict.INCLUDED: ("was included by request", "were included by request"),
    Verdict.KEPT_RELATED: ("is related to the target but adds little", "are related to the target but add little"),
    Verdict.KEPT_UNSURE: ("cannot be told from noise", "cannot be told from noise"),
}
_DROPPED = {
    Verdict.WOULD_ADD: ("would add more than luck", "would each add more than luck"),
    Verdict.REDUNDANT: ("adds nothing beyond the kept ones", "add nothing beyond the kept ones"),
    Verdict.COPY: ("is a copy or near-copy", "are copies or near-copies"),
    Verdict.NOT_PICKED: ("was not measured beside the kept ones", "were not measured beside the kept ones"),
    Verdict.NOISE: ("is no better than noise", "are no better than noise"),
    Verdict.KEY: ("is a key", "are keys"),
    Verdict.DESIGN: ("is the groups or the time", "are the groups or the time"),
    Verdict.CONSTANT: ("is constant", "are constant"),
    Verdict.EXCLUDED: ("was excluded", "were excluded"),
}


def verdict(selection: Selection) -> str:
    """What was kept, and how much it tells."""
    found, n_kept = selection.findings, len(selection.selected)
    everything = counted(len(selection.relevance), "column")
    if found.is_fruitless:
        kept = f"The {n_kept} kept should not be relied on." if n_kept else "None was kept."
        return f"Nothing among the {everything} did better than luck. {kept}"
    kept = f"Kept {n_kept:,} of {everything}"
    if selection.p_values is not None:
        return f"{kept} as related to the target, whether redundant or not."
    if math.isnan(found.information):
        return f"{kept}. What they tell about the target together was not measured."
    if round(found.information, 5) <= 0:
        return f"{kept}, but held-out rows show no information about the target."
    share = found.information / found.entropy
    meaning = f": {_percent(share)} of the uncertainty in its classes" if share > 0 else ""
    return f"{kept}, with {nats(found.information)} nats of information about the target{meaning}."


def _percent(share: float) -> str:
    return f"{min(share, 1):.{1 if share < 0.095 or 0.995 <= share < 1 else 0}%}"


def details(selection: Selection) -> list[str]:
    """How sure the picks are, what became of the other columns, and why the search stopped."""
    counts = collections.Counter(selection.findings.verdict.tolist())

    def tally(which: str, kinds: dict[Verdict, tuple[str, str]]) -> list[str]:
        parts = [f"{n:,} {words[n > 1]}" for each, words in kinds.items() if (n := counts[each])]
        return [f"Of the {which} columns, {joined(parts)}."] if parts else []

    if selection.findings.is_fruitless:
        return tally("other", _DROPPED)
    return [*_most_of_it(selection), *tally("kept", _KEPT), *tally("other", _DROPPED), *_stopping(selection)]


def _most_of_it(selection: Selection) -> list[str]:
    steps, whole = [step for step in selection.trace if step.kept], selection.findings.information
    enough = [size for size, step in enumerate(steps, 1) if (step.information or 0) >= _MOST * whole > 0]
    if not enough or enough[0] == len(steps) or not all(step.kept for step in selection.trace[: enough[0]]):
        return []
    first = "pick holds" if enough[0] == 1 else f"{enough[0]} picks hold"
    return [f"The first {first} {_percent((steps[enough[0] - 1].information or 0) / whole)} of that."]


def _stopping(selection: Selection) -> list[str]:
    steps, lines = selection.trace, [f"Why the search stopped: {selection.stop_reason}."]
    last = max((place for place, step in enumerate(steps) if step.kept), default=len(steps))
    if gains := [step.gain for step in steps[last + 1 :] if step.gain is not None]:
        added = f"{nats(sum(gains))} nats in all" if round(sum(gains), 5) > 0 else "nothing"
        lines.insert(0, f"The search tried {counted(len(gains), 'more pick')}, which added {added}.")
    return lines
