"""Conformance checks for the authors of components. Every built-in passes them."""

import contextlib
from collections.abc import Iterator
from typing import Any

import attrs
import cloudpickle
import numpy as np
import scipy.sparse

from fsframe.base.errors import InputError
from fsframe.components import registry
from fsframe.components.component import Component
from fsframe.components.validation import check_value, hints
from fsframe.criteria.base import Criterion, PairCriterion
from fsframe.estimators.base import Estimator
from fsframe.evaluators.base import Evaluator
from fsframe.evaluators.split import Split
from fsframe.fitting.fit import select
from fsframe.fitting.selection import Selection
from fsframe.fitting.settings import Settings
from fsframe.information.questions import Information
from fsframe.stores.local import LocalStore
from fsframe.stores.view import View
from fsframe.table import Column, Table, Target, as_target
from fsframe.table.rows import Rows

__all__ = ["ConformanceError", "check_component"]

_ROWS = 240
_NAMES = ["noise", "signal", "text noise", "text signal", "ties", "gaps", "constant", "empty", "key"]
_NOISE, _SIGNAL, _TEXT_NOISE, _TEXT_SIGNAL, _TIES = range(5)
_ALL = np.arange(len(_NAMES))
_TASKS = ("classification", "regression")


class ConformanceError(AssertionError):
    """A component broke a rule. The message names both."""


def check_component(component: Component | type[Component], estimator: Any = None) -> None:
    """Raise ConformanceError unless a component, or a class with its defaults, keeps the rules of its kind.

    The other kinds are run with `estimator`: by default, the first registered one that meets their needs.
    """
    cls = component if isinstance(component, type) else type(component)
    try:
        with _rule("be a class that can be registered"):
            registry.checked(cls)
        with _rule("have a default for each setting, or be checked as an instance"):
            part = component() if isinstance(component, type) else component
        _check_declaration(part)
        needs = {need for each in part.parts() for need in each.needs}
        with _rule("need only what an estimator provides"):
            measure = part if isinstance(part, Estimator) else _meeting(needs - set(_TASKS), estimator)
        for task in [task for task in _TASKS if task in needs] or _TASKS:
            table, target = _problem(task)
            if isinstance(part, Estimator):
                _check_estimates(part, table, target)
                _check_probe(part, table, target)
            elif isinstance(part, PairCriterion):
                _check_terms(part, _information(measure, table, target))
            elif isinstance(part, Evaluator):
                _check_scores(part, table, target)
            _check_selections(part, measure, table, target)
    except ConformanceError as error:
        raise ConformanceError(f"{cls.__name__} must {error}") from error.__cause__


@contextlib.contextmanager
def _rule(rule: str) -> Iterator[None]:
    """Names the rule in whatever goes wrong inside."""
    try:
        yield
    except ConformanceError as error:
        raise ConformanceError(f"{rule}, but {error}.") from None
    except Exception as error:
        raise ConformanceError(f"{rule}, but it raised {type(error).__name__}: {error}") from error


def _expect(holds: Any, otherwise: str) -> None:
    if not holds:
        raise ConformanceError(otherwise)


def _same(first: Any, second: Any) -> None:
    agree = np.shape(first) == np.shape(second) and np.allclose(first, second, rtol=0, atol=1e-6)
    _expect(agree, f"it gave {first} and then {second}")


def _meeting(needs: set[str], estimator: Any) -> Estimator:
    for spec in registry.names("estimator") if estimator is None else [estimator]:
        if needs <= set((found := registry.build("estimator", spec)).provides):
            return found
    raise ConformanceError(f"none that was tried provides {', '.join(sorted(needs))}")


def _problem(task: str) -> tuple[Table, Target]:
    rng = np.random.default_rng(0)
    y = np.arange(_ROWS) % 3 + (rng.uniform(-0.5, 0.5, _ROWS) if task == "regression" else 0.0)
    noise, guess = rng.normal(size=(4, _ROWS)), rng.integers(0, 3, (2, _ROWS))
    columns = [
        *(noise[0], y + 0.3 * noise[1], guess[0], np.where(rng.random(_ROWS) < 0.8, y.round(), guess[1])),
        *((y + 2 * noise[2]).round(), np.where(rng.random(_ROWS) < 0.2, np.nan, noise[3])),
        *(np.ones(_ROWS), np.full(_ROWS, np.nan), rng.permutation(_ROWS)),
    ]
    categorical = np.isin(_NAMES, ["text noise", "text signal", "key"])
    return Table(np.array(columns).T, categorical, _NAMES), as_target(y, _ROWS, task)


