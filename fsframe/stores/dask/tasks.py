"""Turns a function and its arguments into one Dask task."""

import functools
import pickle
import uuid
from collections.abc import Callable
from typing import Any

import attrs
import cloudpickle
import dask


@attrs.frozen(eq=False)
class Handle:
    """Stands for `open(source)`, where the source is a Delayed or a list of them.

    It is opened inside the task that needs it, so Dask never holds the opened value.
    """

    source: Any
    open: Callable[[Any], Any]


class Held:
    """A result with its true size. Dask takes an unknown object to be tiny, and would never spill it."""

    def __init__(self, value: Any) -> None:
        buffers: list[pickle.PickleBuffer] = []
        rest = cloudpickle.dumps(value, protocol=5, buffer_callback=buffers.append)
        self.value, self._size = value, len(rest) + sum(buffer.raw().nbytes for buffer in buffers)

    def __sizeof__(self) -> int:
        return self._size

    def get(self) -> Any:
        return self.value


@attrs.frozen(eq=False)
class _Call:
    """Hides plain arguments from Dask, which would search them for keys and collections."""

    function: Callable[..., Any]
    arguments: list[Any]
    holds: bool

    def run(self, *sources: Any) -> Any:
        waiting = iter(sources)
        result = self.function(
            *[each.open(next(waiting)) if isinstance(each, Handle) else each for each in self.arguments]
        )
        return Held(result) if self.holds else result


def itself(value: Any) -> Any:
    return value


def task(function: Callable[..., Any], arguments: tuple[Any, ...], holds: bool) -> Any:
    """A Delayed call. Its key is its own, so that fits on one cluster cannot release each other's work."""
    sources = [each.source for each in arguments if isinstance(each, Handle)]
    bare = [Handle(None, each.open) if isinstance(each, Handle) else each for each in arguments]
    # The scheduler learns how long tasks take by the words in their keys.
    words = getattr(function, "__name__", "call").strip("_<>").replace("_", "-")
    call = functools.partial(_Call.run, _Call(function, bare, holds))
    return dask.delayed(call, name="fsframe")(*sources, dask_key_name=f"fsframe-{words}-{uuid.uuid4().hex}")
