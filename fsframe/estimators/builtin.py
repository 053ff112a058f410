"""Registers the built-in estimators, through the hook that any plugin uses."""

from fsframe.components.component import Component
from fsframe.components.hooks import hookimpl
from fsframe.estimators.histogram import Histogram
from fsframe.estimators.knn import Knn
from fsframe.estimators.neighborhood_counts import Neighborhood
from fsframe.estimators.predictive import Predictive
from fsframe.estimators.separation import Separation


@hookimpl
def fsframe_components() -> list[type[Component]]:
    return [Knn, Histogram, Neighborhood, Predictive, Separation]
