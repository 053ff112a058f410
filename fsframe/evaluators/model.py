"""Any scikit-learn model as an evaluator."""

from collections.abc import Sequence
from typing import Any, ClassVar

import attrs
import numpy as np

from fsframe.base.errors import InputError
from fsframe.evaluators.base import Evaluator
from fsframe.evaluators.split import Split


@attrs.frozen
class ModelEvaluator(Evaluator):
    """A scikit-learn classifier, regressor or pipeline. The given object is cloned, never fitted."""

    name: ClassVar[str] = "model"
    listed: ClassVar[bool] = False

    model: Any = attrs.field(default=None)

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        if isinstance(self.model, type) or not all(hasattr(self.model, m) for m in ("fit", "predict")):
            raise InputError(f"evaluator.model must be a model object with fit and predict, not {self.model!r}.")

    @property
    def needs(self) -> tuple[str, ...]:  # type: ignore[override]
        from sklearn.base import is_classifier, is_regressor

        if not hasattr(self.model, "__sklearn_tags__"):
            return ()
        return ("classification",) * is_classifier(self.model) + ("regression",) * is_regressor(self.model)

    def fit(self, split: Split, columns: Sequence[int]) -> tuple[Any, np.ndarray]:
        from sklearn.base import clone

        return self._fitted(clone(self.model, safe=False), split, columns)
