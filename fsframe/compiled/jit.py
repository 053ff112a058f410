"""How kernels are compiled: without the GIL, cached on disk, and without reference counts."""

import contextlib
import functools
import gc
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numba.core import entrypoints
from numba.core.caching import FunctionCache
from numba.core.decorators import njit

# Kernels never allocate, so numba's runtime and its atomic reference counts can stay out of their loops.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_compile: Any = functools.partial(njit, **_OPTIONS)

# numba looks for extensions once, and raises if any installed package has malformed entry points.
with contextlib.suppress(Exception):
    entrypoints.init_all()


class _Cache(FunctionCache):
    """A cache only saves time, so a file that is damaged or cannot be written is a miss and not an error."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # unpickling can raise anything
            with contextlib.suppress(OSError):
                self.flush()  # so that the new code can be saved
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(Exception):
            super().save_overload(sig, data)


@functools.cache
def _digest(folder: Path) -> str:
    files = [*sorted(folder.glob("*.py")), Path(__file__).with_name("simd.py")]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files if file.is_file())).hexdigest()[:8]


def _without_collecting(compile_for: Callable[[Any], Any], signature: Any) -> Any:
    """Compiling makes millions of objects, and looking through them for garbage would add a fifth to its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        return compile_for(signature)
    finally:
        if was_enabled:
            gc.enable()


def kernel(function: Callable[..., Any]) -> Any:
    """A compiled function that Python calls. Its helpers must lie in its own folder."""
    # numba's cache watches only the function's own file, so its name carries a digest of the others.
    function.__qualname__ += "_" + _digest(Path(function.__code__.co_filename).parent)
    compiled = _compile(function)
    compiled.compile = functools.partial(_without_collecting, compiled.compile)
    with contextlib.suppress(RuntimeError):  # no folder is writable, so compile in every process
        compiled._cache = _Cache(function)
    return compiled


def helper(function: Callable[..., Any]) -> Any:
    """A compiled function that only kernels call."""
    return _compile(function, no_cpython_wrapper=True)


def inline(function: Callable[..., Any]) -> Any:
    """A helper for an inner loop, which must not cost a call."""
    return _compile(function, no_cpython_wrapper=True, forceinline=True)


def merged(function: Callable[..., Any]) -> Any:
    """A helper with one caller. It is compiled as part of that, or LLVM would optimise all that it calls once more."""
    return _compile(function, inline="always")
