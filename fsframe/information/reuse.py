"""What a fit takes over from earlier ones."""

from collections.abc import Callable, Hashable
from typing import Any

import attrs

from fsframe.estimators.base import Tallies


@attrs.frozen(eq=False)
class Reuse:
    """Each field is None where nothing is reused.

    `results` serve `warm_start`: plain data by part of the fit, true for exactly the same rows.
    The other two serve `partial_fit`, and stay true as rows are added. `tallies` are the estimator's counts, and
    `cleared` says up to how many rows a column is known not to copy a pick.
    """

    results: dict[str, dict[Any, Any]] | None = None
    tallies: Tallies | None = None
    cleared: dict[tuple[int, int], float] | None = None

    def results_of(self, part: str) -> dict[Any, Any] | None:
        return None if self.results is None else self.results.setdefault(part, {})

    def remembered(self, part: str, key: Hashable, compute: Callable[[], Any]) -> Any:
        """What `compute` gives, from an earlier fit if possible."""
        if (results := self.results_of(part)) is None:
            return compute()
        if key not in results:
            results[key] = compute()
        return results[key]
