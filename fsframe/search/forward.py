"""Plain forward selection."""

from collections.abc import Sequence

import attrs

from fsframe.estimators.base import Estimator
from fsframe.information.judge import DEFAULT_JUDGE, checked_judge
from fsframe.search.auto_count import auto_count
from fsframe.search.base import Search
from fsframe.search.walk import Walk


@attrs.frozen
class Forward(Search):
    """Takes the best candidate again and again, up to the count or until the picks stop helping."""

    name = "forward"
    nested = True

    judge: str | Estimator = attrs.field(default=DEFAULT_JUDGE, converter=checked_judge)

    def judged_by(self) -> str | Estimator:
        return self.judge

    def run(self, walk: Walk) -> tuple[Sequence[int], str]:
        if walk.limit is None:
            return auto_count(walk)
        while len(walk.steps) < walk.limit and walk.advance(reluctant=True):
            pass
        return walk.picks, "reached the count asked for" if len(
            walk.steps
        ) == walk.limit else "no column was left to try"
