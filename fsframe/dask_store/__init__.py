"""The store for Dask arrays and frames. Only a Dask table causes this package, and Dask, to be imported."""

from fsframe.dask_store.columns import gather_vector
from fsframe.dask_store.store import DaskStore

__all__ = ["DaskStore", "gather_vector"]
