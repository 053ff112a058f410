"""Cross-validation for a search: the same folds for every subset, scored on a pool of threads."""

import contextlib
import functools
import numbers
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

import numpy as np

from fsframe.digests import digest_of
from fsframe.errors import InputError
from fsframe.evaluators.base import Evaluator
from fsframe.evaluators.folds import SORTING_COLUMNS, Fold, given_folds, group_codes, make_folds
from fsframe.evaluators.split import Split
from fsframe.table import Column

if TYPE_CHECKING:
    from fsframe.search.walk import Walk


@functools.cache
def _libraries() -> Any:
    import sklearn.base  # noqa: F401  (loads the BLAS and OpenMP libraries that are to be limited)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def one_native_thread() -> Any:
    """Keeps BLAS and OpenMP from multiplying our own threads, and from changing a sum with their count."""
    return _libraries().limit(limits=1)


def _folds(walk: "Walk", cv: Any) -> list[Fold]:
    info = walk.info
    if isinstance(cv, numbers.Real):
        # The leading columns put the rows in an order of their own without the whole table being read.
        leading = walk.picks + [leader.column for leader in walk.leaders(SORTING_COLUMNS)]
        return make_folds(walk.table(leading), walk.target, walk.groups, cv, walk.random_state)
    # The user's folds speak of the user's rows, of which copies may have been left out since.
    folds = given_folds(cv, info.whole_target, group_codes(walk.whole_groups, info.store.n_rows))
    if (rows := info.rows) is None:
        return folds
    return [(np.flatnonzero(np.isin(rows, train)), np.flatnonzero(np.isin(rows, test))) for train, test in folds]


class CrossValidation:
    def __init__(self, evaluator: Evaluator, walk: "Walk", pool: ThreadPoolExecutor | None) -> None:
        self._evaluator, self._walk, self._map = evaluator, walk, pool.map if pool else map
        self._columns: dict[int, Column] = {}
        kept = walk.info.kept(f"scores of {digest_of(evaluator)}") if walk.info.memory else None
        self._known: dict[tuple[int, ...], tuple[float, float]] = {} if kept is None else kept
        folds = _folds(walk, evaluator.cv)
        self._splits = [
            Split(self._columns.__getitem__, walk.target, *f, walk.random_state) for f in folds if all(map(len, f))
        ]
        if (cap := evaluator.max_rows) and any(split.capped(cap) is not split for split in self._splits):
            walk.notes.append(f"The evaluator used a sample of {cap} rows per fold (evaluator.max_rows).")

    def scores(self, subsets: Sequence[Sequence[int]]) -> list[tuple[float, float]]:
        """The mean score of each subset over the folds, and its standard error."""
        known = self._known
        missing = [tuple(subset) for subset in subsets if tuple(subset) not in known]
        known.update(zip(missing, self._computed(missing), strict=True))
        return [known[tuple(subset)] for subset in subsets]

    def _computed(self, subsets: Sequence[Sequence[int]]) -> list[tuple[float, float]]:
        if new := sorted({column for subset in subsets for column in subset} - self._columns.keys()):
            table = self._walk.table(new)
            self._columns.update({column: table.column(j) for j, column in enumerate(new)})
        jobs = [(split, subset) for subset in subsets for split in self._splits]
        scores = np.array(list(self._map(lambda job: self._evaluator.score(*job), jobs)))
        return [self._summary(row[np.isfinite(row)]) for row in scores.reshape(len(subsets), len(self._splits))]

    def _summary(self, scores: np.ndarray) -> tuple[float, float]:
        if not len(scores):
            raise InputError(
                f"The score of the evaluator {self._evaluator.name!r} is undefined on every fold: each lacks "
                "a class or has too few rows. Use fewer folds (evaluator.cv) or another evaluator.scoring."
            )
        return float(scores.mean()), float(scores.std(ddof=1) / np.sqrt(len(scores))) if len(scores) > 1 else 0.0


@contextlib.contextmanager
def cross_validation(evaluator: Evaluator, walk: "Walk") -> Iterator[CrossValidation]:
    with one_native_thread(), contextlib.ExitStack() as stack:
        pool = None
        if walk.threads > 1:  # OpenMP's limit belongs to a thread, so each worker sets its own
            pool = ThreadPoolExecutor(walk.threads, initializer=one_native_thread)
            stack.callback(pool.shutdown, cancel_futures=True)
        yield CrossValidation(evaluator, walk, pool)
