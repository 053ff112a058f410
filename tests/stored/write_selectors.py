"""Writes the pickles in this folder. Run it with the release whose format is to be kept, and give that version.

python tests/stored/write_selectors.py 1
"""

import pickle
import sys
from pathlib import Path

import pandas as pd
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

from fsframe import Selector

FOLDER = Path(__file__).parent
FIRST_ROWS = 200


def table():
    """Generated rows. The label follows a, b and colour."""
    frame = pd.read_csv(FOLDER / "table.csv")
    return frame.drop(columns="label"), frame["label"]


def selectors():
    X, y = table()
    X, y = X[:FIRST_ROWS], y[:FIRST_ROWS]
    numbers = X.drop(columns="colour").to_numpy()
    wrapper = {"search": {"name": "best_accuracy", "evaluator": {"model": GaussianNB(), "cv": 3}}}

    def in_batches(X, *parts, groups=None):
        selector = Selector(*parts, n_features_to_select=3)
        for rows in (slice(150), slice(150, None)):
            selector.partial_fit(X[rows], y[rows], None if groups is None else groups[rows])
        return selector

    return {
        "fitted": Selector().fit(X, y),
        "configured": Selector.from_config({"estimator": {"k": 4}, "exclude": ["b"]}).fit(X, y),
        "wrapper": Selector.from_config(wrapper).fit(numbers, y),
        "warm": Selector(n_features_to_select=2, warm_start=True).fit(X, y),
        "batches": in_batches(X),
        "batches-histogram": in_batches(numbers, {"name": "histogram", "bins": [-1, 0, 1]}, "jmi"),
        "batches-neighborhood": in_batches(numbers, {"name": "neighborhood", "scale": "none"}, "jmi"),
        "batches-groups": in_batches(X, "knn", "jmi", groups=[row // 2 for row in range(FIRST_ROWS)]),
        "pipeline": make_pipeline(Selector(n_features_to_select=2), GaussianNB()).fit(numbers, y),
    }


if __name__ == "__main__":
    for name, selector in selectors().items():
        (FOLDER / f"{name}-{sys.argv[1]}.pickle").write_bytes(pickle.dumps(selector))
