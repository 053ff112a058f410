"""What an evaluator is."""

import weakref
from collections.abc import Callable, Generator, Iterator, Sequence
from typing import Annotated, Any, ClassVar, Literal, Self

import attrs
import numpy as np

from fsframe.base.errors import InputError, unknown
from fsframe.components.component import Component
from fsframe.components.validation import Range
from fsframe.evaluators.scores import measure, metric_name
from fsframe.evaluators.split import Split
from fsframe.evaluators.weights import weighing_present, weight_keyword
from fsframe.table import Target
from fsframe.table.folds import Fold, check_cv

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

    def model_for(self, split: Split) -> Any:
        """The model for these rows. For survival, it is a regression of their risk."""
        return self.model("classification" if split.target.categorical else "regression")

    def rows_for(self, split: Split) -> Split:
        """The rows that the model is fitted and scored on."""
        is_weighted = split.weights_train is not None and weight_keyword(self.model_for(split))
        return (split if is_weighted else split.unweighted()).capped(self.max_rows)

    def fit(self, split: Split, columns: Sequence[int]) -> tuple[Any, np.ndarray]:
        """A model fitted on the training rows, and the inputs that it takes for the test rows."""
        train, test = split.matrices(columns, self.scale)
        model = weighing_present(repeatable(self.model_for(split), split.seed), split.labels, split.labels_train)
        keyword = split.weights_train is not None and weight_keyword(model)
        return model.fit(train, self._labels(split), **({keyword: split.weights_train} if keyword else {})), test

    def _labels(self, split: Split) -> np.ndarray:
        return split.labels_train

    def score(self, split: Split, columns: Sequence[int]) -> float:
        """The score for one target on the test rows, larger being better. NaN where these rows leave it undefined."""
        from sklearn import config_context

        split = self.rows_for(split)
        with config_context(assume_finite=True, enable_metadata_routing=False):
            is_futile = not len(columns) or split.y_train.min() == split.y_train.max()  # most models refuse these
            model, test = _guess(split) if is_futile else self.fit(split, columns)
            try:
                return measure(self.scoring, model, test, split)
            except (ValueError, AttributeError) as error:
                sides = (split.y_train, split.y_test)
                if split.target.categorical and min(len(np.unique(y)) for y in sides) < len(split.target.classes):
                    return np.nan
                raise InputError(
                    f"The evaluator {self.name!r} cannot give scoring={self.scoring!r}: {error}"
                ) from error

    def mean_score(self, split: Split, columns: Sequence[int]) -> float:
        """What searches and comparisons ask: the mean over the targets whose score is defined, heeding any weights."""
        parts = split.parts() if self.takes_weights else [part.unweighted(test_too=True) for part in split.parts()]
        scores = [score for part in parts if not np.isnan(score := self.score(part, columns))]
        return float(np.mean(scores)) if scores else np.nan

    @property
    def has_own_score(self) -> bool:
        return type(self).score is not Evaluator.score

    @property
    def takes_weights(self) -> bool:
        """Whether it reads the split's weights. If not, it gets a sample of the rows that stands for them."""
        return not self.has_own_score and type(self).fit is Evaluator.fit

    def metric(self, target: Target) -> str:
        """What the score is, in words."""
        return f"the score of {self.name}" if self.has_own_score else metric_name(self.scoring, target)

    def for_folds(self, target: Target, folds: Sequence[Fold]) -> Self:
        """Where most test folds hold one class, as in leave-one-out, nothing can be ranked, so accuracy serves."""
        if self.scoring is not None or not all(part.categorical for part in target.parts):
            return self
        are_pure = [all(np.ptp(part.values[test]) == 0 for part in target.parts) for _, test in folds]
        return attrs.evolve(self, scoring="accuracy") if 2 * sum(are_pure) > len(folds) else self

    def check_target(self, target: Target) -> None:
        if target.task == "survival" and (self.has_own_score or self.scoring is not None):
            why = "has a score of its own" if self.has_own_score else f"has scoring={self.scoring!r}"
            raise InputError(f"Survival is scored by concordance, but the evaluator {self.name!r} {why}.")
        if isinstance(self.scoring, str) and len({part.task for part in target.parts}) > 1:
            raise InputError(f"scoring={self.scoring!r} cannot serve both classes and quantities. Leave it unset.")


def _guess(split: Split) -> tuple[Any, np.ndarray]:
    """As `Evaluator.fit`, for a model that sees no column."""
    from sklearn.dummy import DummyClassifier, DummyRegressor

    model = DummyClassifier() if split.target.categorical else DummyRegressor()
    train, test = np.zeros((len(split.train), 1)), np.zeros((len(split.test), 1))
    return model.fit(train, split.labels_train, split.weights_train), test


def repeatable(model: Any, seed: int | None) -> Any:
    """The model with every unset `random_state` set, and on one core, since folds run side by side."""
    settings = model.get_params() if hasattr(model, "get_params") else {}
    unset = {key: seed for key, value in settings.items() if key.endswith("random_state") and value is None}
    changes = unset | {key: 1 for key, value in settings.items() if key.endswith("n_jobs") and value}
    return model.set_params(**changes) if changes else model
