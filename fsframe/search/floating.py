"""Forward selection that may take back an earlier pick."""

from collections.abc import Sequence

import attrs

from fsframe.information.judge import CHOICE
from fsframe.search.auto_count import NEAR_PEAK
from fsframe.search.forward import Forward
from fsframe.search.walk import Walk


@attrs.frozen
class Floating(Forward):
    """Selects forward, then drops each earlier pick that the rest do better without. A count is filled up again."""

    name = "floating"
    nested = False
    is_judged = True

    def run(self, walk: Walk) -> tuple[Sequence[int], str]:
        chosen, why = super().run(walk)
        chosen, dropped = list(dict.fromkeys([*walk.picks[: walk.forced], *chosen])), list[int]()
        measure, margin = walk.judge.information, CHOICE / len(walk.target.values)
        peak = measure(chosen)
        while earlier := chosen[walk.forced : -1]:
            rests = {pick: [other for other in chosen if other != pick] for pick in earlier}
            weakest = max(earlier, key=lambda pick: measure(rests[pick]))
            step = next(step for step in walk.steps if step.column == weakest)
            walk.restart(rests[weakest], without=[*dropped, weakest])
            if walk.limit is None:
                is_better = measure(walk.picks) + margin >= peak - NEAR_PEAK * abs(peak)
            else:
                is_better = walk.advance() is not None and measure(walk.picks) - margin > peak
            if not is_better:
                break
            step.note = "dropped: the other picks do better without it"
            chosen, dropped, peak = list(walk.picks), [*dropped, weakest], max(peak, measure(walk.picks))
        return chosen, why
