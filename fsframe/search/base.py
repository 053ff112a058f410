"""What a search is."""

from collections.abc import Sequence
from typing import ClassVar

import attrs

from fsframe.components.component import Component
from fsframe.estimators.base import Estimator
from fsframe.information.judge import DEFAULT_JUDGE
from fsframe.search.walk import Walk


@attrs.frozen
class Search(Component):
    """Decides which candidates are tried and when to stop."""

    kind: ClassVar[str] = "search"
    is_judged: ClassVar[bool] = False  # whether it asks `walk.judge` even when a count is given
    nested: ClassVar[bool] = False  # whether its picks for a count begin with its picks for any smaller count

    def judged_by(self) -> str | Estimator:
        """The estimator behind `walk.judge`."""
        return DEFAULT_JUDGE

    def run(self, walk: Walk) -> tuple[int | Sequence[int], str]:
        """Advance the walk. Return the columns to keep, or how many of its first steps, and why it stopped."""
        raise NotImplementedError
