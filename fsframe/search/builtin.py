"""Registers the built-in components, through the hook that any plugin uses."""

from fsframe.components.component import Component
from fsframe.components.hooks import hookimpl
from fsframe.search.all_relevant import AllRelevant
from fsframe.search.best_accuracy import BestAccuracy
from fsframe.search.floating import Floating
from fsframe.search.forward import Forward
from fsframe.search.shortlist import Shortlist


@hookimpl
def fsframe_components() -> list[type[Component]]:
    return [Forward, Floating, AllRelevant, BestAccuracy, Shortlist]
