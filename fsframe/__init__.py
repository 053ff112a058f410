"""Feature selection by mutual information, from swappable parts."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fsframe.component import Component as Component
    from fsframe.criteria.base import Criterion as Criterion
    from fsframe.criteria.base import PairCriterion as PairCriterion
    from fsframe.errors import InputError as InputError
    from fsframe.estimators.base import Estimator as Estimator
    from fsframe.estimators.base import Probe as Probe
    from fsframe.evaluators.base import Evaluator as Evaluator
    from fsframe.evaluators.crossval import cross_validation as cross_validation
    from fsframe.evaluators.split import Split as Split
    from fsframe.hooks import hookimpl as hookimpl
    from fsframe.information import Information as Information
    from fsframe.measures import mutual_information as mutual_information
    from fsframe.registry import builder as builder
    from fsframe.registry import register as register
    from fsframe.search.base import Search as Search
    from fsframe.search.walk import Walk as Walk
    from fsframe.selector import Selector as Selector
    from fsframe.study import compare as compare
    from fsframe.table import Column as Column
    from fsframe.table import Table as Table
    from fsframe.validation import Range as Range

__version__ = "0.1.0"

# Imported on first use: scikit-learn and numba take seconds, and `fsframe --help` needs neither.
_HOMES = {
    "Column": "table",
    "Component": "component",
    "Criterion": "criteria.base",
    "Estimator": "estimators.base",
    "Evaluator": "evaluators.base",
    "Information": "information",
    "InputError": "errors",
    "PairCriterion": "criteria.base",
    "Probe": "estimators.base",
    "Range": "validation",
    "Search": "search.base",
    "Selector": "selector",
    "Split": "evaluators.split",
    "Table": "table",
    "Walk": "search.walk",
    "builder": "registry",
    "compare": "study",
    "cross_validation": "evaluators.crossval",
    "hookimpl": "hooks",
    "mutual_information": "measures",
    "register": "registry",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'fsframe' has no attribute {name!r}")
    return getattr(importlib.import_module(f"fsframe.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
