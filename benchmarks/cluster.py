"""Selection on a Dask cluster of local worker processes: memory, scaling and traffic."""

import contextlib
import itertools
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.harness import duration, seconds
from fsframe import Selector
from fsframe.search.forward import Forward

# One worker has it all, because each process spends about 400 MB on its libraries.
MEMORY_LIMIT = 1_100_000_000
LARGE = 400_000, 1050  # 3.4 GB of float64
FILES = 8
METHODS = {"default": ("knn", "mcjmi"), "histogram `jmi`": ("histogram", "jmi")}


@contextlib.contextmanager
def workers(count, threads=1, memory_limit=0):
    from distributed import Client, LocalCluster

    with (
        LocalCluster(
            n_workers=count,
            threads_per_worker=threads,
            memory_limit=memory_limit,
            processes=True,
            host="127.0.0.1",
            dashboard_address=None,
            worker_dashboard_address=None,
        ) as started,
        Client(started) as client,
    ):
        yield client


def write(folder, rows, columns):
    """Parquet files in which the first five columns tell the class. Returns their size in bytes."""
    import pyarrow
    import pyarrow.parquet

    rng = np.random.default_rng(0)
    for part in range(FILES):
        X = rng.random((columns, rows // FILES))
        named = {f"x{j}": column for j, column in enumerate(X)} | {"y": X[:5].sum(axis=0) > 2.5}
        path = Path(folder, f"{part}.parquet")
        pyarrow.parquet.write_table(pyarrow.table(named), path, compression="none", use_dictionary=False)
    return sum(path.stat().st_size for path in Path(folder).iterdir())


def read(folder):
    """As `fsframe select --scheduler` does."""
    from fsframe.files.arrow import read_parquet_lazily
    from fsframe.files.request import Request

    frame = read_parquet_lazily(Request(folder)).data
    return frame[list(frame.columns[:-1])], frame["y"]


def megabytes(count):
    return f"{count / 1e6:,.0f} MB" if count >= 1e8 else f"{count / 1e6:.3g} MB"


def peak_memory():
    """Linux only. `getrusage` would report the peak of the process that started the worker."""
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024


def traffic(client):
    """Bytes so far: over the loopback interface, where every message goes, and from worker to worker."""
    import psutil

    received = client.run(lambda dask_worker: sum(each["total"] for each in dask_worker.transfer_incoming_log))
    return psutil.net_io_counters(pernic=True)["lo"].bytes_sent, sum(received.values())


def watched_fit(client, X, y, method, picks):
    """The fit, and the time and traffic so far at its start and after each pick."""
    marks = []

    def mark():
        marks.append((time.perf_counter(), *traffic(client)))

    class Watched(Forward):
        def run(self, walk):
            while len(walk.steps) < picks and walk.advance():
                mark()
            return walk.picks, "reached the count"

    mark()
    fitted = Selector(*METHODS[method], Watched(), n_features_to_select=picks).fit(X, y)
    return fitted, np.array(marks)


def larger_than_memory(report):
    report.section(
        "A Parquet folder of {:,} x {:,} on a two-thread worker of {}: 8 picks".format(*LARGE, megabytes(MEMORY_LIMIT)),
        *("method", "size", "to the memory limit", "the worker's peak", "to the first pick", "each step"),
    )
    with tempfile.TemporaryDirectory() as folder:
        size = write(folder, *LARGE)
        for method in METHODS:
            with workers(1, 2, MEMORY_LIMIT) as client:
                processes = set(client.nthreads())
                fitted, marks = watched_fit(client, *read(folder), method, 8)
                peak = max(client.run(peak_memory).values())
                if set(client.nthreads()) != processes:
                    report.missed.append(f"larger than memory, {method}: a worker ran out of memory and was restarted")
            if sorted(fitted.selected_[:5]) != list(range(5)):
                report.missed.append(f"larger than memory, {method}: the picks were {fitted.selected_names_}")
            times, ratio = np.diff(marks[:, 0]), report.ratio("data to memory", size / MEMORY_LIMIT, 3)
            report.row(
                method, megabytes(size), ratio, megabytes(peak), duration(times[0]), duration(np.median(times[1:]))
            )


def scaling(report):
    report.section("One-thread workers: 5 picks of 50,000 x 800", "method", "one", "two", "ratio")
    with tempfile.TemporaryDirectory() as folder:
        write(folder, 50_000, 800)
        for label, parts in [("default", ()), ("knn `jmi`", ("knn", "jmi"))]:
            selector, times = Selector(*parts, n_features_to_select=5), []
            for count in (1, 2):
                with workers(count):
                    times.append(seconds(lambda own=selector: own.fit(*read(folder)), 3))
            report.row(label, *map(duration, times), report.ratio(f"two workers, {label}", times[0] / times[1], 1.6))


def bytes_per_step(report):
    report.section(
        "Bytes moved in a step, on two workers",
        *("table", "method", "the table", "one column", "all traffic", "of that, between workers"),
    )
    with workers(2) as client:
        for (rows, columns), method in itertools.product([(25_000, 40), (25_000, 400), (200_000, 40)], METHODS):
            with tempfile.TemporaryDirectory() as folder:
                size = write(folder, rows, columns)
                marks = watched_fit(client, *read(folder), method, 6)[1]
            moved = np.median(np.diff(marks[1:, 1:], axis=0), axis=0)
            report.row(f"{rows:,} x {columns:,}", method, *map(megabytes, [size, 8 * rows, *moved]))


def cluster(report):
    larger_than_memory(report)
    scaling(report)
    bytes_per_step(report)
