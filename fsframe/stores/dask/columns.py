"""Reads whole columns out of a Dask array or frame, however it is chunked."""

import functools
import re
from collections.abc import Sequence
from typing import Any

import dask
import numpy as np
import pandas as pd
from dask.utils import key_split

from fsframe.base.errors import InputError
from fsframe.stores.dask.tasks import Handle
from fsframe.table import Table, as_table
from fsframe.table.containers import check_shape, is_dask_array, is_date, is_frame, mask_of, with_known_chunks
from fsframe.table.naming import check_names

# By Dask's names for the steps. An array's own "shuffle-taker" and "rechunk" steps keep a fixed order.
_FRAME_SHUFFLE = re.compile(r"(disk|task|simple|p2p)shuffle|hashjoinp2p")


class Columns:
    """A Dask table's shape and names, and recipes for reading its columns."""

    names: Sequence[str]
    dates: Sequence[int] = ()

    def __init__(self, X: Any, categorical: Any) -> None:
        _check_row_order(X, "X")
        if is_frame(X):
            self.names = check_names(X.columns)
            self.dates = [j for j, dtype in enumerate(X.dtypes) if is_date(dtype, None, j)]
            # len(X) would read all the columns of a partition, which might not fit in a worker.
            lengths = map(dask.delayed(len), X[list(X.columns[:1])].to_delayed())
            shape = (sum(dask.compute(*lengths)), len(self.names))
            check_shape(shape)
        else:
            X = with_known_chunks(X) if is_dask_array(X) else X
            shape = X.shape
            check_shape(shape)
            self.names = Table(np.empty((0, shape[1])), np.empty(0)).names
        self._X, self.n_rows = X, int(shape[0])
        self._marked = mask_of(categorical, self.names)

    def block(self, start: int, stop: int, shares_chunks: bool = False) -> Handle:
        """These columns as a Table.

        With `shares_chunks`, blocks that cut the same chunk of an array read it once between them. The
        pieces then wait in memory until their block's turn, which needs workers that can spill.
        """
        if is_frame(self._X):
            parts = self._X[list(self._X.columns[start:stop])].to_delayed()
        else:
            whole = self._X[:, start:stop].rechunk(-1, method="tasks")
            parts = whole.to_delayed(optimize_graph=not shares_chunks).ravel()
        return Handle(list(parts), functools.partial(_as_block, self.n_rows, self._marked[start:stop]))


def gather_vector(y: Any) -> Any:
    """A Dask target, in this process."""
    _check_row_order(y, "y")
    if is_dask_array(y):
        return y.compute()
    frame = y if is_frame(y) else y.to_frame()
    return _joined(dask.compute(*frame.to_delayed()))


def _check_row_order(data: Any, name: str) -> None:
    """Columns are read apart, and a frame's shuffle leaves their rows in another order each time."""
    if is_dask_array(data):
        steps = set(map(key_split, data.__dask_graph__()))
    else:
        steps = {type(step).__name__.lower() for step in data.optimize(fuse=False).expr.walk()}
    if any(map(_FRAME_SHUFFLE.search, steps)):
        raise InputError(
            f"{name} comes from a shuffle (a merge, sort or set_index), so its rows have no fixed order. "
            "Write the frame to Parquet and read it back, or persist() it before taking X and y from it."
        )


def _as_block(n_rows: int, marked: np.ndarray, parts: list[Any]) -> Table:
    table = as_table(_joined(parts), marked)
    if table.n_rows != n_rows:
        raise InputError(f"X changed while it was read: it had {n_rows} rows, and now has {table.n_rows}.")
    return table


def _joined(parts: Sequence[Any]) -> Any:
    """Partitions as one frame. Each may have categories of its own, and an empty one any types at all."""
    parts = [part for part in parts if part.shape[0]] or parts[:1]
    if len(parts) == 1:
        return parts[0]
    frame = pd.concat(parts, ignore_index=True)
    for (label, dtype), joined in zip(parts[0].dtypes.items(), frame.dtypes, strict=True):
        if isinstance(dtype, pd.CategoricalDtype) and not isinstance(joined, pd.CategoricalDtype):
            if dtype.ordered:
                raise InputError(
                    f"The ordered categories of {label!r} differ between partitions, so their order is "
                    "unknown. Give it one CategoricalDtype with astype."
                )
            frame[label] = frame[label].astype("category")
    return frame
