"""Registers the built-in components, through the hook that any plugin uses."""

from fsframe.components.component import Component
from fsframe.components.hooks import hookimpl
from fsframe.evaluators.classic import Boosted, Forest, Knn, KnnNb, Linear, NaiveBayes, Svm
from fsframe.evaluators.model import ModelEvaluator


@hookimpl
def fsframe_components() -> list[type[Component]]:
    return [Svm, NaiveBayes, Knn, KnnNb, Forest, Boosted, Linear, ModelEvaluator]
