"""Opens the user's table where it lives."""

import contextlib
from collections.abc import Iterator
from typing import Any

from fsframe.parallel import LocalStore, Store
from fsframe.settings import Settings
from fsframe.table import Target, as_table, as_target
from fsframe.table.containers import is_dask


@contextlib.contextmanager
def open_store(X: Any, y: Any, settings: Settings) -> Iterator[tuple[Store, Target]]:
    with contextlib.closing(_store(X, settings)) as store:
        yield store, as_target(_in_memory(y), store.n_rows, settings.task)


def _store(X: Any, settings: Settings) -> Store:
    if not is_dask(X):
        return LocalStore(as_table(X, settings.categorical), settings.n_jobs)
    from fsframe.dask_store import DaskStore

    return DaskStore(X, settings.categorical, settings.n_jobs)


def _in_memory(y: Any) -> Any:
    if not is_dask(y):
        return y
    from fsframe.dask_store import gather_vector

    return gather_vector(y)
