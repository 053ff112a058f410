"""Judges picks as most people use them: ahead of LightGBM or a linear model, beside LightGBM's own selection.

python -m benchmarks.practice DATA [picks] [count] [tools]
"""

import functools
import json
import sys
import tempfile
import time
import warnings
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from benchmarks.harness import THREADS, Report, duration, seconds
from fsframe import Selector, compare

COUNTS = (3, 6, 10, 20)
MOST_ROWS, SPLITS = 10_000, 3
# Fixed before any tuning. The method was developed on the first half.
DEVELOPMENT = ["credit_default", "satellite", "pol", "meats", "chicago", "leukemia", "pcmac", "ames", "madelon"]
CONFIRMATION = [
    "lending_club",
    "mfeat",
    "cpu_act",
    "solubility",
    "hotel_rates",
    "tox_171",
    "polish_bankruptcy",
    "adult",
]
HALVES = {"development half": DEVELOPMENT, "confirmation half": CONFIRMATION, "all": DEVELOPMENT + CONFIRMATION}


@functools.cache
def load(folder, name):
    """The whole frame, with text as categories, and its entry in datasets.json."""
    file = f"{name}.csv.gz"
    folder = folder if (folder / file).exists() else folder / "more"
    about = json.loads((folder / "datasets.json").read_text())[file]
    frame = pd.read_csv(folder / file, keep_default_na=False, na_values=[""], low_memory=False)
    return frame.astype(dict.fromkeys(about["categorical"], "category")), about


def boosted(is_classes, threads=THREADS):
    kind = lightgbm.LGBMClassifier if is_classes else lightgbm.LGBMRegressor
    return kind(n_jobs=threads, verbose=-1, importance_type="gain", random_state=0)


def linear(is_classes):
    numbers = make_pipeline(SimpleImputer(strategy="median", keep_empty_features=True), StandardScaler())
    prepare = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore", min_frequency=5), make_column_selector(dtype_include="category")),
        remainder=numbers,
    )
    return make_pipeline(prepare, LogisticRegression(max_iter=500) if is_classes else Ridge())


