"""The built-in evaluators. Each imports scikit-learn only when it is used."""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar

import attrs
import numpy as np

from fsframe.components.validation import Range
from fsframe.evaluators.base import Evaluator, RowCap
from fsframe.evaluators.split import Split

_WHOLE_KERNEL_ROWS = 2500  # up to here one matrix product beats libsvm's kernel, which goes pair by pair


@attrs.frozen(kw_only=True)
class Svm(Evaluator):
    """A support vector machine with an RBF kernel."""

    name: ClassVar[str] = "svm"

    C: Annotated[float, Range(0, open=True)] = 1.0
    max_rows: RowCap = 2000

    def model(self, task: str) -> Any:
        return self._machine(task, "rbf")

    def model_for(self, split: Split) -> Any:
        kernel = _rbf if len(split.train) <= _WHOLE_KERNEL_ROWS and self.scale != "none" else "rbf"
        return self._machine(split.target.task, kernel)

    def rows_for(self, split: Split) -> Split:
        """A machine that gives up on a rare class ranks the rows no better than a guess. ROC AUC ignores shares."""
        return super().rows_for(split.balanced() if split.target.categorical and self.scoring is None else split)

    def _machine(self, task: str, kernel: Any) -> Any:
        from sklearn.compose import TransformedTargetRegressor
        from sklearn.preprocessing import StandardScaler
        from sklearn.svm import SVC, SVR

        if task == "classification":
            return SVC(C=self.C, kernel=kernel, random_state=0)
        machine = SVR(C=self.C, kernel=kernel)
        return TransformedTargetRegressor(machine, transformer=StandardScaler(), check_inverse=False)


def _rbf(rows: np.ndarray, train: np.ndarray) -> np.ndarray:
    """scikit-learn's RBF kernel with gamma="scale". The norms join the product, to save two passes."""
    gamma = 1 / (train.shape[1] * train.var() or 1.0)
    left = np.column_stack([2 * rows, -(rows**2).sum(axis=1), -np.ones(len(rows))])
    right = np.column_stack([train, np.ones(len(train)), (train**2).sum(axis=1)])
    exponent = (gamma * left) @ right.T
    return np.exp(exponent, out=exponent)


@attrs.frozen(kw_only=True)
class Knn(Evaluator):
    """The vote, or the mean, of the k nearest training rows."""

    name: ClassVar[str] = "knn"

    k: Annotated[int, Range(1)] = 3
    max_rows: RowCap = 5000

    def model(self, task: str) -> Any:
        from fsframe.evaluators.neighbours import Mean, Vote

        return (Vote if task == "classification" else Mean)(self.k)


@attrs.frozen(kw_only=True)
class NaiveBayes(Evaluator):
    """Naive Bayes: Gaussian for numbers, counts for categories and gaps."""

    name: ClassVar[str] = "naive_bayes"
    needs: ClassVar[tuple[str, ...]] = ("classification",)
    takes_weights: ClassVar[bool] = True

    def rows_for(self, split: Split) -> Split:
        return split.capped(self.max_rows)

    def fit(self, split: Split, columns: Sequence[int]) -> tuple[Any, np.ndarray]:
        from fsframe.evaluators import bayes

        return bayes.fit(split, columns)


@attrs.frozen(kw_only=True)
class KnnNb(Knn):
    """The mean of the scores of 3-nearest-neighbours and naive Bayes, as in Mao et al."""

    name: ClassVar[str] = "knn_nb"
    needs: ClassVar[tuple[str, ...]] = ("classification",)
    has_own_score: ClassVar[bool] = False

    def score(self, split: Split, columns: Sequence[int]) -> float:
        return (super().score(split, columns) + NaiveBayes(scoring=self.scoring).score(split, columns)) / 2


@attrs.frozen(kw_only=True)
class Forest(Evaluator):
    """A random forest."""

    name: ClassVar[str] = "forest"

    trees: Annotated[int, Range(1)] = 50
    max_rows: RowCap = 5000

    def model(self, task: str) -> Any:
        from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

        return (RandomForestClassifier if task == "classification" else RandomForestRegressor)(self.trees)


@attrs.frozen(kw_only=True)
class Boosted(Evaluator):
    """Histogram gradient boosting, as in LightGBM."""

    name: ClassVar[str] = "boosted"

    trees: Annotated[int, Range(1)] = 100
    max_rows: RowCap = 20_000

    def model(self, task: str) -> Any:
        from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

        kind = HistGradientBoostingClassifier if task == "classification" else HistGradientBoostingRegressor
        return kind(max_iter=self.trees, early_stopping=False)

    def model_for(self, split: Split) -> Any:
        """With its usual 20 rows a leaf, it could not split a small table at all."""
        return super().model_for(split).set_params(min_samples_leaf=int(np.clip(len(split.train) // 10, 1, 20)))


@attrs.frozen(kw_only=True)
class Linear(Evaluator):
    """Logistic regression for classes, and ridge regression for a quantity."""

    name: ClassVar[str] = "linear"

    C: Annotated[float, Range(0, open=True)] = 1.0

    def model(self, task: str) -> Any:
        from sklearn.linear_model import LogisticRegression, Ridge

        return LogisticRegression(C=self.C, max_iter=1000) if task == "classification" else Ridge(1 / self.C)
