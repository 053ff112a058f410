"""How kernels are compiled: without the GIL, cached on disk, and without reference counts."""

from collections.abc import Callable
from typing import Any

import numba

# Kernels never allocate, so numba's runtime and its atomic reference counts can stay out of their loops.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def kernel(function: Callable[..., Any]) -> Any:
    """A compiled function that Python calls. Its helpers belong in its file: the cache watches no other."""
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # no folder is writable, so compile in every process
        return numba.njit(**_OPTIONS)(function)


def helper(function: Callable[..., Any]) -> Any:
    """A compiled function that only kernels call."""
    return numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function)


def inline(function: Callable[..., Any]) -> Any:
    """A helper for an inner loop, which must not cost a call."""
    return numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function)
