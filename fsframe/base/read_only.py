"""A list that others may read but not change."""

from typing import Any, NoReturn, TypeVar

T = TypeVar("T")


class ReadOnlyList(list[T]):
    """Slices and sums are ordinary lists, so `picks + [f]` and `picks[:-1]` work as usual."""

    def _refuse(self, *arguments: Any, **keywords: Any) -> NoReturn:
        raise TypeError("This list cannot be changed in place. To go on from other picks, call walk.restart(columns).")

    append = extend = insert = pop = remove = clear = sort = reverse = _refuse
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse  # type: ignore[assignment]

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)
