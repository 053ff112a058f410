"""What a search is."""

from typing import TYPE_CHECKING, ClassVar

import attrs

from fsframe.component import Component

if TYPE_CHECKING:
    from fsframe.search.walk import Walk


@attrs.frozen
class Search(Component):
    """Decides which candidates are tried and when to stop."""

    kind: ClassVar[str] = "search"

    def run(self, walk: "Walk") -> tuple[int, str]:
        """Advance the walk. Return how many of its steps to keep, and why the search stopped."""
        raise NotImplementedError
