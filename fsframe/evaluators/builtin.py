"""Registers the built-in components, through the hook that any plugin uses."""

from fsframe.component import Component
from fsframe.evaluators.classic import Forest, Knn, KnnNb, NaiveBayes, Svm
from fsframe.hooks import hookimpl


@hookimpl
def fsframe_components() -> list[type[Component]]:
    return [Svm, NaiveBayes, Knn, KnnNb, Forest]
