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
from fsframe.evaluators.weights import drawn, weighing_present, without_classes
from fsframe.fitting.fit import pick_range, select
from fsframe.fitting.settings import Settings
from fsframe.study.methods import Method
from fsframe.study.problems import Problem
from fsframe.table import Column, Table, Target
from fsframe.table.rows import Rows
from fsframe.table.targets import Several, Survival

_warmed: set[tuple[type, type]] = set()


class Picks(TypedDict):
    """Columns, best first, and where in them each pick `ends`: a group of columns is one pick.

    The method keeps the first `kept` picks. The first `unordered` have no order.
    """

    order: list[int]
    ends: list[int]
    kept: int
    unordered: int
    seconds: float
    inner_score: float | None
    trace: list[dict[str, Any]]


def leading(ranking: Picks, count: int) -> list[int]:
    """The columns of the first `count` picks, or of as many as there are."""
    return ranking["order"][: max(ranking["ends"][:count], default=0)]


def subset(ranking: Picks, count: int | None) -> tuple[int, ...] | None:
    """The same as a set, if that is known. None asks for the picks that the method keeps."""
    count = ranking["kept"] if count is None else count
    return tuple(sorted(leading(ranking, count))) if count >= ranking["unordered"] else None


def rank(problem: Problem, split: int | None, method: Method, seed: int | None) -> Picks:
    table, rows = problem.training(split)
    if (target := _learnable(rows.target)) is None:  # any column does as well as another
        return _one_by_one([0], 1, 0, 0.0)
    try:
        with one_native_thread():
            if isinstance(method.how, Settings):
                settings, is_shown = _asked(method.how, problem, target), not split  # a report shows the first fit
                return _our_ranking(table, attrs.evolve(rows, target=target), settings, is_shown)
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
    rows = Split.of(problem.table.column, problem.target, problem.folds[split], seed, problem.weights)
    with one_native_thread():
        return [[e.mean_score(rows, each) for each in subsets] for e, subsets in wanted]


def _learnable(target: Target) -> Target | None:
    """What of the target still varies in the training rows."""
    if isinstance(target, Survival):
        return target if target.events.any() else None
    parts = [part for part in target.parts if _varying(part.values) is not None]
    return None if not parts else Several.of(parts) if isinstance(target, Several) else target


def _varying(values: np.ndarray | None) -> np.ndarray | None:
    return None if values is None or values.min() == values.max() else values


def _asked(settings: Settings, problem: Problem, training: Target) -> Settings:
    """One thread, since splits run side by side, and a ranking long enough for every count."""
    changes: dict[str, Any] = {"n_jobs": 1, "verbose": False, "warm_start": False}
    absent = [label for label in problem.target.classes if label not in training.classes]
    changes["class_weight"] = without_classes(settings.class_weight, absent)
    if problem.counts and settings.search.nested and settings.n_features_to_select == "auto":
        forced, possible = pick_range(settings, problem.table, problem.rows)
        changes["n_features_to_select"] = max(min(problem.counts[-1], possible), forced, 1)
    return attrs.evolve(settings, **changes)


def _our_ranking(table: Table, rows: Rows, settings: Settings, explains: bool) -> Picks:
    _warm_up(table, rows.target, settings)
    # With two groups, or two times, the training rows have one. Nothing then lies between groups, or drifts.
    groups, times = _varying(rows.groups), _varying(rows.time)
    start = time.perf_counter()
    selection = select(
        table, rows.target, settings, None, explains, groups=groups, time=times, sample_weight=rows.weights
    )
    seconds = time.perf_counter() - start
    steps = {step.column: step for step in selection.trace if step.kept}
    order = selection.selected.tolist()
    ends = [place + len(steps[j].members or [j]) for place, j in enumerate(order) if j in steps]
    inner = next((step.accuracy for step in reversed(steps.values())), None)
    trace = plain(selection.trace.to_records())
    return Picks(order=order, ends=ends, kept=len(ends), unordered=0, seconds=seconds, inner_score=inner, trace=trace)


def _one_by_one(order: list[int], kept: int, unordered: int, seconds: float) -> Picks:
    ends = list(range(1, len(order) + 1))
    return Picks(order=order, ends=ends, kept=kept, unordered=unordered, seconds=seconds, inner_score=None, trace=[])


def _warm_up(table: Table, target: Target, settings: Settings) -> None:
    """Loads the compiled kernels on a few rows, so that the first method is not charged for it."""
    if (key := (type(settings.estimator), type(settings.criterion))) in _warmed:
        return
    _warmed.add(key)
    rows = np.unique(np.linspace(0, table.n_rows - 1, 60).astype(np.intp))
    brief = Settings(settings.estimator, settings.criterion, n_features_to_select=3, n_jobs=1)
    with contextlib.suppress(ValueError):  # a fault in the input shows again in the real fit
        select(table.take_rows(rows).take(slice(20)), target.take(rows), brief)


def _their_ranking(table: Table, target: Target, rows: Rows, selector: Any, seed: int | None) -> Picks:
    """Few selectors take weights, so all get a sample that stands for them."""
    from sklearn.base import clone

    sample = np.arange(len(rows)) if rows.weights is None else drawn(rows.target.values, rows.weights)
    table = table if rows.weights is None else table.take_rows(sample)
    X = table.values
    if not (table.sparse and np.isfinite(X.data).all()):
        X = np.column_stack([_numbers(table.column(j)) for j in range(table.n_columns)])
    every_label = target.for_models()
    labels = every_label[rows.in_table(sample)]
    selector = weighing_present(repeatable(clone(selector, safe=False), seed), every_label, labels)
    start = time.perf_counter()
    selector.fit(X, labels)
    seconds = time.perf_counter() - start
    support = np.asarray(selector.get_support(), bool)
    kept, merit = int(support.sum()), _merit(selector, support)
    if merit is None:
        order, unordered = np.flatnonzero(support), kept
    else:
        order, unordered = np.lexsort((-np.nan_to_num(merit, nan=-np.inf), ~support)), 0
    return _one_by_one(order.tolist(), kept, unordered, seconds)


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
