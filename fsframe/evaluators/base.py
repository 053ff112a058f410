"""What an evaluator is."""

import weakref
from collections.abc import Callable, Generator, Iterator, Sequence
from typing import Annotated, Any, ClassVar, Literal

import attrs
import numpy as np

from fsframe.base.errors import InputError, unknown
from fsframe.components.component import Component
from fsframe.components.validation import Range
from fsframe.evaluators.split import Split
from fsframe.evaluators.weights import weighing_present
from fsframe.table.folds import check_cv

RowCap = Annotated[int, Range(10)] | None

_drawn: weakref.WeakKeyDictionary[Any, list[Any]] = weakref.WeakKeyDictionary()


def listed_folds(cv: Any) -> Any:
    """A generator of folds as a list. It runs only once, while settings are built anew for every fit."""
    if not isinstance(cv, Generator):
        return list(cv) if isinstance(cv, Iterator) else cv
    if cv not in _drawn:
        _drawn[cv] = list(cv)
    return _drawn[cv]


@attrs.frozen(kw_only=True)
class Evaluator(Component):
    """Scores a subset of columns by how well a model predicts from it. A subclass gives `model`."""

    kind: ClassVar[str] = "evaluator"

    cv: Any = attrs.field(default=5, converter=listed_folds)
    scoring: str | Callable[..., float] | None = None
    scale: Literal["std", "minmax", "none"] = "std"
    max_rows: RowCap = None

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        check_cv(self.cv, "evaluator.cv")
        if isinstance(self.scoring, str):
            from sklearn.metrics import get_scorer_names

            if self.scoring not in get_scorer_names():
                raise unknown("value of evaluator.scoring", self.scoring, get_scorer_names())

    def model(self, task: str) -> Any:
        """A new, unfitted scikit-learn model for "classification" or "regression"."""
        raise NotImplementedError(f"The evaluator {self.name!r} must define model(task).")

    def fit(self, split: Split, columns: Sequence[int]) -> tuple[Any, np.ndarray]:
        """A model fitted on the training rows, and the inputs that it takes for the test rows."""
        return self._fitted(self.model(split.target.task), split, columns)

    def _fitted(self, model: Any, split: Split, columns: Sequence[int]) -> tuple[Any, np.ndarray]:
        train, test = split.matrices(columns, self.scale)
        model = weighing_present(repeatable(model, split.seed), split.labels, split.labels_train)
        return model.fit(train, split.labels_train), test

    def score(self, split: Split, columns: Sequence[int]) -> float:
        """The score on the test rows, larger being better. NaN where these rows leave it undefined."""
        from sklearn import config_context
        from sklearn.dummy import DummyClassifier, DummyRegressor

        split = split.capped(self.max_rows)
        with config_context(assume_finite=True):
            if not len(columns) or split.y_train.min() == split.y_train.max():  # most models refuse these
                guess = DummyClassifier() if split.target.categorical else DummyRegressor()
                blank = np.zeros((len(split.target.values), 1))
                model, test = guess.fit(blank[split.train], split.labels_train), blank[split.test]
            else:
                model, test = self.fit(split, columns)
            return self._measure(model, test, split)

    def _measure(self, model: Any, test: np.ndarray, split: Split) -> float:
        from sklearn.metrics import get_scorer

        if split.target.categorical and self.scoring in (None, "accuracy"):
            return float(np.mean(model.predict(test) == split.labels_test))  # a scorer costs more than a small fit
        try:
            return float(get_scorer(self.scoring or "r2")(model, test, split.labels_test))
        except (ValueError, AttributeError) as error:
            sides = (split.y_train, split.y_test)
            if split.target.categorical and min(len(np.unique(y)) for y in sides) < len(split.target.classes):
                return np.nan
            raise InputError(f"The evaluator {self.name!r} cannot give scoring={self.scoring!r}: {error}") from error


def repeatable(model: Any, seed: int | None) -> Any:
    """The model with every unset `random_state` set, and on one core, since folds run side by side."""
    settings = model.get_params() if hasattr(model, "get_params") else {}
    unset = {key: seed for key, value in settings.items() if key.endswith("random_state") and value is None}
    changes = unset | {key: 1 for key, value in settings.items() if key.endswith("n_jobs") and value}
    return model.set_params(**changes) if changes else model
