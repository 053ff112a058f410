"""Every part and kind of table, to find the slow corners. These shapes were not used for tuning."""

import itertools
from functools import partial

import numpy as np

from benchmarks import praznik
from benchmarks.harness import SIGNALS, duration, seconds, table
from benchmarks.peers import fit
from fsframe import InputError
from fsframe.components import registry
from fsframe.table import as_table

ESTIMATORS = registry.names("estimator")


def _cell(work, peer=None):
    try:
        time = seconds(work, 0.5)
    except InputError:
        return "refused"
    return duration(time) + (f" ({float(format(peer / time, '.2g')):g}x)" if peer else "")


def _praznik(X, y, methods, count):
    """Its time on the same table, which it bins in ten; gaps become zeros, since it takes none."""
    if not praznik.RSCRIPT:
        return {}
    read = as_table(X)
    found = praznik.run(np.nan_to_num(read.values), y, [*read.categorical, y.dtype.kind == "i"], methods, count, 2)
    return {name: time for name, (time, _) in found.items()}


def criteria(report):
    report.section(
        "Each criterion: 10 picks of 3,000 x 120. In brackets, the speed-up on praznik", "criterion", *ESTIMATORS
    )
    X, y = table(3000, 120, seed=1)
    names = {"ig": "MIM", "phi_d": "CMI"} | {n: n.upper() for n in ("mrmr", "jmi", "jmim", "cmim", "disr", "njmim")}
    theirs = _praznik(X, y, list(names.values()), 10)
    for name in registry.names("criterion"):
        report.row(
            f"`{name}`",
            *(_cell(partial(fit, X, y, e, name, picks=10), theirs.get(names.get(name))) for e in ESTIMATORS),
        )


def tables(report):
    report.section(
        "Each kind of table: 10 picks of `mcjmi`. In brackets, the speed-up on praznik's JMIM", "table", *ESTIMATORS
    )
    cases = [
        (6000, 80, kind, classes)
        for kind in ("smooth", "tied", "categorical", "gappy", "mixed")
        for classes in (2, 26, 0)
    ]
    cases += [(150, 20_000, "smooth", 2), (300_000, 40, "mixed", 2)]
    for (rows, columns, kind, classes), signal in zip(cases, itertools.cycle(SIGNALS)):
        X, y = table(rows, columns, kind, classes, seed=2, signal=signal)
        peer = _praznik(X, y, ["JMIM"], 10).get("JMIM")
        label = f"{rows:,} x {columns:,} {kind}, {f'{classes} classes' if classes else 'regression'}"
        report.row(label, *(_cell(partial(fit, X, y, estimator, picks=10), peer) for estimator in ESTIMATORS))
