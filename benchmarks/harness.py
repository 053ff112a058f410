"""Timing, tables of results, and generated data."""

import time
import tracemalloc

import numpy as np

THREADS = 2


def seconds(work, budget=1.5, most=7):
    """The best of several runs, and of at least two, since the first may compile."""
    times, spent = [], 0.0
    while len(times) < 2 or (spent < budget and len(times) < most):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
        spent += times[-1]
    return min(times)


def peak_bytes(work):
    """The most memory that the work holds at once. Kernels allocate nothing, so NumPy's count is complete."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


class Report:
    """Prints Markdown rows as they are measured, and remembers the targets that were missed."""

    def __init__(self):
        self.missed = []

    def section(self, title, *headers):
        print(f"\n### {title}\n\n| {' | '.join(headers)} |\n|{'---|' * len(headers)}", flush=True)

    def row(self, *cells):
        print(f"| {' | '.join(map(str, cells))} |", flush=True)

    def finish(self):
        print("\nMissed:" if self.missed else "\nEvery target was met.", *self.missed, sep="\n- ")
        raise SystemExit(bool(self.missed))

    def ratio(self, label, value, least=None, most=None):
        """A ratio as text. One that misses its target is remembered."""
        text = f"{value:.0f}x" if value >= 20 else f"{value:.1f}x" if value >= 2 else f"{value:.2f}x"
        if not (least or 0) <= value <= (most or np.inf):
            self.missed.append(f"{label}: {text}, " + (f"at least {least}x" if most is None else f"at most {most}x"))
        return text


def duration(value):
    return f"{value:.3g} s" if value >= 1 else f"{value * 1000:.3g} ms"


SIGNALS = ("few", "many")


def table(rows, columns, kind="smooth", classes=2, seed=0, signal="few", shuffled=True):
    """With no classes the target is a quantity. Unless `shuffled`, the informative columns come first.

    "few": ten causes of falling strength, two of which also interact, ten noisy mixtures of them, and noise.
    "many": a fifth of the columns are noisy readings of five hidden causes.
    """
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((rows, columns))
    if signal == "many":
        causes, count = rng.standard_normal((rows, 5)), columns // 5
        X[:, :count] += causes[:, np.arange(count) % 5] * rng.uniform(0.5, 2, count)
        signal = causes @ np.linspace(1, 0.6, 5) + rng.standard_normal(rows) / 2
    else:
        signal = X[:, :10] @ np.linspace(1, 0.3, 10) + X[:, 0] * X[:, 1] + rng.standard_normal(rows) / 2
        X[:, 10:20] += X[:, :10] @ rng.standard_normal((10, min(10, columns - 10))) / 2
    y = np.searchsorted(np.quantile(signal, np.arange(1, classes) / classes), signal) if classes else signal
    X = X.take(rng.permutation(columns), axis=1) if shuffled else X
    if kind in ("codes", "categorical"):
        X = np.clip(np.floor(X * 2 + 5), 0, 9).astype(np.int64)
    elif kind == "tied":
        X[:, ::2], X[:, 1::2] = X[:, ::2].round(), np.maximum(X[:, 1::2], 0.5)
    elif kind == "gappy":
        X[rng.random(X.shape) < 0.2] = np.nan
    if kind in ("categorical", "mixed"):
        import pandas as pd

        frame = {f"c{j}": X[:, j] for j in range(columns)}
        for j in range(0, columns, 1 if kind == "categorical" else 3):
            frame[f"c{j}"] = np.array(list("abcdefghijklmnop"))[np.clip(X[:, j] + 4, 0, 15).astype(int)]
        X = pd.DataFrame(frame)
    return X, y
