"""Where blocks of columns live and where work runs: on threads, or on Dask."""
