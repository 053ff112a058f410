"""Opens the user's table where it lives."""

import contextlib
from collections.abc import Iterator
from typing import Any

from fsframe.parallel import LocalStore, Store
from fsframe.settings import Settings
from fsframe.table import Target, as_table, as_target


@contextlib.contextmanager
def open_store(X: Any, y: Any, settings: Settings) -> Iterator[tuple[Store, Target]]:
    with contextlib.closing(LocalStore(as_table(X, settings.categorical), settings.n_jobs)) as store:
        yield store, as_target(y, store.n_rows, settings.task)
