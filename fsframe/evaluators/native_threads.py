"""Holds BLAS and OpenMP to one thread while models are fitted side by side."""

import functools
from typing import Any


@functools.cache
def _libraries() -> Any:
    import sklearn.base  # noqa: F401  (loads the BLAS and OpenMP libraries that are to be limited)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def one_native_thread() -> Any:
    """Keeps BLAS and OpenMP from multiplying our own threads, and from changing a sum with their count."""
    return _libraries().limit(limits=1)
