"""Every column that is related to the target, at a false discovery rate."""

import math
from collections.abc import Sequence
from typing import Annotated

import attrs
import numpy as np

from fsframe.components.validation import Range
from fsframe.criteria.ranking import Leader
from fsframe.information.judge import discoveries
from fsframe.search.auto_count import real_picks
from fsframe.search.base import Search
from fsframe.search.walk import Walk

# Each test's share of a column's chance to pass by luck (Bonferroni). Most real columns show alone.
_ALONE, _BESIDE_PICKS, _IN_A_PAIR = 0.8, 0.1, 0.1


@attrs.frozen
class AllRelevant(Search):
    """Keeps every column that is related to the target, redundant or not, at a false discovery rate."""

    name = "all_relevant"
    is_judged = True

    fdr: Annotated[float, Range(0, 1, open=True)] = 0.05

    def run(self, walk: Walk) -> tuple[Sequence[int], str]:
        judge, everyone = walk.judge, walk.info.candidates
        surprises = np.full(len(walk.info.names), np.nan)
        surprises[everyone] = np.maximum.reduce(
            [
                judge.surprise_alone(everyone) + math.log(_ALONE),
                self._beside_picks(walk) + math.log(_BESIDE_PICKS),
                judge.surprise_in_pairs(self.fdr * _IN_A_PAIR) + math.log(_IN_A_PAIR),
                np.zeros(len(everyone)),
            ]
        )
        for column in everyone[surprises[everyone] > -math.log(self.fdr)].tolist():
            surprises[column] *= not walk.only_names_rows(column)
        in_tie_order = everyone[np.argsort(-walk.info.relevance(everyone), kind="stable")]
        found = in_tie_order[discoveries(surprises[in_tie_order], self.fdr, len(everyone))].tolist()
        walk.p_values = np.exp(-surprises)
        columns = list(dict.fromkeys([*walk.picks[: walk.forced], *found]))
        scores = surprises / len(walk.target.values)
        walk.conclude([Leader(j, scores[j], {"p_value": walk.p_values[j]}) for j in columns[: walk.limit]])
        walk.notes += [note for note in judge.coverage.notes() if note not in walk.notes]
        if not found:
            return walk.picks, walk.found_nothing(judge.coverage._replace(has_triples=False).tested())
        cut = f", cut to the best {walk.limit}" if walk.limit and len(columns) > walk.limit else ""
        return walk.picks, f"kept the columns that pass at a false discovery rate of {self.fdr:g}{cut}"

    def _beside_picks(self, walk: Walk) -> np.ndarray:
        """A faint column may show only once the strong ones are accounted for. The criterion finds those."""
        judge, everyone, picks = walk.judge, walk.info.candidates, real_picks(walk)[0]
        if not picks:
            return np.zeros(len(everyone))
        surprises = judge.surprise(everyone, picks)
        for place, pick in enumerate(picks):  # a pick is tested against those before it
            surprises[np.searchsorted(everyone, pick)] = judge.surprise(pick, picks[:place])
        return surprises
