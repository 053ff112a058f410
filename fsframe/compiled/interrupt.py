"""Python cannot interrupt a kernel. So long kernels watch a flag, which is set once their result is unwanted."""

import contextlib
import threading
from collections.abc import Iterator

import numpy as np

_local = threading.local()
_NEVER = np.zeros(1, bool)


def stop_flag() -> np.ndarray:
    """The flag for the work on this thread."""
    return getattr(_local, "flag", _NEVER)


@contextlib.contextmanager
def watching(flag: np.ndarray) -> Iterator[None]:
    outer, _local.flag = stop_flag(), flag
    try:
        yield
    finally:
        _local.flag = outer
