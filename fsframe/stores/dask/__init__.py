"""The store for Dask arrays and frames. Only a Dask table causes this package, and Dask, to be imported."""

from fsframe.stores.dask.columns import gather_vector
from fsframe.stores.dask.store import DaskStore

__all__ = ["DaskStore", "gather_vector"]
