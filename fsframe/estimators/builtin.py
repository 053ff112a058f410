"""Registers the built-in estimators, through the hook that any plugin uses."""

from fsframe.component import Component
from fsframe.estimators.knn import Knn
from fsframe.hooks import hookimpl


@hookimpl
def fsframe_components() -> list[type[Component]]:
    return [Knn]
