"""The two units of work: rank the columns on training rows, and score subsets on test rows.

Both return plain data, which can cross processes and be stored.
"""

import contextlib
import time
from collections.abc import Sequence
from typing import Any, TypedDict

import attrs
import numpy as np

from fsframe.base.errors import InputError
from fsframe.base.plain import plain
from fsframe.evaluators.base import Evaluator, repeatable
from fsframe.evaluators.encoding import filled, scaled
from fsframe.evaluators.native_threads import one_native_thread
from fsframe.evaluators.split import Split
from fsframe.evaluators.weights import weighing_present, without_classes
from fsframe.fitting.fit import select
from fsframe.fitting.settings import Settings
from fsframe.study.methods import Method
from fsframe.study.problems import Problem
from fsframe.table import Column, Table, Target, positions

_warmed: set[tuple[type, type]] = set()


class Picks(TypedDict):
    """Columns, best first. The method keeps the first `kept`; the first `unordered` have no order."""

    order: list[int]
    kept: int
    unordered: int
    seconds: float
    inner_score: float | None
    trace: list[dict[str, Any]]


def subset(ranking: Picks, count: int | None) -> tuple[int, ...] | None:
    """The first `count` picks, or as many as there are. None asks for those that the method keeps."""
    count = ranking["kept"] if count is None else count
    return tuple(sorted(ranking["order"][:count])) if count >= ranking["unordered"] else None


def rank(problem: Problem, split: int | None, method: Method, seed: int | None) -> Picks:
    table, target, groups = problem.training(split)
    if target.values.min() == target.values.max():  # nothing to learn, so any column does as well as another
        return Picks(order=[0], kept=1, unordered=0, seconds=0.0, inner_score=None, trace=[])
    try:
        with one_native_thread():
            if isinstance(method.how, Settings):
                return _our_ranking(table, target, groups, _asked(method.how, problem, target))
            rows = slice(None) if split is None else problem.folds[split][0]
            return _their_ranking(table, problem.target, rows, method.how, seed)
    except ValueError as error:
        raise InputError(f"{method.label} failed on {problem.name}: {error}") from error


def score(
    problem: Problem,
    split: int,
    wanted: Sequence[tuple[Evaluator, Sequence[Sequence[int]]]],
    seed: int | None,
) -> list[list[float]]:
    """For each evaluator, the score of each of its subsets."""
    rows = Split(problem.table.column, problem.target, *problem.folds[split], seed)
    with one_native_thread():
        return [[e.score(rows, each) for each in subsets] for e, subsets in wanted]


def _asked(settings: Settings, problem: Problem, training: Target) -> Settings:
    """One thread, since splits run side by side, and a ranking long enough for every count."""
    changes: dict[str, Any] = {"n_jobs": 1, "verbose": False, "warm_start": False}
    absent = [label for label in problem.target.classes if label not in training.classes]
    changes["class_weight"] = without_classes(settings.class_weight, absent)
    if problem.counts and settings.search.nested and settings.n_features_to_select == "auto":
        forced, barred = (len(positions(getattr(settings, s), problem.table.names, s)) for s in ("include", "exclude"))
        changes["n_features_to_select"] = max(min(problem.counts[-1], problem.table.n_columns - barred), forced, 1)
    return attrs.evolve(settings, **changes)


def _our_ranking(table: Table, target: Target, groups: np.ndarray | None, settings: Settings) -> Picks:
    _warm_up(table, target, settings)
    start = time.perf_counter()
    selection = select(table, target, settings, groups=groups)
    seconds = time.perf_counter() - start
    order = [int(column) for column in selection.selected]
    trace = plain(selection.trace.to_records())
    inner = next((step.accuracy for step in reversed(selection.trace) if step.kept), None)
    return Picks(order=order, kept=len(order), unordered=0, seconds=seconds, inner_score=inner, trace=trace)


def _warm_up(table: Table, target: Target, settings: Settings) -> None:
    """Loads the compiled kernels on a few rows, so that the first method is not charged for it."""
    if (key := (type(settings.estimator), type(settings.criterion))) in _warmed:
        return
    _warmed.add(key)
    rows = np.unique(np.linspace(0, table.n_rows - 1, 60).astype(np.intp))
    brief = Settings(settings.estimator, settings.criterion, n_features_to_select=3, n_jobs=1)
    with contextlib.suppress(ValueError):  # a fault in the input shows again in the real fit
        select(table.take_rows(rows).take(slice(20)), target.take(rows), brief)


def _their_ranking(table: Table, target: Target, rows: np.ndarray | slice, selector: Any, seed: int | None) -> Picks:
    from sklearn.base import clone

    X = table.values
    if not (table.sparse and np.isfinite(X.data).all()):
        X = np.column_stack([_numbers(table.column(j)) for j in range(table.n_columns)])
    labels = target.for_models()
    selector = weighing_present(repeatable(clone(selector, safe=False), seed), labels, labels[rows])
    start = time.perf_counter()
    selector.fit(X, labels[rows])
    seconds = time.perf_counter() - start
    support = np.asarray(selector.get_support(), bool)
    kept, merit = int(support.sum()), _merit(selector, support)
    if merit is None:
        order, unordered = np.flatnonzero(support), kept
    else:
        order, unordered = np.lexsort((-np.nan_to_num(merit, nan=-np.inf), ~support)), 0
    return Picks(order=order.tolist(), kept=kept, unordered=unordered, seconds=seconds, inner_score=None, trace=[])


def _numbers(column: Column) -> np.ndarray:
    """One finite number per row, since a selector's answer must map back to the table's columns."""
    n_rows = len(column.values)
    return column.codes() if column.categorical else filled(scaled(column.values, n_rows, "none"), n_rows)


def _merit(selector: Any, support: np.ndarray) -> np.ndarray | None:
    """What a fitted scikit-learn selector thinks of each column, if it says."""
    if np.shape(scores := getattr(selector, "scores_", ())) == support.shape:
        return np.asarray(scores, float)
    model = getattr(selector, "estimator_", None)
    weights = getattr(model, "feature_importances_", getattr(model, "coef_", None))
    if weights is None:
        return None
    weights = np.abs(np.atleast_2d(weights)).sum(axis=0)
    if len(weights) == len(support):
        return weights
    if not hasattr(selector, "ranking_"):
        return None
    merit = -selector.ranking_.astype(float)  # elimination orders the dropped columns, and the model the rest
    merit[support] = weights
    return merit