def _information(estimator: Estimator, table: Table, target: Target) -> Information:
    return Information(estimator, View(LocalStore(table, 1), Rows(target)))


def _shuffled(table: Table, target: Target) -> tuple[Table, Target]:
    rows = np.random.default_rng(1).permutation(_ROWS)
    return table.take_rows(rows), target.take(rows)


def _check_declaration(part: Component) -> None:
    with _rule("have a docstring, whose first line `fsframe list` shows"):
        _expect(part.summary(), "it has none")
    with _rule("be built again from its settings"):
        _expect(attrs.evolve(part).to_config() == part.to_config(), "they changed on the way")
    with _rule("check its settings against their annotations without failing"):
        for name in part.settings():
            for value in (None, "auto", 1):
                with contextlib.suppress(InputError):
                    check_value(name, value, hints(type(part))[name])
    with _rule("survive pickling, to reach worker processes"):
        cloudpickle.loads(cloudpickle.dumps(part))


def _check_estimates(estimator: Estimator, table: Table, target: Target) -> None:
    def relevance(table: Table, target: Column) -> np.ndarray:
        columns = map(table.column, range(table.n_columns))
        return np.array([estimator.mutual_information([column], target) for column in columns], np.float64)

    before = np.column_stack([table.values, target.values])
    with _rule("give a finite estimate for text, ties, gaps, constants and keys"):
        found = relevance(table, target)
        for other in (table.column(_NAMES.index(name)) for name in ("gaps", "text noise", "constant")):
            _expect(np.isfinite(relevance(table, other)).all(), "it did not with such a column as the target")
        _expect(np.isfinite(found).all(), f"it gave {dict(zip(_NAMES, found.tolist(), strict=True))}")
    with _rule("leave its input unchanged"):
        after = np.column_stack([table.values, target.values])
        _expect(np.array_equal(before, after, equal_nan=True), "it wrote to a column")
    with _rule("use no randomness"):
        _same(found, relevance(table, target))
    with _rule("ignore the order of the rows"):
        _same(found, relevance(*_shuffled(table, target)))
    with _rule("tell signal from noise"):
        noise, signal = found[[_NOISE, _TEXT_NOISE]], found[[_SIGNAL, _TEXT_SIGNAL]]
        _expect(abs(noise).max() < signal.min() / 2, f"noise got {noise} and signal {signal}")
    with _rule("answer in nats"):
        sent = np.arange(800) % 2.0
        received = np.where(np.arange(800) < 200, 1 - sent, sent)
        value = estimator.mutual_information([Column(received, True)], Column(sent, True))
        _expect(abs(value - 0.131) < 0.04, f"a bit flipped one time in four got {value:.3f}, not 0.131")


def _check_probe(estimator: Estimator, table: Table, target: Target) -> None:
    info = _information(estimator, table, target)
    estimator = info.answers.estimator
    with _rule("give a column the same answer in any batch"):
        block, probe = estimator.encode(table), estimator.probe(target)
        alone = np.array(probe.information(block, _ALL))
        _same(alone, np.concatenate([probe.information(block, _ALL[j : j + 1]) for j in _ALL]))
    with _rule("count the set as well as the candidate"):
        joint = probe.extend(table.column(_SIGNAL)).information(block, _ALL)
        _expect(np.isfinite(joint).all(), f"it gave {joint}")
        _expect(joint[_NOISE] > alone[_SIGNAL] / 3, f"signal and noise together got {joint[_NOISE]:.3f}")
    with _rule("leave a probe unchanged when it is extended"):
        _same(alone, probe.information(block, _ALL))
    if "entropy" in estimator.provides:
        with _rule('give entropies, as it provides "entropy"'):
            varied, constant = info.entropy(np.array([_TEXT_NOISE, _NAMES.index("constant")]))
            _expect(varied > constant + 0.5, f"three levels got {varied:.3f} and a constant {constant:.3f}")
    if "sparse" in estimator.provides:
        with _rule('treat a sparse table as a dense one, as it provides "sparse"'):
            sparse = attrs.evolve(table, values=scipy.sparse.csc_array(table.values))
            _same(alone, probe.information(estimator.encode(sparse), _ALL))


