"""Opens the user's table where it lives."""

from typing import Any

from fsframe.stores.base import Store
from fsframe.stores.local import LocalStore
from fsframe.table import as_table
from fsframe.table.containers import is_dask


def open_store(X: Any, categorical: Any, n_jobs: int | None) -> Store:
    if not is_dask(X):
        return LocalStore(as_table(X, categorical), n_jobs)
    from fsframe.stores.dask import DaskStore

    return DaskStore(X, categorical, n_jobs)


def in_memory(vector: Any) -> Any:
    """A target, or anything else with an entry per row, gathered from Dask if it lies there."""
    if not is_dask(vector):
        return vector
    from fsframe.stores.dask import gather_vector

    return gather_vector(vector)
