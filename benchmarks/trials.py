"""Five stratified 80/20 splits of a real table, and the held-out score of a subset of its columns."""

import json

import attrs
import numpy as np
import pandas as pd
from sklearn.datasets import load_diabetes
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from fsframe.components import registry
from fsframe.evaluators.split import Split
from fsframe.table import as_table, as_target

COUNTS = (2, 4, 6, 10, 15)
# Defaults were chosen on the first half alone.
DEVELOPMENT = ["wine", "flowmeters_a", "flowmeters_c", "sonar", "semeion"]
DEVELOPMENT += ["credit", "segment", "sick", "madelon", "colon"]
CONFIRMATION = ["parkinsons", "flowmeters_b", "flowmeters_d", "breast_cancer", "isolet"]
CONFIRMATION += ["cylinder", "german", "heart", "adult"]
REGRESSION = ["ames", "diabetes"]


def load(folder, name):
    if name == "diabetes":
        return load_diabetes(return_X_y=True, as_frame=True)
    file = f"{name}.csv.gz"
    frame = pd.read_csv(folder / file, keep_default_na=False, na_values=[""], low_memory=False)
    text = json.loads((folder / "datasets.json").read_text())[file]["categorical"]
    return frame.iloc[:, :-1].astype(dict.fromkeys(text, "category")), frame.iloc[:, -1]


class Trial:
    """`table` and `target` are the training rows, which are all that a selector sees."""

    def __init__(self, X, y, seed):
        table, target = as_table(X), as_target(y, len(y))
        strata = target.values if target.categorical else None
        train, test = train_test_split(np.arange(len(y)), test_size=0.2, stratify=strata, random_state=seed)
        self.table, self.target = table.take_rows(train), target.take(train)
        self.split, self.scores = Split(table.column, target, train, test, seed), {}
        models = ["knn", "svm", DecisionTreeRegressor()]
        if target.categorical:
            models = ["knn", "naive_bayes", "svm", DecisionTreeClassifier()]
        scoring = "accuracy" if target.categorical else None
        self.evaluators = [attrs.evolve(registry.build("evaluator", model), scoring=scoring) for model in models]

    def score(self, columns):
        """In points: accuracy, or R squared."""
        key = tuple(sorted(map(int, columns)))
        if key not in self.scores:
            self.scores[key] = 100 * np.mean([each.score(self.split, key) for each in self.evaluators])
        return self.scores[key]

    def mean_score(self, order):
        return np.mean([self.score(order[:count]) for count in COUNTS if count <= self.table.n_columns])


def trials(folder, name, splits=5):
    X, y = load(folder, name)
    return [Trial(X, y, seed) for seed in range(splits)]