def _check_terms(criterion: PairCriterion, info: Information) -> None:
    f = _ALL[_TEXT_NOISE:]
    info = info.given([_SIGNAL])
    with _rule("give each candidate one term, never NaN"):
        terms = np.array(criterion.term(info, f, _SIGNAL), np.float64)
        _expect(terms.shape == f.shape and not np.isnan(terms).any(), f"{len(f)} candidates got {terms}")
    with _rule("give terms that do not depend on the other candidates"):
        _same(terms, np.concatenate([criterion.term(info, f[j : j + 1], _SIGNAL) for j in range(len(f))]))
    with _rule("give terms that do not depend on the other picks"):
        info = info.given([_SIGNAL, _NOISE])
        _same(terms, criterion.term(info, f, _SIGNAL))
    with _rule("keep its terms under its ceiling"):
        ceiling = criterion.ceiling(info, f)
        _expect((terms <= ceiling + 1e-9).all(), f"the terms were {terms} and the ceiling {ceiling}")


def _check_scores(evaluator: Evaluator, table: Table, target: Target) -> None:
    def score(*columns: int) -> float:
        split = Split(table.column, target, np.arange(_ROWS // 2), np.arange(_ROWS // 2, _ROWS), 0)
        return evaluator.score(split, columns)

    with _rule("give a finite score for no columns, and for text, ties, gaps and constants"):
        guess, everything = score(), score(*_ALL.tolist())
        _expect(np.isfinite([guess, everything]).all(), f"it gave {guess} and {everything}")
    with _rule("take its randomness from the split's seed"):
        _same(everything, score(*_ALL.tolist()))
    with _rule("score signal above noise, on the test rows"):
        noise, signal = score(_NOISE), score(_SIGNAL)
        _expect(noise < (guess + signal) / 2 < signal, f"noise got {noise:.3f} and signal {signal:.3f}")


def _check_selections(part: Component, estimator: Estimator, table: Table, target: Target) -> None:
    parts: dict[str, Any] = {"estimator": estimator, "criterion": "jmi", "search": "forward"}
    if isinstance(part, Evaluator):
        parts["search"] = {"name": "best_accuracy", "evaluator": part}
    else:
        parts[part.kind] = part

    def run(table: Table = table, target: Target = target, **changes: Any) -> Selection:
        settings = parts | {"n_features_to_select": 3, "exclude": ["key"], "n_jobs": 1} | changes
        return select(table, target, Settings.from_mapping(settings))

    with _rule("select from one to n_features_to_select different columns"):
        result = run()
        _expect(1 <= len(set(result.names)) == len(result.names) <= 3, f"3 gave {result.names}")
    with _rule("say why the search stopped"):
        _expect(isinstance(result.stop_reason, str) and result.stop_reason, f"it said {result.stop_reason!r}")
    with _rule("select the informative columns"):
        _expect({_SIGNAL, _TEXT_SIGNAL} & set(result.selected[:2].tolist()), f"it selected {result.names}")
        if isinstance(part, Criterion):  # the first pick may have been made by relevance alone
            second = run(include=[_NOISE], exclude=_NAMES[_TEXT_SIGNAL:]).selected[1]
            _expect(second == _SIGNAL, "it scored noise above signal at the second pick")
    with _rule("select the same on every run, on any number of threads"):
        again = run(n_jobs=2)
        _same([result.selected, result.scores], [again.selected, again.scores])
    with _rule("select the same whatever the order of the rows"):
        _same(result.selected, run(*_shuffled(table, target)).selected)
    with _rule("keep the columns of include"):
        names = run(include=[_NOISE, _TIES]).names
        _expect(names[:2] == ["noise", "ties"], f"including noise and ties gave {names}")
    with _rule("select the same with a column excluded as with it dropped"):
        dropped = run(table.take(_ALL[:-1]), exclude=None)
        _same([result.selected, result.scores], [dropped.selected, dropped.scores])
    if target.categorical and getattr(part, "takes_weights", True):
        with _rule("work with class_weight"):
            _expect(run(class_weight={0: 2}).names, "it selected nothing")
    with _rule('stop by itself under n_features_to_select="auto"'):
        _expect(run(n_features_to_select="auto").names, "it selected nothing")
