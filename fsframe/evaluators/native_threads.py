"""Holds BLAS and OpenMP to one thread while models are fitted side by side."""

import contextlib
import functools
import threading
from collections.abc import Callable, Iterator
from typing import Any


@functools.cache
def _libraries() -> Any:
    import sklearn.base  # noqa: F401  (loads the BLAS and OpenMP libraries that are to be limited)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def limit_this_thread() -> Any:
    """Some limits, such as OpenMP's, belong to a thread, so each worker of a pool sets its own."""
    return _libraries().limit(limits=1)


class _ProcessLimit:
    """Other limits belong to the process. So of overlapping fits the first sets them, and the last lifts them."""

    def __init__(self) -> None:
        self._lock, self._holders = threading.Lock(), 0
        self._limits: list[Any] = []

    def __enter__(self) -> None:
        with self._lock:
            if not self._holders:
                _libraries()  # here, where a failed import can be raised
                _on_a_brief_thread(lambda: self._limits.append(limit_this_thread()))
            self._holders += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._holders -= 1
            if not self._holders:
                _on_a_brief_thread(self._limits.pop().restore_original_limits)


def _on_a_brief_thread(function: Callable[[], None]) -> None:
    """threadpoolctl ignores all other threads for as long as the one that set a limit is alive."""
    thread = threading.Thread(target=function)
    thread.start()
    thread.join()


_process_limit = _ProcessLimit()


@contextlib.contextmanager
def one_native_thread() -> Iterator[None]:
    """Keeps BLAS and OpenMP from multiplying our own threads, and from changing a sum with their count."""
    with _process_limit, limit_this_thread():
        yield
