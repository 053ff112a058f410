"""Cross-validation for a search: the same folds for every subset, scored on a pool of threads."""

import contextlib
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from fsframe.base.digests import digest_of
from fsframe.base.errors import InputError
from fsframe.evaluators.base import Evaluator
from fsframe.evaluators.native_threads import limit_this_thread, one_native_thread
from fsframe.evaluators.split import Split
from fsframe.search.walk import Walk
from fsframe.stores.local import awaited
from fsframe.table import Column


class CrossValidation:
    def __init__(self, evaluator: Evaluator, walk: Walk, pool: ThreadPoolExecutor | None) -> None:
        self._walk, self._pool = walk, pool
        self._columns: dict[int, Column] = {}
        reuse = walk.info.reuse
        earlier = None if reuse.results is None else reuse.results_of(f"scores of {digest_of(evaluator)}")
        self._known: dict[tuple[int, ...], tuple[float, float]] = {} if earlier is None else earlier
        rows, seed = walk.info.view.ordered_rows, walk.random_state
        folds = [fold for fold in rows.folds(evaluator.cv, seed) if all(map(len, fold))]
        self._evaluator = evaluator.for_folds(walk.target, folds)
        self._splits = [Split.of(self._columns.__getitem__, walk.target, fold, seed, rows.weights) for fold in folds]
        self.metric = self._evaluator.metric(walk.target)
        if (cap := evaluator.max_rows) and any(len(side) > cap for fold in folds for side in fold):
            walk.notes.append(f"The evaluator used a sample of {cap} rows per fold (evaluator.max_rows).")

    def scores(self, subsets: Sequence[Sequence[int]]) -> list[tuple[float, float]]:
        """The mean score of each subset over the folds, and its standard error."""
        known, subsets = self._known, [self._walk.info.view.expanded(subset) for subset in subsets]
        missing = [tuple(subset) for subset in subsets if tuple(subset) not in known]
        known.update(zip(missing, self._computed(missing), strict=True))
        return [known[tuple(subset)] for subset in subsets]

    def _computed(self, subsets: Sequence[Sequence[int]]) -> list[tuple[float, float]]:
        if new := sorted({column for subset in subsets for column in subset} - self._columns.keys()):
            table = self._walk.table(new)
            self._columns.update({column: table.column(j) for j, column in enumerate(new)})
        jobs, score = [(split, subset) for subset in subsets for split in self._splits], self._evaluator.mean_score
        if self._pool:
            scores = np.array(list(map(awaited, [self._pool.submit(score, *job) for job in jobs])))
        else:
            scores = np.array([score(*job) for job in jobs])
        return [self._summary(row[np.isfinite(row)]) for row in scores.reshape(len(subsets), len(self._splits))]

    def _summary(self, scores: np.ndarray) -> tuple[float, float]:
        if not len(scores):
            raise InputError(
                f"The score of the evaluator {self._evaluator.name!r} is undefined on every fold: each lacks "
                "a class or an event, or has too few rows. Use fewer folds (evaluator.cv) or another evaluator.scoring."
            )
        return float(scores.mean()), float(scores.std(ddof=1) / np.sqrt(len(scores))) if len(scores) > 1 else 0.0


@contextlib.contextmanager
def cross_validation(evaluator: Evaluator, walk: Walk) -> Iterator[CrossValidation]:
    with one_native_thread(), contextlib.ExitStack() as stack:
        pool = None
        if walk.threads > 1:
            pool = ThreadPoolExecutor(walk.threads, initializer=limit_this_thread)
            stack.callback(pool.shutdown, cancel_futures=True)
        yield CrossValidation(evaluator, walk, pool)
