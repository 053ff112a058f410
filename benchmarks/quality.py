"""How well the picks predict held-out rows, beside other selectors.

python -m benchmarks.quality DATA [picks] [count] [shortlist]
"""

import sys
import time
import warnings
from pathlib import Path

import attrs
import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.feature_selection import SequentialFeatureSelector, mutual_info_classif, mutual_info_regression
from sklearn.naive_bayes import GaussianNB

from benchmarks import praznik
from benchmarks.harness import THREADS, Report, duration
from benchmarks.trials import CONFIRMATION, COUNTS, DEVELOPMENT, REGRESSION, trials
from fsframe import Estimator, Selector
from fsframe.components import registry

PRAZNIK = ("JMI", "JMIM", "CMIM", "MRMR")


@attrs.frozen
class Zero(Estimator):
    """Shows how much of the default's quality its estimator supplies."""

    name = "zero"

    def mutual_information(self, columns, target):
        return 0.0


def ours(trial, **settings):
    return Selector(**settings).fit(trial.table, trial.target).selected_


def without_gaps(table):
    """What the peers get: level codes for text, a level for its gaps, and the median for a gap in numbers."""
    frame = pd.DataFrame(table.values)
    return frame.fillna(frame.median().fillna(0).where(~table.categorical, -1)).to_numpy(float)


def orders(trial):
    from mrmr import mrmr_classif, mrmr_regression

    X, y, is_classes = without_gaps(trial.table), trial.target.values, trial.target.categorical
    count, text = min(max(COUNTS), X.shape[1]), trial.table.categorical
    information, mrmr = (mutual_info_classif, mrmr_classif) if is_classes else (mutual_info_regression, mrmr_regression)
    forest = (RandomForestClassifier if is_classes else RandomForestRegressor)(random_state=0, n_jobs=THREADS)
    repeated = [np.unique(column, return_counts=True)[1].max() > 1 for column in X.T]
    found = {
        "default": ours(trial, n_features_to_select=count),
        "no estimator": ours(trial, estimator=Zero(), n_features_to_select=count),
        "mcjmi_paper": ours(trial, criterion="mcjmi_paper", n_features_to_select=count),
        "scikit-learn": np.argsort(
            -information(X, y, discrete_features=text & repeated, random_state=0), kind="stable"
        ),
        "mrmr-selection": mrmr(pd.DataFrame(X), pd.Series(y), count, n_jobs=1, show_progress=False),
        "forest": np.argsort(-forest.fit(X, y).feature_importances_, kind="stable"),
    }
    return found | {name: picks for name, (_, picks) in praznik.run(X, y, [*text, is_classes], PRAZNIK, count).items()}


def picks(report, folder):
    rows = {}
    for name in DEVELOPMENT + CONFIRMATION + REGRESSION:
        scores = [{method: t.mean_score(order) for method, order in orders(t).items()} for t in trials(folder, name)]
        rows[name] = pd.DataFrame(scores).mean()
        if len(rows) == 1:
            report.section(
                f"Held-out score of the first {', '.join(map(str, COUNTS))} picks", "table", *rows[name].index
            )
        report.row(name, *(f"{score:.1f}" for score in rows[name]))
    halves = {
        "development half": DEVELOPMENT,
        "confirmation half": CONFIRMATION,
        "all classification": DEVELOPMENT + CONFIRMATION,
    }
    for label, names in halves.items():
        means = pd.DataFrame(rows)[names].mean(axis=1)
        report.row(f"**{label}**", *(f"{score:.2f}" for score in means))
    for peers, least in [(["scikit-learn", "mrmr-selection"], 2), (list(PRAZNIK), 1)]:
        if (lead := means["default"] - means[peers].max()) < least:
            report.missed.append(f"lead over {', '.join(peers)}: {lead:.2f} points, at least {least}")


def count(report, folder):
    report.section('The "auto" count', "table", "columns", "kept", "score", "all columns")
    rows = []
    for name in DEVELOPMENT + CONFIRMATION:
        splits = trials(folder, name)
        width, kept = splits[0].table.n_columns, [ours(trial) for trial in splits]
        size, own, whole = np.mean(
            [(len(k), t.score(k), t.score(range(width))) for k, t in zip(kept, splits, strict=True)], axis=0
        )
        rows.append((size / width, own - whole))
        report.row(name, width, f"{size:.1f}", f"{own:.1f}", f"{whole:.1f}")
    shares, changes = np.transpose(rows)
    print(f"\nChange in score: mean {changes.mean():+.2f}, median {np.median(changes):+.2f}.", end=" ")
    print(f"Median share kept: {np.median(shares):.0%}.")
    if changes.mean() < -0.5 or np.median(shares) > 0.35:
        report.missed.append('"auto" count: within 0.5 points of all columns, with a median share of at most 35%')


def shortlist(report, folder):
    report.section(
        "shortlist against SequentialFeatureSelector: GaussianNB, 5 folds, 10 picks, mean of 2 splits",
        *("table", "accuracy", "its accuracy", "time", "its time", "ratio"),
    )
    judge = registry.build("evaluator", {"model": GaussianNB(), "scoring": "accuracy"})
    search = {"name": "shortlist", "evaluator": judge}
    for name in ("sonar", "semeion", "madelon", "isolet"):
        rows = []
        for trial in trials(folder, name, 2):
            start, own = time.perf_counter(), ours(trial, search=search, n_features_to_select=10)
            middle, peer = (
                time.perf_counter(),
                SequentialFeatureSelector(GaussianNB(), n_features_to_select=10),
            )
            theirs = peer.fit(trial.table.values, trial.target.values).get_support(indices=True)
            times = middle - start, time.perf_counter() - middle
            rows.append([*(100 * judge.score(trial.split, list(each)) for each in (own, theirs)), *times])
        a, b, fast, slow = np.mean(rows, axis=0)
        if a < b:
            report.missed.append(f"shortlist on {name}: {a:.1f}, at least {b:.1f}")
        ratio = report.ratio(f"shortlist on {name}", slow / fast, 10 if trial.table.n_columns >= 100 else None)
        report.row(name, f"{a:.1f}", f"{b:.1f}", duration(fast), duration(slow), ratio)


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # the peers' warnings about constant columns
    report = Report()
    for part in sys.argv[2:] or ("picks", "count", "shortlist"):
        globals()[part](report, Path(sys.argv[1]))
    report.finish()
