"""How time and memory grow with rows, columns and threads."""

import itertools
from functools import partial

import scipy.sparse

from benchmarks.harness import SIGNALS, duration, peak_bytes, seconds, table
from benchmarks.peers import fit


def growth(report):
    report.section("Ten times the table, from 20,000 x 60", "work", "rows: time", "memory", "columns: time", "memory")
    cases = [("knn", "mcjmi", 10, kind, classes) for kind in ("smooth", "gappy") for classes in (2, 0)]
    cases += [(estimator, "jmi", 5, "smooth", classes) for estimator in ("knn", "histogram") for classes in (2, 0)]
    for (estimator, criterion, picks, kind, classes), signal in zip(cases, itertools.cycle([*SIGNALS, *SIGNALS[::-1]])):
        label = f"`{estimator}`, `{criterion}`, {picks} picks, {kind}, {'classes' if classes else 'quantity'}, {signal}"
        tables = [table(*shape, kind, classes, signal=signal) for shape in [(20_000, 60), (200_000, 60), (20_000, 600)]]
        works, cells = [partial(fit, *each, estimator, criterion, picks=picks) for each in tables], []
        (time, memory), *larger = [(seconds(work, 0.5), peak_bytes(work)) for work in works]
        for more_time, more_memory in larger:
            cells += [
                report.ratio(label, more_time / time, most=13),
                report.ratio(label, more_memory / memory, most=11),
            ]
        report.row(label, *cells)


def threads(report):
    report.section("Two threads against one: `jmi`, 10 picks", "estimator", "table", "one", "two", "ratio")
    for estimator, shape in [("knn", (50_000, 200)), ("histogram", (50_000, 4000)), ("neighborhood", (10_000, 200))]:
        X, y = table(*shape, signal="many")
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
    X = scipy.sparse.random_array((100_000, 50_000), density=0.0005, rng=0).tocsr()
    for name, parts in [("the default", ()), ("histogram `jmi`", ("histogram", "jmi"))]:
        work = partial(fit, X, X[:, :500].sum(axis=1) > 0, *parts, picks=10)
        memory = report.ratio(f"memory of sparse input, {name}", peak_bytes(work) / 2**30, most=1)
        label = f"{name}, 10 picks of a sparse 100,000 x 50,000 at 0.05%"
        report.row(label, duration(seconds(work)), f"{memory} of 1 GiB")
    work = partial(fit, *table(48_842, 20, "mixed"), "neighborhood", "phi_d", picks=20)
    memory = report.ratio("memory of the neighborhood", peak_bytes(work) / 2**30, most=1.5)
    report.row("neighborhood `phi_d`, all of a mixed 48,842 x 20", duration(seconds(work)), f"{memory} of 1 GiB")
