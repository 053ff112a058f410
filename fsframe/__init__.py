"""Feature selection by mutual information, from swappable parts."""

import importlib
import sys
from typing import TYPE_CHECKING, Any

from fsframe.base.version import __version__ as __version__
from fsframe.fitting import version_1_modules

if TYPE_CHECKING:
    from fsframe.base.errors import InputError as InputError
    from fsframe.components.component import Component as Component
    from fsframe.components.hooks import hookimpl as hookimpl
    from fsframe.components.registry import builder as builder
    from fsframe.components.registry import register as register
    from fsframe.components.validation import Range as Range
    from fsframe.criteria.base import Criterion as Criterion
    from fsframe.criteria.base import PairCriterion as PairCriterion
    from fsframe.criteria.ranking import Leader as Leader
    from fsframe.criteria.ranking import Ranking as Ranking
    from fsframe.estimators.base import Estimator as Estimator
    from fsframe.estimators.base import Probe as Probe
    from fsframe.evaluators.base import Evaluator as Evaluator
    from fsframe.evaluators.split import Split as Split
    from fsframe.information.judge import Judge as Judge
    from fsframe.information.questions import Information as Information
    from fsframe.measures import interactions as interactions
    from fsframe.measures import mutual_information as mutual_information
    from fsframe.search.auto_count import auto_count as auto_count
    from fsframe.search.base import Search as Search
    from fsframe.search.cross_validation import cross_validation as cross_validation
    from fsframe.search.walk import Walk as Walk
    from fsframe.selector import Selector as Selector
    from fsframe.study import compare as compare
    from fsframe.table import Column as Column
    from fsframe.table import Table as Table

sys.meta_path.append(version_1_modules.Finder())

# Imported on first use: scikit-learn and numba take seconds, and `fsframe --help` needs neither.
_HOMES = {
    "Column": "table",
    "Component": "components.component",
    "Criterion": "criteria.base",
    "Estimator": "estimators.base",
    "Evaluator": "evaluators.base",
    "Information": "information.questions",
    "InputError": "base.errors",
    "Judge": "information.judge",
    "Leader": "criteria.ranking",
    "PairCriterion": "criteria.base",
    "Probe": "estimators.base",
    "Range": "components.validation",
    "Ranking": "criteria.ranking",
    "Search": "search.base",
    "Selector": "selector",
    "Split": "evaluators.split",
    "Table": "table",
    "Walk": "search.walk",
    "auto_count": "search.auto_count",
    "builder": "components.registry",
    "compare": "study",
    "cross_validation": "search.cross_validation",
    "hookimpl": "components.hooks",
    "interactions": "measures",
    "mutual_information": "measures",
    "register": "components.registry",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'fsframe' has no attribute {name!r}")
    return getattr(importlib.import_module(f"fsframe.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
