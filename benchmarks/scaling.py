"""How time and memory grow with rows, columns and threads."""

from functools import partial

import numpy as np
import scipy.sparse

from benchmarks.harness import duration, peak_bytes, seconds, table
from benchmarks.peers import fit
from fsframe import Column, Table
from fsframe.components import registry


def growth(report):
    report.section("Ten times the table, from 20,000 x 60", "work", "rows: time", "memory", "columns: time", "memory")
    cases = [("smooth", 2, "jmi", 5), ("tied", 2, "jmi", 5), ("smooth", 2, "mcjmi", "auto")]
    cases += [(kind, 0, "jmi", 5) for kind in ("smooth", "tied", "gappy")]
    for estimator in ("knn", "histogram"):
        for kind, classes, criterion, picks in cases:
            label = f"`{estimator}`, `{criterion}`, {picks} picks, {kind}, {'classes' if classes else 'regression'}"
            shapes, cells = [(20_000, 60), (200_000, 60), (20_000, 600)], []
            works = [partial(fit, *table(*shape, kind, classes), estimator, criterion, picks=picks) for shape in shapes]
            (time, memory), *larger = [(seconds(work, 0.5), peak_bytes(work)) for work in works]
            for more_time, more_memory in larger:
                cells += [
                    report.ratio(label, more_time / time, most=15),
                    report.ratio(label, more_memory / memory, most=11),
                ]
            report.row(label, *cells)


def threads(report):
    report.section("Two threads against one: `jmi`, 10 picks", "estimator", "table", "one", "two", "ratio")
    for estimator, shape in [("knn", (50_000, 200)), ("histogram", (50_000, 4000)), ("neighborhood", (10_000, 200))]:
        X, y = table(*shape)
        one, two = (seconds(partial(fit, X, y, estimator, "jmi", picks=10, n_jobs=n)) for n in (1, 2))
        report.row(
            f"`{estimator}`",
            "{:,} x {:,}".format(*shape),
            duration(one),
            duration(two),
            report.ratio(f"threads, {estimator}", one / two, 1.8),
        )


def large(report):
    report.section("Large tables", "work", "time", "memory on top of the input")
    X, y = table(1_000_000, 50)
    work = partial(fit, X, y, picks=10)
    memory = report.ratio("memory at a million rows", peak_bytes(work) / X.nbytes, most=2)
    report.row("the default, 10 picks of 1,000,000 x 50", duration(seconds(work)), f"{memory} of the input")
    X = scipy.sparse.random_array((100_000, 50_000), density=0.0005, rng=0).tocsr()
    work = partial(fit, X, X[:, :500].sum(axis=1) > 0, "histogram", "jmi", picks=10)
    memory = report.ratio("memory of sparse input", peak_bytes(work) / 2**30, most=1)
    report.row(
        "histogram `jmi`, 10 picks of a sparse 100,000 x 50,000 at 0.05%", duration(seconds(work)), f"{memory} of 1 GiB"
    )
    work = partial(fit, *table(48_842, 20, "mixed"), "neighborhood", "phi_d", picks=20)
    memory = report.ratio("memory of the neighborhood", peak_bytes(work) / 2**30, most=1.5)
    report.row("neighborhood `phi_d`, all of a mixed 48,842 x 20", duration(seconds(work)), f"{memory} of 1 GiB")


def bandwidth(report):
    report.section(
        "One pair step on one thread, against the time to stream its encoded columns from memory",
        *("kernel", "table", "per cell", "bytes per cell", "times the limit"),
    )
    far = np.ones(50_000_000, np.int64)
    per_byte = seconds(far.max) / far.nbytes
    for name, shape, size in [
        ("histogram", (50_000, 2048), 1),
        ("knn", (10_000, 64), 4),
        ("neighborhood", (10_000, 64), 8),
    ]:
        (X, y), estimator = table(*shape), registry.build("estimator", name)
        block = estimator.encode(Table(X, np.zeros(shape[1], bool)))
        probe = estimator.probe(Column(y * 1.0, True)).extend(Column(X[:, 0].copy(), False))
        per_cell = seconds(partial(probe.information, block, np.arange(shape[1]))) / X.size
        report.row(
            f"`{name}`",
            "{:,} x {:,}".format(*shape),
            f"{per_cell * 1e9:.3g} ns",
            size,
            f"{per_cell / size / per_byte:.0f}",
        )
    print(f"\nOne thread streams {1e-9 / per_byte:.0f} GB/s.")