class Split:
    """`X` and `y` are the training rows, which are all that a selector sees."""

    def __init__(self, X, y, is_classes, train, test, threads=THREADS):
        X = X.set_axis([f"c{j}" for j in range(X.shape[1])], axis=1)  # LightGBM refuses some names
        self.is_classes, self.threads = is_classes, threads
        self.X, self.y, self._X, self._y = X.iloc[train], y.iloc[train], X.iloc[test], y.iloc[test]
        self.task = "classification" if is_classes else "regression"

    def score(self, columns):
        """With LightGBM and with the linear model, in points: ROC AUC, accuracy for more classes, or R squared."""
        columns, scores = sorted(columns), []
        for model in (boosted(self.is_classes, self.threads), linear(self.is_classes)):
            model, test = model.fit(self.X.iloc[:, columns], self.y), self._X.iloc[:, columns]
            is_binary = self.is_classes and len(model.classes_) == 2
            scores.append(
                roc_auc_score(self._y, model.predict_proba(test)[:, 1]) if is_binary else model.score(test, self._y)
            )
        return 100 * np.array(scores)

    def select(self, *parts, **settings):
        return Selector(*parts, task=self.task, n_jobs=self.threads, **settings).fit(self.X, self.y).selected_.tolist()

    def importances(self, columns):
        return boosted(self.is_classes, self.threads).fit(self.X.iloc[:, columns], self.y).feature_importances_

    def by_importance(self):
        return np.argsort(-self.importances(slice(None)), kind="stable").tolist()

    def by_elimination(self, until=COUNTS[0]):
        """Halving down to 40 columns, then a fifth at a time."""
        left, dropped = np.arange(self.X.shape[1]), []
        while len(left) > until:
            left = left[np.argsort(-self.importances(left), kind="stable")]
            size = max(40, len(left) // 2) if len(left) > 40 else max(until, len(left) - max(1, len(left) // 5))
            left, dropped = left[:size], [*left[size:], *dropped]
        return [int(j) for j in [*left, *dropped]]

    def counts(self):
        return [count for count in COUNTS if count <= self.X.shape[1]]

    def picks_score(self, order):
        return np.mean([self.score(order[:count]) for count in self.counts()], axis=0)


def splits(folder, name, count=SPLITS, threads=THREADS):
    frame, about = load(folder, name)
    frame = frame.drop(columns=about.get("time") or [])
    frame = frame.sample(MOST_ROWS, random_state=0) if len(frame) > MOST_ROWS else frame
    X, y, is_classes = frame.iloc[:, :-1], frame.iloc[:, -1], about["task"] == "classification"
    cut = functools.partial(train_test_split, np.arange(len(y)), test_size=0.3, stratify=y if is_classes else None)
    return [Split(X, y, is_classes, *cut(random_state=seed), threads) for seed in range(count)]


def pair(scores, form=".1f"):
    return ", ".join(format(score, form) for score in scores)


def picks(report, folder):
    report.section(
        f"Score of the first {pair(COUNTS, 'd')} picks: LightGBM, linear",
        *("table", "default", "elimination", "importance", "time", "elimination's time"),
    )
    scores, ratios = {}, []
    for name in HALVES["all"]:
        rows = []
        for split in splits(folder, name):
            ours = functools.partial(split.select, n_features_to_select=split.counts()[-1])
            start, eliminated = time.perf_counter(), split.by_elimination()
            theirs = time.perf_counter() - start
            rows.append([split.picks_score(order) for order in (ours(), eliminated, split.by_importance())])
        scores[name], own = np.mean(rows, axis=0), seconds(ours)
        ratios.append(theirs / own)
        report.row(name, *map(pair, scores[name]), duration(own), report.ratio(f"time on {name}", ratios[-1], 1))
    for half, names in HALVES.items():
        means = np.mean([scores[name] for name in names], axis=0)
        report.row(f"**{half}**", *(pair(each, ".2f") for each in means), "", "")
    print("\nTime, by geometric mean:", report.ratio("time against elimination", np.exp(np.log(ratios).mean()), 3))
    if (lead := means[0] - means[1]).mean() < 0.7 or lead.min() < 0:
        report.missed.append(
            f"lead over elimination: {pair(lead, '+.2f')}; at least 0.7 on average, and behind with neither"
        )


def count(report, folder):
    report.section('The "auto" count, against all columns', "table", "columns", "kept", "LightGBM, linear")
    changes, shares = {}, {}
    for name in HALVES["all"]:
        own = splits(folder, name)
        kept, width = [split.select() for split in own], own[0].X.shape[1]
        change = np.mean([s.score(k) - s.score(range(width)) for s, k in zip(own, kept, strict=True)], axis=0)
        size = np.mean(list(map(len, kept)))
        report.row(name, width, f"{size:.1f}", pair(change, "+.1f"))
        if len(load(folder, name)[0]) >= 1000:
            changes[name], shares[name] = change, size / width
    for half, names in HALVES.items():
        names = [name for name in names if name in changes]
        mean, share = np.mean([changes[name] for name in names], axis=0), np.median([shares[name] for name in names])
        report.row(f"**{half}, from 1,000 rows**", "", f"median {share:.0%}", pair(mean, "+.2f"))
    if mean.min() < -0.4 or share > 0.45:
        report.missed.append('"auto": within 0.4 points of all columns, keeping a median of at most 45%')
    report.missed += [f'"auto" on {name}: at most 2 points behind' for name, each in changes.items() if each.min() < -2]


def tools(report, folder):
    """Each with its defaults, on all rows."""
    names = ["breast_cancer", "credit_default"]
    frames = [load(folder, name)[0] for name in names]
    report.section(
        "Searches and reports",
        "work",
        *(f"{n}, {len(f):,} x {f.shape[1] - 1}" for n, f in zip(names, frames, strict=True)),
    )
    with tempfile.TemporaryDirectory() as scratch:
        works = {
            "one LightGBM fit, for scale": lambda X, y: boosted(True).fit(X, y),
            "`forward`": lambda X, y: Selector().fit(X, y),
            "the same and `report`": lambda X, y: Selector().fit(X, y).report(Path(scratch, "report.html")),
            "`stability`": lambda X, y: Selector().stability(X, y),
            "`best_accuracy`": lambda X, y: Selector(search="best_accuracy").fit(X, y),
            "`shortlist`": lambda X, y: Selector(search="shortlist").fit(X, y),
            "`compare`": compare,
        }
        tables = [
            (f.iloc[:, :-1].set_axis([f"c{j}" for j in range(f.shape[1] - 1)], axis=1), f.iloc[:, -1]) for f in frames
        ]
        for label, work in works.items():
            report.row(label, *(duration(seconds(functools.partial(work, *each))) for each in tables))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    report = Report()
    for part in sys.argv[2:] or ("picks", "count", "tools"):
        globals()[part](report, Path(sys.argv[1]))
    report.finish()
