"""A selection in a few sentences."""

import collections
import math

from fsframe.fitting.explaining import Verdict
from fsframe.fitting.selection import Selection
from fsframe.reporting.words import counted, joined, nats

# For one column, and for several.
_DROPPED = {
    Verdict.WOULD_ADD: ("would add something", "would add something"),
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
    share = found.information / found.entropy
    meaning = f", which removes {_percent(share)} of the uncertainty in its classes" if share > 0 else ""
    verb = "holds" if n_kept == 1 else "hold"
    return f"{kept}, which {verb} {nats(max(found.information, 0))} nats of information about the target{meaning}."


def _percent(share: float) -> str:
    return f"{min(share, 1):.{1 if share < 0.095 or 0.995 <= share < 1 else 0}%}"


def details(selection: Selection) -> list[str]:
    """How sure the picks are, what became of the other columns, and why the search stopped."""
    counts, lines = collections.Counter(selection.findings.verdict.tolist()), []
    if (unsure := counts[Verdict.KEPT_UNSURE]) and not selection.findings.is_fruitless:
        lines.append(f"For {counted(unsure, 'kept column')}, the gain is too small to tell from luck.")
    if parts := [f"{n:,} {words[n > 1]}" for each, words in _DROPPED.items() if (n := counts[each])]:
        lines.append(f"Of the other columns, {joined(parts)}.")
    return lines if selection.findings.is_fruitless else [*lines, f"Stopped: {selection.stop_reason}."]
