"""Plain forward selection."""

import attrs

from fsframe.search.auto_count import walk_until_flat
from fsframe.search.base import Search
from fsframe.search.walk import Walk


@attrs.frozen
class Forward(Search):
    """Takes the best candidate again and again, up to the count or until the picks stop helping."""

    name = "forward"
    nested = True

    def run(self, walk: Walk) -> tuple[int, str]:
        if walk.limit is None:
            return walk_until_flat(walk)
        while len(walk.steps) < walk.limit and walk.advance(reluctant=True):
            pass
        return len(walk.steps), "reached the count asked for"
