"""Whether the significance test keeps its promises, on simulated tables whose truth is known.

python -m benchmarks.error_rates [false_alarms] [tail] [false_discoveries] [known_truth]
"""

import sys
import warnings

import numpy as np
import pandas as pd
import scipy.sparse

from benchmarks.harness import Report
from fsframe import Selector


def blocks(rng, rows, columns):
    return rng.normal(size=(rows, columns // 10)).repeat(10, axis=1) * 0.8 + rng.normal(size=(rows, columns)) * 0.6


def flags(rng, rows, columns):
    return scipy.sparse.csc_array(rng.random((rows, columns)) < rng.uniform(0.003, 0.05, columns), dtype=float)


def levels(rng, rows, columns):
    sizes = np.geomspace(2, rows / 4, columns).astype(int)
    return pd.DataFrame({f"c{j}": pd.Categorical((size * rng.random(rows) ** 2) // 1) for j, size in enumerate(sizes)})


def normal(rng, rows, columns):
    return rng.normal(size=(rows, columns))


def skewed(rng, rows, columns):
    return np.where(rng.random((rows, columns)) < 0.2, np.nan, rng.lognormal(0, 1.5, (rows, columns)))


def classes(*shares):
    return lambda signal: np.searchsorted(np.quantile(signal, np.cumsum(shares)), signal)


DESIGNS = {
    "numbers, two classes": (normal, 1000, 50, classes(0.5)),
    "numbers, a quantity": (normal, 500, 30, lambda signal: signal),
    "60 rows": (normal, 60, 1000, classes(0.5)),
    "1% positives": (normal, 5000, 50, classes(0.99)),
    "sparse flags": (flags, 2000, 500, classes(0.5)),
    "sparse flags, 1% positives": (flags, 5000, 300, classes(0.99)),
    "many levels, five classes": (levels, 1500, 30, classes(0.4, 0.3, 0.2, 0.08)),
    "skewed with gaps, a skewed quantity": (skewed, 400, 100, lambda signal: np.exp(1.5 * signal / signal.std())),
    "correlated blocks, ten classes": (blocks, 800, 200, classes(*[0.1] * 9)),
    "50,000 rows": (normal, 50_000, 20, classes(0.8)),
}


def simulated(design, seed, n_real=0):
    """The real columns come first, and the truth includes their blocks. Their strengths run from faint to clear."""
    make, rows, columns, target = DESIGNS[design]
    rng = np.random.default_rng([seed, n_real, list(DESIGNS).index(design)])
    X, signal = make(rng, rows, columns), rng.normal(size=rows)
    for j, strength in enumerate(np.geomspace(4, 20, n_real) / rows**0.5):
        x = X.iloc[:, j].cat.codes if make is levels else X[:, j].toarray() if make is flags else X[:, j]
        x = pd.Series(x).rank().fillna(rows / 2).to_numpy()
        x = np.abs(x - rows / 2) if j % 4 == 3 and make in (normal, skewed) else x
        signal += strength * (x - x.mean()) / x.std()
    return X, target(signal), -(-n_real // 10) * 10 if make is blocks else n_real


def false_alarms(report, fits=50):
    report.section(f"Fits on pure noise that claim to have found something, of {fits} each", "design", "false alarms")
    counts = []
    for design in DESIGNS:
        reasons = [Selector().fit(*simulated(design, seed)[:2]).stop_reason_ for seed in range(fits)]
        counts.append(sum(not reason.startswith("nothing was informative") for reason in reasons))
        report.row(design, counts[-1])
    report.row("**all**", f"{np.mean(counts) / fits:.1%}")
    if np.mean(counts) / fits > 0.02:
        report.missed.append("false alarms: at most 2%")


def tail(report, columns=30_000, levels=(0.5, 0.05, 1e-2, 1e-3, 1e-4)):
    report.section(
        "Share of noise columns with a p-value below each level, over that level", "design", *map(str, levels)
    )
    everything = {}
    for design, (_, rows, width, _) in DESIGNS.items():
        fits = (Selector(search="all_relevant").fit(*simulated(design, seed)[:2]) for seed in range(columns // width))
        everything[design] = np.concatenate([fit.p_values_ for fit, _ in zip(fits, range(10**6 // rows), strict=False)])
    for design, p in (everything | {"**all**": np.concatenate(list(everything.values()))}).items():
        counts, expected = (p[:, None] <= levels).sum(axis=0), len(p) * np.array(levels)
        report.row(design, *(f"{ratio:.2f}" for ratio in counts / expected))
        if (counts > expected + 3 * expected**0.5 + 1).any():
            report.missed.append(f"p-values on {design}: uniform or conservative")


def false_discoveries(report, fits=20):
    report.section(
        f"all_relevant at fdr=0.05, on {fits} tables each", "design", "true found, of 8 or 10", "false share"
    )
    shares = []
    for design in DESIGNS:
        found = []
        for seed in range(fits):
            X, y, n_true = simulated(design, seed, 8)
            kept = Selector(search="all_relevant").fit(X, y).selected_
            found.append(np.sum(kept < n_true))
            shares.append(1 - found[-1] / len(kept) if len(kept) else 0)
        report.row(design, f"{np.mean(found):.1f}", f"{np.mean(shares[-fits:]):.3f}")
    error = np.std(shares) / len(shares) ** 0.5
    report.row("**all**", "", f"{np.mean(shares):.3f} ± {error:.3f}")
    if np.mean(shares) > 0.05 + error:
        report.missed.append("false share: at most fdr")


def known_truth(report, fits=20):
    report.section(f'The "auto" count, on {fits} tables each', "design", "true kept, of 8", "noise kept")
    noise = []
    for design in DESIGNS:
        counts = []
        for seed in range(fits):
            X, y, n_true = simulated(design, seed, 8)
            fitted = Selector().fit(X, y)
            counts.append([np.sum(fitted.selected_ < n_true), np.sum(fitted.selected_ >= n_true)])
        noise.append(np.mean(counts, axis=0)[1])
        report.row(design, *(f"{each:.2f}" for each in np.mean(counts, axis=0)))
    report.row("**all**", "", f"{np.mean(noise):.2f}")
    if np.mean(noise) >= 0.5:
        report.missed.append('"auto": under half a noise column')


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    report = Report()
    for part in sys.argv[1:] or ("false_alarms", "tail", "false_discoveries", "known_truth"):
        globals()[part](report)
    report.finish()
