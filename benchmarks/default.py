"""The default and the scans, beside what people would run instead."""

import itertools
from functools import partial

import lightgbm
import numpy as np
from scipy.stats import gmean
from sklearn.ensemble import RandomForestClassifier

import fsframe
from benchmarks.harness import SIGNALS, THREADS, duration, peak_bytes, seconds, table
from benchmarks.peers import fit

SHAPES = [(2000, 100), (10_000, 200), (100_000, 100), (20_000, 2000), (200, 10_000), (1_000_000, 50)]


def _speed_ups(X, y):
    """LightGBM's time, and how many times as fast "auto" and 20 picks are."""
    model = (lightgbm.LGBMClassifier if y.dtype.kind == "i" else lightgbm.LGBMRegressor)(n_jobs=THREADS, verbose=-1)
    theirs = seconds(partial(model.fit, X, y))
    return theirs, [theirs / seconds(partial(fit, X, y, picks=picks)) for picks in ("auto", 20)]


def one_model_fit(report):
    kinds = [(classes, signal) for classes in (2, 0) for signal in SIGNALS]
    titles = [f"{'classes' if classes else 'quantity'}, {signal}" for classes, signal in kinds]
    report.section('The default against one LightGBM fit: "auto", 20 picks', "table", "its first time", *titles)
    everything = []
    for shape in SHAPES:
        label, found = "{:,} x {:,}".format(*shape), [_speed_ups(*table(*shape, classes=c, signal=s)) for c, s in kinds]
        cells = [
            ", ".join(report.ratio(f"{label}, {title}", ratio, 2) for ratio in ratios)
            for title, (_, ratios) in zip(titles, found, strict=True)
        ]
        everything += [ratio for _, ratios in found for ratio in ratios]
        report.row(label, duration(found[0][0]), *cells)
    print("\nGeometric mean:", report.ratio("geometric mean against LightGBM", gmean(everything), 6))


def other_tables(report):
    report.section("The same on other tables", "table", "ten classes", "a third text")
    for shape, signal in zip(SHAPES[:3], itertools.cycle(SIGNALS)):
        frame, y = table(*shape, "mixed", signal=signal)
        frame = frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), "category"))
        found = [_speed_ups(*table(*shape, classes=10, signal=signal))[1], _speed_ups(frame, y)[1]]
        report.row("{:,} x {:,}".format(*shape), *(", ".join(report.ratio("", r) for r in each) for each in found))


def serial_share(report):
    """By Amdahl's law, from one thread against two. It also counts any wait for memory."""
    report.section("The default's share on one thread, and its memory", "table", "one", "two", "share", "of the table")
    for shape, signal in zip(SHAPES[1:], itertools.cycle(SIGNALS)):
        (X, y), label = table(*shape, signal=signal), "{:,} x {:,}".format(*shape)
        one, two = (seconds(partial(fit, X, y, n_jobs=threads)) for threads in (1, 2))
        if (share := min(1, 2 * two / one - 1)) >= 0.1 and X.size >= 10**7:
            report.missed.append(f"share on one thread, {label}: {share:.0%}, under 10%")
        memory = report.ratio(f"memory, {label}", peak_bytes(partial(fit, X, y)) / X.nbytes, most=2)
        report.row(label, duration(one), duration(two), f"{share:.0%}", memory)


def pair_scan(report):
    import mdfs

    report.section("All pairs, against MDFS", "table", "`interactions`", "its time", "ratio", "memory, of the table")
    for shape, signal in zip([(2000, 3000), (10_000, 500)], SIGNALS, strict=True):
        (X, y), label = table(*shape, signal=signal), "{:,} x {:,}".format(*shape)
        work = partial(fsframe.interactions, X, y, n_jobs=THREADS)
        peer = partial(mdfs.compute_max_ig, np.asfortranarray(X), y.astype(np.intc), dimensions=2, seed=0)
        ours, theirs = seconds(work), seconds(peer)
        ratios = (
            report.ratio(f"MDFS, {label}", theirs / ours, 10),
            report.ratio(label, peak_bytes(work) / X.nbytes, most=2),
        )
        report.row(label, duration(ours), duration(theirs), *ratios)


def all_relevant(report):
    from boruta import BorutaPy

    report.section(
        "`all_relevant` against Boruta, on 2,000 x 100 with 20 true columns",
        *("signal", "true, false", "Boruta's", "time", "its time", "ratio"),
    )
    for signal in SIGNALS:
        X, y = table(2000, 100, signal=signal, shuffled=False)
        is_true = np.arange(100) < 20
        peer = BorutaPy(RandomForestClassifier(max_depth=5, n_jobs=THREADS), n_estimators="auto", random_state=0)
        work = partial(fit, X, y, "knn", "mcjmi", "all_relevant", picks="auto")
        ours, theirs = seconds(work), seconds(partial(peer.fit, X, y))
        counts = [(np.sum(kept & is_true), np.sum(kept & ~is_true)) for kept in (work().get_support(), peer.support_)]
        if counts[0][0] < counts[1][0]:
            report.missed.append(f"true columns, {signal}: as many as Boruta")
        ratio = report.ratio(f"Boruta, {signal}", theirs / ours, 200)
        report.row(signal, *("{}, {}".format(*each) for each in counts), duration(ours), duration(theirs), ratio)
