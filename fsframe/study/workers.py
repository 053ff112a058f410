"""Runs jobs in this process, in worker processes, or on the user's Dask cluster. Each job uses one core."""

import sys
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from fsframe.study.problems import Problem

Job = tuple[Any, ...]  # a Problem, then the function's other arguments

_WORTH_A_POOL = 2.0  # seconds: about what a worker process takes to start
_LARGE = 1_000_000  # cells


class Workers:
    """Small studies never leave this process, where they end before a pool would have started."""

    def __init__(self, count: int) -> None:
        self._count, self._started = count, time.perf_counter()

    def run(self, function: Callable[..., Any], jobs: Sequence[Job]) -> Iterator[tuple[int, Any]]:
        """Each job's position and result, as it finishes."""
        if jobs and (client := _active_client()) is not None:
            yield from _on_cluster(client, function, jobs)
            return
        for position, job in enumerate(jobs):
            if self._wants_pool(job[0]) and position < len(jobs) - 1:
                from joblib import Parallel, delayed

                pool = Parallel(self._count, return_as="generator_unordered", batch_size=1)
                yield from pool(delayed(_numbered)(i, function, *jobs[i]) for i in range(position, len(jobs)))
                return
            yield position, function(*job)

    def _wants_pool(self, problem: Problem) -> bool:
        is_large = problem.table.n_rows * problem.table.n_columns > _LARGE
        return self._count > 1 and (is_large or time.perf_counter() - self._started > _WORTH_A_POOL)


def _numbered(position: int, function: Callable[..., Any], *arguments: Any) -> tuple[int, Any]:
    return position, function(*arguments)


def _itself(problem: Problem) -> Problem:
    return problem


def _active_client() -> Any:
    try:
        return sys.modules["distributed"].default_client()
    except (KeyError, ValueError):
        return None


def _on_cluster(client: Any, function: Callable[..., Any], jobs: Sequence[Job]) -> Iterator[tuple[int, Any]]:
    from distributed import as_completed

    # As tasks, which the scheduler can run again. Scattered data would die with its worker.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        shared = {each: client.submit(_itself, each, pure=False) for each in dict.fromkeys(job[0] for job in jobs)}
    futures = [
        client.submit(_numbered, position, function, shared[problem], *rest, pure=False)
        for position, (problem, *rest) in enumerate(jobs)
    ]
    try:
        for future in as_completed(futures):
            yield future.result()
    finally:
        client.cancel([*futures, *shared.values()])
