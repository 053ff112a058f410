"""Registers the built-in estimators, through the hook that any plugin uses."""

from fsframe.component import Component
from fsframe.estimators.histogram import Histogram
from fsframe.estimators.knn import Knn
from fsframe.estimators.neighborhood import Neighborhood
from fsframe.hooks import hookimpl


@hookimpl
def fsframe_components() -> list[type[Component]]:
    return [Knn, Histogram, Neighborhood]
