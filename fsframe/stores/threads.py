"""How many threads a fit may use."""

import functools
import os
from pathlib import Path


@functools.cache
def _quota() -> float:
    """A container's share of the processor, in cores."""
    try:
        limit, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        return max(1, round(int(limit) / int(period)))
    except (OSError, ValueError):
        return float("inf")


def thread_count(n_jobs: int | None) -> int:
    """Threads for `n_jobs`. Worker processes of joblib and Dask announce their share in the environment."""
    if n_jobs is not None and n_jobs > 0:
        return int(n_jobs)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    shares = [os.environ.get(name, "") for name in ("OMP_NUM_THREADS", "NUMBA_NUM_THREADS")]
    cores = int(min(cores, _quota(), *(int(share) for share in shares if share.isdigit())))
    return max(1, cores + 1 + (n_jobs or -1))
