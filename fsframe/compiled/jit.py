"""How kernels are compiled: without the GIL, cached on disk, and without reference counts."""

import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numba.core.decorators import njit

# Kernels never allocate, so numba's runtime and its atomic reference counts can stay out of their loops.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_compile: Any = functools.partial(njit, **_OPTIONS)


@functools.cache
def _digest(folder: Path) -> str:
    files = [*sorted(folder.glob("*.py")), Path(__file__).with_name("simd.py")]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files if file.is_file())).hexdigest()[:8]


def kernel(function: Callable[..., Any]) -> Any:
    """A compiled function that Python calls. Its helpers must lie in its own folder."""
    # numba's cache watches only the function's own file, so its name carries a digest of the others.
    function.__qualname__ += "_" + _digest(Path(function.__code__.co_filename).parent)
    try:
        return _compile(function, cache=True)
    except RuntimeError:  # no folder is writable, so compile in every process
        return _compile(function)


def helper(function: Callable[..., Any]) -> Any:
    """A compiled function that only kernels call."""
    return _compile(function, no_cpython_wrapper=True)


def inline(function: Callable[..., Any]) -> Any:
    """A helper for an inner loop, which must not cost a call."""
    return _compile(function, no_cpython_wrapper=True, forceinline=True)
