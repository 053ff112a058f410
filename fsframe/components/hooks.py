"""The one pluggy hook through which components arrive."""

from collections.abc import Iterable

import pluggy

from fsframe.components.component import Component

hookspec = pluggy.HookspecMarker("fsframe")
hookimpl = pluggy.HookimplMarker("fsframe")


@hookspec
def fsframe_components() -> Iterable[type[Component]]:  # type: ignore[empty-body]
    """Return the estimator, criterion, search and evaluator classes that this plugin offers."""
